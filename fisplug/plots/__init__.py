"""Plots of a fitted model, in the style of scikit-learn's displays. They need matplotlib.

`from_estimator` computes and draws, and returns a display with `figure_` and `ax_`. Its `plot`
draws the same again, on any axes.
"""

from fisplug.plots.rows import ExplanationDisplay, FiringDisplay
from fisplug.plots.sets import FuzzySetsDisplay
from fisplug.plots.surface import ResponseSurfaceDisplay
from fisplug.plots.training import LossCurveDisplay

__all__ = [
    "ExplanationDisplay",
    "FiringDisplay",
    "FuzzySetsDisplay",
    "LossCurveDisplay",
    "ResponseSurfaceDisplay",
]
