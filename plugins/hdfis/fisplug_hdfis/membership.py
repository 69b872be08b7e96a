from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug import (
    Array,
    Forward,
    Gaussian,
    Membership,
    Namespace,
    Params,
    Pullback,
    log_bell,
    parameter,
)


@final
@dataclass(frozen=True)
class DimensionalGaussian(Membership):
    """mu = exp(-(x - center)^2 / (D / xi + width^2)), for D features.

    On min-max scaled data the product of all D then stays above exp(-xi), which float64 can hold.
    """

    xi: float = parameter(745.0, above=0)

    laws = Gaussian.laws

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return Gaussian().degree(xp, self._as_gaussian(xp, params), x)

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        return self._through(log_bell, xp, params, x)

    def log_product(self, xp: Namespace, params: Params, x: Array) -> tuple[Array, Pullback]:
        return self._through(Gaussian().log_product, xp, params, x)

    def standalone(self, params: Params) -> tuple[Membership, Params]:
        return Gaussian(), self._as_gaussian(np, params)

    def _as_gaussian(self, xp: Namespace, params: Params) -> Params:
        width = params["width"]
        return params | {"width": xp.sqrt((width.shape[-1] / self.xi + width * width) / 2)}

    def _through(
        self,
        gaussian: Callable[..., tuple[Array, Pullback]],
        xp: Namespace,
        params: Params,
        x: Array,
    ) -> tuple[Array, Pullback]:
        plain = self._as_gaussian(xp, params)
        logs, plain_pullback = gaussian(xp, plain, x)

        def pullback(gradient: Array) -> tuple[Params, None]:
            found = plain_pullback(gradient)[0]
            return found | {"width": found["width"] * params["width"] / (2 * plain["width"])}, None

        return logs, pullback
