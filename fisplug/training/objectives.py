"""The loss as a function of one flat vector, which is all that an optimiser sees."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fisplug.arrays import Array
from fisplug.interfaces.learning import Loss
from fisplug.model import Runner
from fisplug.network import Backward, Values
from fisplug.recipe import Recipe
from fisplug.tiles import long_axis_last
from fisplug.training.packing import Packing


class Objective(ABC):
    start: Array
    """The vector of the untrained model."""

    @abstractmethod
    def loss_and_gradient(self, vector: Array, batch: Array | None = None) -> tuple[Array, Array]:
        """Means over the rows with these indices, or over all rows."""

    @abstractmethod
    def outputs(self, vector: Array) -> Array:
        """y on the training rows."""

    @abstractmethod
    def values(self, vector: Array) -> Values: ...

    @abstractmethod
    def row_curvatures(self) -> Array | None:
        """|phi(z)|^2 for each row, if the consequent is linear in its params."""


def is_linear(runner: Runner, X: Array) -> bool:
    """Whether the consequent says that it is linear in its params."""
    return runner.network.consequent.kernel(runner.xp, runner.z(runner.read(X[:1, :]))) is not None


def _loss_and_slope(
    runner: Runner, loss: Loss, outputs: Array, targets: Array
) -> tuple[Array, Array]:
    """The summed loss and its gradient by the outputs."""
    xp = runner.xp
    slope = loss.gradient(xp, outputs, targets)
    if slope is not None:
        return xp.sum(loss.row_losses(xp, outputs, targets), axis=0), slope
    losses, pullback = runner.tiler.backend.derive(loss.row_losses, outputs, targets)
    return xp.sum(losses, axis=0), pullback(xp.ones_like(losses))


class Tile(NamedTuple):
    x: Array | None
    """None while the antecedents are frozen."""
    weights: Array | None
    """None while they train."""
    z: Array
    targets: Array


class TiledObjective(Objective):
    """The general form: the vector holds the params, and a gradient is a sum over tiles."""

    def __init__(
        self, runner: Runner, loss: Loss, X: Array, targets: Array, *, frozen: bool, batched: bool
    ) -> None:
        self._runner, self._loss, self._X, self._targets = runner, loss, X, targets
        self._weights = runner.weights(X) if frozen else None
        stages = runner.network.stages[-1:] if frozen else runner.network.stages
        runner.circuit.prepare_gradients(runner.values, [stage.kind for stage in stages])
        self._packing = Packing(runner.xp, runner.values, stages)
        self.start = runner.xp.concat(self._packing.flatten(runner.values))

        # Scaled tiles are kept as far as the budget goes; mini-batches are new rows every time.
        network = runner.network
        copies = 2 if network.consequent.standardize and not frozen else 1
        row_bytes = copies * network.n_features * runner.itemsize
        room = 0 if batched else runner.tiler.backend.cache_bytes / row_bytes
        self._tiles: list[Tile | slice] = list(
            runner.tiler.map(
                lambda rows: self._load(rows) if rows.stop <= room else rows, self._cut(X.shape[0])
            )
        )

    def loss_and_gradient(self, vector: Array, batch: Array | None = None) -> tuple[Array, Array]:
        runner, xp, values = self._runner, self._runner.xp, self.values(vector)
        n_rows = (self._X if batch is None else batch).shape[0]
        tiles = self._tiles if batch is None else [batch[rows] for rows in self._cut(n_rows)]

        def of_tile(rows: Tile | slice | Array) -> Array:
            tile = self._load(rows)
            outputs, backward = self._forward(values, tile)
            loss, slope = _loss_and_slope(runner, self._loss, outputs, tile.targets)
            return xp.concat([*self._packing.flatten(backward(slope)), loss[None]])

        total = runner.tiler.sum(of_tile, tiles)
        total /= n_rows
        return xp.asarray(total[-1], copy=True), self._packing.pull_back(vector, total[:-1])

    def outputs(self, vector: Array) -> Array:
        values = self.values(vector)
        return self._runner.tiler.concat(
            lambda rows: self._forward(values, self._load(rows))[0], self._tiles
        )

    def values(self, vector: Array) -> Values:
        return self._packing.unpack(vector)

    def row_curvatures(self) -> Array | None:
        runner = self._runner
        kernel: Callable[[Array], Array] = partial(runner.network.consequent.kernel, runner.xp)
        if not is_linear(runner, self._X):
            return None
        return runner.tiler.concat(
            lambda rows: kernel(self._load(rows).z[:, None, :])[:, 0, 0], self._tiles
        )

    def _cut(self, n_rows: int) -> list[slice]:
        return self._runner.cut(n_rows, antecedents=self._weights is None)

    def _load(self, rows: Tile | slice | Array) -> Tile:
        if isinstance(rows, Tile):
            return rows
        runner, xp = self._runner, self._runner.xp

        def pick(table: Array) -> Array:
            return table[rows, :] if isinstance(rows, slice) else xp.take(table, rows, axis=0)

        raw, targets = runner.read(pick(self._X)), long_axis_last(xp, pick(self._targets))
        if self._weights is not None:
            return Tile(None, long_axis_last(xp, pick(self._weights)), runner.z(raw), targets)
        x = runner.x(raw)
        return Tile(x, None, runner.z(raw, x), targets)

    def _forward(self, values: Values, tile: Tile) -> tuple[Array, Backward]:
        circuit = self._runner.circuit
        if tile.x is None:
            return circuit.outputs(values, tile.z, tile.weights)
        return circuit.outputs(values, tile.z, *circuit.weights(values, tile.x))


class GramObjective(Objective):
    """The same descent in N x N form, for frozen antecedents and a linear optimiser.

    Every gradient is then Phi' s, where row n of Phi holds w_nr phi(z_n) for all rules and s is
    the loss's slope by the outputs. So the params stay at start + Phi' a for some a of shape
    (N, C), and the optimiser can move a by s instead. Outputs need only Phi Phi'.
    """

    def __init__(self, runner: Runner, loss: Loss, X: Array, targets: Array) -> None:
        xp = runner.xp
        self._runner, self._loss, self._targets = runner, loss, targets
        runner.circuit.prepare_gradients(runner.values, ["consequent"])
        weights = runner.weights(X)
        tiles = runner.cut(X.shape[0])
        z = runner.tiler.concat(lambda rows: runner.z(runner.read(X[rows, :])), tiles)
        self._first_outputs, self._backward = runner.circuit.outputs(runner.values, z, weights)
        self._gram = runner.network.consequent.kernel(xp, z)
        self._curvatures = xp.asarray(xp.linalg.diagonal(self._gram), copy=True)
        self._gram *= weights @ weights.mT
        self.start = xp.reshape(xp.zeros_like(targets), (-1,))

    def loss_and_gradient(self, vector: Array, batch: Array | None = None) -> tuple[Array, Array]:
        runner, n_rows = self._runner, self._targets.shape[0]
        loss, slope = _loss_and_slope(runner, self._loss, self.outputs(vector), self._targets)
        return loss / n_rows, runner.xp.reshape(slope, (-1,)) / n_rows

    def outputs(self, vector: Array) -> Array:
        return self._gram @ self._as_rows(vector) + self._first_outputs

    def values(self, vector: Array) -> Values:
        first = self._runner.values
        moves = self._backward(self._as_rows(vector))["consequent"]
        return first | {
            "consequent": {name: first["consequent"][name] + moves[name] for name in moves}
        }

    def row_curvatures(self) -> Array:
        return self._curvatures

    def _as_rows(self, vector: Array) -> Array:
        return self._runner.xp.reshape(vector, self._targets.shape)


def objective_for(runner: Runner, recipe: Recipe, X: Array, targets: Array) -> Objective:
    network, n_rows = runner.network, X.shape[0]
    frozen, batched = not recipe.train_antecedents, recipe.batch_size is not None
    possible = frozen and not batched and recipe.optimizer.linear
    # Building the Gram matrix costs as much as N / (4 R C) plain epochs, and it needs z whole.
    break_even = 4 * recipe.epochs * network.n_rules * network.n_outputs
    fits = 2 * n_rows * network.n_features * runner.itemsize <= runner.tiler.backend.cache_bytes
    if possible and fits and n_rows <= min(network.n_features, break_even) and is_linear(runner, X):
        return GramObjective(runner, recipe.loss, X, targets)
    return TiledObjective(runner, recipe.loss, X, targets, frozen=frozen, batched=batched)
