"""What must hold for any table, on random ones."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fisplug
from fisplug import TSKClassifier, TSKRegressor
from tests.files.test_saving import FIXTURES
from tests.support import all_outputs, every_preset

quick = settings(
    max_examples=4,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
# They neither cluster, sample nor shuffle; HDFIS's batches hold a whole table of this size.
DETERMINISTIC = [
    "adatsk",
    "adatsk-paper",
    "ayatsk",
    "hdfis-prod",
    "hdfis-min",
    "adptsk",
    "fsre-adatsk",
]


@st.composite
def problems(draw):
    estimator = draw(st.sampled_from([TSKClassifier, TSKRegressor]))
    shape = draw(st.integers(20, 60)), draw(st.integers(1, 8))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = random.normal(size=shape) ** draw(st.sampled_from([1, 3]))
    signal = np.sin(X[:, 0]) + X[:, -1] / 2 + 0.2 * random.normal(size=len(X))
    y = signal if estimator is TSKRegressor else signal.argsort().argsort() * 3 // len(X)
    return estimator, X, y, random


def fitted(estimator, preset, X, y):
    return estimator(preset, epochs=20, random_state=0).fit(X, y)


def assert_alike(found, expected):
    assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@every_preset
@quick
@given(problem=problems())
def test_units_and_offsets_do_not_matter(preset, problem):
    estimator, X, y, random = problem
    moved = (X + random.uniform(-100, 100, X.shape[1])) * 10 ** random.uniform(-9, 9, X.shape[1])
    assert_alike(*(all_outputs(fitted(estimator, preset, one, y), one) for one in (moved, X)))


@pytest.mark.parametrize("preset", DETERMINISTIC)
@quick
@given(problem=problems())
def test_the_order_of_rows_and_columns_does_not_matter(preset, problem):
    estimator, X, y, random = problem
    rows, columns = map(random.permutation, X.shape)
    shuffled = fitted(estimator, preset, X[rows][:, columns], y[rows])
    assert_alike(
        all_outputs(shuffled, X[:, columns]), all_outputs(fitted(estimator, preset, X, y), X)
    )


@every_preset
@quick
@given(problem=problems(), distance=st.floats(0, 30))
def test_weights_sum_to_one_and_a_file_changes_nothing(preset, problem, distance, tmp_path):
    estimator, X, y, _ = problem
    model, new = fitted(estimator, preset, X, y), np.r_[X, X * 10**distance]
    assert_allclose(model.firing_strengths(new).sum(axis=1), 1)
    fisplug.save(model, tmp_path / "model")
    assert_array_equal(all_outputs(fisplug.load(tmp_path / "model"), new), all_outputs(model, new))


@every_preset
@pytest.mark.backend("torch")
@pytest.mark.on_every_backend
@settings(quick, max_examples=2)
@given(problem=problems())
def test_backends_agree(preset, problem):
    estimator, X, y, _ = problem
    model = fitted(estimator, preset, X, y)
    expected = all_outputs(model, X)
    assert_alike(all_outputs(model.set_params(backend="torch").fit(X, y), X), expected)


@cache
def sound_file():
    path = FIXTURES / "v1-ayatsk.fisplug"
    return path.read_bytes(), str(fisplug.load(path).rules())


@settings(quick, max_examples=300, deadline=5000)
@given(
    place=st.floats(0, 1),
    length=st.integers(0, 20_000) | st.integers(0, 8),
    junk=st.binary(max_size=8),
)
def test_a_damaged_file_gives_our_error_or_the_same_model(place, length, junk, tmp_path):
    (raw, rules), path = sound_file(), tmp_path / "model"
    start = int(place * len(raw))
    path.write_bytes(raw[:start] + junk + raw[start + (length or len(junk)) :])
    tracemalloc.start()
    try:
        outcome = str(fisplug.load(path).rules())
    except ValueError as error:
        outcome = str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert outcome == rules or outcome.startswith((f"{path} is cut short or", f"{path} is not a"))
    assert peak < 5e6
