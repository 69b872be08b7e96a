from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fisplug.arrays import HostArray, softmax
from fisplug.backends.selection import to_host
from fisplug.estimators.fitted import FittedTSK
from fisplug.plots.display import Display, legend, output_index, plt, shown_columns
from fisplug.reading.host import host_runner
from fisplug.reading.view import one_line
from fisplug.sampling import pick_rows

MAX_POINTS = 2000
"""More rows than this would hide the surface, so that many are drawn at random."""


@dataclass
class ResponseSurfaceDisplay(Display):
    """The prediction over two features, with all others at their training means."""

    size = (6.0, 4.6)

    names: list[str]
    grids: list[HostArray]
    surface: HostArray
    """(second, first): a value, or the index of a class."""
    title: str
    classes: Sequence[str] | None
    points: HostArray | None
    point_classes: HostArray | None

    @classmethod
    def from_estimator(
        cls,
        estimator: FittedTSK,
        X: Any = None,
        y: Any = None,
        *,
        features: Sequence[str | int] | None = None,
        output: Any = None,
        resolution: int | None = None,
        ax: Any = None,
    ) -> Self:
        """A classifier shows the predicted class, or the probability of the class `output`."""
        view = estimator._view()
        model, columns = view.progress.model, shown_columns(view, features, 2, effect=0)
        if len(set(columns)) != 2 or len(columns) != 2:
            raise ValueError("A response surface needs two different features.")
        cost = model.network.n_rules * model.network.rule_size + len(model.support)
        resolution = resolution or int(np.clip((3e7 / cost) ** 0.5, 25, 150))
        grids = [
            np.linspace(model.stats.minimum[d], model.stats.maximum[d], resolution) for d in columns
        ]
        rows, lines = np.tile(model.stats.mean, (resolution, 1)), []
        rows[:, columns[0]] = grids[0]
        with host_runner(model) as runner:
            for second in grids[1]:
                rows[:, columns[1]] = second
                lines.append(view.target_scaler.invert(runner.outputs(rows)))
        outputs, index = np.array(lines), 0 if output is None else output_index(view, output)
        surface, title, classes, codes = outputs[..., index], view.output_names[index], None, None
        if hasattr(estimator, "classes_") and output is None:
            surface, classes = outputs.argmax(axis=-1), view.output_names
            if y is not None:
                codes = np.searchsorted(estimator.classes_, np.asarray(to_host(y)))
        elif hasattr(estimator, "classes_"):
            surface = softmax(np, outputs / estimator.temperature_)[..., index]
            title = f"Probability of {title}"
        points = None if X is None else estimator._host_table(X)[0][:, columns]
        if points is not None:
            shown = pick_rows(len(points), MAX_POINTS, codes, np.random.RandomState(0))
            points, codes = points[shown], None if codes is None else codes[shown]
        names = [view.feature_names[d] for d in columns]
        return cls(names, grids, surface, title, classes, points, codes).plot(ax)

    def _draw(self, ax: Any) -> None:
        colors: Any = "white"
        if self.classes is None:
            filled = ax.contourf(*self.grids, self.surface, levels=16)
            ax.figure.colorbar(filled, ax=ax, label=one_line(self.title))
        else:
            count = len(self.classes)
            palette = plt.colormaps["tab10"](range(count))
            if count > 10:
                palette = plt.colormaps["turbo"](np.linspace(0, 1, count))
            ax.pcolormesh(*self.grids, 0.7 + 0.3 * palette[self.surface, :3], shading="nearest")
            legend(ax, [ax.plot([], "s", color=color)[0] for color in palette], self.classes)
            colors = colors if self.point_classes is None else palette[self.point_classes]
        if self.points is not None:
            ax.scatter(*self.points.T, s=14, facecolors=colors, edgecolors="0.2", linewidths=0.4)
        ax.set(xlabel=one_line(self.names[0]), ylabel=one_line(self.names[1]))
