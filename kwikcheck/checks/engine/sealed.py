"""A value that a user's strategy drew. It stays a pickle in the process that runs none of their code."""

import pickle
from typing import Any

import cloudpickle


class Sealed:
    def __init__(self, value: Any) -> None:
        self._pickled: bytes | None = None
        self._value = [value]

    @property
    def value(self) -> Any:
        """Only in a worker."""
        if not self._value and self._pickled:
            self._value = [pickle.loads(self._pickled)]
        return self._value[0]

    def __getstate__(self) -> bytes:
        self._pickled = self._pickled or cloudpickle.dumps(self._value[0])
        return self._pickled

    def __setstate__(self, pickled: bytes) -> None:
        self._pickled, self._value = pickled, []
