"""Shapes with corners, which reach zero.

They train a centre and positive distances from it, never the corners, so those stay in order.
"""

from dataclasses import dataclass
from typing import final

from fisplug.arrays import Array, HostArray, Namespace, Params
from fisplug.interfaces.stages import Layout, Membership
from fisplug.standard.memberships.gaussian import HALF_HEIGHT


def _plateau(xp: Namespace, params: Params, x: Array, core: Array) -> Array:
    distance = x - params["center"]
    fall = xp.maximum((distance + core) / -params["left"], (distance - core) / params["right"])
    return xp.clip(1 - fall, 0.0, 1.0)


def _rounded(xp: Namespace, ramp: Array) -> Array:
    """q(t): 2 t^2 up to t = 1/2, then 1 - 2 (1 - t)^2."""
    rest = 1 - ramp
    return xp.where(ramp < 0.5, 2 * ramp * ramp, 1 - 2 * rest * rest)


@final
@dataclass(frozen=True)
class Triangular(Membership):
    """mu rises in a line from 0 at center - left to 1 at center, and is 0 at center + right."""

    laws = ("normal", "unimodal")
    lengths = ("left", "right")

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        side = 2 * HALF_HEIGHT * layout.width
        return {"center": layout.center, "left": side, "right": side}

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return _plateau(xp, params, x, 0.0)


@final
@dataclass(frozen=True)
class Trapezoidal(Membership):
    """mu = 1 within core of center, and falls in a line to 0 over a further left or right."""

    laws = ("normal", "unimodal")
    lengths = ("core", "left", "right")

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        side = HALF_HEIGHT * layout.width
        return {"center": layout.center, "core": side / 2, "left": side, "right": side}

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return _plateau(xp, params, x, params["core"])


@final
@dataclass(frozen=True)
class PiShape(Membership):
    """mu = q(the trapezoid), with q(t) = 2 t^2 up to t = 1/2, then 1 - 2 (1 - t)^2."""

    laws = Trapezoidal.laws
    lengths = Trapezoidal.lengths

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return Trapezoidal().initial_params(layout)

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return _rounded(xp, Trapezoidal().degree(xp, params, x))


@final
@dataclass(frozen=True)
class SShape(Membership):
    """mu = q(1 + (x - center) / width): 0 up to center - width, and 1 from center on.

    q(t) = 2 t^2 from t = 0 to 1/2, then 1 - 2 (1 - t)^2 up to t = 1.
    """

    laws = ("normal", "rising")

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return {"center": layout.center, "width": 2 * HALF_HEIGHT * layout.width}

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return _rounded(xp, xp.clip(1 + (x - params["center"]) / params["width"], 0.0, 1.0))


@final
@dataclass(frozen=True)
class ZShape(Membership):
    """mu = q(1 - (x - center) / width): 1 up to center, and 0 from center + width on.

    q(t) = 2 t^2 from t = 0 to 1/2, then 1 - 2 (1 - t)^2 up to t = 1.
    """

    laws = ("normal", "falling")

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return SShape().initial_params(layout)

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return SShape().degree(xp, params | {"center": -params["center"]}, -x)
