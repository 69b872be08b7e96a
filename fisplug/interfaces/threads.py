"""Keeping native libraries to one thread while tiles are spread over the cores.

Their own pools would fight the tile threads for cores, and would round differently for each
thread count.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager


class NativePool(ABC):
    """A library's thread count, which is put back however its holders overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._users_count = 1

    @abstractmethod
    def _read(self) -> int: ...

    @abstractmethod
    def _write(self, count: int, *, shared: bool) -> None:
        """Set the calling thread's own count; if `shared`, also one that all threads share."""

    def free_threads(self) -> int:
        """The user's count, which joblib lowers in its workers; 1 while others are computing."""
        with self._lock:
            return 1 if self._holders else self._read()

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._users_count = self._read()
            self._write(1, shared=not self._holders)
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                self._write(self._users_count, shared=not self._holders)

    def join(self) -> None:
        """For a thread that lives and ends within another's `hold`."""
        with self._lock:
            self._write(1, shared=False)
