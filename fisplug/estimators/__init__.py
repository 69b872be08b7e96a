"""The scikit-learn face of the package."""

from fisplug.estimators.classifier import TSKClassifier
from fisplug.estimators.regressor import TSKRegressor
from fisplug.estimators.selector import TSKSelector

__all__ = ["TSKClassifier", "TSKRegressor", "TSKSelector"]
