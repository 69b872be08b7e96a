"""Plots of a fitted model, in the style of scikit-learn's displays. They need matplotlib.

`from_estimator` computes and draws, and returns a display with `figure_` and `ax_`. Its `plot`
draws the same again, on any axes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

try:
    import matplotlib.pyplot as plt
except ImportError as error:
    raise ImportError("fisplug.plots needs matplotlib. Run `pip install matplotlib`.") from error

from fisplug.arrays import HostArray
from fisplug.estimators.base import BaseTSK, on_host
from fisplug.interfaces.columns import Columns
from fisplug.reading import host
from fisplug.reading.explanation import explain
from fisplug.reading.sets import SetTable
from fisplug.reading.view import View, one_line

__all__ = [
    "ExplanationDisplay",
    "FiringDisplay",
    "FuzzySetsDisplay",
    "LossCurveDisplay",
    "ResponseSurfaceDisplay",
]

UP, DOWN = "#d1495b", "#00798c"


class _Display(ABC):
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


def _columns(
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


def _output(view: View, output: Any) -> int:
    """From a class label, or a target's name or index."""
    names = list(view.output_names)
    if str(output) in names:
        return names.index(str(output))
    if isinstance(output, int) and 0 <= output < len(names):
        return output
    raise ValueError(f"output must be one of {names}; got {output!r}.")


def _legend(ax: Any, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    # Set afterwards, since matplotlib leaves out a label that begins with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), fontsize="small", **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(one_line(label))


@dataclass
class _Panel:
    name: str
    values: HostArray | None
    grid: HostArray
    labels: list[str]
    after: list[HostArray]
    before: list[HostArray]


@dataclass
class FuzzySetsDisplay(_Display):
    """Each feature's fuzzy sets, dashed before training and solid after, over the data."""

    panels: list[_Panel]

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseTSK,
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
        for column in _columns(view, features, 4, effect=1):
            places = sorted(after.places_of_column(column), key=lambda at: after.term(*at).center)
            low, high = model.stats.minimum[column], model.stats.maximum[column]
            grid = low + (high - low) * np.linspace(-0.1, 1.1, 400)
            terms, values = (
                [after.term(*at) for at in places],
                None if table is None else table[:, column],
            )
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
            _legend(axes, list(shown.values()), list(shown), ncols=3, **options)


@dataclass
class LossCurveDisplay(_Display):
    """The loss by epoch: in each phase, and on the held-out rows if there were any."""

    curves: list[tuple[str, HostArray, list[float]]]

    @classmethod
    def from_estimator(cls, estimator: BaseTSK, *, ax: Any = None) -> Self:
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
        _legend(ax, lines, [name for name, *_ in self.curves])


@dataclass
class FiringDisplay(_Display):
    """A heat map of each rule's weight in each row, grouped by class or strongest rule."""

    weights: HostArray
    groups: HostArray | None

    @classmethod
    def from_estimator(cls, estimator: BaseTSK, X: Any, y: Any = None, *, ax: Any = None) -> Self:
        """`y` groups a classifier's rows by class, and sorts a regressor's."""
        weights = np.asarray(on_host(estimator.firing_strengths(X)))
        y = None if y is None else np.asarray(on_host(y)).reshape(len(weights), -1)[:, 0]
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
class ExplanationDisplay(_Display):
    """One prediction as a waterfall: from the base, feature by feature, to the output."""

    output_name: str
    base: float
    labels: list[str]
    contributions: HostArray

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseTSK,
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
        best = (
            int(np.argmax(found.base[0] + found.contributions[0].sum(axis=0)))
            if is_classifier
            else 0
        )
        index = best if output is None else _output(view, output)
        parts = found.contributions[0, :, index]
        order = np.argsort(-np.abs(parts), kind="stable")[: np.count_nonzero(parts)]
        shown, rest = order[:max_features], order[max_features:]
        labels = [
            f"{view.feature_names[d]} = {values[d]:.{4 if abs(values[d]) < 1e4 else 10}g}"
            for d in shown
        ]
        labels += [f"{len(rest):,} more"] * bool(len(rest))
        name = (
            f"Output for {view.output_names[index]}" if is_classifier else view.output_names[index]
        )
        return cls(
            name,
            found.base[0, index],
            labels,
            np.r_[parts[shown], parts[rest].sum()][: len(labels)],
        ).plot(ax)

    def _draw(self, ax: Any) -> None:
        ends, places = (
            self.base + np.cumsum(np.r_[0, self.contributions]),
            np.arange(len(self.labels)),
        )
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
        _legend(
            ax, marks, names, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False
        )


@dataclass
class ResponseSurfaceDisplay(_Display):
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
        estimator: BaseTSK,
        X: Any = None,
        y: Any = None,
        *,
        features: Sequence[str | int] | None = None,
        output: Any = None,
        resolution: int = 100,
        ax: Any = None,
    ) -> Self:
        """A classifier shows the predicted class, or the probability of the class `output`."""
        view = estimator._view()
        model, columns = view.progress.model, _columns(view, features, 2, effect=0)
        if len(set(columns)) != 2 or len(columns) != 2:
            raise ValueError("A response surface needs two different features.")
        grids = [
            np.linspace(model.stats.minimum[d], model.stats.maximum[d], resolution) for d in columns
        ]
        rows, lines = np.tile(model.stats.mean, (resolution, 1)), []
        rows[:, columns[0]] = grids[0]
        with host.on_host(model) as runner:
            for second in grids[1]:
                rows[:, columns[1]] = second
                lines.append(view.target_scaler.invert(runner.outputs(rows)))
        outputs, index = np.array(lines), 0 if output is None else _output(view, output)
        surface, title, classes, codes = outputs[..., index], view.output_names[index], None, None
        if hasattr(estimator, "classes_") and output is None:
            surface, classes = outputs.argmax(axis=-1), view.output_names
            codes = (
                None if y is None else np.searchsorted(estimator.classes_, np.asarray(on_host(y)))
            )
        elif hasattr(estimator, "classes_"):
            shares = np.exp(
                (outputs - outputs.max(axis=-1, keepdims=True)) / estimator.temperature_
            )
            surface, title = shares[..., index] / shares.sum(axis=-1), f"Probability of {title}"
        points = None if X is None else estimator._host_table(X)[0][:, columns]
        return cls(
            [view.feature_names[d] for d in columns], grids, surface, title, classes, points, codes
        ).plot(ax)

    def _draw(self, ax: Any) -> None:
        colors: Any = "white"
        if self.classes is None:
            filled = ax.contourf(*self.grids, self.surface, levels=16)
            ax.figure.colorbar(filled, ax=ax, label=one_line(self.title))
        else:
            count = len(self.classes)
            palette = (
                plt.colormaps["tab10"](range(count))
                if count <= 10
                else plt.colormaps["turbo"](np.linspace(0, 1, count))
            )
            ax.pcolormesh(*self.grids, 0.7 + 0.3 * palette[self.surface, :3], shading="nearest")
            _legend(ax, [ax.plot([], "s", color=color)[0] for color in palette], self.classes)
            colors = colors if self.point_classes is None else palette[self.point_classes]
        if self.points is not None:
            ax.scatter(*self.points.T, s=14, facecolors=colors, edgecolors="0.2", linewidths=0.4)
        ax.set(xlabel=one_line(self.names[0]), ylabel=one_line(self.names[1]))
