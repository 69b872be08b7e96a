"""A model's fuzzy sets in the user's units, with their linguistic labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fisplug.arrays import HostArray
from fisplug.backends.selection import HOST
from fisplug.interfaces.stages import Layout, Membership
from fisplug.model import Model
from fisplug.standard.memberships.mixed import Mixed

FIVE = ("very low", "low", "medium", "high", "very high")
BY_RANK = {1: ("typical",), 2: FIVE[1::2], 3: FIVE[1:4], 4: FIVE[:2] + FIVE[3:], 5: FIVE}
BOUNDS = (-1.25, -0.4, 0.4, 1.25)
"""More sets than labels are named by where they lie: between these standard scores."""


@dataclass(frozen=True)
class Term:
    """`feature` IS `label`. Call it on raw values for their membership."""

    feature: str
    column: int
    label: str
    shape: Membership
    center: float
    width: float
    """The param of that name, or else the mean of the shape's lengths."""
    params: Mapping[str, Any] | None
    """Those with which the shape's formula holds for raw values; None if there are no such."""
    _scaled: tuple[Mapping[str, Any], float, float] = field(repr=False, compare=False)

    def __call__(self, values: Any) -> HostArray:
        params, offset, unit = self._scaled
        return _degrees(self.shape, params, (np.asarray(values, np.float64) - offset) / unit)


def _degrees(shape: Membership, params: Mapping[str, Any], x: HostArray) -> HostArray:
    arrays = {
        name: np.asarray(value)[None, None] if np.ndim(value) == 0 else value
        for name, value in params.items()
    }
    with HOST.computing():
        return np.asarray(shape.degree(HOST.xp, arrays, x.reshape(-1, 1, 1))).reshape(x.shape)


class SetTable:
    """Looks sets up by their place in the membership's (S, K) params."""

    def __init__(
        self,
        model: Model,
        params: Mapping[str, HostArray],
        names: Sequence[str],
        own_labels: Sequence[Sequence[str]] | None,
    ) -> None:
        network = model.network
        self._model = model
        self._names = names
        self._own_labels = own_labels
        self._columns, size = np.flatnonzero(model.support), (network.n_sets, network.rule_size)
        self._features = np.broadcast_to(
            np.arange(size[1]) if network.columns is None else network.columns, size
        )
        params = {name: np.asarray(array, np.float64) for name, array in params.items()}
        membership = network.membership
        self._which = (
            params["shape"].astype(int) if isinstance(membership, Mixed) else np.zeros(size, int)
        )
        members = membership.members if isinstance(membership, Mixed) else (membership,)
        self._shapes = [member.standalone(_own(member, params, size)) for member in members]
        self._convertible: dict[int, bool] = {}
        self._centers = np.broadcast_to(params.get("center", 0.0), size)
        self._used = np.ones(size, bool)
        if network.rule_table is not None:
            self._used = (network.rule_table[:, None, :] == np.arange(size[0])[:, None]).any(axis=0)

    def places_of_rule(self, rule: int) -> list[tuple[int, int]]:
        table = self._model.network.rule_table
        if table is None:
            return [(rule, k) for k in range(self._features.shape[1])]
        return [(int(row), k) for k, row in enumerate(table[rule]) if row >= 0]

    def places_of_column(self, column: int) -> list[tuple[int, int]]:
        """Of the sets that some rule uses."""
        found = np.argwhere((self._columns[self._features] == column) & self._used)
        return [(row, k) for row, k in found.tolist()]

    def column(self, row: int, k: int) -> int:
        return int(self._columns[self._features[row, k]])

    def term(self, row: int, k: int) -> Term:
        scaler, feature, which = self._model.x_scaler, self._features[row, k], self._which[row, k]
        offset, unit = float(scaler.offset[feature]), float(scaler.unit[feature])
        shape, arrays = self._shapes[which]
        scaled = {
            n: float(a[row, k]) if a.shape == self._which.shape else a for n, a in arrays.items()
        }
        params = _in_units(shape, scaled, offset, unit)
        if which not in self._convertible:
            x = scaled.get("center", 0) + np.array([-2, -0.5, -0.1, 0.3, 1.5])
            trial = _degrees(shape, _in_units(shape, scaled, 3, 7), 3 + 7 * x)
            self._convertible[which] = np.allclose(
                trial, _degrees(shape, scaled, x), rtol=1e-9, atol=0
            )
        lengths = [params[name] for name in shape.lengths if name in params] or [unit]
        center, width = params.get("center", np.nan), params.get("width", float(np.mean(lengths)))
        column, known = self.column(row, k), params if self._convertible[which] else None
        label = self._label(row, k, center)
        return Term(
            self._names[column], column, label, shape, center, width, known, (scaled, offset, unit)
        )

    def _label(self, row: int, k: int, center: float) -> str:
        column, stats = self.column(row, k), self._model.stats
        if self._own_labels:
            return self._own_labels[column][row]
        centers = self._centers[self._used[:, k], k]
        if len(centers) in BY_RANK and self._model.network.columns is None:
            return BY_RANK[len(centers)][int((centers < self._centers[row, k]).sum())]
        return FIVE[np.digitize((center - stats.mean[column]) / stats.deviation[column], BOUNDS)]


def _own(
    member: Membership, params: dict[str, HostArray], size: tuple[int, int]
) -> dict[str, HostArray]:
    ones = np.ones((1, size[1]))
    names = member.initial_params(Layout(ones, ones, np.ones(size[1], int), 1, 1, size[1]))
    per_set = (size, (1, size[1]), size[1:], (size[0], 1))
    return {
        n: np.broadcast_to(params[n], size) if params[n].shape in per_set else params[n]
        for n in names
    }


def _in_units(
    shape: Membership, scaled: Mapping[str, Any], offset: float, unit: float
) -> dict[str, Any]:
    params = {
        name: value * unit if name in shape.lengths else value for name, value in scaled.items()
    }
    return params | ({"center": offset + unit * scaled["center"]} if "center" in scaled else {})
