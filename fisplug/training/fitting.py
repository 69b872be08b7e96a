"""A whole fit: settle the recipe, start or take up a model, and train it, phase by phase."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fisplug.arrays import HostArray, map_arrays
from fisplug.interfaces.columns import Columns
from fisplug.interfaces.structure import ColumnStats
from fisplug.model import Model, Runner
from fisplug.presets import Phase, Preset, Shape
from fisplug.progress import PhaseResult, Progress
from fisplug.recipe import Recipe, recipes
from fisplug.scaler import Scaler, varying
from fisplug.standard.consequents import FirstOrder
from fisplug.tiles import Tiler
from fisplug.training.calibration import Evidence
from fisplug.training.copies import without_copies
from fisplug.training.data import TrainingSet
from fisplug.training.descent import GradientTrainer, objective_for
from fisplug.training.growth import grown, widened_stats
from fisplug.training.hybrid import LeastSquaresTrainer
from fisplug.training.loop import Trained, Watch, train
from fisplug.training.overlays import overlaid, stripped
from fisplug.training.phases import phases_of
from fisplug.training.pruning import Selection, pruned, selections
from fisplug.training.search import Candidate, best_candidate
from fisplug.training.stability import Divergence
from fisplug.training.start import Starter, continued
from fisplug.training.trainer import Trainer
from fisplug.training.twins import without_twins

ANTECEDENTS = ("membership", "tnorm", "defuzzifier")
KEPT = {"sets": ANTECEDENTS, "all": (*ANTECEDENTS, "consequent")}
RETRIES = 8
"""How often a preset's own rate is cut to a third, if training diverges at it."""


