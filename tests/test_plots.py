import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

matplotlib.use("agg")

import matplotlib.pyplot as plt

from fisplug import TSKClassifier, TSKRegressor, plots
from tests.support import ODD_NAMES, both_estimators, every_preset, table

X, Y = table()
FRAME = pd.DataFrame(100 * X + 1000, columns=ODD_NAMES)
LABELS = np.array(ODD_NAMES)[Y]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def all_displays(model, y, axes=(None,) * 5):
    return [
        plots.FuzzySetsDisplay.from_estimator(model, FRAME, features=[1], ax=axes[0]),
        plots.LossCurveDisplay.from_estimator(model, ax=axes[1]),
        plots.FiringDisplay.from_estimator(model, FRAME, y, ax=axes[2]),
        plots.ExplanationDisplay.from_estimator(model, FRAME, row=3, ax=axes[3]),
        plots.ResponseSurfaceDisplay.from_estimator(
            model, FRAME, y, features=[0, 1], resolution=9, ax=axes[4]
        ),
    ]


@every_preset
def test_every_preset_plots_with_labelled_axes(preset):
    model = TSKClassifier(preset, epochs=3, random_state=0).fit(FRAME, LABELS)
    for display in all_displays(model, LABELS, plt.subplots(5)[1]):
        assert display.ax_.get_xlabel()
        assert display.ax_.get_ylabel()


@both_estimators
@pytest.mark.parametrize("own_axes", [False, True])
def test_names_are_drawn_as_text(estimator, own_axes):
    y = LABELS if estimator is TSKClassifier else pd.Series(Y, name=ODD_NAMES[1])
    model, drawn = estimator("ayatsk", epochs=3).fit(FRAME, y), io.StringIO()
    axes = [plt.subplots()[1] if own_axes else None for _ in range(5)]
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        for display in all_displays(model, y, axes):
            display.figure_.savefig(drawn, format="svg")
    assert drawn.getvalue().count(f">{ODD_NAMES[1]}") >= 3


def test_sets_are_drawn_in_the_users_units_before_and_after():
    model = TSKClassifier("ayatsk", epochs=50).fit(FRAME, Y)
    panel, *others = plots.FuzzySetsDisplay.from_estimator(model, FRAME).panels
    column = FRAME[panel.name]
    assert (panel.name, len(others), panel.labels) == (ODD_NAMES[0], 3, ["low", "medium", "high"])
    peaks = panel.grid[np.argmax(panel.before, axis=1)]
    assert_allclose(peaks, np.linspace(column.min(), column.max(), 3), atol=0.3)
    assert not np.allclose(panel.before, panel.after, atol=0.01)


def test_the_surface_and_the_waterfall_end_at_the_prediction():
    model = TSKRegressor(random_state=0).fit(X, 10 * X[:, 0] * X[:, 1])
    surface = plots.ResponseSurfaceDisplay.from_estimator(
        model, features=["x1", "x0"], resolution=5
    )
    row = np.r_[surface.grids[1][3], surface.grids[0][1], X.mean(axis=0)[2:]]
    assert_allclose(surface.surface[3, 1], model.predict([row])[0])
    many = plots.ResponseSurfaceDisplay.from_estimator(model, np.tile(X, (99, 1)), resolution=5)
    assert many.points.shape == (2000, 2)
    waterfall = plots.ExplanationDisplay.from_estimator(model, X, row=7, max_features=2)
    assert_allclose(waterfall.base + waterfall.contributions.sum(), model.predict(X)[7])
    assert waterfall.labels[-1] == "3 more"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["x0", "x7"]}, "Unknown column"),
        ({"features": [1, 1]}, "two different"),
        ({"output": 9}, "one of"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        plots.ResponseSurfaceDisplay.from_estimator(TSKClassifier().fit(X, Y), **options)
