"""Parts that are written as a plain formula alone."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fisplug
from fisplug import TSKClassifier
from fisplug_ayatsk import CompositeExponential
from tests.support import PLAIN, names, part, table


@dataclass(frozen=True)
class Cauchy(fisplug.Membership):
    def degree(self, xp, params, x):
        return 1 / (1 + ((x - params["center"]) / params["width"]) ** 2)


@dataclass(frozen=True)
class Harmonic(fisplug.TNorm):
    def combine(self, xp, degrees):
        return 1 / xp.mean(1 / degrees, axis=-1)


@dataclass(frozen=True)
class PlainSum(fisplug.Defuzzifier):
    def weigh(self, xp, strengths):
        return strengths / xp.sum(strengths, axis=-1, keepdims=True)


@dataclass(frozen=True)
class PlainLinear(fisplug.Consequent):
    def initial_params(self, layout):
        return fisplug.FirstOrder().initial_params(layout)

    def outputs(self, xp, params, z):
        return xp.sum(params["weight"] * z[:, None, None, :], axis=-1) + params["bias"]


@dataclass(frozen=True)
class PlainSquared(fisplug.Loss):
    def row_losses(self, xp, outputs, targets):
        return xp.sum((outputs - targets) ** 2, axis=1) / 2


@dataclass(frozen=True)
class WeightedProduct(fisplug.TNorm):
    def initial_params(self, layout):
        return {"powers": np.ones(layout.n_features)}

    def combine(self, xp, degrees, powers):
        return xp.prod(degrees**powers, axis=-1)


def formula_alone(stage):
    """A subclass that restates the formula, and so loses the hand-written shortcuts."""
    formula = getattr(type(stage), stage.formula)
    return type("Plain", (type(stage),), {stage.formula: formula})(**stage.hyperparameters())


def outputs(put, get, dtype="float64", preset=PLAIN, **params):
    X, y = table()
    model = TSKClassifier(preset, epochs=20, **params).fit(put(X, dtype), y)
    return get(model.decision_function(put(X, dtype)))


@pytest.mark.usefixtures("deriving")
class TestDerivedGradients:
    @pytest.mark.parametrize("name", names("membership"))
    def test_memberships_train_as_with_their_pullback(self, name, put, get):
        plain = formula_alone(part("membership", name))
        assert type(plain).forward is fisplug.Membership.forward
        expected = outputs(put, get, membership=name)
        assert_allclose(outputs(put, get, membership=plain), expected, atol=1e-9)

    @pytest.mark.parametrize("name", names("tnorm"))
    def test_tnorms_train_as_with_their_pullback(self, name, put, get):
        plain = formula_alone(part("tnorm", name).adapt(CompositeExponential(), 5))
        expected = outputs(put, get, preset="ayatsk", tnorm=name)
        assert_allclose(outputs(put, get, preset="ayatsk", tnorm=plain), expected, atol=1e-8)

    @pytest.mark.parametrize("plain", [PlainSum(), PlainLinear(), PlainSquared()], ids=repr)
    def test_the_other_kinds(self, plain, put, get):
        assert_allclose(outputs(put, get, **{plain.kind: plain}), outputs(put, get), atol=1e-9)

    @pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-4)])
    def test_backends_agree(self, dtype, tolerance, put, get):
        parts = {"membership": Cauchy(), "tnorm": Harmonic()}
        result = outputs(put, get, dtype, **parts)
        assert result.dtype == dtype
        assert_allclose(result, outputs(np.asarray, np.asarray, **parts), atol=tolerance)

    @pytest.mark.parametrize(
        "larger",
        [
            lambda xp, level, x: xp.where(x > level, x, level),
            lambda xp, level, x: xp.clip(x, level),
        ],
        ids=["where", "clip"],
    )
    def test_a_branch_that_is_broadcast(self, larger, backend, put, get):
        _, pullback = backend.derive(larger, put([0.5]), put([[0.1], [0.2], [0.9]]))
        assert get(pullback(put(np.ones((3, 1))))).tolist() == [2]

    def test_a_tnorm_can_have_trained_values(self, put, get):
        X, y = table()
        model = TSKClassifier(tnorm=WeightedProduct(), epochs=20).fit(put(X), y)
        assert np.ptp(model._model.values["tnorm"]["powers"]) > 0.01


@pytest.mark.backend("strict")
def test_a_backend_without_differentiation_says_what_to_use():
    import array_api_strict

    X, y = table()
    with pytest.raises(ValueError, match=r"cannot derive gradients.*backend='numpy'"):
        TSKClassifier(PLAIN, membership=Cauchy()).fit(array_api_strict.asarray(X), y)


def test_a_new_formula_does_not_inherit_a_lower_bound():
    class Very(CompositeExponential):
        def degree(self, xp, params, x):
            return super().degree(xp, params, x) ** 2

    with pytest.raises(ValueError, match="lower bound"):
        TSKClassifier("ayatsk", membership=Very()).fit(*table())
    squared = outputs(np.asarray, np.asarray, membership=Very(2))
    expected = outputs(np.asarray, np.asarray, membership=CompositeExponential(4))
    assert_allclose(squared, expected, atol=1e-9)


@pytest.mark.parametrize("kind", ["Membership", "TNorm", "Defuzzifier", "Consequent"])
def test_the_formula_is_required(kind):
    interface = getattr(fisplug, kind)
    with pytest.raises(TypeError, match=interface.formula):
        interface()
