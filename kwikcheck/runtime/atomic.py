"""Writing a file so that a kill leaves the previous one whole."""

import os
from pathlib import Path

from kwikcheck.errors import UsageError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(target)
    except OSError as error:
        if draft.is_file():
            draft.unlink()
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
