"""The objective in N x N form, and when that pays."""

from __future__ import annotations

from collections.abc import Iterator

from fisplug.arrays import Array
from fisplug.model import Runner
from fisplug.network import Values
from fisplug.recipe import Recipe
from fisplug.training.data import TrainingSet
from fisplug.training.objective import Objective, Tile, total_and_slope


class GramObjective(Objective):
    """The same descent in N x N form, for frozen antecedents and a linear optimiser.

    Every gradient is then Phi' s, where row n of Phi holds w_nr phi(z_n) for all rules and s is
    the loss's slope by the outputs. So the params stay at start + Phi' a for some a of shape
    (N, C), and the optimiser can move a by s instead. Outputs need only Phi Phi'.
    """

    holds_params = False

    def __init__(self, runner: Runner, recipe: Recipe, data: TrainingSet) -> None:
        super().__init__(runner, recipe, data)
        xp, X = runner.xp, data.X
        # Moved to the backend now, since no step may copy to a GPU.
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

    def start(self) -> Array:
        return self.runner.xp.reshape(self.runner.xp.zeros_like(self._targets), (-1,))

    def loss_and_gradient(self, vector: Array, batch: Tile | None = None) -> tuple[Array, Array]:
        loss, slope = total_and_slope(
            self.runner, self.recipe.loss, self._outputs(vector), self._targets, self._weights
        )
        return loss / len(self.data), self.runner.xp.reshape(slope, (-1,)) / len(self.data)

    def passes(self, vector: Array) -> Iterator[tuple[Array, Array]]:
        yield self._outputs(vector), self._rule_weights

    def _outputs(self, vector: Array) -> Array:
        return self._gram @ self._as_rows(vector) + self._first_outputs

    def values(self, vector: Array) -> Values:
        first = self.runner.values
        moves = self._backward(self._as_rows(vector))["consequent"]
        return first | {
            "consequent": {name: first["consequent"][name] + moves[name] for name in moves}
        }

    def row_curvatures(self) -> Array:
        return self._curvatures if self._weights is None else self._curvatures * self._weights[:, 0]

    def _as_rows(self, vector: Array) -> Array:
        return self.runner.xp.reshape(vector, self._targets.shape)


def suits_gram(runner: Runner, recipe: Recipe, data: TrainingSet) -> bool:
    network, n_rows = runner.network, len(data)
    plain = not (
        recipe.train_antecedents or recipe.batch_size or recipe.weight_decay or recipe.batch_norm
    )
    plain &= network.columns is None
    # Building the Gram matrix costs as much as N / (4 R C) plain epochs, and it needs z whole.
    break_even = 4 * recipe.epochs * network.n_rules * network.n_outputs
    fits = 2 * n_rows * network.n_features * runner.itemsize <= data.backend.cache_bytes
    pays = fits and n_rows <= min(network.n_features, break_even)
    return bool(plain and recipe.optimizer.linear and pays and runner.feature_sizes(data.X))
