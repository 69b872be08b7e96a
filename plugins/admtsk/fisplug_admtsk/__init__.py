"""DombiTSK, and ADMTSK, whose Dombi t-norm follows the number of features.

Xue, Hu, Wang, Ablameyko, "ADMTSK: A High-Dimensional Takagi-Sugeno-Kang Fuzzy System Based on
Adaptive Dombi T-Norm", IEEE Transactions on Fuzzy Systems 33(6):1767-1780, 2025,
doi:10.1109/TFUZZ.2025.3535640.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import final

from fisplug import (
    Array,
    Component,
    CrossValidation,
    Dombi,
    Experiment,
    Membership,
    Namespace,
    Preset,
    TNorm,
    adam_rate,
    hookimpl,
    parameter,
)


@final
@dataclass(frozen=True)
class AdaptiveDombi(TNorm):
    """Dombi with lambda = ln D / ln((k - b) / (1 - b)), where b is the membership's lower bound.

    This lambda keeps f at b / k or above.
    """

    k: float = parameter(10.0, above=1)

    def adapt(self, membership: Membership, n_features: int) -> TNorm:
        bound = membership.lower_bound
        # With one feature f = mu for every lambda, and the formula gives the unusable 0.
        return Dombi(math.log(n_features) / math.log((self.k - bound) / (1 - bound)) or 1.0)

    def combine(self, xp: Namespace, degrees: Array) -> Array:
        raise TypeError("lambda is not known yet: call adapt(membership, n_features) first.")


ADMTSK = Preset(
    description="ADMTSK: composite Gaussians and the adaptive Dombi t-norm, in batches of 10%.",
    membership="composite_gaussian",
    tnorm="adaptive_dombi",
    learning_rate=adam_rate(regression=0.3),
    epochs=50,
    batch_size=lambda shape: math.ceil(shape.n_rows / 10),
)


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("adaptive_dombi", AdaptiveDombi())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("admtsk", ADMTSK)
    fixed = "DombiTSK: as ADMTSK, with a lambda that you set."
    register("dombi", replace(ADMTSK, description=fixed, tnorm=Dombi(1.0)))


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    published = {"colon": 86.33, "leukemia": 97.29, "srbct": 98.81}
    admtsk = Experiment(
        preset="admtsk",
        protocol=CrossValidation(repeats=1),
        published=published,
        source="Xue et al. 2025, best of six settings, as quoted in highFIS's documentation",
    )
    register(admtsk)
    register(replace(admtsk, preset="dombi", published=dict.fromkeys(published), source="none"))
