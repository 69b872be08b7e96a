from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fisplug.arrays import HostArray
from fisplug.estimators.fitted import FittedTSK
from fisplug.plots.display import Display, legend


@dataclass
class LossCurveDisplay(Display):
    """The loss by epoch: in each phase, and on the held-out rows if there were any."""

    curves: list[tuple[str, HostArray, list[float]]]

    @classmethod
    def from_estimator(cls, estimator: FittedTSK, *, ax: Any = None) -> Self:
        progress = estimator._view().progress
        history, curves, start = progress.history, [], 0
        phases = [(p.name, [*p.loss_curve, p.final_loss]) for p in progress.phases]
        for name, losses in [*phases, ("training", [*history.losses, history.final_loss])]:
            if name == "training" and history.best_epoch:
                losses = losses[:-1]  # the final loss belongs to an earlier epoch
            curves.append((name, start + np.arange(len(losses)), losses))
            start += len(losses) - 1
        if held_out := history.validation_losses:
            curves.append(("validation", curves[-1][1][-len(held_out) :] + 1, held_out))
        return cls(curves).plot(ax)

    def _draw(self, ax: Any) -> None:
        lines = [ax.plot(x, y, marker="o" if len(y) < 20 else None)[0] for _, x, y in self.curves]
        losses = np.concatenate([y for *_, y in self.curves])
        ax.set(xlabel="Epochs done", ylabel="Loss")
        ax.xaxis.get_major_locator().set_params(integer=True)
        if 0 < 30 * losses.min() < losses.max():
            ax.set_yscale("log")
            ax.yaxis.set(major_formatter="{x:g}", minor_formatter="")
        legend(ax, lines, [name for name, *_ in self.curves])
