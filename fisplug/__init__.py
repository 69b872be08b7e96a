"""Takagi-Sugeno-Kang neuro-fuzzy models from pluggable parts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fisplug.arrays import (
    Array,
    Forward,
    HostArray,
    Namespace,
    Params,
    Pullback,
    at_least,
    constant,
    extended_log,
    finite_below,
    log_floor,
    safe_log,
    softmax,
    softplus,
    unit_power,
)
from fisplug.backends.numpy import NumpyBackend
from fisplug.backends.torch import TorchBackend
from fisplug.experiments import CrossValidation, Experiment, Protocol, RandomSplits
from fisplug.hooks import PluginWarning, hookimpl
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import Component, parameter
from fisplug.interfaces.gates import Gate
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Layout, Membership, TNorm
from fisplug.interfaces.structure import ColumnStats, Initializer, RuleBase, Sample, Scaling
from fisplug.presets import Choice, Phase, Preset, Shape
from fisplug.registry import register
from fisplug.standard.consequents import FirstOrder, ZeroOrder
from fisplug.standard.defuzzifiers import Softmax, SumNormalization, UnnormalizedSum, WinnerTakesAll
from fisplug.standard.initializers import Grid, KMeans, Quantiles, Samples
from fisplug.standard.losses import CrossEntropy, Huber, SquaredLoss
from fisplug.standard.memberships.gaussian import CompositeMembership, Gaussian, log_bell
from fisplug.standard.memberships.logistic import (
    GeneralizedBell,
    LogMembership,
    Sigmoid,
    SigmoidDifference,
    SigmoidProduct,
)
from fisplug.standard.memberships.mixed import Mixed
from fisplug.standard.memberships.piecewise import PiShape, SShape, Trapezoidal, Triangular, ZShape
from fisplug.standard.optimizers import Adam, GradientDescent
from fisplug.standard.relevance import RelevanceScaling
from fisplug.standard.rule_bases import CoCo, FullGrid, IndexTable, PerCluster, PerSample
from fisplug.standard.scalings import MinMaxScaling, NoScaling, StandardScaling
from fisplug.standard.tnorms.basic import Lukasiewicz, Minimum, Product
from fisplug.standard.tnorms.families import Dombi, Einstein, Frank, Hamacher, SchweizerSklar
from fisplug.standard.tnorms.means import GeometricMean, PowerMean, Softmin
from fisplug.written import FuzzySet, Linear, Rule

if TYPE_CHECKING:
    from fisplug.estimators import TSKClassifier, TSKRegressor, TSKSelector
    from fisplug.files.onnx import to_onnx
    from fisplug.files.saving import load, save

__version__ = "0.1.0"

__all__ = [
    "Adam", "Array", "Backend", "Choice", "CoCo", "ColumnStats", "Component", "CompositeMembership",
    "Consequent", "CrossEntropy", "CrossValidation", "Defuzzifier", "Dombi", "Einstein",
    "Experiment", "FirstOrder", "Forward", "Frank", "FullGrid", "FuzzySet", "Gate", "Gaussian",
    "GeneralizedBell", "GeometricMean", "GradientDescent", "Grid", "Hamacher", "HostArray", "Huber",
    "IndexTable", "Initializer", "KMeans", "Layout", "Linear", "LogMembership", "Loss",
    "Lukasiewicz", "Membership", "MinMaxScaling", "Minimum", "Mixed", "Namespace", "NoScaling",
    "NumpyBackend", "Optimizer", "Params", "PerCluster", "PerSample", "Phase", "PiShape",
    "PluginWarning", "PowerMean", "Preset", "Product", "Protocol", "Pullback", "Quantiles",
    "RandomSplits", "RelevanceScaling", "Rule", "RuleBase", "SShape", "Sample", "Samples",
    "Scaling", "SchweizerSklar", "Shape", "Sigmoid", "SigmoidDifference", "SigmoidProduct",
    "Softmax", "Softmin", "SquaredLoss", "StandardScaling", "SumNormalization", "TNorm",
    "TSKClassifier", "TSKRegressor", "TSKSelector", "TorchBackend", "Trapezoidal", "Triangular",
    "UnnormalizedSum", "WinnerTakesAll", "ZShape", "ZeroOrder", "at_least", "constant",
    "extended_log", "finite_below", "hookimpl", "load", "log_bell", "log_floor", "parameter",
    "register", "safe_log", "save", "softmax", "softplus", "to_onnx", "unit_power",
]  # fmt: skip


# These load scikit-learn, which takes ten times as long as all the rest.
_LAZY = {
    **dict.fromkeys(["TSKClassifier", "TSKRegressor", "TSKSelector"], "fisplug.estimators"),
    **dict.fromkeys(["load", "save"], "fisplug.files.saving"),
    "to_onnx": "fisplug.files.onnx",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    if name in ("plots", "testing"):
        return import_module(f"fisplug.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
