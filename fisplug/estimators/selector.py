from typing import Any, Self

from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fisplug.arrays import HostArray
from fisplug.estimators.base import BaseTSK


class TSKSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features that survive a gated model's pruning, as a step of a pipeline.

    Parameters
    ----------
    estimator : TSKClassifier or TSKRegressor
        With a preset that has gates, or with `gate` set.

    Attributes
    ----------
    estimator_ : TSKClassifier or TSKRegressor
        The fitted copy.
    """

    def __init__(self, estimator: BaseTSK) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        if not (isinstance(self.estimator, BaseTSK) and self.estimator._setting("gate")):
            raise ValueError(f"{self.estimator} has no gates to select with. Set its `gate`.")
        self.estimator_ = clone(self.estimator).fit(X, y, **params)
        validate_data(self, X, ensure_all_finite=False)
        return self

    def _get_support_mask(self) -> HostArray:
        check_is_fitted(self)
        mask: HostArray = self.estimator_.get_support()
        return mask

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
