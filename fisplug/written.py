"""Models that a person writes down: fuzzy sets and rules in the user's own units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.interfaces.component import Range
from fisplug.interfaces.stages import Layout, Membership
from fisplug.interfaces.structure import ColumnStats
from fisplug.model import Model
from fisplug.presets import Preset
from fisplug.registry import registry
from fisplug.scaler import Scaler, varying
from fisplug.spelling import unknown_name
from fisplug.standard.rule_bases import IndexTable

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
        return params["center"] - core - params.get("left", side), params[
            "center"
        ] + core + params.get("right", side)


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


@dataclass(frozen=True)
class RuleSystem:
    """Checked sets and rules, from which a model starts."""

    sets: Mapping[str, Mapping[str, FuzzySet]]
    rules: tuple[Rule, ...]
    """Each `then` is a `Linear` for every output."""
    outputs: tuple[Any, ...]

    @classmethod
    def of(
        cls, sets: Mapping[str, Mapping[str, FuzzySet]], rules: Sequence[Rule], *, classify: bool
    ) -> RuleSystem:
        if not (sets and len(rules) and all(isinstance(rule, Rule) for rule in rules)):
            raise ValueError("A model needs a dict of features, and a list of fisplug.Rule.")
        for feature, named in sets.items():
            if not (
                isinstance(feature, str) and all(isinstance(s, FuzzySet) for s in named.values())
            ):
                raise ValueError(
                    f"sets[{feature!r}] must be a feature's name with its FuzzySets by label."
                )
        thens = [
            r.then if isinstance(r.then, Mapping) else {r.then: 1} if classify else {"y": r.then}
            for r in rules
        ]
        outputs = list(dict.fromkeys(name for then in thens for name in then))
        if not classify and any(len(then) < len(outputs) for then in thens):
            raise ValueError(f"Every rule must conclude on all the targets: {outputs}.")
        outputs = sorted(outputs) if classify else outputs
        checked = []
        for rule, then in zip(rules, thens, strict=True):
            given = [then.get(name, 0) for name in outputs]
            linears = [
                one if isinstance(one, Linear) else Linear(NUMBER.check("then", one))
                for one in given
            ]
            for feature in {*rule.when, *(name for one in linears for name in one.slopes)} - set(
                sets
            ):
                raise ValueError(unknown_name("feature", str(feature), sets))
            for feature, label in rule.when.items():
                if label not in sets[feature]:
                    raise ValueError(unknown_name(f"set of {feature!r}", str(label), sets[feature]))
            checked.append(
                Rule(dict(rule.when), tuple(linears), POSITIVE.check("weight", rule.weight))
            )
        return cls(
            {name: dict(named) for name, named in sets.items()}, tuple(checked), tuple(outputs)
        )

    def preset(self) -> Preset:
        labels = [list(named) for named in self.sets.values()]
        table = [
            [
                own.index(rule.when[name]) if name in rule.when else None
                for name, own in zip(self.sets, labels, strict=True)
            ]
            for rule in self.rules
        ]
        sloped = any(one.slopes for rule in self.rules for one in rule.then)
        return Preset(
            description="Written rules.",
            membership=[
                [s.membership for s in named.values()] or "gaussian" for named in self.sets.values()
            ],  # type: ignore[arg-type]
            n_sets=[len(own) or 1 for own in labels],  # type: ignore[arg-type]
            rule_base=IndexTable(table),
            tnorm="product",
            consequent="first_order" if sloped else "zero_order",
            start=self,
        )

    def bounds(self) -> HostArray:
        """(2, D): the span of each feature's sets."""
        extents = (
            [one.extent() for one in named.values()] or [(-1, 1)] for named in self.sets.values()
        )
        return np.array([(np.min(own), np.max(own)) for own in extents]).T

    def covering(self, stats: ColumnStats, names: Sequence[str] | None) -> ColumnStats:
        """The data's statistics, but the sets' span for a column that is constant in the data."""
        if len(stats.mean) != len(self.sets) or (
            names is not None and list(names) != list(self.sets)
        ):
            raise ValueError(
                f"X must have the columns of the rules, in this order: {list(self.sets)}."
            )
        low, high = self.bounds()
        spanned = low, high, (low + high) / 2, (high - low) / 12**0.5
        return ColumnStats(*np.where(varying(stats), astuple(stats), spanned))

    def written_into(self, model: Model, target_scaler: Scaler) -> Model:
        if model.network.n_outputs != len(self.outputs):
            raise ValueError(f"y must have the outputs of the rules: {list(self.outputs)}.")
        sets, scaler = model.values["membership"], model.x_scaler
        for d, named in enumerate(self.sets.values()):
            for s, one in enumerate(named.values()):
                for name, value in one.checked_params().items():
                    unit = scaler.unit[d] if name in ("center", *one.membership.lengths) else 1
                    sets[name][s, d] = (
                        value - (scaler.offset[d] if name == "center" else 0)
                    ) / unit

        own, scaler = model.values["consequent"], model.z_scaler or scaler
        intercepts = np.array([[one.intercept for one in rule.then] for rule in self.rules])
        slopes = np.array(
            [[[one.slopes.get(n, 0) for n in self.sets] for one in r.then] for r in self.rules]
        )
        if (
            not np.isfinite(slopes).all()
            or "bias" not in own
            or (slopes.any() and "weight" not in own)
        ):
            raise ValueError(
                "The rules need finite slopes, and consequent='first_order' if any is not 0."
            )
        own["bias"][:] = target_scaler.exact(intercepts + slopes @ scaler.offset)
        if "weight" in own:
            own["weight"][:] = slopes * scaler.unit / target_scaler.unit[:, None]
        weights = np.array([rule.weight for rule in self.rules], float)
        network = replace(model.network, rule_weights=None if (weights == 1).all() else weights)
        return replace(model, network=network)
