"""Which phases come before a preset's own training."""

from collections.abc import Mapping
from typing import Any

from fisplug.presets import Phase, Preset
from fisplug.standard.consequents import FirstOrder

SELECTION = Phase(
    name="feature selection",
    # Adam would open every gate at the same pace, whatever its feature is worth.
    settings={
        "optimizer": "gradient_descent",
        "learning_rate": 0.1,
        "epochs": 500,
        "batch_size": "full",
        "consequent": FirstOrder(standardize=True),
        "train_antecedents": False,
    },
    feature_gates="consequent",
    keep="features",
)


def phases_of(preset: Preset, overrides: Mapping[str, Any]) -> list[Phase]:
    """The preset's. Where none has gates, a gate that is set adds one that selects features."""
    phases, gate = list(preset.phases), overrides["gate"] or preset.gate
    if gate is None and any(phase.has_gates for phase in phases):
        raise ValueError("A phase of the preset has gates, so it needs a `gate`.")
    if gate is not None and not any(phase.has_gates for phase in phases):
        phases.insert(0, SELECTION)
    return phases
