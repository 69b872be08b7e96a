"""What rules are written with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fisplug.interfaces.component import Range
from fisplug.interfaces.stages import Layout, Membership
from fisplug.registry import registry

NUMBER, POSITIVE = Range(), Range(above=0)


@dataclass(frozen=True)
class FuzzySet:
    """Any membership with its params: `FuzzySet("sigmoid", {"center": 5, "width": 1})`."""

    shape: str | Membership
    params: Mapping[str, float]

    @classmethod
    def gaussian(cls, center: float, width: float) -> FuzzySet:
        return cls("gaussian", {"center": center, "width": width})

    @classmethod
    def triangle(cls, a: float, b: float, c: float) -> FuzzySet:
        """0 at a, 1 at b, 0 at c."""
        if a < b < c:
            return cls("triangular", {"center": b, "left": b - a, "right": c - b})
        return cls.trapezoid(a, b, b, c)

    @classmethod
    def trapezoid(cls, a: float, b: float, c: float, d: float) -> FuzzySet:
        """0 at a, 1 from b to c, 0 at d. With a = b or c = d, that side is upright."""
        if not (a <= b <= c <= d and a < d):
            raise ValueError(f"A set's corners must be in order and apart; got {a}, {b}, {c}, {d}.")
        # Moved out by a hair, so that a value on an upright side is inside despite rounding.
        hair = max(1e-11 * (d - a), 4e-16 * max(abs(a), abs(d)))
        lengths = {"core": (c - b) / 2 + hair, "left": max(b - a, hair), "right": max(d - c, hair)}
        return cls("trapezoidal", {"center": (b + c) / 2, **lengths})

    @property
    def membership(self) -> Membership:
        found: Membership = registry().find("membership", self.shape).checked()
        return found

    def checked_params(self) -> dict[str, float]:
        """All of the shape's. One with no unit, such as a slope, may be left to its default."""
        shape, one = self.membership, np.ones((1, 1))
        defaults = shape.initial_params(Layout(one, one, np.ones(1, int), 1, 1, 1))
        if shape.standalone(defaults)[0] is not shape:
            raise ValueError(f"{shape} has no meaning in the user's units. Use 'gaussian'.")
        needed = {name for name in defaults if name in ("center", *shape.lengths)}
        if not needed <= set(self.params) <= set(defaults):
            raise ValueError(f"{shape} takes {', '.join(defaults)}; got {', '.join(self.params)}.")
        given = {name: self.params.get(name, start.item()) for name, start in defaults.items()}
        return {
            n: (POSITIVE if n in shape.positive else NUMBER).check(n, v) for n, v in given.items()
        }

    def extent(self) -> tuple[float, float]:
        """Roughly where it is above 0."""
        params, lengths = self.checked_params(), self.membership.lengths
        core, side = params.get("core", 0), 2 * params.get("width", 0) if "width" in lengths else 0
        left, right = params.get("left", side), params.get("right", side)
        return params["center"] - core - left, params["center"] + core + right


@dataclass(frozen=True)
class Linear:
    """intercept + the sum of slope x feature, with the slopes by feature name."""

    intercept: float = 0.0
    slopes: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    """IF each feature in `when` is in the set with that label, THEN `then`.

    For a regressor, `then` is a number or a `Linear`, or a dict of those by target name. For a
    classifier it is a label, or such a dict by label.
    """

    when: Mapping[str, str]
    then: Any
    weight: float = 1.0
