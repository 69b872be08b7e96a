"""The loss as a function of one flat vector, which is all that an optimiser sees."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fisplug.arrays import Array, map_arrays
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.learning import Loss
from fisplug.interfaces.stages import Stage
from fisplug.model import Runner
from fisplug.network import Backward, Values
from fisplug.recipe import Recipe
from fisplug.tiles import long_axis_last
from fisplug.training.data import TrainingSet
from fisplug.training.packing import Packing
from fisplug.training.regularizers import batch_normalized, dropped_rules, uniformity_slope

UNDECAYED = {"bias", "gamma", "beta", "feature_gate", "rule_gate"}


class Tile(NamedTuple):
    """Some rows, ready to compute on."""

    x: Array | None
    """None while the antecedents are frozen."""
    rule_weights: Array | None
    """None while they train."""
    z: Array | None
    """None where the consequents read x."""
    row_weights: Array | None
    targets: Array
    log_factors: Array | None = None
    """-inf for each rule that is dropped."""


class Objective(ABC):
    start: Array
    """The vector of the untrained model."""
    holds_params: bool
    """Whether the vector means the same for other rows."""

    @abstractmethod
    def loss_and_gradient(self, vector: Array, batch: Tile | None = None) -> tuple[Array, Array]:
        """Means over these rows, or over all rows."""

    @abstractmethod
    def passes(self, vector: Array) -> Iterator[tuple[Array, Array]]:
        """The outputs and the rule weights of the training rows, tile by tile."""

    @abstractmethod
    def values(self, vector: Array) -> Values: ...

    @abstractmethod
    def row_curvatures(self) -> Array | None:
        """A bound on each row's share of the Hessian, if the consequent is linear in its params."""

    def batches(self, size: int, random: np.random.RandomState) -> Iterator[Tile]:
        raise NotImplementedError

    def with_values(self, vector: Array, values: Values) -> Array:
        """The vector with these values' consequents."""
        raise NotImplementedError

    def unsound_stage(self) -> Stage | None:
        return None


def losses_and_slope(
    backend: Backend, loss: Loss, outputs: Array, targets: Array
) -> tuple[Array, Array]:
    """Each row's loss, and its gradient by the outputs."""
    slope = loss.gradient(backend.xp, outputs, targets)
    if slope is not None:
        return loss.row_losses(backend.xp, outputs, targets), slope
    losses, pullback = backend.derive(loss.row_losses, outputs, targets)
    return losses, pullback(backend.xp.ones_like(losses))


def _total_and_slope(
    backend: Backend, loss: Loss, outputs: Array, targets: Array, weights: Array | None
) -> tuple[Array, Array]:
    losses, slope = losses_and_slope(backend, loss, outputs, targets)
    if weights is not None:
        losses, slope = losses * weights[:, 0], slope * weights
    return backend.xp.sum(losses, axis=0), slope


