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
    extended_log,
    finite_below,
    safe_log,
    softmax,
    softplus,
    unit_power,
)
from fisplug.backends.numpy import NumpyBackend
from fisplug.backends.torch import TorchBackend
from fisplug.experiments import CrossValidation, Experiment, Protocol
from fisplug.hooks import PluginWarning, hookimpl
from fisplug.interfaces.backend import Backend
from fisplug.interfaces.component import Component, parameter
from fisplug.interfaces.learning import Loss, Optimizer
from fisplug.interfaces.stages import Consequent, Defuzzifier, Layout, Membership, TNorm
from fisplug.interfaces.structure import ColumnStats, Initializer, RuleBase, Sample, Scaling
from fisplug.presets import Choice, Preset, Shape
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

if TYPE_CHECKING:
    from fisplug.estimators import TSKClassifier, TSKRegressor

__version__ = "0.1.0"

__all__ = [
    "Adam", "Array", "Backend", "Choice", "CoCo", "ColumnStats", "Component", "CompositeMembership",
    "Consequent", "CrossEntropy", "CrossValidation", "Defuzzifier", "Dombi", "Einstein",
    "Experiment", "FirstOrder", "Forward", "Frank", "FullGrid", "Gaussian", "GeneralizedBell",
    "GeometricMean", "GradientDescent", "Grid", "Hamacher", "HostArray", "Huber", "IndexTable",
    "Initializer", "KMeans", "Layout", "LogMembership", "Loss", "Lukasiewicz", "Membership",
    "MinMaxScaling", "Minimum", "Mixed", "Namespace", "NoScaling", "NumpyBackend", "Optimizer",
    "Params", "PerCluster", "PerSample", "PiShape", "PluginWarning", "PowerMean", "Preset",
    "Product", "Protocol", "Pullback", "Quantiles", "RelevanceScaling", "RuleBase", "SShape",
    "Sample", "Samples", "Scaling", "SchweizerSklar", "Shape", "Sigmoid", "SigmoidDifference",
    "SigmoidProduct", "Softmax", "Softmin", "SquaredLoss", "StandardScaling", "SumNormalization",
    "TNorm", "TSKClassifier", "TSKRegressor", "TorchBackend", "Trapezoidal", "Triangular",
    "UnnormalizedSum", "WinnerTakesAll", "ZShape", "ZeroOrder", "at_least", "extended_log",
    "finite_below", "hookimpl", "log_bell", "parameter", "register", "safe_log", "softmax",
    "softplus", "unit_power",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # The estimators load scikit-learn, which takes ten times as long as all the rest.
    if name in ("TSKClassifier", "TSKRegressor"):
        from fisplug import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
