"""The further families against values from their formulas and from their authors' programs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_regression
from sklearn.model_selection import train_test_split

import fisplug
from fisplug import TSKClassifier, TSKRegressor
from fisplug_adatsk import Enhanced
from fisplug_aletsk.parts import unfloored
from fisplug_mhtsk import WITH_EXTRACTION, FuzzyCMeans, RandomHeads
from tests.standard.test_parts import sample_of
from tests.support import every_preset, load, part, table

MU = np.array([0.5, 0.501, 0.9])
P = np.array([0.1, 0.5, 1])


def close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("dimensional_gaussian", {}, 0.9732919203),
        ("composite_gaussian", {}, 0.9343562330),
        ("bounded_gaussian", {}, 0.9343562330),
        ("bounded_gaussian", {"k": 2}, 0.8730215702),
        ("extended_gaussian", {}, 0.9388922431),
        ("unit_gaussian", {}, 0.9139311853),
    ],
)
def test_memberships(name, fields, expected):
    params = {"center": np.full((1, 2000), 0.5), "width": np.full((1, 2000), 0.8)}
    close(
        type(part("membership", name))(**fields).degree(np, params, np.full((1, 1, 2000), 0.2)),
        expected,
    )


@pytest.mark.parametrize(
    ("name", "gate", "expected"),
    [
        ("adaptive_dombi", None, 0.1014276849),
        ("ada_softmin", None, 0.5004877995),
        ("adp_softmin", None, 0.5002259447),
        ("ale_softmin", None, 0.4995139446),
        ("product", "m_gate", 0.6127456003),
        ("ale_softmin", "exponential_gate", 0.5302449557),
    ],
)
def test_aggregations(name, gate, expected):
    tnorm = part("tnorm", name).adapt(part("membership", "composite_gaussian"), 3)
    close(tnorm.combine(np, MU ** (part("gate", gate).opening(np, P) if gate else 1)), expected)


def test_exponents_and_floors():
    adapt, bounded = part("tnorm", "adaptive_dombi").adapt, part("membership", "composite_gaussian")
    close([adapt(bounded, size).lambda_ for size in (3, 2000)], [0.4033412659, 2.7905728454])
    assert_allclose(
        part("tnorm", "adp_softmin").exponent(np, np.log(MU), np.log(0.5)), -2413.973423
    )
    degrees = np.array([1e-4, 1e-4, 1])
    close(unfloored(np, degrees)[0], -0.0008902103)
    assert part("tnorm", "ale_softmin").combine(np, degrees) == 0


@pytest.mark.parametrize(
    ("name", "expected"),
    [("signed_gate", 0.4728520149), ("m_gate", 0.2235890280), ("exponential_gate", 0.5934303403)],
)
def test_gates(name, expected):
    close(part("gate", name).opening(np, 0.3), expected)


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("tsk", [0.7053845127, 0.2594964603, 0.0351190270]),
        ("htsk", [0.5465493873, 0.3314989604, 0.1219516523]),
        ("logtsk", [0.5714285714, 0.2857142857, 0.1428571429]),
    ],
)
def test_normalisations(preset, expected):
    own = part("preset", preset)
    logs = part("tnorm", own.tnorm).forward(
        np, {}, -np.array([[1.0, 2, 4]])[..., None].repeat(2, 2) / 2
    )[0]
    close(part("defuzzifier", own.defuzzifier).forward(np, {}, logs)[0][0], expected)


@pytest.mark.parametrize(
    ("preset", "expected"), [("hdfis-prod", 0.0005788788), ("hdfis-min", 0.0101753402)]
)
def test_hdfis_runs_as_its_authors_program(preset, expected, put):
    X, y = load("colon")
    assert_allclose(
        TSKClassifier(preset, epochs=101).fit(put(X), y).loss_curve_[100],
        expected,
        rtol=0,
        atol=1e-9,
    )


def test_dg_tsk_runs_as_its_authors_program(put):
    X, y = load("wine")
    model = TSKClassifier("dg-tsk").fit(put(X), y)
    (phase,) = model.phases_
    assert_allclose(
        [phase.final_loss, model.loss_curve_[10]], [0.2857238184, 0.0611473040], rtol=0, atol=1e-9
    )
    assert (phase.features.tolist(), phase.rules.tolist()) == ([0, 6, 9, 11, 12], [54, 117, 148])


@pytest.mark.parametrize(
    ("n_sets", "n_features", "count"), [(5, 6, 65), (3, 3, 21), (4, 2, 12), (2, 3, 8), (3, 1, 3)]
)
def test_the_enhanced_rule_base(n_sets, n_features, count):
    rules = Enhanced().table(np.full(n_features, n_sets))
    assert len(np.unique(rules, axis=0)) == len(rules) == count


@pytest.mark.parametrize(
    ("n_features", "shape"), [(4, (8, 1)), (500, (95, 10)), (2308, (200, 46)), (7129, (300, 71))]
)
def test_heads(n_features, shape):
    heads = RandomHeads().heads(n_features, np.random.RandomState(0))
    assert heads.shape == shape
    assert (np.diff(heads) > 0).all()
    assert len(np.unique(heads)) > 0.85 * n_features


def test_fuzzy_c_means_ends_at_a_fixed_point():
    X = table()[0][:, :2]
    center, _ = FuzzyCMeans(share=1).place(sample_of(X), 3, np.random.RandomState(0))
    shares = 1 / ((X - center[:, None]) ** 2).sum(axis=2)
    pulls = (shares / shares.sum(axis=0)) ** 2
    assert_allclose(pulls @ X / pulls.sum(axis=1, keepdims=True), center, atol=1e-3)


def test_a_head_stores_and_reads_only_its_own_features():
    X, y = table(40, 2000)
    model = TSKClassifier("mhtsk", rule_base=RandomHeads(n_heads=5), epochs=3).fit(X, y)
    assert model._model.values["consequent"]["weight"].shape == (15, 3, 40)
    for rule in model.rules():
        assert np.flatnonzero(rule.slopes[0]).tolist() == [term.column for term in rule.terms]


def test_rule_extraction_keeps_fewer_rules_that_still_classify():
    X, y = load("wine")
    whole, fewer = (TSKClassifier(p, random_state=0).fit(X, y) for p in ("mhtsk", WITH_EXTRACTION))
    assert fewer.n_rules_ < 0.85 * whole.n_rules_
    assert fewer.score(X, y) > 0.9


@every_preset
@pytest.mark.parametrize(
    "name",
    [
        "iris",
        "wine",
        "wdbc",
        *(pytest.param(n, marks=pytest.mark.slow) for n in ("srbct", "leukemia")),
    ],
)
def test_defaults_beat_the_majority_class(preset, name):
    X, new, y, truth = train_test_split(
        *load(name), test_size=0.4, stratify=load(name)[1], random_state=0
    )
    majority = np.unique(truth, return_counts=True)[1].max() / len(truth)
    assert TSKClassifier(preset, random_state=0).fit(X, y).score(new, truth) > majority + 0.05


@every_preset
@pytest.mark.parametrize("n_features", [10, pytest.param(3000, marks=pytest.mark.slow)])
def test_default_regressors_fit(preset, n_features):
    X, y = make_regression(100, n_features, n_informative=2, noise=5, random_state=0)
    X = X + y[:, None] / y.std() * (np.arange(n_features) % 5 == 0)
    assert TSKRegressor(preset, random_state=0).fit(X, y).score(X, y) > 0.5


def test_a_preset_without_a_gate_for_its_phase_is_refused():
    preset = fisplug.Preset(
        membership="gaussian", tnorm="product", phases=(fisplug.Phase(name="a", rule_gates=True),)
    )
    with pytest.raises(ValueError, match="needs a `gate`"):
        TSKClassifier(preset).fit(*table())
