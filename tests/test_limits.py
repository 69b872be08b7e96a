"""What is too large is refused before it is allocated."""

import tracemalloc

import numpy as np
import pytest

from fisplug import TSKClassifier
from fisplug_mhtsk import RandomHeads
from tests.support import every_preset, table


def assert_refused_early(model, X, y, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            model.fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


@every_preset
@pytest.mark.parametrize(
    ("params", "n_features", "message"),
    [
        (
            {"rule_base": "full_grid", "n_sets": 3},
            30,
            r"3\^30 = 205,891,132,094,649 rules.*100,000",
        ),
        ({"n_sets": 90_000}, 5000, "90,000 sets on 5,000 features.*500,000,000"),
    ],
    ids=["rules", "values"],
)
def test_models(preset, params, n_features, message):
    assert_refused_early(TSKClassifier(preset, **params), *table(20, n_features), message)


def test_rules_that_share_sets():
    model = TSKClassifier("ayatsk", rule_base="full_grid", n_sets=[45_000, 2])
    assert_refused_early(model, *table(20, 2), "Rules x features x sets")


def test_heads():
    model = TSKClassifier("mhtsk", rule_base=RandomHeads(n_heads=10**9))
    assert_refused_early(model, *table(), "n_heads must be")


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_classes():
    assert_refused_early(TSKClassifier(), table(50_000, 1)[0], np.arange(50_000), "TSKRegressor")
