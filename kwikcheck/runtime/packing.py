"""What goes to a cluster: only the modules and environment variables that the work names.

A worker there cannot ask for them, and the rest may hold secrets that the check has no use for.
"""

import pickle
import re
from dataclasses import replace

from kwikcheck.runtime.surroundings import Surroundings

# On a cluster, these are each machine's own.
_OF_THE_MACHINE = (
    *("PATH", "HOME", "USER", "HOSTNAME", "TMPDIR", "TEMP", "TMP", "VIRTUAL_ENV", "PYTHONHOME", "PYTHONPATH"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_VISIBLE_DEVICES", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "_"),
)


class ClusterPayload:
    def __init__(self, caller: Surroundings) -> None:
        self._caller = caller
        self.packed = replace(caller, environment={}, modules={}, copies={})

    def pack_for(self, code: bytes) -> bool:
        """Add what this pickle names, and what those modules name in turn. True if any of it is new."""
        caller, packed = self._caller, self.packed
        variables = [
            name
            for name in caller.environment.keys() - packed.environment.keys() - {*_OF_THE_MACHINE}
            if _is_stored(name, code) or any(_bytes(f"{mark}{name}{mark}") in code for mark in "'\"")
        ]
        packed.environment.update({name: caller.environment[name] for name in variables})
        named = [name for name in caller.modules.keys() - packed.modules.keys() if _names_module(name, code)]
        for name in caller.modules:
            if name not in packed.modules and any(f"{each}.".startswith(f"{name}.") for each in named):
                packed.modules[name], packed.copies[name] = caller.modules[name], caller.copy(name)
                self.pack_for(pickle.dumps(packed.copies[name]))
        return bool(variables or named)


def _names_module(name: str, code: bytes) -> bool:
    """Its last part is enough, as in `from . import last`."""
    last = name.rpartition(".")[2]
    if _bytes(last) not in code:
        return False
    as_word = re.search(rb"\b%s\b" % re.escape(_bytes(last)), code) or not last.isascii()
    return bool(as_word) or _is_stored(name, code) or _is_stored(last, code)


def _is_stored(text: str, code: bytes) -> bool:
    """As a whole string of a pickle or of compiled code. Both write its length just before it."""
    stored = _bytes(text)
    return len(stored) < 256 and bytes([len(stored)]) + stored in code


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
