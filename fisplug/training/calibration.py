"""The temperature that turns a classifier's outputs into probabilities."""

import math

from scipy.optimize import brentq

from fisplug.arrays import Array, Namespace, softmax
from fisplug.tiles import long_axis_last

SHARPNESS = (1e-2, 1e3)
"""The range searched for (the spread of the outputs) / T."""


def temperature(xp: Namespace, outputs: Array, one_hot: Array) -> float:
    """The T that minimises the cross-entropy of softmax(y / T) on the training rows.

    Targets are smoothed as Platt proposed: a row's own class gets (n + 1) / (n + 2), for a class
    of n rows. Otherwise T would go to zero on wide data, which is always fitted without error.
    """
    outputs = long_axis_last(xp, outputs - xp.mean(outputs, axis=1, keepdims=True))
    spread = float(xp.mean(xp.abs(outputs)))
    if not spread > 0:
        return 1.0
    outputs = outputs / spread
    # The other classes share the doubt, and their outputs add up to minus the row's own.
    doubt = 1 / (xp.sum(one_hot, axis=0) + 2)
    n_classes = one_hot.shape[1]
    own = xp.sum(outputs * one_hot, axis=0)
    wanted = float(xp.sum(own * (1 - doubt * (n_classes / (n_classes - 1)))))

    def slope(log_sharpness: float) -> float:
        return float(xp.sum(softmax(xp, outputs * math.exp(log_sharpness)) * outputs)) - wanted

    low, high = map(math.log, SHARPNESS)
    if slope(low) >= 0:
        return spread / SHARPNESS[0]
    if slope(high) <= 0:
        return spread / SHARPNESS[1]
    return spread / math.exp(brentq(slope, low, high, xtol=1e-9))
