"""Whole fits against numbers from outside the package.

In reference_outputs.json, the AYATSK fits come from its authors' program (Eandon/AYATSK on
GitHub) and the ADATSK fits from the article's formulas under torch autograd. Each trains in
float64 on the rows whose index is no multiple of 5, and holds y for the first 8 other rows.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug import TSKClassifier
from tests.support import load, table

FITS = json.loads(Path(__file__).with_name("reference_outputs.json").read_text())
# Rounding can move the ceiling in Ada-softmin's exponent by one.
TOLERANCES = {"ayatsk": 1e-6, "adatsk": 1e-4, "adatsk-paper": 1e-4}


@pytest.mark.parametrize(
    "fit",
    FITS,
    ids=lambda fit: "-".join(map(str, [fit["preset"], fit["data"], *fit["params"].values()])),
)
def test_outputs_and_losses(fit, put, get):
    X, y = load(fit["data"])
    train = np.arange(len(y)) % 5 != 0
    model = TSKClassifier(fit["preset"]).set_params(**fit["params"])
    model.fit(put(X[train]), put(y[train]))

    expected = np.array(fit["outputs"])
    if expected.shape[1] == 2:
        expected = expected[:, 1] - expected[:, 0]
    close = {"atol": TOLERANCES[fit["preset"]], "rtol": 0}
    assert_allclose(get(model.decision_function(put(X[~train][:8]))), expected, **close)
    losses = [model.loss_curve_[0], model.loss_curve_[-1]]
    assert_allclose(losses, [fit["first_loss"], fit["last_loss"]], **close)


@pytest.mark.backend("torch")
@pytest.mark.parametrize("preset", ["ayatsk", "adatsk"])
@pytest.mark.parametrize("shape", [(300, 2), (40, 1000), (40, 1001), (3000, 40)])
def test_other_shapes_follow_the_formulas(preset, shape):
    from tests import articles

    X, y = table(*shape, n_classes=4)
    outputs, curve = articles.fit(preset, X, y, epochs=20)
    model = TSKClassifier(preset, epochs=20).fit(X, y)
    assert_allclose(model.decision_function(X), outputs, atol=TOLERANCES[preset], rtol=0)
    assert_allclose(model.loss_curve_, curve, atol=TOLERANCES[preset], rtol=0)
