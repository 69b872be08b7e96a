import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fisplug
from fisplug import TSKClassifier, TSKRegressor
from tests.interfaces.test_stages import Cauchy, Harmonic, PlainSum
from tests.support import Quadratic, every_preset, names, table
from tests.test_written import RULES, SETS

X, Y = table()
X = np.c_[X * [1e6, 1e-6, 86400e2, 1, 3] + [0, 0, 1.7e9, -40, 0], np.full(60, 7.0)]
NEW = np.r_[X, X.mean(axis=0) + 30 * (X[:5] - X.mean(axis=0))]


@pytest.fixture
def run(tmp_path):
    def exported(model, X):
        fisplug.to_onnx(model, tmp_path / "model.onnx")
        session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
        (given,) = session.get_inputs()
        assert len(session.run(None, {given.name: X[:1]})[0]) == 1
        return session.run(None, {given.name: X})

    return exported


def assert_classifies_alike(model, run):
    label, probabilities = run(model, NEW)
    assert_array_equal(label, model.predict(NEW))
    assert_allclose(probabilities, model.predict_proba(NEW), rtol=0, atol=1e-6)


@every_preset
def test_every_preset(preset, run):
    settings = {"epochs": 10, "random_state": 0}
    assert_classifies_alike(
        TSKClassifier(preset, **settings).fit(X, np.array(["a", "b", "ц"])[Y]), run
    )
    regressor = TSKRegressor(preset, **settings).fit(X, np.c_[Y + 1e9, X[:, 4]])
    assert_allclose(run(regressor, NEW)[0], regressor.predict(NEW), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "params",
    [
        *(
            {kind: name}
            for kind in ("membership", "tnorm", "defuzzifier", "consequent")
            for name in names(kind)
        ),
        {"rule_base": "full_grid", "n_sets": 2},
        {"rule_base": "full_grid", "n_sets": 2, "tnorm": "product", "membership": "triangular"},
        {
            "membership": Cauchy(),
            "tnorm": Harmonic(),
            "defuzzifier": PlainSum(),
            "consequent": Quadratic(),
        },
    ],
    ids=str,
)
def test_every_part(params, run):
    model = TSKClassifier("ayatsk", tnorm="softmin", epochs=10).set_params(**params)
    model.fit(X, 7 * Y)
    assert_allclose(run(model, NEW)[1], model.predict_proba(NEW), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "y",
    [Y > 0, Y * 1.0, np.int8(Y), np.array(["x", "yy", "z"], object)[Y]],
    ids=lambda y: y.dtype.name,
)
def test_labels_keep_their_type(y, run):
    assert_classifies_alike(TSKClassifier().fit(X, y), run)


def test_float32_and_written_rules(run):
    rows = np.float32(10 * table()[0][:, :3])
    single = TSKRegressor("ayatsk", epochs=5).fit(rows, Y)
    assert_allclose(run(single, rows)[0], single.predict(rows), atol=1e-5, strict=True)
    written = TSKRegressor.from_rules(SETS, RULES)
    assert_allclose(run(written, np.float64(rows))[0], written.predict(np.float64(rows)), atol=1e-6)
