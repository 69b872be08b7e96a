from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fisplug
from fisplug import TSKClassifier
from fisplug.backends import powers, recording
from fisplug.backends.purity import has_side_effects
from fisplug.backends.recording import PLAIN_CALLS, Replayed
from tests.support import PLAIN, Quadratic, every_preset, names, part, table

INPUTS = np.random.default_rng(0).normal(size=(3 * PLAIN_CALLS, 4, 5))
CONSTANT = np.arange(5.0)


def runs_of(step, inputs=INPUTS):
    """How often the step's own code ran. Every result must be what the plain step gives."""
    runs = []
    replayed = Replayed(lambda x: runs.append(1) or step(x))
    results = [replayed(x) for x in inputs]
    for result, x in zip(results, inputs, strict=True):
        assert_array_equal(result, step(x), strict=True)
    return len(runs)


def in_place(x):
    result = np.zeros_like(x)
    result[1:] += x[:-1]
    result.T[0] = x.sum()
    np.add.at(result, (0, [1, 1]), x[0, :2])
    return result


def into_a_constant(x):
    total = np.zeros(5)
    total += x[0]
    return total


@pytest.mark.parametrize(
    "step",
    [
        lambda x: np.exp(x.T[1:]) * 2 - x.mean(),
        lambda x: x.T.reshape(-1)[::2] ** 2,
        lambda x: np.where(x > 0, CONSTANT, x).astype(np.float32) / 3,
        lambda x: x[np.argsort(x[:, 0])] @ CONSTANT,
        lambda x: np.concatenate([x, x], axis=1).clip(0, 1).max(axis=1),
        lambda x: x[np.argmax(x[:, 0])] * x[0, np.argmin(x[0])],
        in_place,
    ],
)
def test_a_step_is_replayed(step):
    assert runs_of(step) == PLAIN_CALLS + 1


@pytest.mark.parametrize(
    "step",
    [
        lambda x: x if x[0, 0] > 0 else -x,
        lambda x: x * float(x[0, 0]),
        lambda x: x * x[0, 0].item(),
        lambda x: np.asarray(x) + 1,
        lambda x: CONSTANT[np.argsort(x[0])],
        lambda x: x[x > 0].sum(),
        into_a_constant,
    ],
)
def test_a_step_that_reads_values_runs_as_it_is(step):
    assert runs_of(step) >= len(INPUTS)


def test_a_large_step_keeps_no_temporaries(monkeypatch):
    monkeypatch.setattr(recording, "ALL_ARRAYS", 3 * INPUTS[0].nbytes)
    assert runs_of(lambda x: x + 1) < len(INPUTS) < runs_of(lambda x: (x + 1) * (x + 2))


def test_a_step_that_draws_random_numbers_gets_new_ones_each_time():
    random = np.random.default_rng(0)
    step = Replayed(lambda x: x + random.random())
    assert len({float(step(np.zeros(()))) for _ in INPUTS}) == len(INPUTS)


def annealed_losses():
    """Each stops learning after its 20th step, and counts in its own way."""
    log, ticks, counted = [], count(1), 0

    def tick():
        nonlocal counted
        counted += 1
        return counted

    class Base(fisplug.Loss):
        def row_losses(self, xp, outputs, targets):
            return xp.sum((outputs - targets) ** 2, axis=1) / 2

        def gradient(self, xp, outputs, targets):
            return (outputs - targets) * (self.step() <= 20)

    class Attribute(Base):
        steps = 0

        def step(self):
            type(self).steps += 1
            return self.steps

    ways = [lambda _: log.append(1) or len(log), lambda _: next(ticks), lambda _: tick()]
    return [Attribute(), *(type("Own", (Base,), {"step": way})() for way in ways)]


@pytest.mark.parametrize("loss", annealed_losses())
def test_a_part_that_counts_steps_sees_every_one(loss):
    model = TSKClassifier(PLAIN, loss=loss, optimizer="gradient_descent", epochs=40)
    curve = model.fit(*table()).loss_curve_
    assert curve[19] > curve[20] == curve[-1]


def test_a_part_that_prints_does_so_in_every_step(capsys):
    @dataclass(frozen=True)
    class Talking(fisplug.GradientDescent):
        def update(self, xp, vector, gradient, state, rate):
            print("step")
            return vector - rate * gradient, state

    TSKClassifier(PLAIN, optimizer=Talking(), epochs=30).fit(*table())
    assert capsys.readouterr().out == "step\n" * 30


@pytest.mark.parametrize("kind", ["membership", "tnorm", "defuzzifier", "consequent", "loss"])
def test_no_bundled_part_raises_a_false_alarm(kind):
    assert [name for name in names(kind) if has_side_effects(part(kind, name))] == []


def assert_replayed_exactly(model, X, y, monkeypatch):
    found, record = [], Replayed._record
    monkeypatch.setattr(Replayed, "_record", lambda *a: found.append(record(*a)) or found[-1])
    replayed = model.fit(X, y).decision_function(X), model.loss_curve_
    assert found
    assert all(found)
    found.clear()
    model.set_params(backend="numpy", backend__replay=False)
    assert_array_equal(model.fit(X, y).decision_function(X), replayed[0])
    assert model.loss_curve_ == replayed[1]
    assert not found


@every_preset
def test_every_preset_is_replayed_to_the_last_bit(preset, monkeypatch):
    model = TSKClassifier(preset, epochs=20, random_state=0)
    assert_replayed_exactly(model, *table(), monkeypatch)


@pytest.mark.parametrize(
    "settings",
    [
        {"membership": "triangular", "tnorm": "schweizer_sklar", "consequent": Quadratic()},
        {"batch_size": 70, "drop_rule": 0.2, "batch_norm": True, "uniform_penalty": 1},
        {"membership": "composite_exponential", "tnorm": "adaptive_yager", "dtype": "float32"},
    ],
)
def test_derived_gradients_batches_and_tables_are_replayed(settings, monkeypatch):
    monkeypatch.setattr(powers, "_has_avx512", lambda: False)
    model = TSKClassifier(PLAIN, epochs=20, random_state=0, **settings)
    assert_replayed_exactly(model, *table(300, 12), monkeypatch)
