"""A model as IF-THEN rules in the user's units. They are the model itself, not a sketch of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from fisplug.arrays import HostArray
from fisplug.reading import printing
from fisplug.reading.host import Linearization, by_feature, host_runner, rule_outputs
from fisplug.reading.sets import SetTable, Term
from fisplug.reading.view import View

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class FittedRule:
    """IF all `terms` THEN outputs = intercepts + slopes @ (x - means)."""

    index: int
    """Its column in `firing_strengths`."""
    coverage: float
    """Its mean weight on the training rows; NaN for a written model that has seen none."""
    weight: float
    """A factor on its firing strength; other than 1 only for a written or a merged rule."""
    intercepts: HostArray
    """(outputs,)."""
    rules: Rules = field(repr=False)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        sets = self.rules.sets
        return tuple(sets.term(*place) for place in sets.places_of_rule(self.index))

    @cached_property
    def slopes(self) -> HostArray | None:
        """(outputs, columns); None if the consequent is not linear, where `outputs` still holds."""
        linear, view = self.rules.linear, self.rules.view
        if linear.slopes is None:
            return None
        model, own = view.progress.model, slice(self.index, self.index + 1)
        columns = None if linear.columns is None else linear.columns[own]
        scaled = by_feature(linear.slopes[own], columns, range(model.network.n_features))[0]
        slopes = np.zeros((len(scaled), len(model.support)))
        unit = (model.z_scaler or model.x_scaler).unit
        slopes[:, model.support] = scaled / unit * view.target_scaler.unit[:, None]
        return slopes

    @property
    def means(self) -> HostArray:
        return self.rules.view.progress.model.stats.mean.copy()

    def outputs(self, X: Any) -> HostArray:
        """What the THEN part gives for raw rows, (N, outputs)."""
        view = self.rules.view
        with host_runner(view.progress.model) as runner:
            outputs = rule_outputs(runner, runner.z(runner.read(np.asarray(X, np.float64))))
        return np.asarray(view.target_scaler.invert(outputs[:, self.index]))

    def __repr__(self) -> str:
        return printing.rule_text(printing.sketch(self, printing.MAX_TERMS))


class Rules(Sequence[FittedRule]):
    """The outputs are sum_r w_r THEN_r, with w = defuzzifier(weight_r tnorm(terms_r))."""

    def __init__(self, view: View) -> None:
        self.view, model = view, view.progress.model
        self.tnorm, self.defuzzifier = model.network.tnorm, model.network.defuzzifier
        self.tnorm_params = model.values["tnorm"]
        self.defuzzifier_params = model.values["defuzzifier"]
        self.feature_names, self.output_names = list(view.feature_names), list(view.output_names)
        self.sets = SetTable(model, model.values["membership"], view.feature_names, view.set_labels)
        with host_runner(model) as runner:
            self.linear = Linearization.of(model, runner)

    def __len__(self) -> int:
        return len(self.linear.intercepts)

    @overload
    def __getitem__(self, index: int) -> FittedRule: ...
    @overload
    def __getitem__(self, index: slice) -> list[FittedRule]: ...
    def __getitem__(self, index: int | slice) -> FittedRule | list[FittedRule]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        index, progress = range(len(self))[index], self.view.progress
        weights = progress.model.network.rule_weights
        weight = 1.0 if weights is None else float(weights[index])
        intercepts = self.view.target_scaler.invert(self.linear.intercepts[index])
        return FittedRule(index, float(progress.history.coverage[index]), weight, intercepts, self)

    def to_text(
        self, max_rules: int | None = printing.MAX_RULES, max_terms: int | None = printing.MAX_TERMS
    ) -> str:
        """The rules with the most coverage, each with its most telling terms. None shows all."""
        return printing.text(self, max_rules, max_terms)

    def to_frame(self) -> pandas.DataFrame:
        """One row for each rule and each feature that it reads. It needs pandas."""
        import pandas

        return pandas.DataFrame([record for rule in self for record in self._records(rule)])

    def _records(self, rule: FittedRule) -> list[dict[str, Any]]:
        terms, slopes, means = {term.column: term for term in rule.terms}, rule.slopes, rule.means
        read = set(terms) | set(
            () if slopes is None else np.flatnonzero(slopes.any(axis=0)).tolist()
        )
        records = []
        columns: list[int | None] = [*sorted(read)]
        for column in columns or [None]:
            record: dict[str, Any] = {
                "rule": rule.index,
                "coverage": rule.coverage,
                "weight": rule.weight,
            }
            if column is not None:
                record |= {"feature": self.feature_names[column], "mean": means[column]}
            if column in terms:
                term = terms[column]
                record |= {"label": term.label, "shape": repr(term.shape)}
                record |= {"center": term.center, "width": term.width, **(term.params or {})}
            for output, name in enumerate(self.output_names):
                record[f"intercept: {name}"] = rule.intercepts[output]
                if slopes is not None and column is not None:
                    record[f"slope: {name}"] = slopes[output, column]
            records.append(record)
        return records

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return printing.html(self)
