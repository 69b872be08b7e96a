"""What an epoch does: gradient steps, a least-squares solve, or the two in turn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fisplug.arrays import Array, HostArray
from fisplug.interfaces.backend import State
from fisplug.interfaces.stages import Stage
from fisplug.model import Runner
from fisplug.network import Values
from fisplug.recipe import Recipe
from fisplug.training.calibration import Evidence
from fisplug.training.data import TrainingSet
from fisplug.training.gram import GramObjective, suits_gram
from fisplug.training.least_squares import LeastSquares
from fisplug.training.objectives import Objective, Tile
from fisplug.training.stability import diverged, safe_rate
from fisplug.training.tiled import TiledObjective

CALIBRATION_ROWS = 20_000


class Survey(NamedTuple):
    """One pass over the training rows."""

    losses: Array
    """The mean loss, and what it would be for outputs of zero."""
    moments: Array
    """The mean and the mean square of each rule's weight, (2, R)."""
    outputs: Array
    rows: HostArray
    """Those whose outputs were kept."""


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

    def survey(self) -> Survey:
        xp, data, row_losses = self.runner.xp, self.data, self.recipe.loss.row_losses
        noted = data.pick(CALIBRATION_ROWS)
        outputs, losses, moments, end = [], 0.0, 0.0, 0
        for tile, weights in self.passes():
            rows = slice(end, end := end + tile.shape[0])
            targets = data.targets[rows, :]
            both = xp.stack(
                [row_losses(xp, own, targets) for own in (tile, xp.zeros_like(tile))], axis=1
            )
            counted = weights
            if data.weights is not None:
                both, counted = both * data.weights[rows, :], weights * data.weights[rows, :]
            losses = losses + xp.sum(both, axis=0)
            moments = moments + xp.stack(
                [xp.sum(counted, axis=0), xp.vecdot(counted, weights, axis=-2)]
            )
            if len(noted) < len(data):
                own = noted[slice(*np.searchsorted(noted, [rows.start, rows.stop]))] - rows.start
                tile = xp.take(tile, data.backend.from_numpy(own), axis=0)
            outputs.append(tile)
        return Survey(losses / end, moments / end, xp.concat(outputs), noted)

    def unsound_stage(self) -> Stage | None:
        """The stage, if any, whose gradient was not finite from the start."""
        return None

    def finish(self, survey: Survey) -> tuple[Values, Evidence | None]:
        if self.data.classes is None:
            return self.values(), None
        outputs = self.data.backend.to_numpy(survey.outputs)
        return self.values(), Evidence.of(outputs, self.data, survey.rows, held_out=False)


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


def objective_for(runner: Runner, recipe: Recipe, data: TrainingSet) -> Objective:
    form = GramObjective if suits_gram(runner, recipe, data) else TiledObjective
    return form(runner, recipe, data)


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
        loss = self.survey().losses[0]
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

    def finish(self, survey: Survey) -> tuple[Values, Evidence | None]:
        if self.data.classes is None or not (self._solved and self.recipe.loss.is_squared):
            return super().finish(survey)
        params, evidence = self._solver.finish(self.values()["consequent"])
        return self.values() | {"consequent": params}, evidence
