"""The one training loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from fisplug.arrays import map_arrays
from fisplug.model import Model, Runner
from fisplug.network import Values
from fisplug.progress import History
from fisplug.recipe import Recipe
from fisplug.training.calibration import Evidence
from fisplug.training.data import TrainingSet
from fisplug.training.stability import refuse_divergence
from fisplug.training.trainer import Trainer


class Epoch(NamedTuple):
    """What a callback is told after each epoch."""

    number: int
    """From 1, within this call."""
    loss: float
    """On the training rows, before this epoch's update."""
    validation_loss: float | None
    """After the update; None without early stopping."""


@dataclass(frozen=True)
class Watch:
    """Who follows the training."""

    verbose: bool = False
    callback: Callable[[Epoch], object] | None = None


class Trained(NamedTuple):
    model: Model
    history: History
    evidence: Evidence | None
    """For a classifier's temperature."""


def train(model: Model, trainer: Trainer, validation: TrainingSet | None, watch: Watch) -> Trained:
    recipe, backend, xp = trainer.recipe, trainer.data.backend, trainer.runner.xp
    stopper = None if validation is None else _Stopper(trainer.runner, recipe, validation)
    # With mini-batches the first epoch's mean may already have diverged, so it is no yardstick.
    before = [] if recipe.batch_size is None else [trainer.loss()]
    losses = []
    with _progress_bar(recipe.epochs, watch.verbose) as advance:
        for number, loss in enumerate(islice(trainer.epochs(), recipe.epochs), 1):
            losses.append(loss)
            # Reading a loss on a GPU would stall it, so there the check waits for the end.
            seen = float(loss) if backend.on_host or stopper or watch.callback else None
            advance(seen)
            if seen is None:
                continue
            held_out = stopper.observe(trainer.values()) if stopper else None
            told_to_stop = watch.callback and watch.callback(Epoch(number, seen, held_out))
            if told_to_stop or not math.isfinite(seen) or (stopper and stopper.is_done()):
                break

    if stopper and stopper.best is not None:
        trainer.restore(stopper.best)
    survey = trainer.survey()
    ends = survey.loss, survey.blank_loss
    *curve, blank = backend.to_numpy(xp.stack([*before, *losses, *ends])).tolist()
    refuse_divergence(curve, recipe, trainer.rate, blank, trainer.unsound_stage)
    coverage, squares = backend.to_numpy(survey.moments).astype(np.float64)
    spread = math.sqrt(max(squares.sum() / (coverage @ coverage or 1) - 1, 0))
    history = History(
        curve[0],
        curve[len(before) : -1],
        curve[-1],
        trainer.rate,
        trainer.weight_decay,
        coverage,
        spread,
    )
    if stopper:
        history = replace(history, validation_losses=stopper.losses, best_epoch=stopper.best_epoch)
    values, evidence = trainer.finish(survey)
    return Trained(replace(model, values=map_arrays(backend.to_numpy, values)), history, evidence)


class _Stopper:
    """Follows the loss on held-out rows, and keeps the values at its lowest."""

    def __init__(self, runner: Runner, recipe: Recipe, validation: TrainingSet) -> None:
        self._runner, self._recipe, self._data = runner, recipe, validation
        self.losses: list[float] = []
        self.best: Values | None = None
        self.best_epoch, self._lowest = 0, math.inf

    def observe(self, values: Values) -> float:
        xp, data = self._runner.xp, self._data
        outputs = self._runner.with_values(**values).outputs(data.X)
        self.losses.append(
            float(data.mean(self._recipe.loss.row_losses(xp, outputs, data.targets)))
        )
        if self.losses[-1] < self._lowest:
            # Copied, as a CUDA graph updates its arrays in place.
            self.best = map_arrays(lambda array: array * 1, values)
            self.best_epoch, self._lowest = len(self.losses), self.losses[-1]
        return self.losses[-1]

    def is_done(self) -> bool:
        return len(self.losses) - self.best_epoch >= self._recipe.patience


@contextmanager
def _progress_bar(epochs: int, verbose: bool) -> Iterator[Callable[[float | None], None]]:
    if not verbose:
        yield lambda loss: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=epochs, desc="Training", unit="epoch") as bar:

        def advance(loss: float | None) -> None:
            if loss is not None:
                bar.set_postfix(loss=loss, refresh=False)
            bar.update()

        yield advance
