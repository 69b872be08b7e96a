from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fisplug.arrays import HostArray
from fisplug.estimators.fitted import FittedTSK
from fisplug.plots.display import Display, legend, plt, shown_columns
from fisplug.reading.sets import SetTable
from fisplug.reading.view import one_line


@dataclass
class _Panel:
    name: str
    values: HostArray | None
    grid: HostArray
    labels: list[str]
    after: list[HostArray]
    before: list[HostArray]


@dataclass
class FuzzySetsDisplay(Display):
    """Each feature's fuzzy sets, dashed before training and solid after, over the data."""

    panels: list[_Panel]

    @classmethod
    def from_estimator(
        cls,
        estimator: FittedTSK,
        X: Any = None,
        *,
        features: Sequence[str | int] | None = None,
        ax: Any = None,
    ) -> Self:
        """By default the four features that do most to tell the rules apart; `ax` has one each."""
        view, table = estimator._view(), None if X is None else estimator._host_table(X)[0]
        model, panels = view.progress.model, []
        after, before = (
            SetTable(model, params, view.feature_names, view.set_labels)
            for params in (model.values["membership"], view.progress.first_sets)
        )
        for column in shown_columns(view, features, 4, effect=1):
            places = sorted(after.places_of_column(column), key=lambda at: after.term(*at).center)
            low, high = model.stats.minimum[column], model.stats.maximum[column]
            grid = low + (high - low) * np.linspace(-0.1, 1.1, 400)
            terms = [after.term(*at) for at in places]
            values = None if table is None else table[:, column]
            curves = [term(grid) for term in terms], [before.term(*at)(grid) for at in places]
            panels.append(
                _Panel(view.feature_names[column], values, grid, [t.label for t in terms], *curves)
            )
        return cls(panels).plot(ax)

    def _axes(self) -> Any:
        count = len(self.panels)
        shape = -(-count // 2), min(count, 2)
        size = 4.2 * shape[1], 2.8 * shape[0]
        axes = plt.subplots(*shape, figsize=size, layout="constrained", squeeze=False)[1].ravel()
        for spare in axes[count:]:
            spare.remove()
        return axes[:count]

    def _draw(self, ax: Any) -> None:
        if np.size(ax) != len(self.panels):
            raise ValueError(f"ax must hold {len(self.panels)} axes, one for each feature.")
        for axes, panel in zip(np.ravel(ax), self.panels, strict=True):
            shown: dict[str, Any] = {}
            if panel.values is not None:
                counts, edges = np.histogram(panel.values, 36, (panel.grid[0], panel.grid[-1]))
                shown["data"] = axes.stairs(
                    0.4 * counts / (counts.max() or 1), edges, fill=True, color="0.85"
                )
            distinct = list(dict.fromkeys(panel.labels))
            for label, after, before in zip(panel.labels, panel.after, panel.before, strict=True):
                color = f"C{distinct.index(label)}"
                (shown[label],) = axes.plot(panel.grid, after, color=color)
                if not np.allclose(after, before):
                    axes.plot(panel.grid, before, "--", color=color, alpha=0.5, linewidth=1)
            if not np.allclose(panel.after, panel.before):
                (shown["before training"],) = axes.plot([], "--", color="0.5", linewidth=1)
            axes.set(xlabel=one_line(panel.name), ylabel="Membership", ylim=(0, 1.05))
            options = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}
            legend(axes, list(shown.values()), list(shown), ncols=3, **options)
