"""The Yager t-norm, with a fixed or an adaptive exponent. Equation numbers are the article's."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import final

from fisplug import (
    Array,
    Forward,
    Membership,
    Namespace,
    Params,
    Product,
    TNorm,
    at_least,
    parameter,
    unit_power,
)


def safe_lambda(lower_bound: float, n_features: int) -> float:
    """The least lambda that keeps f >= 0 for memberships above the bound (Equation 34)."""
    if n_features == 1:
        return 0.0
    return -math.log(n_features) / math.log1p(-lower_bound) if lower_bound else math.inf


@final
@dataclass(frozen=True)
class Yager(TNorm):
    """f = 1 - min(1, (sum_d (1 - mu_d)^lambda)^(1/lambda)), with a fixed lambda.

    That is Equation 27; `minimum=False` drops the min, which gives Equation 28. A model takes
    that form only where it cannot go below zero, as a negative firing strength has no meaning.
    """

    lambda_: float = parameter(2.0, above=0)
    minimum: bool = True

    laws = (*Product.laws, "nilpotent")

    def adapt(self, membership: Membership, n_features: int) -> TNorm:
        needed = safe_lambda(membership.lower_bound, n_features)
        if self.minimum or self.lambda_ >= needed * (1 - 1e-12):
            return self
        fix = "a membership with a lower bound"
        if needed < math.inf:
            fix = f"tnorm__lambda_ >= {math.ceil(needed * 1e4 - 1e-9) / 1e4:.12g}"
        raise ValueError(
            f"Without its minimum, the Yager t-norm with lambda {self.lambda_:g} can give negative "
            f"firing strengths for {membership} on {n_features} features. "
            f"Use tnorm__minimum=True, or {fix}."
        )

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        strengths = 1 - self._norm(xp, degrees)[0]
        return at_least(xp, strengths, 0.0) if self.minimum else strengths

    def forward(self, xp: Namespace, params: Params, log_degrees: Array, /) -> Forward:
        degrees = xp.exp(log_degrees)
        norm, slopes, slope_scale = self._norm(xp, degrees)
        # Either form can end just below zero by rounding.
        strengths = at_least(xp, 1 - norm, float(xp.finfo(norm.dtype).smallest_normal))

        def pullback(gradient: Array) -> tuple[Params, Array]:
            result = slopes * degrees
            result *= (xp.where(norm < 1, gradient, 0.0) * slope_scale / strengths)[..., None]
            return {}, result

        return xp.log(strengths), pullback

    def _norm(self, xp: Namespace, degrees: Array) -> tuple[Array, Array, Array]:
        """The lambda-norm of the gaps 1 - mu, and two factors of its gradient by them."""
        # The largest gap is factored out, or all the powers would underflow to a false f = 1.
        largest = 1 - xp.min(degrees, axis=-1)
        gaps = 1 - degrees
        gaps *= 1 / (largest[..., None] + float(xp.finfo(gaps.dtype).smallest_normal))
        slopes = unit_power(xp, gaps, self.lambda_ - 1)
        if self.lambda_ < 1:
            # On a centre the slope is infinite, but the membership is flat there.
            slopes = xp.where(degrees < 1, slopes, 0.0)
        total = at_least(xp, xp.vecdot(slopes, gaps), 1.0)
        root = total ** (1 / self.lambda_)
        return largest * root, slopes, root / total


@final
@dataclass(frozen=True)
class AdaptiveYager(TNorm):
    """Yager with lambda = -ln D / ln(1 - b), where b is the membership's lower bound.

    This lambda keeps f at zero or above, so the minimum changes no result.
    """

    minimum: bool = False

    def adapt(self, membership: Membership, n_features: int) -> TNorm:
        if not 0 < membership.lower_bound < 1:
            raise ValueError(
                f"The adaptive Yager t-norm needs a membership with a positive lower bound, and "
                f"{membership} has none. Use membership='composite_exponential' or another with "
                "a `lower_bound`, or tnorm='yager', whose lambda is fixed."
            )
        # With one feature f = mu for every lambda, and the formula gives the unusable 0.
        return Yager(safe_lambda(membership.lower_bound, n_features) or 1.0, self.minimum)

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        raise TypeError("lambda is not known yet: call adapt(membership, n_features) first.")
