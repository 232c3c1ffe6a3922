"""Standard output and error that outlast their reader, so that `| head` never changes an exit code."""

import io
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_STDERR = 2


class _Pipe(io.FileIO):
    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except (BrokenPipeError, ConnectionResetError):
            return memoryview(data).nbytes
        except OSError:
            if self.fileno() == _STDERR:  # there is nowhere left to report it
                return memoryview(data).nbytes
            self.close()  # or Python would flush again as it exits, and replace the exit code with 120
            raise


def prepare_streams() -> None:
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)


def _prepared(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors="replace")  # not every terminal can show ε
    if stream.isatty() or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, "replace", line_buffering=True)
