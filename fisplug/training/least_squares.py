"""Setting a model's consequents to their best values, given its antecedents."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fisplug.arrays import Array, HostArray, Params
from fisplug.model import Runner
from fisplug.recipe import Recipe
from fisplug.training.calibration import Evidence
from fisplug.training.data import TrainingSet
from fisplug.training.discriminant import Mix, best_mix
from fisplug.training.objective import losses_and_slope
from fisplug.training.ridge import ridge_for

REWEIGHTINGS = 100


class LeastSquares:
    """The best consequents for one model's antecedents.

    The ridge penalty is the recipe's, or else the one given, or else is tuned from `start`.
    """

    def __init__(
        self,
        runner: Runner,
        recipe: Recipe,
        data: TrainingSet,
        penalty: float | None = None,
        start: float | None = None,
    ) -> None:
        self._runner, self._recipe, self._data = runner, recipe, data
        self._ridge = ridge_for(runner, data)
        self._tuned_outputs: HostArray | None = None
        if recipe.weight_decay is not None:
            penalty = recipe.weight_decay * len(data)
        elif penalty is None:
            self._tuned_outputs, penalty = self._ridge.tune(start)
        self.penalty: float = penalty

    def solve(self, *, retune: bool) -> Params:
        params, recipe = self._ridge.solve(self.penalty), self._recipe
        if recipe.loss.is_squared:
            return self._put(params)
        params, bounded = self._descend(params)
        if retune and recipe.weight_decay is None and not recipe.loss.needs_classes:
            # The penalty was chosen against outliers that this loss may ignore.
            for _ in range(2):
                cleaned = replace(self._data, host_targets=bounded)
                self.penalty = ridge_for(self._runner, cleaned).tune(None).penalty
                params, bounded = self._descend(params)
        return self._put(params)

    def row_errors(self) -> HostArray:
        """Weighted leave-one-out errors, by which models can be compared."""
        judged, data = self._ridge.judged, self._data
        # Those from tuning belong to a penalty close by, which is near enough for that.
        evidence = self._evidence(self._tuned_outputs)
        if data.classes is not None:
            errors = self._mix(evidence).row_losses
        else:
            errors = ((evidence.outputs - data.host_targets[judged]) ** 2).sum(axis=1)
        return np.asarray(errors * data.host_weights[judged])

    def finish(self, params: Params) -> tuple[Params, Evidence]:
        """A classifier's final consequents, and their leave-one-out outputs."""
        evidence = self._evidence()
        if (matrix := self._mix(evidence).matrix) is None:
            return params, evidence
        get = self._data.backend.to_numpy
        mixed = {
            name: np.einsum("rc...,ck->rk...", get(p), matrix[:-1]) for name, p in params.items()
        }
        mixed["bias"] += matrix[-1]
        outputs = evidence.outputs @ matrix[:-1] + matrix[-1]
        return self._put(mixed), evidence._replace(outputs=outputs)

    def _evidence(self, held_out: HostArray | None = None) -> Evidence:
        outputs = self._ridge.held_out(self.penalty) if held_out is None else held_out
        return Evidence.of(outputs, self._data, self._ridge.judged, held_out=True)

    def _mix(self, evidence: Evidence) -> Mix:
        # A constant can go into the biases only if the rules' weights sum to 1.
        foldable = "normalized" in self._runner.network.defuzzifier.laws
        foldable &= "bias" in self._runner.values["consequent"]
        return best_mix(evidence, may_mix=foldable and self._recipe.solver == "discriminant")

    def _put(self, params: dict[str, HostArray]) -> Params:
        dtype = self._data.host_targets.dtype
        return {
            name: self._data.backend.from_numpy(p.astype(dtype, order="C"))
            for name, p in params.items()
        }

    def _descend(self, params: dict[str, HostArray]) -> tuple[dict[str, HostArray], HostArray]:
        """Minimise another loss: fit least squares to outputs - slope, again and again.

        That is a gradient step in the metric of the ridge system. It gets Nesterov's momentum, and
        is halved wherever the loss curves more than a squared error would. The last such
        targets are returned too.
        """
        runner, data, get = self._runner, self._data, self._data.backend.to_numpy
        weights = data.host_weights[:, None]

        def look(params: dict[str, HostArray]) -> tuple[HostArray, float, HostArray]:
            outputs: Array = runner.with_values(consequent=self._put(params)).outputs(data.X)
            losses, slope = losses_and_slope(runner, self._recipe.loss, outputs, data.targets)
            return get(outputs), float(data.mean(losses)) * len(data), get(slope)

        before, step = params, 1.0
        for count in range(REWEIGHTINGS):
            ahead = {n: p + count / (count + 3) * (p - before[n]) for n, p in params.items()}
            outputs, loss, slope = look(ahead)
            goal = self._ridge.solve(self.penalty, outputs - slope)
            trial = {n: p + step * (goal[n] - p) for n, p in ahead.items()}
            moved, new_loss, _ = look(trial)
            change = moved - outputs
            bound = loss + (weights * change * (slope + change / (2 * step))).sum()
            if new_loss <= bound + 1e-5 * abs(loss):
                before, params = params, trial
            else:
                before, step = params, step / 2
            if np.abs(change).max() < 1e-6 * step:
                break
        return params, outputs - slope
