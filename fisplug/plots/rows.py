"""Plots of what a model does with given rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fisplug.arrays import HostArray
from fisplug.backends.selection import to_host
from fisplug.estimators.fitted import FittedTSK
from fisplug.plots.display import Display, legend, output_index
from fisplug.reading.explanation import explain
from fisplug.reading.view import one_line

UP, DOWN = "#d1495b", "#00798c"


@dataclass
class FiringDisplay(Display):
    """A heat map of each rule's weight in each row, grouped by class or strongest rule."""

    weights: HostArray
    groups: HostArray | None

    @classmethod
    def from_estimator(cls, estimator: FittedTSK, X: Any, y: Any = None, *, ax: Any = None) -> Self:
        """`y` groups a classifier's rows by class, and sorts a regressor's."""
        weights = np.asarray(to_host(estimator.firing_strengths(X)))
        y = None if y is None else np.asarray(to_host(y)).reshape(len(weights), -1)[:, 0]
        keys = [-weights.max(axis=1), weights.argmax(axis=1)]
        order = np.lexsort(keys if y is None else [*keys, np.unique(y, return_inverse=True)[1]])
        by_class = y is not None and hasattr(estimator, "classes_")
        return cls(weights[order], y[order] if y is not None and by_class else None).plot(ax)

    def _draw(self, ax: Any) -> None:
        image = ax.imshow(self.weights.T, aspect="auto", interpolation="nearest", vmin=0)
        ax.figure.colorbar(image, ax=ax, label="Rule weight")
        ax.set(xlabel="Rows, sorted", ylabel="Rule")
        ax.yaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        if self.groups is not None:
            names, starts, counts = np.unique(self.groups, return_index=True, return_counts=True)
            ax.set_xticks(starts + counts / 2 - 0.5, list(map(one_line, names)))
            ax.set_xlabel("Rows, by class")
            for start in np.sort(starts)[1:]:
                ax.axvline(start - 0.5, color="white")


@dataclass
class ExplanationDisplay(Display):
    """One prediction as a waterfall: from the base, feature by feature, to the output."""

    output_name: str
    base: float
    labels: list[str]
    contributions: HostArray

    @classmethod
    def from_estimator(
        cls,
        estimator: FittedTSK,
        X: Any,
        *,
        row: int = 0,
        output: Any = None,
        max_features: int = 10,
        ax: Any = None,
    ) -> Self:
        """For that row of X. `output` is a class or a target: by default the predicted or first."""
        view, (table, dtype) = estimator._view(), estimator._host_table(X)
        values, is_classifier = table[row], hasattr(estimator, "classes_")
        found = explain(view.progress.model, view.target_scaler, values[None], dtype)
        outputs = found.base[0] + found.contributions[0].sum(axis=0)
        best = int(np.argmax(outputs)) if is_classifier else 0
        index = best if output is None else output_index(view, output)
        parts = found.contributions[0, :, index]
        order = np.argsort(-np.abs(parts), kind="stable")[: np.count_nonzero(parts)]
        shown, rest = order[:max_features], order[max_features:]
        labels = [
            f"{view.feature_names[d]} = {values[d]:.{4 if abs(values[d]) < 1e4 else 10}g}"
            for d in shown
        ]
        labels += [f"{len(rest):,} more"] * bool(len(rest))
        name = "Output for " * is_classifier + view.output_names[index]
        steps = np.r_[parts[shown], parts[rest].sum()][: len(labels)]
        return cls(name, found.base[0, index], labels, steps).plot(ax)

    def _draw(self, ax: Any) -> None:
        ends = self.base + np.cumsum(np.r_[0, self.contributions])
        places = np.arange(len(self.labels))
        colors = np.where(self.contributions > 0, UP, DOWN)
        bars = ax.barh(places, self.contributions, 0.7, ends[:-1], color=colors)
        ax.bar_label(
            bars, [f"{part:+.3g}" for part in self.contributions], padding=3, fontsize="small"
        )
        marks = [
            ax.axvline(at, color="0.3", linestyle=style, zorder=0)
            for at, style in ((ends[0], ":"), (ends[-1], "-"))
        ]
        ax.set_yticks(places, list(map(one_line, self.labels)))
        ax.use_sticky_edges = False
        ax.margins(x=0.15)
        ax.yaxis.set_inverted(True)
        ax.set(xlabel=one_line(self.output_name), ylabel="Feature")
        names = [f"base {ends[0]:.4g}", f"output {ends[-1]:.4g}"]
        legend(
            ax, marks, names, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False
        )
