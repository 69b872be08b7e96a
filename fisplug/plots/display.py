"""What the displays share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

try:
    import matplotlib.pyplot as plt
except ImportError as error:
    raise ImportError("fisplug.plots needs matplotlib. Run `pip install matplotlib`.") from error

from fisplug.interfaces.columns import Columns
from fisplug.reading.view import View, one_line

__all__ = ["Display", "legend", "output_index", "plt", "shown_columns"]


class Display(ABC):
    size: ClassVar[tuple[float, float]] = (6.4, 4.2)

    def plot(self, ax: Any = None) -> Self:
        # Names are text, even with dollar signs in them.
        with plt.rc_context({"text.parse_math": False, "text.usetex": False}):
            self.ax_ = self._axes() if ax is None else ax
            self.figure_ = np.ravel(self.ax_)[0].figure
            self._draw(self.ax_)
        # Those of axes that were passed in are older than that setting.
        for axis in (axis for axes in np.ravel(self.ax_) for axis in (axes.xaxis, axes.yaxis)):
            for label in (axis.label, *axis.get_ticklabels()):
                label.set_parse_math(False)
        return self

    def _axes(self) -> Any:
        return plt.subplots(figsize=self.size, layout="constrained")[1]

    @abstractmethod
    def _draw(self, ax: Any) -> None: ...


def shown_columns(
    view: View, features: Sequence[str | int] | None, count: int, effect: int
) -> list[int]:
    """The given ones, or the most important."""
    support = view.progress.model.support
    if features is None:
        scores = view.sensitivity.effects[effect] + 1e-9 * view.sensitivity.effects[0] + support
        return list(map(int, np.argsort(-scores, kind="stable")[: min(count, support.sum())]))
    columns = Columns(support, view.feature_names)
    features = [features] if isinstance(features, str | int) else features
    return [columns.index("features", feature) for feature in features]


def output_index(view: View, output: Any) -> int:
    """From a class label, or a target's name or index."""
    names = list(view.output_names)
    if str(output) in names:
        return names.index(str(output))
    if isinstance(output, int) and 0 <= output < len(names):
        return output
    raise ValueError(f"output must be one of {names}; got {output!r}.")


def legend(ax: Any, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    # Set afterwards, since matplotlib leaves out a label that begins with an underscore.
    box = ax.legend(handles, ["-"] * len(handles), fontsize="small", **options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(one_line(label))
