import os
from importlib.util import find_spec

# scikit-learn skips its array API checks unless this is set before SciPy loads.
os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import pytest

from fisplug import registry
from fisplug.backends.selection import home_of

BACKENDS = ["numpy", "torch", "strict", "cuda"]
FIRST_PRESETS = ["auto", "adatsk", "ayatsk"]


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        action="append",
        choices=BACKENDS,
        help="run only the tests of this backend; numpy also takes those that name none",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # A sweep over the presets runs on every backend for the first few, and on NumPy for the rest.
    for item in items:
        preset = item.callspec.params.get("preset") if hasattr(item, "callspec") else None
        elsewhere = backend_of(item) != "numpy" and not item.get_closest_marker("on_every_backend")
        if preset not in (None, *FIRST_PRESETS) and (elsewhere or item.get_closest_marker("heavy")):
            item.add_marker(pytest.mark.slow)
    if wanted := config.getoption("--backend"):
        config.hook.pytest_deselected(items=[i for i in items if backend_of(i) not in wanted])
        items[:] = [item for item in items if backend_of(item) in wanted]


def backend_of(item):
    marked = item.get_closest_marker("backend")
    return marked.args[0] if marked else "numpy"


def pytest_runtest_setup(item):
    name = backend_of(item)
    package = {"strict": "array_api_strict", "cuda": "torch"}.get(name, name)
    absent = not find_spec(package) or (
        name == "cuda" and not __import__(package).cuda.is_available()
    )
    if absent and name in (item.config.getoption("--backend") or ()):
        pytest.fail(f"--backend {name} was asked for, but is not available")
    if absent:
        pytest.skip(f"{name} is not available")


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.backend(name)) for name in BACKENDS])
def backend(request):
    if request.param == "numpy":
        return home_of(np.zeros(1))
    if request.param == "strict":
        import array_api_strict as strict

        # Arrays on this device refuse to mix with any other, as a GPU's do.
        return home_of(strict.zeros(1, device=strict.Device("device1")))
    import torch

    return home_of(torch.zeros(1, device="cuda" if request.param == "cuda" else "cpu"))


@pytest.fixture
def put(backend):
    """Makes an array of the backend under test; NumPy's are read-only."""

    def convert(values, dtype=None):
        array = np.array(values, dtype=dtype)
        array.setflags(write=False)
        return backend.from_numpy(array)

    return convert


@pytest.fixture
def get(backend):
    return backend.to_numpy


@pytest.fixture
def deriving(backend):
    if backend.xp.__name__ == "array_api_strict":
        pytest.skip("array-api-strict has no automatic differentiation")


@pytest.fixture
def own_registry(monkeypatch):
    """Lets a test register names without other tests seeing them."""
    own = registry.registry().copy()
    own.experiments += registry.registry().experiments
    monkeypatch.setattr(registry, "_installed", own)
    return own
