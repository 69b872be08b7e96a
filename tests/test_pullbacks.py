"""Hand-written pullbacks against torch autograd of a formula written here, at the edges too.

The conformance kit compares every registered part's pullback with its own formula.
"""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fisplug import Gaussian, Membership, SquaredLoss, SumNormalization
from fisplug.backends.selection import HOST, home_of
from fisplug_ayatsk import CompositeExponential, Yager
from tests.support import part

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.backend("torch")

from tests import articles  # noqa: E402


def u(p, x):
    return (x - p["center"]) ** 2 / (2 * p["width"] ** 2)


def log_yager(lambda_):
    def formula(_, logs):
        # The norm is homogeneous, so a constant factor may be taken out against underflow.
        gaps = 1 - logs.exp()
        unit = gaps.detach().amax(-1, keepdim=True).clamp(min=1e-300)
        norm = unit[..., 0] * torch.linalg.vector_norm(gaps / unit, lambda_, dim=-1)
        return (1 - norm).clamp(min=np.finfo(float).smallest_normal).log()

    return formula


LOG_MEMBERSHIPS = {
    "gaussian": lambda p, x: -u(p, x),
    "unit_gaussian": lambda p, x: -((x - p["center"]) ** 2),
    "composite_gaussian": lambda p, x: -1 + torch.exp(-u(p, x)),
    "extended_gaussian": lambda p, x: torch.log(0.1 + 0.9 * torch.exp(-u(p, x))),
    "composite_exponential": lambda p, x: articles.composite_exponential(x, **p, k=2).log(),
}
LOG_TNORMS = {
    "product": lambda _, logs: logs.sum(-1),
    "geometric_mean": lambda _, logs: logs.mean(-1),
    "ada_softmin": lambda _, logs: articles.log_ada_softmin(logs),
    "minimum": lambda _, logs: logs.amin(-1),
    "softmin": lambda _, logs: ((-12 * logs).logsumexp(-1) - math.log(logs.shape[-1])) / -12,
    "yager": log_yager(2),
    "adaptive_yager": None,  # follows the number of features
}


def random(*shape):
    return np.random.default_rng(len(shape) + sum(shape)).random(shape)


def with_value(array, index, value):
    array[index] = value
    return array


CENTERS = random(3, 4)
ROWS = {
    "inside": random(7, 1, 4),
    "on the centres": CENTERS[:, None, :],
    "far away": 1e3 * random(7, 1, 4),
    "one row": random(1, 1, 4),
}
LOGS = {
    "mild": -0.3 * random(6, 3, 5),
    "wide": -0.05 * random(2, 3, 3000),
    "one feature": -0.5 * random(6, 3, 1),
    "every mu is 1": np.zeros((2, 3, 5)),
    "one mu is 1": with_value(-0.01 * random(6, 3, 5), np.s_[..., 2], 0),
    "tied minima": with_value(-0.1 * random(6, 3, 5), np.s_[..., :2], -0.2),
    "nearly 1": -1e-4 * random(6, 3, 5),
    "one rule at zero": with_value(-0.1 * random(6, 3, 5), np.s_[:, 0], -9),
    "every rule at zero": -2000 * random(6, 3, 5) - 5,
}


@pytest.fixture(params=["numpy", "torch"])
def check(request):
    """Compares a forward method's result and pullback with a torch formula's."""
    backend = HOST if request.param == "numpy" else home_of(torch.zeros(1))

    def compare(forward, formula, params, inputs):
        leaves = {name: torch.tensor(value, requires_grad=True) for name, value in params.items()}
        traced = torch.tensor(inputs, requires_grad=True)
        expected = formula(leaves, traced)
        gradient = random(*expected.shape) - 0.3
        expected.backward(torch.tensor(gradient))

        put, get = backend.from_numpy, backend.to_numpy
        result, pullback = forward(backend.xp, {n: put(v) for n, v in params.items()}, put(inputs))
        by_params, by_inputs = pullback(put(gradient))
        close = {"rtol": 1e-9, "atol": 1e-11, "equal_nan": False}
        assert_allclose(get(result), expected.detach().numpy(), **close)
        for name, leaf in leaves.items():
            if leaf.grad is not None:
                assert_allclose(get(by_params[name]), leaf.grad.numpy(), **close)
        if not params:
            assert_allclose(get(by_inputs), traced.grad.numpy(), **close)

    return compare


