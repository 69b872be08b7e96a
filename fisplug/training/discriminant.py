"""A linear mix of a classifier's least-squares outputs, which separates the classes better.

Least squares on one-hot targets can hide a class between two others, and misplaces the boundary
between classes of unequal size. A small logistic regression on the leave-one-out outputs mends
both, and folds back into the consequents.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from fisplug.arrays import HostArray, softmax
from fisplug.backends.selection import HOST
from fisplug.sampling import clearly_lower
from fisplug.training.calibration import Evidence, smoothed, temperature


class Mix(NamedTuple):
    matrix: HostArray | None
    """(C + 1, C): the outputs and a constant 1 to the new outputs. None to leave them."""
    row_losses: HostArray
    """Each row's cross-entropy, with a charge for the numbers that were fitted."""


def best_mix(evidence: Evidence, *, may_mix: bool) -> Mix:
    outputs, weights = evidence.outputs, evidence.counts / evidence.counts.mean()
    (n_rows, n_classes), targets = outputs.shape, smoothed(evidence)
    sharpness = 1 / temperature(evidence)
    inputs = np.c_[outputs * sharpness, np.ones(n_rows)].T.copy()
    unmixed = np.eye(n_classes + 1, n_classes)

    def losses_and_slopes(change: HostArray) -> tuple[HostArray, HostArray]:
        shares = softmax(HOST.xp, ((unmixed + change).T @ inputs).T)
        return -(targets * np.log(shares + 1e-300)).sum(axis=1), shares - targets

    plain = Mix(None, losses_and_slopes(0 * unmixed)[0])
    charge = (n_classes * (n_classes - 1) - 1) / n_rows  # Akaike's, for the mix's free numbers
    if not may_mix or charge > np.mean(weights * plain.row_losses):
        return plain

    def objective(flat: HostArray) -> tuple[float, HostArray]:
        losses, slopes = losses_and_slopes(flat.reshape(unmixed.shape))
        return weights @ losses + flat @ flat / 2, ((inputs * weights) @ slopes).ravel() + flat

    def curvature(flat: HostArray) -> HostArray:
        shares = losses_and_slopes(flat.reshape(unmixed.shape))[1] + targets
        spread = (inputs[:, None, :] * shares.T).reshape(flat.size, n_rows)
        hessian = np.eye(flat.size) - (spread * weights) @ spread.T
        own = ((spread * weights) @ inputs.T).reshape(*unmixed.shape, -1)
        each = np.arange(n_classes)
        hessian.reshape(unmixed.shape * 2)[:, each, :, each] += own.transpose(1, 0, 2)
        return np.asarray(hessian)

    # Newton's method ends on the optimum itself, so rounding in the data cannot move the result.
    newton = {"method": "trust-exact", "hess": curvature, "options": {"gtol": 1e-7}}
    options = newton if n_classes <= 20 else {"method": "L-BFGS-B"}
    change = minimize(objective, np.zeros(unmixed.size), jac=True, **options).x.reshape(
        unmixed.shape
    )
    losses = losses_and_slopes(change)[0] + charge
    if not clearly_lower(weights * losses, weights * plain.row_losses, 1):
        return plain
    return Mix((unmixed + change) * np.r_[np.ones(n_classes), 1 / sharpness][:, None], losses)
