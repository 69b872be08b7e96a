"""A whole model: scaling, structure and trained values, all held as NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from fisplug.arrays import Array, HostArray, Params, map_arrays
from fisplug.interfaces.stages import Layout
from fisplug.interfaces.structure import ColumnStats
from fisplug.network import Circuit, Network, Values
from fisplug.scaler import Scaler
from fisplug.tiles import Tiler, long_axis_last


@dataclass(frozen=True)
class Model:
    support: HostArray
    """Which of the user's columns it reads."""
    stats: ColumnStats
    """Of all the user's columns, on the training rows."""
    x_scaler: Scaler
    z_scaler: Scaler | None
    """For the consequents; None where they read x."""
    network: Network
    values: Values
    dtype: str


def assembled(
    network: Network,
    support: HostArray,
    stats: ColumnStats,
    x_scaler: Scaler,
    placed: tuple[HostArray, HostArray],
    n_sets: HostArray,
    dtype: str,
) -> Model:
    """A model whose stages have their first values, for sets with these centres and widths."""
    size = network.rule_size
    is_by_feature = (n_sets.max(), len(n_sets)) == (network.n_sets, size)
    counts = n_sets if is_by_feature else np.full(size, network.n_sets)
    layout = Layout(*placed, counts, network.n_rules, network.n_outputs, size)
    layouts = [layout] * 3 + [replace(layout, n_features=network.consequent_size)]
    values = {
        stage.kind: {
            name: np.array(array, dtype, order="C")
            for name, array in stage.initial_params(own).items()
        }
        for stage, own in zip(network.stages, layouts, strict=True)
    }
    if not values["consequent"]:
        raise ValueError(f"{network.consequent} has nothing to train: give it `initial_params`.")
    standard = Scaler(stats.mean[support], stats.deviation[support])
    z_scaler = standard if network.consequent.standardize else None
    return Model(support, stats, x_scaler, z_scaler, network, values, dtype)


class Runner:
    """A model set up to compute on one backend, in one dtype."""

    def __init__(self, model: Model, tiler: Tiler, dtype: str) -> None:
        backend = tiler.backend
        self.network, self.tiler, self.xp = model.network, tiler, backend.xp
        self.dtype, self.itemsize = getattr(self.xp, dtype), np.dtype(dtype).itemsize
        self.circuit = Circuit(model.network, backend, dtype)
        self.values: Values = map_arrays(
            lambda array: backend.from_numpy(array.astype(dtype, copy=False)), model.values
        )
        sizes = (a.size for params in model.values.values() for a in params.values())
        self._largest_param = max(sizes) * self.itemsize if self.circuit.is_all_products else 0
        self._x_scaler = model.x_scaler.on(backend)
        self._z_scaler = model.z_scaler and model.z_scaler.on(backend)
        whole = model.network.n_features == len(model.support)
        self._columns = None if whole else backend.from_numpy(np.flatnonzero(model.support))

    def with_values(self, **values: Params) -> Runner:
        """A copy in which the stages of these kinds have other params."""
        twin = copy(self)
        twin.values = self.values | values
        return twin

    def feature_sizes(self, X: Array) -> dict[str, int]:
        """How many inputs each of the consequent's params has; none unless it is linear in them."""
        features = self.circuit.features(self.z(self.read(X[:1, :])))
        return {name: block.shape[-1] for name, block in features.items()}

    def cut(self, n_rows: int, *, antecedents: bool = True) -> list[slice]:
        network, row_size = self.network, self.circuit.row_size(antecedents=antecedents)
        products = max(row_size, network.n_rules * network.n_outputs * network.consequent_size)
        return self.tiler.cut(n_rows, row_size * self.itemsize, products, self._largest_param)

    def read(self, rows: Array) -> Array:
        """The columns that the model uses, still in the user's units."""
        if self._columns is not None:
            rows = self.xp.take(rows, self._columns, axis=1)
        return long_axis_last(self.xp, rows)

    def x(self, raw: Array) -> Array:
        """What the antecedents see of rows that were read."""
        return self._x_scaler.apply(self.xp, raw, self.dtype)

    def z(self, raw: Array, x: Array | None = None) -> Array:
        """What the consequents see."""
        if self._z_scaler is not None:
            return self._z_scaler.apply(self.xp, raw, self.dtype)
        return self.x(raw) if x is None else x

    def weights(self, X: Array) -> Array:
        def of_tile(rows: slice) -> Array:
            return self.circuit.weights(self.values, self.x(self.read(X[rows, :])))[0]

        return self.tiler.concat(of_tile, self.cut(X.shape[0]))

    def outputs(self, X: Array, finish: Callable[[Array], Array] = lambda y: y) -> Array:
        """y, with `finish` applied to each tile, so that only its result is ever whole."""
        return self.tiler.concat(
            lambda rows: finish(self.forward(X[rows, :])[0]), self.cut(X.shape[0])
        )

    def passes(self, X: Array) -> Iterator[tuple[Array, Array]]:
        """`forward`, tile by tile."""
        return self.tiler.map(lambda rows: self.forward(X[rows, :]), self.cut(X.shape[0]))

    def forward(self, rows: Array) -> tuple[Array, Array]:
        """The outputs and the rule weights of one tile of the user's rows."""
        raw = self.read(rows)
        x = self.x(raw)
        weights = self.circuit.weights(self.values, x)[0]
        return self.circuit.outputs(self.values, self.z(raw, x), weights)[0], weights
