"""Training by gradient steps."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fisplug.arrays import Array
from fisplug.interfaces.backend import State
from fisplug.interfaces.stages import Stage
from fisplug.model import Runner
from fisplug.network import Values
from fisplug.recipe import Recipe
from fisplug.training.data import TrainingSet
from fisplug.training.gram import GramObjective, suits_gram
from fisplug.training.objective import Objective, Tile
from fisplug.training.stability import safe_rate
from fisplug.training.tiled import TiledObjective
from fisplug.training.trainer import Trainer


def objective_for(runner: Runner, recipe: Recipe, data: TrainingSet) -> Objective:
    form = GramObjective if suits_gram(runner, recipe, data) else TiledObjective
    return form(runner, recipe, data)


class GradientTrainer(Trainer):
    rate: float

    def __init__(
        self, objective: Objective, random: np.random.RandomState, earlier: State = ()
    ) -> None:
        """`earlier` is the state of an earlier call, which is taken up if it still fits."""
        super().__init__(objective.runner, objective.recipe, objective.data)
        self._objective, self._random = objective, random
        recipe = self.recipe
        parts = *recipe.stages, recipe.loss, recipe.optimizer, *filter(None, [recipe.gate])
        self._backend = self.data.backend.for_parts(parts)
        self.rate = safe_rate(objective)
        start = objective.start()
        self.state: State = (start, *recipe.optimizer.start(self.runner.xp, start))
        if objective.holds_params and _alike(earlier, self.state):
            self.state = earlier
        self._is_restored = False

    def epochs(self) -> Iterator[Array]:
        if self.recipe.batch_size:
            yield from self.adjustable_epochs()
        else:
            for state, loss in self._backend.iterate(self._step, self.state):
                self.state = state
                yield loss

    def adjustable_epochs(self) -> Iterator[Array]:
        """Epochs between which `state` may be replaced."""
        step, n_rows = self._backend.compiled(self._step), len(self.data)
        while True:
            total = 0.0
            for batch in self._objective.batches(self._random):
                self.state, loss = step(self.state, batch)
                total = total + (loss * (batch.targets.shape[0] / n_rows) if batch else loss)
            yield total

    def values(self) -> Values:
        return super().values() if self._is_restored else self._objective.values(self.state[0])

    def passes(self) -> Iterator[tuple[Array, Array]]:
        return super().passes() if self._is_restored else self._objective.passes(self.state[0])

    def restore(self, values: Values) -> None:
        super().restore(values)
        self._is_restored = True

    def resumable_state(self) -> State:
        return self.state if self._objective.holds_params and not self._is_restored else ()

    def unsound_stage(self) -> Stage | None:
        return self._objective.unsound_stage()

    def _step(self, state: State, batch: Tile | None = None) -> tuple[State, Array]:
        loss, gradient = self._objective.loss_and_gradient(state[0], batch)
        xp, optimizer = self.runner.xp, self.recipe.optimizer
        vector, rest = optimizer.update(xp, state[0], gradient, state[1:], self.rate)
        return (vector, *rest), loss


def _alike(first: State, second: State) -> bool:
    return [(a.shape, a.dtype) for a in first] == [(a.shape, a.dtype) for a in second]