@dataclass
class Fitting:
    preset: Preset
    overrides: Mapping[str, Any]
    names: Sequence[str] | None
    tiler: Tiler
    random: np.random.RandomState
    watch: Watch
    data: TrainingSet
    stats: ColumnStats
    target_scaler: Scaler
    validation: TrainingSet | None = None

    def run(self, earlier: Progress | None) -> tuple[Progress, Recipe, Evidence | None]:
        support = self._prepare(earlier)
        results: list[PhaseResult] = []
        if earlier:
            recipe, model, penalty = self._resume(earlier, support)
        else:
            before, keep = None, "features"
            for phase in phases_of(self.preset, self.overrides):
                candidate = self._start(phase, support, before, keep)
                before, result = self._run_phase(phase, candidate)
                keep, support = phase.keep, before.support
                results.append(result)
            recipe, model, penalty = self._start(None, support, before, keep)

        state = earlier.optimizer_state if earlier else ()
        trained, _, state = self._train(Candidate(recipe, model, penalty), None, state)
        progress = Progress(
            trained.model,
            trained.history,
            model.values["membership"],
            recipe.chosen,
            tuple(results),
            state,
        )
        if earlier:
            progress = earlier.followed_by(progress)
        elif results:
            progress = without_twins(progress, self.data, self.tiler)
        return progress, recipe, trained.evidence

    def _prepare(self, earlier: Progress | None) -> HostArray:
        """Settle which rows train, and return which columns do."""
        support = varying(self.stats)
        if earlier:
            self.stats = widened_stats(earlier.model, self.stats)
            support = earlier.model.support | (varying(self.stats) & ~varying(earlier.model.stats))
            self.preset = replace(self.preset, **earlier.chosen)
        elif self.preset.start:
            self.stats = self.preset.start.covering(self.stats, self.names)
            support = np.ones_like(support)
        if not support.any():
            raise ValueError("Every column of X is constant, so there is nothing to learn.")
        self._n_all_features = int(support.sum())
        recipe = self._recipes(None, support)[0]
        if recipe.loss.needs_classes and self.data.classes is None:
            raise ValueError(f"{recipe.loss} is for classifiers. Use loss='squared' or 'huber'.")
        if recipe.solver != "gradient":
            self.data = without_copies(self.data, self.stats, self.tiler)
        if recipe.early_stopping:
            self.data, self.validation = self.data.split(recipe.validation_fraction, self.random)
        return support

    def _recipes(self, phase: Phase | None, support: HostArray) -> list[Recipe]:
        shape = Shape(
            n_rows=len(self.data),
            n_features=int(support.sum()),
            n_outputs=self.data.host_targets.shape[1],
            is_classification=self.data.classes is not None,
            n_all_features=self._n_all_features,
        )
        return recipes(self.preset, phase, self.overrides, shape, Columns(support, self.names))

    def _start(
        self, phase: Phase | None, support: HostArray, before: Model | None, keep: str
    ) -> Candidate:
        options = self._recipes(phase, support)
        if before and keep in KEPT:
            models = [continued(before, recipe, KEPT[keep]) for recipe in options]
        else:
            models = list(map(Starter(self.data, self.stats, support, self.random).model, options))
        if self.preset.start and not before:
            models = [self.preset.start.written_into(model, self.target_scaler) for model in models]
        return best_candidate(list(map(Candidate, options, models)), self.data, self.tiler)

    def _resume(self, earlier: Progress, support: HostArray) -> Candidate:
        recipe, model = self._recipes(None, support)[0], earlier.model
        model = replace(model, dtype=self.data.host_targets.dtype.name)
        if (support != model.support).any():
            model = grown(model, Starter(self.data, self.stats, support, self.random).model(recipe))
        return Candidate(recipe, model)

    def _run_phase(self, phase: Phase, candidate: Candidate) -> tuple[Model, PhaseResult]:
        (model, history, _), gates, _ = self._train(candidate, phase, ())
        recipe = candidate.recipe
        openings = {
            name: np.abs(recipe.gate.opening(np, p)) for name, p in gates.items() if recipe.gate
        }
        options = selections(model, recipe, openings)
        if phase.select_rules:
            weights = self.data.backend.to_numpy(
                Runner(model, self.tiler, model.dtype).weights(self.data.X)
            )
            chosen = phase.select_rules(weights, self.data.classes)
            options = [option._replace(rules=chosen) for option in options]
        best = self._best_selection(model, phase, options)
        model = pruned(model, best)
        kept = np.flatnonzero(model.support), np.flatnonzero(best.rules)
        return model, PhaseResult(phase.name, history.losses, history.final_loss, openings, *kept)

    def _best_selection(self, model: Model, phase: Phase, options: list[Selection]) -> Selection:
        """By the leave-one-out error of first-order consequents on what each would leave."""
        if len(options) == 1:
            return options[0]
        candidates = []
        for option in options:
            smaller = pruned(model, option)
            recipe = self._recipes(phase, smaller.support)[0]
            recipe = replace(
                recipe, consequent=FirstOrder(), solver="least_squares", weight_decay=None
            )
            candidates.append(Candidate(recipe, continued(smaller, recipe, ANTECEDENTS)))
        best = best_candidate(candidates, self.data, self.tiler).model
        return next(
            option for option, one in zip(options, candidates, strict=True) if one.model is best
        )

    def _train(
        self, candidate: Candidate, phase: Phase | None, state: tuple[HostArray, ...]
    ) -> tuple[Trained, dict[str, HostArray], tuple[HostArray, ...]]:
        """The result, the p of its gates, and the optimiser's state."""
        recipe, plain, penalty = candidate
        model = overlaid(plain, recipe, phase, self.data.backend)
        if model.network.membership is not plain.network.membership:
            recipe = replace(recipe, train_antecedents=True)  # the gates are among them
        validation = self.validation if recipe.early_stopping else None
        retries = 0 if "learning_rate" in recipe.overridden else RETRIES
        while True:
            trainer = self._trainer(model, recipe, self.data, penalty, state)
            try:
                trained = train(model, trainer, validation, self.watch)
                break
            except Divergence:
                if not (retries and trainer.rate):
                    raise
                recipe, retries = replace(recipe, learning_rate=trainer.rate / 3), retries - 1
        model, gates = stripped(trained.model, plain)
        state = map_arrays(self.data.backend.to_numpy, trainer.resumable_state())
        return trained._replace(model=model), gates, state

    def _trainer(
        self,
        model: Model,
        recipe: Recipe,
        data: TrainingSet,
        penalty: float | None,
        state: tuple[HostArray, ...],
    ) -> Trainer:
        runner = Runner(model, self.tiler, data.host_targets.dtype.name)
        if recipe.solver != "gradient":
            return LeastSquaresTrainer(runner, recipe, data, self.random, penalty)
        earlier = map_arrays(data.backend.from_numpy, state)
        return GradientTrainer(objective_for(runner, recipe, data), self.random, earlier)
