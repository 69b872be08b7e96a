"""AYATSK: a TSK system on a Yager t-norm whose exponent follows the number of features.

Xue, Yang, Wang, "Adaptive Yager T-norm-based Takagi-Sugeno-Kang fuzzy systems", IEEE
Transactions on Systems, Man, and Cybernetics: Systems 55(12):9802-9815, 2025,
doi:10.1109/TSMC.2025.3621346.
"""

from collections.abc import Callable

from fisplug import Component, CrossValidation, Experiment, Preset, hookimpl
from fisplug_ayatsk.membership import CompositeExponential
from fisplug_ayatsk.yager import AdaptiveYager, Yager

__all__ = ["AdaptiveYager", "CompositeExponential", "Yager"]

AYATSK = Preset(
    description="AYATSK: composite exponential sets and the adaptive Yager t-norm, by Adam.",
    membership="composite_exponential",
    tnorm="adaptive_yager",
    learning_rate=lambda shape: 0.001 if shape.is_wide else 0.01,
)
TABLE_III_BY_K = {
    10: {"wine": 98.44, "wdbc": 95.11, "srbct": 98.83},
    2: {"wine": 98.42, "wdbc": 96.69, "srbct": 98.33},
}


@hookimpl
def register_components(register: Callable[[str, Component], None]) -> None:
    register("composite_exponential", CompositeExponential())
    register("yager", Yager())
    register("adaptive_yager", AdaptiveYager())


@hookimpl
def register_presets(register: Callable[[str, Preset], None]) -> None:
    register("ayatsk", AYATSK)


@hookimpl
def register_experiments(register: Callable[[Experiment], None]) -> None:
    for k, published in TABLE_III_BY_K.items():
        register(
            Experiment(
                preset="ayatsk",
                params={"membership__k": k},
                protocol=CrossValidation(),
                published=published,
                source="Xue et al. 2025, Table III, as quoted in highFIS's documentation",
                by_default=True,
            )
        )
