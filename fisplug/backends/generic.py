"""Any other array API library, such as CuPy or array-api-strict."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import final

import array_api_compat
import numpy as np

from fisplug.arrays import Array, HostArray, Namespace
from fisplug.backends.blas import BLAS
from fisplug.interfaces.backend import Backend


@final
@dataclass(frozen=True)
class GenericBackend(Backend):
    """The input's own library, through the standard alone."""

    namespace: Namespace = field(kw_only=True, repr=False)

    @property
    def xp(self) -> Namespace:
        return self.namespace

    def owns(self, array: object) -> bool:
        return (
            array_api_compat.is_array_api_obj(array)
            and array_api_compat.array_namespace(array) is self.namespace
        )

    def from_numpy(self, array: HostArray) -> Array:
        return self.xp.asarray(array, device=self.device)

    def to_numpy(self, array: Array) -> HostArray:
        return np.from_dlpack(array, device="cpu")

    @contextmanager
    def computing(self) -> Iterator[None]:
        # The library may wrap NumPy. Its BLAS threads would then spin between the many small
        # products, and it would warn of overflow that is dealt with where it ends.
        with BLAS.hold(), np.errstate(all="ignore"):
            yield
