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
from fisplug.training.objectives import losses_and_slope
from fisplug.training.ridge import ridge_for

REWEIGHTINGS = 100


class LeastSquares:
    """Solves for the consequents as often as asked, with the penalty that it first chose."""

    def __init__(self, recipe: Recipe, data: TrainingSet, penalty: float | None = None) -> None:
        self._recipe, self._data = recipe, data
        self.penalty = penalty if recipe.weight_decay is None else recipe.weight_decay * len(data)
        self._retunings = 2 * (recipe.weight_decay is None and not recipe.loss.needs_classes)

    def prepare(self, runner: Runner, start: float | None = None) -> None:
        """Take up these antecedents. If a penalty is still to be chosen, begin at `start`."""
        vars(self).pop("_ridge", None)  # so that two systems are never held at once
        self._runner, self._ridge = runner, ridge_for(runner, self._data)
        self._held_out: HostArray | None = None
        if self.penalty is None:
            self._held_out, self.penalty = self._ridge.tune(start)

    def solve(self) -> Params:
        params = self._ridge.solve(self.penalty or 0)
        if self._recipe.loss.is_squared:
            return self._put(params)
        params, bounded = self._descend(params)
        # The penalty was chosen against outliers that this loss may ignore.
        while self._retunings:
            self._retunings -= 1
            cleaned = replace(self._data, host_targets=bounded)
            self.penalty = ridge_for(self._runner, cleaned).tune(None).penalty
            params, bounded = self._descend(params)
        return self._put(params)

    def row_errors(self) -> HostArray:
        """Weighted leave-one-out errors, by which models can be compared."""
        judged, data = self._ridge.judged, self._data
        if data.classes is not None:
            errors = self._mix().row_losses
        else:
            errors = ((self._evidence().outputs - data.host_targets[judged]) ** 2).sum(axis=1)
        return np.asarray(errors * data.host_weights[judged])

    def finish(self, params: Params) -> tuple[Params, Evidence]:
        """A classifier's final consequents, and their leave-one-out outputs."""
        self._held_out = None  # those from tuning belong to a penalty close by
        evidence, matrix = self._evidence(), self._mix().matrix
        if matrix is None:
            return params, evidence
        get = self._data.backend.to_numpy
        mixed = {
            name: np.einsum("rc...,ck->rk...", get(p), matrix[:-1]) for name, p in params.items()
        }
        mixed["bias"] += matrix[-1]
        outputs = evidence.outputs @ matrix[:-1] + matrix[-1]
        return self._put(mixed), evidence._replace(outputs=outputs)

    def _evidence(self) -> Evidence:
        if self._held_out is None:
            self._held_out = self._ridge.held_out(self.penalty or 0)
        return Evidence.of(self._held_out, self._data, self._ridge.judged, held_out=True)

    def _mix(self) -> Mix:
        # A constant can go into the biases only if the rules' weights sum to 1.
        foldable = "normalized" in self._runner.network.defuzzifier.laws
        foldable &= "bias" in self._runner.values["consequent"]
        return best_mix(
            self._evidence(), may_mix=foldable and self._recipe.solver == "discriminant"
        )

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
            goal = self._ridge.solve(self.penalty or 0, outputs - slope)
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
