"""What an epoch does: gradient steps, a least-squares solve, or the two in turn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from fisplug.arrays import Array
from fisplug.interfaces.backend import State
from fisplug.interfaces.stages import Stage
from fisplug.model import Runner
from fisplug.network import Values
from fisplug.recipe import Recipe
from fisplug.training.calibration import Evidence
from fisplug.training.data import TrainingSet
from fisplug.training.least_squares import LeastSquares
from fisplug.training.objectives import Tile, objective_for
from fisplug.training.stability import diverged, safe_rate


class Trainer(ABC):
    rate: float | None = None

    def __init__(self, runner: Runner, recipe: Recipe, data: TrainingSet) -> None:
        self.runner, self.recipe, self.data = runner, recipe, data
        self.weight_decay = recipe.weight_decay or 0.0

    @abstractmethod
    def epochs(self) -> Iterator[Array]:
        """Run one epoch after another, yielding the loss before each one's update."""

    def values(self) -> Values:
        return self.runner.values

    def restore(self, values: Values) -> None:
        """End with these values."""
        self.runner = self.runner.with_values(**values)

    def resumable_state(self) -> State:
        """The optimiser's, from which a later call may go on."""
        return ()

    def passes(self) -> Iterator[tuple[Array, Array]]:
        return self.runner.passes(self.data.X)

    def outputs(self) -> Array:
        return self.survey()[0]

    def survey(self) -> tuple[Array, Array]:
        """The training rows' outputs, and the mean and the mean square of each rule's weight."""
        xp, row_weights, outputs, sums, end = self.runner.xp, self.data.weights, [], 0.0, 0
        for tile, weights in self.passes():
            start, end = end, end + tile.shape[0]
            counted = weights if row_weights is None else weights * row_weights[start:end, :]
            sums = sums + xp.stack([xp.sum(counted, axis=0), xp.vecdot(counted, weights, axis=-2)])
            outputs.append(tile)
        return xp.concat(outputs), sums / end

    def loss_of(self, outputs: Array) -> Array:
        return self.data.mean(
            self.recipe.loss.row_losses(self.runner.xp, outputs, self.data.targets)
        )

    def unsound_stage(self) -> Stage | None:
        """The stage, if any, whose gradient was not finite from the start."""
        return None

    def finish(self, outputs: Array) -> tuple[Values, Evidence | None]:
        if self.data.classes is None:
            return self.values(), None
        return self.values(), Evidence.of(self.data.backend.to_numpy(outputs), self.data, None)


class GradientTrainer(Trainer):
    def __init__(
        self,
        runner: Runner,
        recipe: Recipe,
        data: TrainingSet,
        random: np.random.RandomState,
        earlier: State = (),
    ) -> None:
        super().__init__(runner, recipe, data)
        self._random, self.objective = random, objective_for(runner, recipe, data)
        self.rate = self._rate = safe_rate(
            runner.xp, recipe, self.objective, runner.network.consequent_size
        )
        start = self.objective.start
        self.state: State = (start, *recipe.optimizer.start(runner.xp, start))
        if self.objective.holds_params and _alike(earlier, self.state):
            self.state = earlier
        self._step = data.backend.compiled(self._take_step)

    def epochs(self) -> Iterator[Array]:
        if self.recipe.batch_size is None:
            for self.state, loss in self.data.backend.iterate(self._take_step, self.state):  # noqa: B020
                yield loss
        while True:
            yield self.epoch()

    def epoch(self) -> Array:
        n_rows, size, total = len(self.data), self.recipe.batch_size, 0.0
        if size is None:
            self.state, loss = self._step(self.state)
            return loss
        for batch in self.objective.batches(size, self._random):
            self.state, loss = self._step(self.state, batch)
            total = total + loss * (batch.targets.shape[0] / n_rows)
        return total

    def values(self) -> Values:
        return self.objective.values(self.state[0]) if self.state else super().values()

    def passes(self) -> Iterator[tuple[Array, Array]]:
        return self.objective.passes(self.state[0]) if self.state else super().passes()

    def restore(self, values: Values) -> None:
        super().restore(values)
        self.state = ()

    def resumable_state(self) -> State:
        return self.state if self.objective.holds_params else ()

    def unsound_stage(self) -> Stage | None:
        return self.objective.unsound_stage()

    def _take_step(self, state: State, batch: Tile | None = None) -> tuple[State, Array]:
        loss, gradient = self.objective.loss_and_gradient(state[0], batch)
        xp, optimizer = self.runner.xp, self.recipe.optimizer
        vector, rest = optimizer.update(xp, state[0], gradient, state[1:], self._rate)
        return (vector, *rest), loss


def _alike(first: State, second: State) -> bool:
    return [(a.shape, a.dtype) for a in first] == [(a.shape, a.dtype) for a in second]


class LeastSquaresTrainer(Trainer):
    """The first epoch solves for the consequents. Each later one steps down the gradient and
    solves again, which is the hybrid rule of ANFIS."""

    def __init__(
        self,
        runner: Runner,
        recipe: Recipe,
        data: TrainingSet,
        random: np.random.RandomState,
        penalty: float | None,
    ) -> None:
        super().__init__(runner, recipe, data)
        self._random, self._solver = random, LeastSquares(recipe, data, penalty)
        self._solved = False

    def epochs(self) -> Iterator[Array]:
        loss = self.loss_of(self.outputs())
        self.restore(self.runner.values)
        yield loss
        if not self.recipe.train_antecedents:
            return
        steps = GradientTrainer(self.runner, self.recipe, self.data, self._random)
        self.rate = steps.rate
        while True:
            loss = steps.epoch()
            if not self.runner.xp.all(self.runner.xp.isfinite(steps.state[0])):
                raise diverged(steps.rate, "to values that are not finite", steps.unsound_stage())
            self.restore(steps.values())
            steps.state = (
                steps.objective.with_values(steps.state[0], self.values()),
                *steps.state[1:],
            )
            yield loss

    def restore(self, values: Values) -> None:
        super().restore(values)
        self._solver.prepare(self.runner)
        self.runner = self.runner.with_values(consequent=self._solver.solve())
        self.weight_decay, self._solved = (self._solver.penalty or 0) / len(self.data), True

    def finish(self, outputs: Array) -> tuple[Values, Evidence | None]:
        if self.data.classes is None or not (self._solved and self.recipe.loss.is_squared):
            return super().finish(outputs)
        params, evidence = self._solver.finish(self.values()["consequent"])
        return self.values() | {"consequent": params}, evidence
