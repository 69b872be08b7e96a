"""The thread count of the BLAS behind NumPy."""

from functools import cached_property
from typing import Any

from fisplug.interfaces.threads import NativePool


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
