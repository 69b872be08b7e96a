"""ADPTSK: a softmin whose exponent follows the range of a rule's memberships.

Ma, Qian, Zhang, Fang, Xue, "An adaptive double-parameter softmin based Takagi-Sugeno-Kang fuzzy
system for high-dimensional data", Fuzzy Sets and Systems 521:109582, 2025,
doi:10.1016/j.fss.2025.109582.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import final

from fisplug import (
    Array,
    Component,
    CompositeMembership,
    CrossValidation,
    Experiment,
    Namespace,
    PowerMean,
    Preset,
    adam_rate,
    hookimpl,
    parameter,
)


@final
@dataclass(frozen=True)
class BoundedGaussian(CompositeMembership):
    """mu = exp(-k (1 - exp(-(x - center)^2 / (2 width^2)))), never below exp(-k)."""

    k: float = parameter(1.0, above=0)

    @property
    def depth(self) -> float:
        return self.k


@final
@dataclass(frozen=True)
class AdpSoftmin(PowerMean):
    """f = (mean_d mu_d^q)^(1/q), with q = -(kappa + xi - ln D) / ln(max mu / min mu), at most -1.

    The article's second parameter only keeps the powers in range, and cancels.
    """

    kappa: float = parameter(690.0, above=0)
    xi: float = parameter(730.0, above=0)

    def exponent(self, xp: Namespace, log_degrees: Array, lowest: Array) -> Array:
        reach = max(self.kappa + self.xi - math.log(log_degrees.shape[-1]), 1.0)
        return -reach / xp.clip(xp.max(log_degrees, axis=-1, keepdims=True) - lowest, 1e-12, reach)


ADPTSK = Preset(
    description="ADPTSK: bounded Gaussians and the adaptive double-parameter softmin.",
    membership="bounded_gaussian",
    tnorm="adp_softmin",
    learning_rate=adam_rate(regression=0.1, classification=1),
    epochs=200,
    batch_size=lambda shape: "full" if shape.n_rows < 500 else math.ceil(shape.n_rows / 5),
)
PUBLISHED_BY_K = {
    1: {"colon": 82.46, "leukemia": 97.20, "srbct": 98.75},
    0.6: {"colon": 83.97},
    2: {"colon": 77.30},
}


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("bounded_gaussian", BoundedGaussian())
    register("adp_softmin", AdpSoftmin())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("adptsk", ADPTSK)


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    for k, published in PUBLISHED_BY_K.items():
        register(
            Experiment(
                preset="adptsk",
                params={"membership__k": k},
                protocol=CrossValidation(repeats=1),
                published=published,
                source="Ma et al. 2025, as quoted in highFIS's documentation",
            )
        )
