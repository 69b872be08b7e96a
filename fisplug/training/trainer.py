"""What the training loop needs of a way to train."""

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

CALIBRATION_ROWS = 20_000


class Survey(NamedTuple):
    """One pass over the training rows."""

    loss: Array
    blank_loss: Array
    """What the loss would be for outputs of zero."""
    moments: Array
    """The mean and the mean square of each rule's weight, (2, R)."""
    outputs: Array
    rows: HostArray
    """Those whose outputs were kept."""


class Trainer(ABC):
    rate: float | None = None
    """None while no gradient step is taken."""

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

    def loss(self) -> Array:
        """The mean over the training rows."""
        totals = (self._total_loss(outputs, rows) for rows, outputs, _ in self._tiles())
        return sum(totals) / len(self.data)

    def survey(self) -> Survey:
        xp, data = self.runner.xp, self.data
        noted = data.pick(CALIBRATION_ROWS)
        outputs, loss, blank_loss, moments = [], 0.0, 0.0, 0.0
        for rows, tile, weights in self._tiles():
            loss = loss + self._total_loss(tile, rows)
            blank_loss = blank_loss + self._total_loss(xp.zeros_like(tile), rows)
            counted = weights if data.weights is None else weights * data.weights[rows, :]
            moments = moments + xp.stack(
                [xp.sum(counted, axis=0), xp.vecdot(counted, weights, axis=-2)]
            )
            if len(noted) < len(data):
                own = noted[slice(*np.searchsorted(noted, [rows.start, rows.stop]))] - rows.start
                tile = xp.take(tile, data.backend.from_numpy(own), axis=0)
            outputs.append(tile)
        count = len(data)
        return Survey(loss / count, blank_loss / count, moments / count, xp.concat(outputs), noted)

    def unsound_stage(self) -> Stage | None:
        """The stage, if any, whose gradient was not finite from the start."""
        return None

    def finish(self, survey: Survey) -> tuple[Values, Evidence | None]:
        if self.data.classes is None:
            return self.values(), None
        outputs = self.data.backend.to_numpy(survey.outputs)
        return self.values(), Evidence.of(outputs, self.data, survey.rows, held_out=False)

    def _tiles(self) -> Iterator[tuple[slice, Array, Array]]:
        end = 0
        for outputs, weights in self.passes():
            yield slice(end, end := end + outputs.shape[0]), outputs, weights

    def _total_loss(self, outputs: Array, rows: slice) -> Array:
        xp, data = self.runner.xp, self.data
        losses = self.recipe.loss.row_losses(xp, outputs, data.targets[rows, :])
        return xp.sum(losses if data.weights is None else losses * data.weights[rows, 0])
