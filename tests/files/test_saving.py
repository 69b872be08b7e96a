import json
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import fisplug
from fisplug import TSKClassifier, TSKRegressor
from fisplug.files import archive, saving
from tests.interfaces.test_stages import Cauchy
from tests.support import ODD_NAMES, all_outputs, both_estimators, every_preset, table
from tests.test_written import RULES, SETS

X, Y = table()
FIXTURES = Path(__file__).parent / "formats"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fisplug"


def reloaded(model, path):
    fisplug.save(model, path)
    return fisplug.load(path)


@every_preset
@both_estimators
def test_a_model_comes_back_whole(preset, estimator, path):
    frame, y = pd.DataFrame(X, columns=ODD_NAMES), pd.Series(Y, name="tärget")
    model = estimator(preset, epochs=np.int64(5), random_state=0).fit(frame, y)
    loaded = reloaded(model, path)
    assert_array_equal(all_outputs(loaded, frame), all_outputs(model, frame), strict=True)
    assert_array_equal(loaded.feature_names_in_, model.feature_names_in_, strict=True)
    assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert (str(loaded.rules()), loaded.summary()) == (str(model.rules()), model.summary())
    assert (loaded.get_params(), loaded.loss_curve_) == (model.get_params(), model.loss_curve_)
    assert set(vars(loaded)) == set(vars(model))


@pytest.mark.parametrize(
    "y",
    [pd.Series(np.array(ODD_NAMES)[Y]), np.array(ODD_NAMES)[Y], Y > 0, np.int8(Y * 7), Y * 1.0],
    ids=type,
)
def test_labels_come_back_identical(y, path):
    model = TSKClassifier(class_weight={np.asarray(y)[0]: 2}).fit(np.float32(X), y)
    loaded = reloaded(model, path)
    for method in ("predict", "predict_proba"):
        found, expected = (getattr(one, method)(np.float32(X)) for one in (loaded, model))
        assert_array_equal(found, expected, strict=True)


def test_written_rules_and_own_settings_come_back(path):
    written = TSKRegressor.from_rules(SETS, RULES)
    mixed = TSKRegressor(
        "ayatsk", membership={0: "triangular"}, tnorm=fisplug.Frank(3), n_sets=np.array([2, 3, 2])
    )
    for model in (written, mixed.fit(X[:, :3], Y)):
        loaded = reloaded(model, path)
        assert str(loaded.rules()) == str(model.rules())
        first, second = (
            clone(one).set_params(epochs=3).fit(X[:, :3], Y) for one in (model, loaded)
        )
        assert_array_equal(first.predict(X[:, :3]), second.predict(X[:, :3]))


def test_a_loaded_model_trains_on(path):
    model = reloaded(TSKClassifier("adatsk", epochs=5, callback=print).fit(X, Y), path)
    expected = TSKClassifier("adatsk", epochs=6).fit(X, Y).decision_function(X)
    assert_allclose(model.partial_fit(X, Y).decision_function(X), expected, atol=1e-12)


def test_a_preset_with_functions_predicts_and_says_why_it_cannot_refit(path):
    preset = fisplug.Preset(membership="gaussian", tnorm="product", epochs=lambda shape: 3)
    model = TSKClassifier(preset).fit(X, Y)
    loaded = reloaded(model, path)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="unregistered preset with functions"):
        loaded.fit(X, Y)


def test_any_backends_model_loads_with_numpy_alone(backend, put, get, path):
    model = TSKClassifier("ayatsk", epochs=5, backend=backend).fit(put(X), Y)
    fisplug.save(model, path)
    program = (
        f"import sys, fisplug; model = fisplug.load({str(path)!r}); "
        f"print(model.predict_proba({X[:2].tolist()}).tolist()); assert 'torch' not in sys.modules"
    )
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, check=True
    ).stdout
    assert_allclose(json.loads(printed), get(model.predict_proba(put(X[:2]))), atol=1e-12)


