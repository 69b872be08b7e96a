"""Training by least squares, alone or in turn with gradient steps."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fisplug.arrays import Array
from fisplug.model import Runner
from fisplug.network import Values
from fisplug.recipe import Recipe
from fisplug.training.calibration import Evidence
from fisplug.training.data import TrainingSet
from fisplug.training.descent import GradientTrainer
from fisplug.training.least_squares import LeastSquares
from fisplug.training.stability import diverged
from fisplug.training.tiled import TiledObjective
from fisplug.training.trainer import Survey, Trainer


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
        self._random, self._penalty = random, penalty
        self._solver: LeastSquares | None = None

    def epochs(self) -> Iterator[Array]:
        loss = self.loss()
        self.restore(self.values())
        yield loss
        if not self.recipe.train_antecedents:
            return
        xp, objective = self.runner.xp, TiledObjective(self.runner, self.recipe, self.data)
        steps = GradientTrainer(objective, self._random)
        self.rate = steps.rate
        for epoch, loss in enumerate(steps.adjustable_epochs(), 2):
            vector, *rest = steps.state
            if not xp.all(xp.isfinite(vector)):
                how = f"at epoch {epoch}, to values that are not finite"
                raise diverged(steps.rate, how, steps.unsound_stage())
            self.restore(steps.values())
            steps.state = (objective.with_consequents(vector, self.values()), *rest)
            yield loss

    def restore(self, values: Values) -> None:
        super().restore(values)
        is_first, self._solver = self._solver is None, None  # never hold two systems at once
        self._solver = LeastSquares(self.runner, self.recipe, self.data, self._penalty)
        self.runner = self.runner.with_values(consequent=self._solver.solve(retune=is_first))
        self._penalty = self._solver.penalty
        self.weight_decay = self._penalty / len(self.data)

    def finish(self, survey: Survey) -> tuple[Values, Evidence | None]:
        if self.data.classes is None or not (self._solver and self.recipe.loss.is_squared):
            return super().finish(survey)
        params, evidence = self._solver.finish(self.values()["consequent"])
        return self.values() | {"consequent": params}, evidence
