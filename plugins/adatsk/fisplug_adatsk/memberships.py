"""ADATSK's membership and two bounded alternatives. u is (x - center)^2 / (2 width^2)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug import (
    Array,
    CompositeMembership,
    Forward,
    Gaussian,
    HostArray,
    Layout,
    Membership,
    Namespace,
    Params,
    Pullback,
    log_bell,
    parameter,
)


@final
@dataclass(frozen=True)
class UnitGaussian(Membership):
    """mu = exp(-(x - center)^2). It has no width to train."""

    laws = Gaussian.laws

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return {"center": layout.center}

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return xp.exp(-((x - params["center"]) ** 2))

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        distance = x - params["center"]
        log_degrees = -distance
        log_degrees *= distance

        def pullback(gradient: Array) -> tuple[Params, None]:
            return {"center": 2 * xp.vecdot(gradient, distance, axis=-3)}, None

        return log_degrees, pullback

    def standalone(self, params: Params) -> tuple[Membership, Params]:
        return Gaussian(), params | {"width": np.full_like(params["center"], math.sqrt(0.5))}

    def log_product(self, xp: Namespace, params: Params, x: Array) -> tuple[Array, Pullback]:
        width = xp.full_like(params["center"], math.sqrt(0.5))
        return Gaussian().log_product(xp, params | {"width": width}, x)


@final
@dataclass(frozen=True)
class CompositeGaussian(CompositeMembership):
    """mu = exp(-1 + exp(-u)), never below 1/e."""

    @property
    def depth(self) -> float:
        return 1.0


@final
@dataclass(frozen=True)
class ExtendedGaussian(Membership):
    """mu = eps + (1 - eps) exp(-u), never below eps."""

    eps: float = parameter(0.1, above=0, below=1)

    laws = Gaussian.laws

    @property
    def lower_bound(self) -> float:
        return self.eps

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return self.eps + (1 - self.eps) * Gaussian().degree(xp, params, x)

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        exponent, bell_pullback = log_bell(xp, params, x)
        height = (1 - self.eps) * xp.exp(exponent)
        degrees = height + self.eps
        return xp.log(degrees), lambda gradient: bell_pullback(gradient * height / degrees)