def test_every_format_has_files_that_still_open():
    expected = json.loads((FIXTURES / "expected.json").read_text("utf-8"))
    assert {name.split("-")[0] for name in expected} == {f"v{n + 1}" for n in range(saving.FORMAT)}
    for name, facts in expected.items():
        model, frame = fisplug.load(FIXTURES / name), pd.DataFrame(facts["X"])
        assert_allclose(all_outputs(model, frame), facts["outputs"], rtol=1e-12, atol=1e-12)
        assert (len(model.rules()), model.summary()) == (facts["n_rules"], facts["summary"])


def test_an_unregistered_part_is_refused_with_the_call(path, own_registry):
    model = TSKClassifier("adatsk", membership=Cauchy(), epochs=2).fit(X, Y)
    with pytest.raises(ValueError, match=r"fisplug.register\('cauchy', Cauchy\(\)\)"):
        fisplug.save(model, path)
    assert not list(path.parent.iterdir())
    fisplug.register("cauchy", Cauchy())
    assert_array_equal(reloaded(model, path).predict_proba(X), model.predict_proba(X))
    del own_registry.entries["membership"]["cauchy"]
    with pytest.raises(ValueError, match=r"'cauchy' is not installed.*fisplug.register"):
        fisplug.load(path)
    del own_registry.entries["membership"]["composite_exponential"]
    with pytest.raises(ValueError, match="Install the plugin package fisplug_ayatsk"):
        fisplug.load(FIXTURES / "v1-ayatsk.fisplug")


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    path.write_bytes(b"old")
    with pytest.raises(NotFittedError):
        fisplug.save(TSKClassifier(), path)
    monkeypatch.setattr(archive.os, "fsync", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        fisplug.save(TSKClassifier().fit(X, Y), path)
    assert [(file.name, file.read_bytes()) for file in path.parent.iterdir()] == [
        (path.name, b"old")
    ]


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    with (
        zipfile.ZipFile(FIXTURES / "v1-ayatsk.fisplug") as old,
        zipfile.ZipFile(path, "w", compression) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))


def npy(array, path):
    np.save(path.with_suffix(".npy"), array, allow_pickle=True)
    return path.with_suffix(".npy").read_bytes()


SPOILT = {
    "is not a fisplug model": [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_text("a,b\n1,2"),
        lambda path: pd.to_pickle(TSKClassifier(), path),
        lambda path: zipfile.ZipFile(path, "w").close(),
    ],
    "cut short or damaged": [
        lambda path: path.write_bytes((FIXTURES / "v1-ayatsk.fisplug").read_bytes()[:-200]),
        lambda path: rewritten(path, lambda _, raw: raw, zipfile.ZIP_DEFLATED),
        lambda path: rewritten(
            path, lambda n, raw: raw.replace(b"(3,), }" + b" " * 9, b"(3000000000,), }")
        ),
        lambda path: rewritten(path, lambda n, raw: npy([print], path) if n == "1.npy" else raw),
        lambda path: rewritten(path, lambda _, raw: raw.replace(b'"n_sets": 3', b'"n_sets": 4')),
    ],
    "newer format 99.*Upgrade": [
        lambda path: rewritten(path, lambda _, raw: raw.replace(b'"format": 1', b'"format": 99'))
    ],
}


@pytest.mark.parametrize(
    ("message", "spoil"), [(m, spoil) for m, ways in SPOILT.items() for spoil in ways]
)
def test_a_bad_file_says_which_way_it_is_bad(message, spoil, path):
    spoil(path)
    with pytest.raises(ValueError, match=message):
        fisplug.load(path)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_DOCUMENT_BYTES"])
def test_the_limits_hold_both_ways(limit, path, monkeypatch):
    monkeypatch.setattr(archive, limit, 1000)
    with pytest.raises(ValueError, match="holds at most"):
        fisplug.save(TSKClassifier().fit(X, Y), path)
    with pytest.raises(ValueError, match=r"too large to load.*1,000"):
        fisplug.load(FIXTURES / "v1-ayatsk.fisplug")
