"""Every bundled part passes the conformance kit, and broken ones do not."""

from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np
import pytest

import fisplug
from fisplug import Consequent, Defuzzifier, Membership, TNorm
from fisplug.testing import check, checks
from tests.interfaces.test_stages import Cauchy, Harmonic, PlainLinear, PlainSum, WeightedProduct

COMPARING = ("device", "backends agree", "trains alike on all backends")


def needing_torch(one):
    return pytest.param(one, marks=[pytest.mark.backend("torch")] * (one.name in COMPARING))


@pytest.mark.parametrize("one", list(map(needing_torch, checks())), ids=str)
def test_bundled(one):
    if one.subject == "backend torch" and not find_spec("torch"):
        assert one.outcome()[0] == "skipped"
    else:
        assert one.outcome() == ("passed", "")


@pytest.mark.parametrize("part", [Cauchy(), Harmonic(), PlainSum(), PlainLinear()], ids=repr)
def test_plain_formulas_pass(part):
    check(part)


def broken(base, **members):
    return dataclass(frozen=True)(type("Broken", (base,), members))()


def cauchy(xp, params, x):
    return Cauchy().degree(xp, params, x)


def distance(params, x):
    return x - params["center"]


def half_gradient(self, xp, params, x):
    logs, pullback = fisplug.Gaussian().forward(xp, params, x)
    return logs, lambda gradient: pullback(gradient / 2)


def in_place(self, xp, degrees):
    return xp.min(degrees, axis=-1)


def clobbering(self, xp, params, logs):
    logs *= 1
    return fisplug.Minimum().forward(xp, params, logs)


class Forgetful(Cauchy):
    def __init__(self, scale=1.0):
        object.__setattr__(self, "scale", scale)


GAUSSIAN = fisplug.Gaussian.degree
BROKEN = {
    "shapes": [
        broken(TNorm, combine=lambda _, xp, mu: xp.min(mu, axis=1)),
        broken(TNorm, combine=lambda _, xp, mu: xp.min(mu, axis=-1).squeeze()),
        broken(TNorm, combine=in_place, forward=clobbering),
    ],
    "rows are independent": [broken(Defuzzifier, weigh=lambda _, xp, f: f / xp.sum(f))],
    "dtype": [broken(Membership, degree=lambda _, *a: cauchy(*a) * np.float64(0.5))],
    "device": [broken(Membership, degree=lambda _, xp, p, x: cauchy(xp, p, x) * xp.ones(5))],
    "value range": [
        broken(Membership, degree=lambda _, *a: 2 * cauchy(*a)),
        broken(Membership, degree=lambda _, xp, p, x: 1 - distance(p, x) ** 2),
        broken(Membership, degree=lambda _, *a: cauchy(*a), lower_bound=0.1),
        broken(TNorm, combine=lambda _, xp, mu: xp.sum(mu, axis=-1)),
    ],
    "forward follows the formula": [
        broken(Membership, degree=lambda _, *a: cauchy(*a), forward=fisplug.Gaussian.forward)
    ],
    "pullback follows the derived gradient": [
        broken(Membership, degree=GAUSSIAN, forward=half_gradient),
        broken(fisplug.SquaredLoss, gradient=lambda _, xp, y, t: t - y),
    ],
    "shortcuts": [
        broken(TNorm, combine=in_place, product_power=lambda _, n: 1.0),
        broken(fisplug.FirstOrder, features=lambda _, xp, z: {"weight": z, "bias": z[:, :1]}),
        broken(Cauchy, log_product=fisplug.Gaussian.log_product),
    ],
    "finite at the edges": [
        broken(Membership, degree=lambda _, xp, p, x: xp.exp(-xp.sqrt(distance(p, x) ** 2))),
        broken(Defuzzifier, weigh=lambda _, xp, f: f / (1 - f)),
    ],
    "ten thousand features": [WeightedProduct()],
    "backends agree": [
        broken(
            Membership, degree=lambda _, xp, *a: cauchy(xp, *a) ** (1 + ("torch" in xp.__name__))
        )
    ],
    "law symmetric": [broken(fisplug.Triangular, laws=("symmetric",))],
    "law normal": [broken(fisplug.Sigmoid, laws=("normal",))],
    "law unimodal": [broken(fisplug.Sigmoid, laws=("unimodal",))],
    "law rising": [broken(fisplug.ZShape, laws=("rising",))],
    "law falling": [broken(fisplug.SShape, laws=("falling",))],
    "law associative": [broken(Harmonic, laws=("associative",))],
    "law identity": [broken(Harmonic, laws=("identity",))],
    "law idempotent": [broken(fisplug.Product, laws=("idempotent",))],
    "law nilpotent": [broken(fisplug.Product, laws=("nilpotent",))],
    "law commutative": [broken(WeightedProduct, laws=("commutative",))],
    "law monotone": [broken(TNorm, combine=lambda _, xp, mu: 1 - mu[..., 0], laws=("monotone",))],
    "law normalized": [broken(fisplug.UnnormalizedSum, laws=("normalized",))],
    "law scale_free": [broken(fisplug.UnnormalizedSum, laws=("scale_free",))],
    "law asociative": [broken(fisplug.Product, laws=("asociative",))],
    "configuration": [Forgetful(2.0), replace(fisplug.IndexTable(), rules=[{0: 0}, range(5)])],
    "trains": [broken(Consequent, outputs=fisplug.ZeroOrder.outputs)],
    "valid fields": [fisplug.Dombi(-1)],
    "units": [broken(fisplug.Scaling, offset_and_unit=lambda _, s: (s.mean, s.minimum))],
    "table": [broken(fisplug.RuleBase, table=lambda _, n_sets: n_sets[None])],
    "placement": [
        broken(fisplug.Grid, place=lambda _, s, n, r: np.random.default_rng().random((2, n, 5)))
    ],
    "updates": [
        broken(fisplug.Adam, linear=True),
        broken(fisplug.Optimizer, update=lambda _, xp, v, g, state, rate: (v + rate * g, state)),
    ],
    "transfers": [broken(fisplug.NumpyBackend, from_numpy=lambda _, a: np.float32(a))],
    "classifies": [fisplug.Preset(membership="gaussian", tnorm="product", epochs=0)],
}


@pytest.mark.parametrize(
    ("name", "part"),
    [
        pytest.param(
            name, part, marks=[pytest.mark.backend("torch")] * (name in COMPARING), id=name
        )
        for name, parts in BROKEN.items()
        for part in parts
    ],
)
def test_a_fault_fails_its_check(name, part):
    (one,) = (one for one in checks(part) if one.name == name)
    assert one.outcome()[0] == "failed"


def test_check_lists_every_failure():
    with pytest.raises(AssertionError, match=r"(?s)value range: .*outside \[0.0, 1\].*law normal"):
        check(broken(Membership, degree=lambda _, *a: 2 * cauchy(*a), laws=("normal",)))


def test_a_name_may_be_a_package():
    assert {one.subject for one in checks("Fisplug-Ayatsk")} >= {"preset ayatsk", "tnorm yager"}
    with pytest.raises(ValueError, match="Did you mean 'gaussian'"):
        checks("gausian")
