from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisplug import TSKClassifier
from fisplug.backends import torch as module
from fisplug.backends.torch import TorchBackend
from fisplug.training import descent
from fisplug.training.fitting import Fitting
from tests.interfaces.test_stages import Cauchy
from tests.support import every_preset, table

torch = pytest.importorskip("torch")
pytest.importorskip("torch._dynamo")  # a dispatch mode loads it, which fails once CUDA is mocked
pytestmark = pytest.mark.backend("torch")

from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402
from torch.utils._pytree import tree_leaves  # noqa: E402

STEPS = {"solver": "gradient", "batch_size": "full", "early_stopping": False, "random_state": 0}
every_path = pytest.mark.parametrize("shape", [(60, 5), (20, 1100)])


def test_tensors_that_need_gradients_or_are_narrow():
    X, y = table()
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        tensor = torch.tensor(X, dtype=dtype, requires_grad=True)
        result = TSKClassifier(epochs=3).fit(tensor, torch.tensor(y)).predict_proba(tensor)
        assert result.dtype == (dtype if dtype == torch.float32 else torch.float64)
        assert not result.requires_grad


@pytest.mark.parametrize("mode", [nullcontext, torch.no_grad, torch.inference_mode])
def test_derived_gradients_in_every_autograd_mode(mode):
    X, y = table(9000, 12)  # more than one tile
    model = TSKClassifier("adatsk", membership=Cauchy(), epochs=5, n_jobs=2)
    expected = model.fit(X, y).decision_function(X)
    with mode():
        model.fit(torch.tensor(X), y)
    result = model.decision_function(torch.tensor(X))
    assert_allclose(result.numpy(), expected, atol=1e-9)
    assert not result.is_inference()


def test_sparse_tensors_are_refused():
    with pytest.raises(TypeError, match="to_dense"):
        TSKClassifier().fit(torch.eye(3).to_sparse(), [0, 1, 2])


@pytest.mark.parametrize(("device", "message"), [("cuda:99", "device='cpu'"), ("gpu", "'cuda'")])
def test_a_device_that_is_not_there(device, message):
    with pytest.raises(ValueError, match=message):
        TSKClassifier(device=device).fit(*table())


def test_a_fit_leaves_the_thread_count_alone():
    before = torch.get_num_threads()
    TSKClassifier("ayatsk", backend="torch", dtype=torch.float32, epochs=2).fit(*table(9000, 50))
    assert torch.get_num_threads() == before


class Recorder(TorchDispatchMode):
    """Notes each kernel with its very tensors, as a CUDA graph does."""

    def __init__(self):
        super().__init__()
        self.calls, self.overwritten = [], []

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        if kernel is torch.ops.aten.copy_.default and not args[0].is_meta:
            self.overwritten.append((args[0], args[0].clone()))
        result = kernel(*args, **(kwargs or {}))
        self.calls.append((kernel, args, kwargs or {}, result))
        return result

    def replay(self):
        for kernel, args, kwargs, result in self.calls:
            fresh = kernel(*args, **kwargs)
            if fresh.data_ptr() != result.data_ptr():
                result.copy_(fresh)


@every_preset
@every_path
def test_a_step_stays_on_its_device_and_reads_no_value(preset, shape, monkeypatch):
    """Meta tensors have a device but no values, so a synchronisation raises."""
    meta, recorder = TorchBackend(torch.device("meta")), Recorder()

    def on_meta(fitting, model, recipe, data, *rest):
        fitting = replace(fitting, tiler=type(fitting.tiler)(meta, data.X, None))
        monkeypatch.setattr(descent, "safe_rate", lambda *_: 0.01)
        monkeypatch.setattr(TorchBackend, "to_numpy", Mock(side_effect=EOFError))
        monkeypatch.setattr(TorchBackend, "iterate", recorded)
        data = replace(data, backend=meta, X=data.X.to("meta"))
        return trainer_of(fitting, model, recipe, data, *rest)

    def recorded(backend, step, state):
        while True:
            with recorder:
                state, loss = step(state)
            yield state, loss

    trainer_of = Fitting._trainer
    monkeypatch.setattr(Fitting, "_trainer", on_meta)
    with pytest.raises(EOFError):  # the first read, after the last epoch
        TSKClassifier(preset, backend="torch", epochs=3, **STEPS).fit(*table(*shape))
    tensors = [leaf for leaf in tree_leaves(recorder.calls) if torch.is_tensor(leaf)]
    assert {tensor.device.type for tensor in tensors} == {"meta"}


@every_preset
@every_path
def test_replaying_a_recorded_step_trains_the_same_model(preset, shape, monkeypatch):
    """The CUDA graph's logic, with a recorder on the CPU in the graph's place."""

    @contextmanager
    def capture(graph, **_):
        with graph:
            yield
        # Capturing runs nothing, so undo the recorded writes to the state.
        for kept, original in graph.overwritten:
            kept.copy_(original)

    cuda = Mock(CUDAGraph=Recorder, graph=capture)
    cuda.device = cuda.stream = lambda _: nullcontext()
    X, y = table(*shape)
    model = TSKClassifier(preset, backend="torch", epochs=10, n_jobs=1, **STEPS)  # as on a GPU
    expected = model.fit(X, y).decision_function(X), model.loss_curve_

    monkeypatch.setattr(torch, "cuda", cuda)
    monkeypatch.setattr(TorchBackend, "iterate", lambda _, *rest: module._replay(*rest, None))
    assert_array_equal(model.fit(X, y).decision_function(X), expected[0])
    assert model.loss_curve_ == expected[1]
    assert cuda.Stream.called


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("preset", ["auto", "adatsk", "ayatsk"])
@every_path
def test_a_step_compiles_whole_and_gives_the_same_model(preset, shape, monkeypatch):
    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, fullgraph=True))
    X, y = table(*shape)
    model = TSKClassifier(preset, backend="torch", epochs=10, **STEPS)
    expected = model.fit(X, y).decision_function(X)
    model.set_params(backend__compile=True)
    assert_allclose(model.fit(X, y).decision_function(X), expected, atol=1e-9)


@pytest.mark.backend("cuda")
@every_preset
@every_path
@pytest.mark.parametrize("graph", [True, False])
def test_cuda_matches_the_cpu(preset, shape, graph):
    X, y = table(*shape)
    expected = TSKClassifier(preset, epochs=20, random_state=0).fit(X, y).decision_function(X)
    model = TSKClassifier(preset, epochs=20, random_state=0, backend="torch", device="cuda")
    model.set_params(backend__graph=graph)
    assert_allclose(model.fit(X, y).decision_function(X), expected, atol=1e-8)
