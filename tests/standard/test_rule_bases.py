"""Rule bases, and features that differ in their sets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fisplug.testing
from fisplug import Grid, IndexTable, Mixed, PerSample, Quantiles, TSKClassifier
from tests.support import table

CORNERS = pd.DataFrame({"a": [0.0, 1.0], "constant": 7.0, "b": [0.0, 1.0]})
ROW = pd.DataFrame({"a": [0.1], "constant": 7.0, "b": [0.7]})


def untrained(**params):
    parts = {"membership": "gaussian", "tnorm": "product"} | params
    return TSKClassifier("ayatsk", epochs=0, **parts).fit(CORNERS, [0, 1])


def bell(x, centers):
    return np.exp(-((x - np.array(centers)) ** 2) / 2)


def assert_fires(model, strengths):
    assert_allclose(model.firing_strengths(ROW)[0], np.ravel(strengths) / np.sum(strengths))


@pytest.mark.parametrize(
    "n_sets", [[2, 9, 3], {"a": 2}, {0: 2, "b": 3}, np.array([2, 1, 3])], ids=str
)
def test_features_differ_in_their_number_of_sets(n_sets):
    a, b = bell(0.1, [0, 1]), bell(0.7, [0, 0.5, 1])
    assert_fires(untrained(n_sets=n_sets, rule_base="full_grid"), np.outer(a, b))
    assert_fires(untrained(n_sets=n_sets), a[[0, 1, 1]] * b)


@pytest.mark.parametrize(
    "rules",
    [[[0, 0, 2], [None, 1, 1]], [{"a": 0, "b": 2}, {"b": 1}], np.array([[0, 0, 2], [-1, 0, 1]])],
)
@pytest.mark.parametrize(("tnorm", "combine"), [("product", np.prod), ("minimum", min)])
def test_an_index_table_may_leave_features_out(rules, tnorm, combine):
    expected = [combine([bell(0.1, 0), bell(0.7, 1)]), bell(0.7, 0.5)]
    assert_fires(untrained(rule_base=IndexTable(rules), tnorm=tnorm), expected)


def test_features_and_sets_differ_in_shape():
    shapes = {"b": ["z_shape", "triangular", "s_shape"]}
    model = untrained(membership=shapes, init=Grid(None), rule_base="full_grid")
    a = 2 ** (-1 + np.exp(-np.log(2) * ((0.1 - np.array([0, 0.5, 1])) / 0.25) ** 2))
    assert_fires(model, np.outer(a, [0, 0.6, 2 * 0.4**2]))


def test_mixed_shapes_conform_and_stay_what_they_are():
    sets = (fisplug.ZShape(), fisplug.Gaussian(), fisplug.Triangular())
    fisplug.testing.check(Mixed((sets,)))
    model = TSKClassifier("adatsk", membership=[sets] * 5, epochs=5).fit(*table())
    assert model._model.values["membership"]["shape"].T.tolist() == [[0, 1, 2]] * 5


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_sets": [2, 2]}, "n_sets has 2 entries, and X has 3 columns"),
        ({"n_sets": [2, 2, 0]}, "n_sets must be an integer >= 1"),
        ({"n_sets": {"constent": 2}}, "Did you mean 'constant'"),
        ({"membership": {5: "gaussian"}}, "index from 0 to 2"),
        ({"membership": {"a": "gausian"}}, "Did you mean 'gaussian'"),
        ({"membership": {"a": ["z_shape", "s_shape"]}}, "2 shapes for a feature with 3 sets"),
        ({"rule_base": "index_table"}, "must list the rules"),
        ({"rule_base": IndexTable([[0, 0]])}, "A rule has 2 entries"),
        ({"rule_base": IndexTable([[0, 0, 3]])}, "Rule 0 takes set 3 of a feature with 3 sets"),
        ({"rule_base": IndexTable([[0, 0, 0.5]])}, "index must be an integer"),
        ({"rule_base": "per_cluster", "init": "grid"}, "places its own sets"),
        ({"rule_base": "per_sample", "n_sets": 3}, "makes 2 sets for every feature"),
    ],
    ids=str,
)
def test_refusals(params, message):
    with pytest.raises(ValueError, match=message):
        untrained(**params)


def centers(model):
    return model._model.values["membership"]["center"]


def test_one_rule_per_sample_keeps_the_classes_shares():
    X, y = np.arange(101.0)[:, None], np.arange(101) > 80
    every = TSKClassifier("ayatsk", rule_base="per_sample", epochs=0).fit(X, y)
    assert_allclose(centers(every), X / 100)
    some = centers(TSKClassifier("ayatsk", rule_base=PerSample(10), epochs=0).fit(X, y))
    assert (len(np.unique(some)), (some > 0.805).sum()) == (10, 2)


def test_one_rule_per_cluster():
    X = np.array([[0.0], [2], [98], [100]])
    model = TSKClassifier("ayatsk", rule_base="per_cluster", n_sets=2, epochs=0, random_state=0)
    assert_allclose(np.sort(centers(model.fit(X, [0, 0, 1, 1])), axis=0), [[0.01], [0.99]])


def test_quantiles_follow_the_data_unless_they_coincide():
    X = np.c_[np.arange(10.0) ** 2, np.arange(10) > 8]
    model = TSKClassifier("ayatsk", init=Quantiles(), n_sets=2, epochs=0).fit(X, X[:, 1])
    assert_allclose(centers(model), [[4 / 81, 0], [49 / 81, 1]])
