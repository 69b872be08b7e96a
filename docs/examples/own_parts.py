"""A membership and a t-norm of one's own, each from its formula alone."""

from dataclasses import dataclass

from sklearn.datasets import load_iris

import fisplug


@dataclass(frozen=True)
class Cauchy(fisplug.Membership):
    """mu = 1 / (1 + ((x - center) / width)^2)."""

    def degree(self, xp, params, x):
        return 1 / (1 + ((x - params["center"]) / params["width"]) ** 2)


@dataclass(frozen=True)
class Harmonic(fisplug.TNorm):
    """The harmonic mean of the memberships."""

    def combine(self, xp, degrees):
        return 1 / xp.mean(1 / degrees, axis=-1)


X, y = load_iris(return_X_y=True)
model = fisplug.TSKClassifier(membership=Cauchy(), tnorm=Harmonic()).fit(X, y)
print(model.summary())
