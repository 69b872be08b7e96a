"""Any other array API library, such as CuPy or array-api-strict."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import final

import array_api_compat
import numpy as np

from fisplug.arrays import Array, HostArray, Namespace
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

    def computing(self) -> AbstractContextManager[object]:
        # Libraries that wrap NumPy would warn of overflow, which is dealt with where it ends.
        return np.errstate(all="ignore")
