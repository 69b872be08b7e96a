"""Shapes made from s(t) = 1 / (1 + exp(-t)). They never reach zero."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import final

import numpy as np

from fisplug.arrays import Array, Forward, HostArray, Namespace, Params, at_least, softplus
from fisplug.interfaces.component import parameter
from fisplug.interfaces.stages import Layout, Membership
from fisplug.standard.memberships.gaussian import BELL_LAWS, HALF_HEIGHT


@dataclass(frozen=True)
class LogMembership(Membership):
    """A membership that is written as ln mu, and so cannot underflow."""

    @abstractmethod
    def log_degree(self, xp: Namespace, params: Params, x: Array) -> Array: ...

    def degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        return xp.exp(self.log_degree(xp, params, x))

    def forward(self, xp: Namespace, params: Params, x: Array, /) -> Forward:
        return self.log_degree(xp, params, x), None


@final
@dataclass(frozen=True)
class GeneralizedBell(LogMembership):
    """mu = 1 / (1 + |(x - center) / width|^(2 slope)). The slope trains too."""

    slope: float = parameter(2.0, above=0)

    laws = BELL_LAWS
    positive = ("width", "slope")

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        slope = np.full_like(layout.width, self.slope)
        return {"center": layout.center, "width": HALF_HEIGHT * layout.width, "slope": slope}

    def log_degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        distance = at_least(xp, xp.abs(x - params["center"]), float(xp.finfo(x.dtype).eps) ** 4)
        return -softplus(xp, (xp.log(distance) - xp.log(params["width"])) * (2 * params["slope"]))


@final
@dataclass(frozen=True)
class Sigmoid(LogMembership):
    """mu = 1 / (1 + exp(-(x - center) / width)), or its mirror image if not `rising`."""

    rising: bool = True

    @property
    def laws(self) -> tuple[str, ...]:
        return ("rising" if self.rising else "falling",)

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        return {"center": layout.center, "width": layout.width / 4}

    def log_degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        rate = (-1 if self.rising else 1) / params["width"]
        return -softplus(xp, (x - params["center"]) * rate)


@final
@dataclass(frozen=True)
class SigmoidProduct(LogMembership):
    """mu = s((x - center + width) / left) s((center + width - x) / right), s the sigmoid."""

    lengths = ("width", "left", "right")

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        width, edge = HALF_HEIGHT * layout.width, layout.width / 4
        return {"center": layout.center, "width": width, "left": edge, "right": edge}

    def log_degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        distance, width = x - params["center"], params["width"]
        rise = softplus(xp, (distance + width) / -params["left"])
        return -(rise + softplus(xp, (distance - width) / params["right"]))


@final
@dataclass(frozen=True)
class SigmoidDifference(LogMembership):
    """mu = s((x - center + width) / edge) - s((x - center - width) / edge), s the sigmoid.

    The two share one steepness, as their difference would otherwise turn negative.
    """

    laws = ("symmetric", "unimodal")
    lengths = ("width", "edge")

    def initial_params(self, layout: Layout) -> dict[str, HostArray]:
        width, edge = HALF_HEIGHT * layout.width, layout.width / 4
        return {"center": layout.center, "width": width, "edge": edge}

    def log_degree(self, xp: Namespace, params: Params, x: Array) -> Array:
        # s(a) - s(b) = s(a) s(-b) (1 - exp(b - a)), in which nothing cancels.
        edges = dict.fromkeys(("left", "right"), params["edge"])
        product = SigmoidProduct().log_degree(xp, params | edges, x)
        return product + xp.log(-xp.expm1(-2 * params["width"] / params["edge"]))
