import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug import TSKClassifier
from tests.support import both_estimators, raw_outputs, table


@both_estimators
@pytest.mark.parametrize("computing", [None, "numpy"])
def test_results_come_back_in_the_inputs_library(estimator, computing, backend, put, get):
    X, y = table()
    model = estimator(epochs=5, backend=computing).fit(put(X), put(y))
    for array in (model.predict(put(X)), model.firing_strengths(put(X)), model.support_):
        assert backend.owns(array)
        assert array.device == put(X).device
    assert_allclose(raw_outputs(model, X), get(raw_outputs(model, put(X))), atol=1e-12)
    assert model.score(put(X), put(y)) == pytest.approx(model.score(X, y))


def test_text_labels_come_back_in_numpy(put):
    X, y = table()
    assert TSKClassifier(epochs=5).fit(put(X), y.astype(str)).predict(put(X)).dtype.kind == "U"


def test_integer_arrays_compute_in_float64(put, get):
    X, y = table()
    X = put(100 * X, "int32")
    assert get(TSKClassifier(epochs=2).fit(X, y).predict_proba(X)).dtype == np.float64


def run(code):
    environment = {name: value for name, value in os.environ.items() if name != "SCIPY_ARRAY_API"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    return done.stdout.strip() or done.stderr


@pytest.mark.backend("torch")
def test_tensors_need_no_environment_variable():
    code = (
        "import torch, fisplug; X, y = torch.eye(3), torch.arange(3);"
        "model = fisplug.TSKClassifier().fit(X, y); print(model.predict(X), model.score(X, y))"
    )
    assert run(code) == "tensor([0, 1, 2]) 1.0"


def test_numpy_fits_never_load_torch():
    code = (
        "import sys, fisplug; light = 'sklearn' not in sys.modules;"
        "[fisplug.TSKClassifier(p).fit([[0], [1]], [0, 1]) for p in ('adatsk', 'ayatsk')];"
        "print(light, 'torch' not in sys.modules)"
    )
    assert run(code) == "True True"


@pytest.mark.parametrize("setting", ["backend='torch'", "device='cuda'"])
def test_without_torch_the_error_says_what_to_install(setting):
    code = (
        f"import sys, fisplug; model = fisplug.TSKClassifier({setting});"
        "sys.modules['torch'] = None; model.fit([[0], [1]], [0, 1])"
    )
    assert "pip install torch" in run(code)
