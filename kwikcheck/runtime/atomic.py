"""Writing a file so that a kill or a full disk leaves the previous one whole."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from kwikcheck.errors import UsageError
from kwikcheck.runtime.outputs import check_outputs


def write_atomically(path: str | os.PathLike[str], content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    write_all({Path(path): content}, inputs)


def write_all(
    files: Mapping[Path, str | bytes], inputs: Iterable[Path] = (), script_marker: str = ""
) -> None:
    """Write the files in order, or none of them if one is refused."""
    check_outputs(files, inputs, script_marker)
    for path, content in files.items():
        target = path.resolve()
        draft = target.with_name(f".kwikcheck-{uuid4().hex}.part")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(target)
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
        finally:
            with suppress(OSError):
                draft.unlink()
