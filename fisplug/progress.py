"""A trained model with the record of how it came about."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fisplug.arrays import HostArray
from fisplug.model import Model


@dataclass(frozen=True)
class History:
    first_loss: float
    losses: list[float]
    """Before each epoch's update; with mini-batches, the mean over the epoch's steps."""
    final_loss: float
    rate: float | None
    """None if no gradient step was taken."""
    weight_decay: float
    coverage: HostArray
    """Each rule's mean weight on the training rows."""
    firing_spread: float
    """How much the rules' weights vary between rows, as a share of their means."""
    validation_losses: list[float] = field(default_factory=list)
    best_epoch: int | None = None


class PhaseResult(NamedTuple):
    """How a phase before the last one went."""

    name: str
    loss_curve: list[float]
    final_loss: float
    gates: dict[str, HostArray]
    """|M| under "feature_gate" and "rule_gate", for the features and rules that it began with."""
    features: HostArray
    """The indices of the user's columns that it kept."""
    rules: HostArray
    """The indices of its own rules that it kept."""


@dataclass(frozen=True)
class Progress:
    """A model, how it came about, and what it takes to train it further."""

    model: Model
    history: History
    first_sets: dict[str, HostArray]
    """The membership's params before the last phase."""
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """The options that a search picked."""
    phases: tuple[PhaseResult, ...] = ()
    optimizer_state: tuple[HostArray, ...] = ()

    def followed_by(self, latest: Progress) -> Progress:
        """Two calls to train, as one."""
        old, new = self.history, latest.history
        history = replace(new, first_loss=old.first_loss, losses=old.losses + new.losses)
        same_columns = (self.model.support == latest.model.support).all()
        first_sets = self.first_sets if same_columns else latest.first_sets
        return replace(
            latest, history=history, first_sets=first_sets, chosen=self.chosen, phases=self.phases
        )
