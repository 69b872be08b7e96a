"""A whole fit: settle the recipe, start or take up a model, and train it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fisplug.arrays import HostArray, map_arrays
from fisplug.interfaces.columns import Columns
from fisplug.interfaces.structure import ColumnStats
from fisplug.model import Model, Runner
from fisplug.presets import Preset, Shape
from fisplug.recipe import Recipe, recipes
from fisplug.scaler import varying
from fisplug.tiles import Tiler
from fisplug.training.calibration import Evidence
from fisplug.training.copies import without_copies
from fisplug.training.data import TrainingSet
from fisplug.training.growth import grown, widened_stats
from fisplug.training.loop import History, Watch, train
from fisplug.training.search import Candidate, best_candidate
from fisplug.training.start import Starter
from fisplug.training.trainers import GradientTrainer, LeastSquaresTrainer, Trainer


@dataclass(frozen=True)
class Progress:
    """A model, and what it takes to train it further."""

    model: Model
    history: History
    chosen: Mapping[str, Any]
    """The options that a search picked."""
    optimizer_state: tuple[HostArray, ...] = ()


@dataclass(frozen=True)
class Fitting:
    preset: Preset
    overrides: Mapping[str, Any]
    names: Sequence[str] | None
    tiler: Tiler
    random: np.random.RandomState
    watch: Watch

    def run(
        self, data: TrainingSet, stats: ColumnStats, earlier: Progress | None
    ) -> tuple[Progress, Recipe, Evidence | None]:
        stats = stats if earlier is None else widened_stats(earlier.model, stats)
        support = varying(stats)
        if not support.any():
            raise ValueError("Every column of X is constant, so there is nothing to learn.")
        if (self.overrides["solver"] or self.preset.solver) != "gradient":
            data = without_copies(data, stats, self.tiler)
        shape = Shape(len(data), int(support.sum()), data.host_targets.shape[1])
        preset = replace(self.preset, **earlier.chosen) if earlier else self.preset
        options = recipes(preset, self.overrides, shape, Columns(support, self.names))

        if options[0].loss.needs_classes and data.classes is None:
            raise ValueError(
                f"{options[0].loss} is for classifiers. Use loss='squared' or 'huber'."
            )

        validation = None
        if options[0].early_stopping:
            data, validation = data.split(options[0].validation_fraction, self.random)
        starter = Starter(data, stats, support, self.random)
        if earlier is None:
            candidates = [Candidate(recipe, starter.model(recipe)) for recipe in options]
            recipe, model, penalty = best_candidate(candidates, data, self.tiler)
        else:
            recipe, model, penalty = options[0], earlier.model, None
            if (support != model.support).any():
                model = grown(model, starter.model(recipe))

        trainer = self._trainer(model, recipe, data, penalty, earlier)
        first_loss = earlier.history.first_loss if earlier else 0.0
        model, history, evidence = train(model, recipe, trainer, validation, self.watch, first_loss)
        if earlier:
            losses = earlier.history.losses + history.losses
            history = replace(history, first_loss=first_loss, losses=losses)
        state = map_arrays(data.backend.to_numpy, trainer.resumable_state())
        chosen = earlier.chosen if earlier else recipe.chosen
        return Progress(model, history, chosen, state), recipe, evidence

    def _trainer(
        self,
        model: Model,
        recipe: Recipe,
        data: TrainingSet,
        penalty: float | None,
        earlier: Progress | None,
    ) -> Trainer:
        runner = Runner(model, self.tiler, data.host_targets.dtype.name)
        if recipe.solver != "gradient":
            return LeastSquaresTrainer(runner, recipe, data, self.random, penalty)
        state = map_arrays(data.backend.from_numpy, earlier.optimizer_state if earlier else ())
        return GradientTrainer(runner, recipe, data, self.random, state)