@pytest.mark.parametrize("name", LOG_MEMBERSHIPS)
@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("sign", [1, -1])
def test_membership(name, rows, sign, check):
    membership, formula = part("membership", name), LOG_MEMBERSHIPS[name]
    params = {"center": CENTERS, "width": sign * (0.2 + random(3, 4).T.reshape(3, 4))}
    check(membership.forward, formula, params, ROWS[rows])
    if type(membership).log_product is not Membership.log_product:
        summed = lambda p, x: formula(p, x[:, None]).sum(-1)  # noqa: E731
        check(membership.log_product, summed, params, ROWS[rows][:, 0])


@pytest.mark.parametrize("name", LOG_TNORMS)
@pytest.mark.parametrize("case", LOGS)
def test_tnorm(name, case, check):
    n_features = LOGS[case].shape[-1]
    tnorm = part("tnorm", name).adapt(CompositeExponential(10), n_features)
    formula = LOG_TNORMS[name] or log_yager(-math.log(n_features) / math.log(0.9) or 1)
    check(tnorm.forward, formula, {}, LOGS[case])


@pytest.mark.parametrize("lambda_", [0.3, 0.7, 1.5, 4.9, 84, 700])
@pytest.mark.parametrize("case", LOGS)
def test_yager_through_the_range_of_lambda(lambda_, case, check):
    check(Yager(lambda_).forward, log_yager(lambda_), {}, LOGS[case])


@pytest.mark.parametrize("lambda_", [0.4, 1, 1.01])
def test_a_row_on_a_centre_pulls_on_no_set_there(lambda_, check):
    def forward(xp, params, x):
        logs, membership_pullback = Gaussian().forward(xp, params, x)
        result, tnorm_pullback = Yager(lambda_).forward(xp, {}, logs)
        return result, lambda gradient: membership_pullback(tnorm_pullback(gradient)[1])

    params = {"center": CENTERS, "width": np.full((3, 4), 9.0)}
    rows = np.concatenate([CENTERS, with_value(random(2, 4), np.s_[:, 1], CENTERS[0, 1])])
    check(forward, lambda p, x: log_yager(lambda_)({}, -u(p, x)), params, rows[:, None])


def test_a_strength_rounded_below_zero_gives_no_gradient():
    below = 0
    for n_features in range(2, 200):
        tnorm = part("tnorm", "adaptive_yager").adapt(CompositeExponential(10), n_features)
        logs = np.full((1, 1, n_features), -math.log(10) - 2e-15)
        if tnorm.combine(HOST.xp, np.exp(logs)) < 0:
            below += 1
            result, pullback = tnorm.forward(HOST.xp, {}, logs)
            assert -720 < result < -700
            assert not pullback(np.ones((1, 1)))[1].any()
    assert below


@pytest.mark.parametrize("scale", [0, 1, 1e4])
def test_sum_normalization(scale, check):
    check(SumNormalization().forward, lambda _, logs: logs.softmax(-1), {}, -scale * random(6, 3))


@pytest.mark.parametrize("n_rows", [1, 9])
def test_first_order(n_rows, check):
    params = {"weight": random(3, 2, 5), "bias": random(3, 2)}
    check(
        part("consequent", "first_order").forward,
        lambda p, z: torch.einsum("nd,rcd->nrc", z, p["weight"]) + p["bias"],
        params,
        random(n_rows, 5),
    )


def test_squared_loss(check):
    targets = random(6, 3)[::-1].copy()

    def forward(xp, _, outputs):
        arguments = xp, outputs, xp.asarray(targets)
        slope = SquaredLoss().gradient(*arguments)
        return SquaredLoss().row_losses(*arguments), lambda g: ({}, g[:, None] * slope)

    check(forward, lambda _, y: ((y - torch.tensor(targets)) ** 2).sum(1) / 2, {}, random(6, 3))
