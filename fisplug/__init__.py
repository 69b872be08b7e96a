"""Takagi-Sugeno-Kang neuro-fuzzy models from pluggable parts."""

from typing import TYPE_CHECKING, Any

from fisplug.arrays import (
    Array,
    Forward,
    HostArray,
    Namespace,
    Params,
    Pullback,
    at_least,
    safe_log,
    softmax,
    unit_power,
)
from fisplug.experiments import CrossValidation, Experiment, Protocol
from fisplug.hooks import PluginWarning, hookimpl
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import Component, parameter
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Layout, Membership, TNorm
from fisplug.interfaces.structure import ColumnStats, Initializer, RuleBase, Sample, Scaling
from fisplug.presets import Preset, Shape
from fisplug.standard.consequents import FirstOrder
from fisplug.standard.defuzzifiers import SumNormalization
from fisplug.standard.initializers import Grid, KMeans
from fisplug.standard.losses import SquaredLoss
from fisplug.standard.memberships import CompositeMembership, Gaussian, log_bell
from fisplug.standard.optimizers import Adam, GradientDescent
from fisplug.standard.rule_bases import CoCo, FullGrid
from fisplug.standard.scalings import MinMaxScaling, NoScaling, StandardScaling
from fisplug.standard.tnorms import GeometricMean, Product

if TYPE_CHECKING:
    from fisplug.estimators import TSKClassifier, TSKRegressor

__version__ = "0.1.0"

__all__ = [
    "Adam", "Array", "Backend", "CoCo", "ColumnStats", "Component", "CompositeMembership",
    "Consequent", "CrossValidation", "Defuzzifier", "Experiment", "FirstOrder", "Forward",
    "FullGrid", "Gaussian", "GeometricMean", "GradientDescent", "Grid", "HostArray",
    "Initializer", "KMeans", "Layout", "Loss", "Membership", "MinMaxScaling", "Namespace",
    "NoScaling", "Optimizer", "Params", "PluginWarning", "Preset", "Product", "Protocol",
    "Pullback", "RuleBase", "Sample", "Scaling", "Shape", "SquaredLoss", "StandardScaling",
    "SumNormalization", "TNorm", "TSKClassifier", "TSKRegressor", "at_least", "hookimpl",
    "log_bell", "parameter", "safe_log", "softmax", "unit_power",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # The estimators load scikit-learn, which takes ten times as long as all the rest.
    if name in ("TSKClassifier", "TSKRegressor"):
        from fisplug import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
