"""Keeping native libraries to one thread while tiles are spread over the cores.

Their own pools would fight the tile threads for cores, and would round differently for each
thread count.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any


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


class _Blas(NativePool):
    @cached_property
    def _controller(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def _read(self) -> int:
        if libraries := self._controller.lib_controllers:
            return int(min(library.num_threads for library in libraries))
        # Apple's Accelerate has no thread setting to follow.
        from joblib import cpu_count, parallel

        return 1 if parallel.get_active_backend()[0].nesting_level else int(cpu_count())

    def _write(self, count: int, *, shared: bool) -> None:
        for library in self._controller.lib_controllers:
            openmp = getattr(library, "threading_layer", None) == "openmp"
            if shared or openmp or library.internal_api == "mkl":
                library.set_num_threads(count)
            # Otherwise threadpoolctl ignores all threads but the first that set OpenBLAS's count.
            if library.internal_api == "openblas":
                library.clear_controlling_thread()


BLAS = _Blas()
