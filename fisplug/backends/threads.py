"""Keeping native libraries to one thread while tiles are spread over the cores.

Their own pools would fight the tile threads for cores, and would round differently for each
thread count.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class SingleThreaded:
    """Sets a library to one thread, and puts the user's count back however holders overlap."""

    def __init__(
        self, read: Callable[[], int], write: Callable[[int], None], *, per_thread: bool
    ) -> None:
        self._read, self._write, self._per_thread = read, write, per_thread
        self._lock = threading.Lock()
        self._holders = 0
        self._users_count = 1

    def free_threads(self) -> int:
        """The user's count, which joblib lowers in its workers; 1 while others are computing."""
        with self._lock:
            return 1 if self._holders else self._read()

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._users_count = self._read()
            if self._per_thread or not self._holders:
                self._write(1)
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._per_thread or not self._holders:
                    self._write(self._users_count)


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _blas_threads() -> int:
    counts = [library.num_threads for library in _blas_libraries()]
    if counts:
        return int(min(counts))
    # Apple's Accelerate has no thread setting to follow.
    from joblib import cpu_count, parallel

    return 1 if parallel.get_active_backend()[0].nesting_level else int(cpu_count())


def _set_blas_threads(count: int) -> None:
    for library in _blas_libraries():
        library.set_num_threads(count)


BLAS = SingleThreaded(_blas_threads, _set_blas_threads, per_thread=False)
