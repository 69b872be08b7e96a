from collections.abc import Sequence
from dataclasses import dataclass

from fisplug.progress import Progress
from fisplug.reading.importance import Sensitivity
from fisplug.scaler import Scaler


@dataclass(frozen=True)
class View:
    """What an estimator knows of its model that a reader needs."""

    progress: Progress
    sensitivity: Sensitivity
    target_scaler: Scaler
    """For a classifier, the identity."""
    feature_names: Sequence[str]
    output_names: Sequence[str]
    set_labels: Sequence[Sequence[str]] | None
    """By column and set, if the user wrote them."""


def one_line(name: object) -> str:
    """A user's name with line breaks and other control characters spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name))
