"""The Gaussian, and the pieces from which plugins build their own bell shapes."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, Forward, Namespace, Params, Pullback
from fisplug.interfaces.stages import Membership

HALF_HEIGHT = math.sqrt(2 * math.log(2))
"""How many widths from its centre a Gaussian is 1/2. Other shapes start as wide as that."""
BELL_LAWS = ("normal", "symmetric", "unimodal")


def _precision(xp: Namespace, width: Array) -> Array:
    """1 / width^2, finite for any width."""
    variance = width * width
    variance += float(xp.finfo(width.dtype).eps) ** 2
    return 1 / variance


def log_bell(xp: Namespace, params: Params, x: Array) -> tuple[Array, Pullback]:
    """-u = -(x - center)^2 / (2 width^2), with its pullback."""
    precision = _precision(xp, params["width"])
    distance = x - params["center"]
    exponent = distance * (-0.5 * precision)
    exponent *= distance

    def pullback(gradient: Array) -> tuple[Params, None]:
        return {
            "center": xp.vecdot(gradient, distance, axis=-3) * precision,
            "width": xp.vecdot(gradient, exponent, axis=-3) * (params["width"] * precision * -2),
        }, None

    return exponent, pullback


@final
@dataclass(frozen=True)
class Gaussian(Membership):
    """mu = exp(-u), with u = (x - center)^2 / (2 width^2)."""

    laws = BELL_LAWS
    is_gaussian = True

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return xp.exp(-0.5 * ((x - params["center"]) / params["width"]) ** 2)

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        return log_bell(xp, params, x)

    def log_product(self, xp: Namespace, params: Params, x: Array) -> tuple[Array, Pullback]:
        # Multiplying out (x - c)^2 turns the sum over features into matrix products. The terms
        # then cancel, so they are taken in float64 and about the centres' mean.
        center, width = (xp.astype(params[n], xp.float64, copy=False) for n in ("center", "width"))
        origin = xp.mean(center, axis=0)
        center, shifted = center - origin, x - origin
        squared = shifted * shifted
        precision = _precision(xp, width)
        slope = precision * center
        total = precision @ squared.mT + xp.vecdot(slope, center)[:, None]
        total *= -0.5
        total += slope @ shifted.mT

        def pullback(gradient: Array) -> tuple[Params, None]:
            # In place, as with many rules on wide data these arrays are most of the cost.
            gradient = xp.astype(gradient, xp.float64, copy=False).mT
            moment = gradient @ shifted
            pull = center * -xp.sum(gradient, axis=1, keepdims=True)
            pull += moment
            moment += pull
            moment *= center
            stretch = gradient @ squared
            stretch -= moment
            for factor in (precision, width, precision):
                stretch *= factor
            pull *= precision
            by_param = {"center": pull, "width": stretch}
            return {n: xp.astype(g, x.dtype, copy=False) for n, g in by_param.items()}, None

        return xp.astype(total, x.dtype, copy=False).mT, pullback


@dataclass(frozen=True)
class CompositeMembership(Membership):
    """The family mu = exp(depth (exp(-u) - 1)): a bell that levels out at exp(-depth)."""

    laws = BELL_LAWS

    @property
    @abstractmethod
    def depth(self) -> float: ...

    @property
    def lower_bound(self) -> float:
        return math.exp(-self.depth)

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return xp.exp(self.depth * (Gaussian().degree(xp, params, x) - 1))

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        exponent, bell_pullback = log_bell(xp, params, x)
        height = xp.exp(exponent)
        height *= self.depth
        return height - self.depth, lambda gradient: bell_pullback(gradient * height)