class TiledObjective(Objective):
    """The general form: the vector holds the params, and a gradient is a sum over tiles."""

    holds_params = True

    def __init__(self, runner: Runner, recipe: Recipe, data: TrainingSet) -> None:
        self._runner, self._recipe, self._data = runner, recipe, data
        xp, network, frozen = runner.xp, runner.network, not recipe.train_antecedents
        self._rule_weights = runner.weights(data.X) if frozen and not recipe.drop_rule else None
        self._stages = network.stages[-1:] if frozen else network.stages
        runner.circuit.prepare_gradients(runner.values, [stage.kind for stage in self._stages])
        self._packing = Packing(xp, runner.values, self._stages)
        self.start = xp.concat(self._packing.flatten(runner.values))
        self._decay = None
        if recipe.weight_decay:
            decays = map_arrays(xp.zeros_like, runner.values)
            for name in set(decays["consequent"]) - UNDECAYED:
                decays["consequent"][name] += recipe.weight_decay
            self._decay = xp.concat(self._packing.flatten(decays))

        # Scaled tiles are kept if most fit the budget. Mini-batches are new rows every time.
        copies = 2 if network.consequent.standardize and not frozen else 1
        self._row_bytes = copies * network.n_features * runner.itemsize
        room = data.backend.cache_bytes / self._row_bytes
        room = 0 if recipe.batch_size or 2 * room < len(data) else room
        self._tiles: list[Tile | slice] = list(
            runner.tiler.map(
                lambda rows: self._load(rows) if rows.stop <= room else rows, self._cut(len(data))
            )
        )

    def loss_and_gradient(self, vector: Array, batch: Tile | None = None) -> tuple[Array, Array]:
        runner, xp, values = self._runner, self._runner.xp, self.values(vector)
        n_rows = len(self._data) if batch is None else batch.targets.shape[0]
        tiles = self._tiles if batch is None else self._split(batch, self._cut(n_rows))
        evening = self._evening(values, tiles, n_rows)

        def of_tile(rows: Tile | slice) -> Array:
            tile = self._load(rows)
            outputs, _, backward = self._forward(values, tile, evening)
            loss, slope = _total_and_slope(
                self._data.backend, self._recipe.loss, outputs, tile.targets, tile.row_weights
            )
            return xp.concat([*self._packing.flatten(backward(slope)), loss[None]])

        total = runner.tiler.sum(of_tile, tiles)
        total /= n_rows
        gradient = self._packing.pull_back(vector, total[:-1])
        if self._decay is not None:
            gradient = gradient + self._decay * vector
        return xp.asarray(total[-1], copy=True), gradient

    def batches(self, size: int, random: np.random.RandomState) -> Iterator[Tile]:
        runner, data, recipe, n_rows = self._runner, self._data, self._recipe, len(self._data)
        order = data.backend.from_numpy(random.permutation(n_rows))
        # Many small batches are picked and scaled at once, as each call costs more than its work.
        together = size * max(1, data.backend.tile_bytes // (size * self._row_bytes))
        for start in range(0, n_rows, together):
            block = self._load(order[start : min(start + together, n_rows)])
            count = block.targets.shape[0]
            if recipe.drop_rule:
                logs = dropped_rules((count, runner.network.n_rules), recipe.drop_rule, random)
                block = block._replace(
                    log_factors=data.backend.from_numpy(logs.astype(data.host_targets.dtype))
                )
            cuts = [slice(first, min(first + size, count)) for first in range(0, count, size)]
            for batch in self._split(block, cuts):
                yield (
                    batch._replace(z=batch_normalized(runner.xp, batch.z))
                    if recipe.batch_norm
                    else batch
                )

    def passes(self, vector: Array) -> Iterator[tuple[Array, Array]]:
        values = self.values(vector)
        return self._runner.tiler.map(
            lambda rows: self._forward(values, self._load(rows))[:2], self._tiles
        )

    def values(self, vector: Array) -> Values:
        return self._packing.unpack(vector)

    def with_values(self, vector: Array, values: Values) -> Array:
        slots, pieces = self._packing.slots, self._packing.flatten(values)
        return self._runner.xp.concat(
            [
                piece if slot.kind == "consequent" else vector[slot.where]
                for slot, piece in zip(slots, pieces, strict=True)
            ]
        )

    def row_curvatures(self) -> Array | None:
        runner, xp = self._runner, self._runner.xp
        if not runner.feature_sizes(self._data.X):
            return None

        def of_tile(rows: Tile | slice) -> Array:
            tile = self._load(rows)
            features = runner.circuit.features(tile.x if tile.z is None else tile.z)
            squares: Array = sum(xp.vecdot(block, block) for block in features.values())
            squares = xp.max(squares, axis=1) if squares.ndim == 2 else squares
            return squares if tile.row_weights is None else squares * tile.row_weights[:, 0]

        return runner.tiler.concat(of_tile, self._tiles)

    def unsound_stage(self) -> Stage | None:
        xp, gradient = self._runner.xp, self.loss_and_gradient(self.start)[1]
        faulty = {s.kind for s in self._packing.slots if not xp.all(xp.isfinite(gradient[s.where]))}
        return next((stage for stage in self._stages[::-1] if stage.kind in faulty), None)

    def _cut(self, n_rows: int) -> list[slice]:
        return self._runner.cut(n_rows, antecedents=self._rule_weights is None)

    def _split(self, tile: Tile, cuts: list[slice]) -> list[Tile]:
        if len(cuts) == 1:
            return [tile]
        xp = self._runner.xp
        return [
            Tile(*(part if part is None else long_axis_last(xp, part[rows, :]) for part in tile))
            for rows in cuts
        ]

    def _load(self, rows: Tile | slice | Array) -> Tile:
        if isinstance(rows, Tile):
            return rows
        runner, xp, data = self._runner, self._runner.xp, self._data

        def pick(table: Array) -> Array:
            return table[rows, :] if isinstance(rows, slice) else xp.take(table, rows, axis=0)

        rule_weights, row_weights, targets = (
            table if table is None else long_axis_last(xp, pick(table))
            for table in (self._rule_weights, data.weights, data.targets)
        )
        raw = runner.read(pick(data.X))
        x = runner.x(raw) if rule_weights is None else None
        z = runner.z(raw) if x is None or runner.network.consequent.standardize else None
        return Tile(x, rule_weights, z, row_weights, targets)

    def _evening(self, values: Values, tiles: Sequence[Tile | slice], n_rows: int) -> Array | None:
        """What uniform regularisation adds to the gradient of each row's rule weights."""
        runner, strength = self._runner, self._recipe.uniform_penalty
        if not (strength and self._recipe.train_antecedents):
            return None

        def of_tile(rows: Tile | slice) -> Array:
            tile = self._load(rows)
            weights = runner.circuit.weights(values, tile.x, tile.log_factors)[0]
            return runner.xp.sum(_weighted(weights, tile.row_weights), axis=0)

        return uniformity_slope(
            runner.tiler.sum(of_tile, tiles) / n_rows, strength, runner.network.n_outputs
        )

    def _forward(
        self, values: Values, tile: Tile, evening: Array | None = None
    ) -> tuple[Array, Array, Backward]:
        """The outputs, the rule weights, and the way back from the outputs."""
        circuit, z = self._runner.circuit, tile.x if tile.z is None else tile.z
        weights, pull = tile.rule_weights, None
        if weights is None:
            weights, pull = circuit.weights(values, tile.x, tile.log_factors)

        def backward(gradient: Array) -> Values:
            assert pull is not None
            return pull(
                gradient if evening is None else gradient + _weighted(evening, tile.row_weights)
            )

        trains = self._recipe.train_antecedents
        outputs, whole = circuit.outputs(values, z, weights, backward if trains else None)
        return outputs, weights, whole


def _weighted(values: Array, row_weights: Array | None) -> Array:
    return values if row_weights is None else values * row_weights


class GramObjective(Objective):
    """The same descent in N x N form, for frozen antecedents and a linear optimiser.

    Every gradient is then Phi' s, where row n of Phi holds w_nr phi(z_n) for all rules and s is
    the loss's slope by the outputs. So the params stay at start + Phi' a for some a of shape
    (N, C), and the optimiser can move a by s instead. Outputs need only Phi Phi'.
    """

    holds_params = False

    def __init__(self, runner: Runner, recipe: Recipe, data: TrainingSet) -> None:
        xp, X = runner.xp, data.X
        self._runner, self._loss, self._data = runner, recipe.loss, data
        self._targets, self._weights = data.targets, data.weights
        runner.circuit.prepare_gradients(runner.values, ["consequent"])
        self._rule_weights = weights = runner.weights(X)
        z = runner.tiler.concat(
            lambda rows: runner.z(runner.read(X[rows, :])), runner.cut(len(data))
        )
        self._first_outputs, self._backward = runner.circuit.outputs(runner.values, z, weights)
        self._gram: Array = sum(block @ block.mT for block in runner.circuit.features(z).values())
        self._curvatures = xp.asarray(xp.linalg.diagonal(self._gram), copy=True)
        self._gram *= weights @ weights.mT
        self.start = xp.reshape(xp.zeros_like(self._targets), (-1,))

    def loss_and_gradient(self, vector: Array, batch: Tile | None = None) -> tuple[Array, Array]:
        loss, slope = _total_and_slope(
            self._data.backend, self._loss, self._outputs(vector), self._targets, self._weights
        )
        return loss / len(self._data), self._runner.xp.reshape(slope, (-1,)) / len(self._data)

    def passes(self, vector: Array) -> Iterator[tuple[Array, Array]]:
        yield self._outputs(vector), self._rule_weights

    def _outputs(self, vector: Array) -> Array:
        return self._gram @ self._as_rows(vector) + self._first_outputs

    def values(self, vector: Array) -> Values:
        first = self._runner.values
        moves = self._backward(self._as_rows(vector))["consequent"]
        return first | {
            "consequent": {name: first["consequent"][name] + moves[name] for name in moves}
        }

    def row_curvatures(self) -> Array:
        return self._curvatures if self._weights is None else self._curvatures * self._weights[:, 0]

    def _as_rows(self, vector: Array) -> Array:
        return self._runner.xp.reshape(vector, self._targets.shape)


def objective_for(runner: Runner, recipe: Recipe, data: TrainingSet) -> Objective:
    network, n_rows = runner.network, len(data)
    plain = not (
        recipe.train_antecedents or recipe.batch_size or recipe.weight_decay or recipe.batch_norm
    )
    plain &= network.columns is None
    # Building the Gram matrix costs as much as N / (4 R C) plain epochs, and it needs z whole.
    break_even = 4 * recipe.epochs * network.n_rules * network.n_outputs
    fits = 2 * n_rows * network.n_features * runner.itemsize <= data.backend.cache_bytes
    pays = fits and n_rows <= min(network.n_features, break_even)
    if plain and recipe.optimizer.linear and pays and runner.feature_sizes(data.X):
        return GramObjective(runner, recipe, data)
    return TiledObjective(runner, recipe, data)
