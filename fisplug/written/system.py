"""From written sets and rules to a preset, and to the values that its model starts with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from fisplug.arrays import HostArray, Params
from fisplug.interfaces.structure import ColumnStats
from fisplug.model import Model
from fisplug.presets import Preset
from fisplug.scaler import Scaler, varying
from fisplug.spelling import unknown_name
from fisplug.standard.rule_bases import IndexTable
from fisplug.written.vocabulary import NUMBER, POSITIVE, FuzzySet, Linear, Rule

Sets = Mapping[str, Mapping[str, FuzzySet]]
"""By feature, then by label."""


@dataclass(frozen=True)
class RuleSystem:
    """Checked sets and rules, from which a model starts."""

    sets: Sets
    rules: tuple[Rule, ...]
    """Each `then` is a `Linear` for every output."""
    outputs: tuple[Any, ...]

    @classmethod
    def of(cls, sets: Sets, rules: Sequence[Rule], *, classify: bool) -> RuleSystem:
        if not (sets and len(rules) and all(isinstance(rule, Rule) for rule in rules)):
            raise ValueError("A model needs a dict of features, and a list of fisplug.Rule.")
        for feature, named in sets.items():
            are_sets = all(isinstance(one, FuzzySet) for one in named.values())
            if not (isinstance(feature, str) and are_sets):
                raise ValueError(
                    f"sets[{feature!r}] must be a feature's name with its FuzzySets by label."
                )
        thens = [_by_output(rule.then, classify) for rule in rules]
        outputs = list(dict.fromkeys(name for then in thens for name in then))
        if not classify and any(len(then) < len(outputs) for then in thens):
            raise ValueError(f"Every rule must conclude on all the targets: {outputs}.")
        outputs = sorted(outputs) if classify else outputs
        checked = (
            _checked_rule(rule, [then.get(name, 0) for name in outputs], sets)
            for rule, then in zip(rules, thens, strict=True)
        )
        copied = {feature: dict(named) for feature, named in sets.items()}
        return cls(copied, tuple(checked), tuple(outputs))

    def preset(self) -> Preset:
        table = [[self._set_index(rule, feature) for feature in self.sets] for rule in self.rules]
        shapes: Any = [
            [s.membership for s in named.values()] or "gaussian" for named in self.sets.values()
        ]
        counts: Any = [len(named) or 1 for named in self.sets.values()]
        sloped = any(one.slopes for rule in self.rules for one in rule.then)
        return Preset(
            description="Written rules.",
            membership=shapes,
            n_sets=counts,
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
        named_otherwise = names is not None and list(names) != list(self.sets)
        if named_otherwise or len(stats.mean) != len(self.sets):
            raise ValueError(
                f"X must have the columns of the rules, in this order: {list(self.sets)}."
            )
        low, high = self.bounds()
        spanned = low, high, (low + high) / 2, (high - low) / 12**0.5
        return ColumnStats(*np.where(varying(stats), astuple(stats), spanned))

    def written_into(self, model: Model, target_scaler: Scaler) -> Model:
        if model.network.n_outputs != len(self.outputs):
            raise ValueError(f"y must have the outputs of the rules: {list(self.outputs)}.")
        self._write_sets(model.values["membership"], model.x_scaler)
        input_scaler = model.z_scaler or model.x_scaler
        self._write_consequents(model.values["consequent"], input_scaler, target_scaler)
        weights = np.array([rule.weight for rule in self.rules], float)
        network = replace(model.network, rule_weights=None if (weights == 1).all() else weights)
        return replace(model, network=network)

    def _set_index(self, rule: Rule, feature: str) -> int | None:
        return list(self.sets[feature]).index(rule.when[feature]) if feature in rule.when else None

    def _write_sets(self, params: Params, scaler: Scaler) -> None:
        for d, named in enumerate(self.sets.values()):
            for s, one in enumerate(named.values()):
                for name, value in one.checked_params().items():
                    offset = scaler.offset[d] if name == "center" else 0
                    unit = scaler.unit[d] if name in ("center", *one.membership.lengths) else 1
                    params[name][s, d] = (value - offset) / unit

    def _write_consequents(self, params: Params, scaler: Scaler, target_scaler: Scaler) -> None:
        intercepts = np.array([[one.intercept for one in rule.then] for rule in self.rules])
        slopes = np.array(
            [[[one.slopes.get(n, 0) for n in self.sets] for one in r.then] for r in self.rules]
        )
        has_room = "bias" in params and ("weight" in params or not slopes.any())
        if not (has_room and np.isfinite(slopes).all()):
            raise ValueError(
                "The rules need finite slopes, and consequent='first_order' if any is not 0."
            )
        params["bias"][:] = target_scaler.exact(intercepts + slopes @ scaler.offset)
        if "weight" in params:
            params["weight"][:] = slopes * scaler.unit / target_scaler.unit[:, None]


def _by_output(then: Any, classify: bool) -> Mapping[Any, Any]:
    if isinstance(then, Mapping):
        return then
    return {then: 1} if classify else {"y": then}


def _checked_rule(rule: Rule, conclusions: list[Any], sets: Sets) -> Rule:
    linears = tuple(
        one if isinstance(one, Linear) else Linear(NUMBER.check("then", one)) for one in conclusions
    )
    for feature in (*rule.when, *(name for one in linears for name in one.slopes)):
        if feature not in sets:
            raise ValueError(unknown_name("feature", str(feature), sets))
    for feature, label in rule.when.items():
        if label not in sets[feature]:
            raise ValueError(unknown_name(f"set of {feature!r}", str(label), sets[feature]))
    return Rule(dict(rule.when), linears, POSITIVE.check("weight", rule.weight))
