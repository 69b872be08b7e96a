from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if

from fisplug.arrays import Array, HostArray, Namespace, softmax
from fisplug.backends.selection import home_of, to_host
from fisplug.estimators.base import BaseTSK, Call, Targets
from fisplug.estimators.docstrings import ATTRIBUTES_DOC, PARAMETERS_DOC
from fisplug.estimators.validation import check_lengths, read_labels
from fisplug.interfaces.component import Range
from fisplug.scaler import Scaler
from fisplug.training.calibration import Evidence, temperature

MAX_TARGETS = 2_000_000_000


@dataclass(repr=False, eq=False, kw_only=True)
class TSKClassifier(ClassifierMixin, BaseTSK):  # type: ignore[misc]
    __doc__ = f"""A Takagi-Sugeno-Kang fuzzy classifier, with one output per class.
    {PARAMETERS_DOC}    class_weight : dict, "balanced" or None, default=None
        Multiplies each row's weight. "balanced" gives every class the same total.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    temperature_ : float
        The T of `predict_proba`.{ATTRIBUTES_DOC}"""

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None

    @available_if(BaseTSK._can_stream)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch on these rows. The first call fixes the scaling, and needs `classes`."""
        if isinstance(self.class_weight, str):
            raise ValueError(
                "partial_fit sees only some of the rows, so it cannot balance the classes. Pass "
                "class_weight as a dict; sklearn.utils.compute_class_weight gives the values."
            )
        if classes is None and not self.__sklearn_is_fitted__():
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return self._fit_chunk(X, y, sample_weight, classes)

    def predict(self, X: Any) -> Array:
        """The label with the largest output. Text labels always come as a NumPy array."""
        home = home_of(X)

        def strongest(xp: Namespace, outputs: Array) -> Array:
            short = outputs.shape[1] < 2**15  # on a huge table these are much of the memory
            return xp.astype(xp.argmax(outputs, axis=1), xp.int16 if short else xp.int32)

        winners = self._from_outputs(strongest, X, "predict")
        labels = self.classes_[home.to_numpy(winners)]
        return home.from_numpy(labels) if labels.dtype.kind in "biuf" else labels

    def predict_proba(self, X: Any) -> Array:
        """softmax(y / T), of shape (n_rows, n_classes)."""
        return self._from_outputs(
            lambda xp, y: softmax(xp, y / self.temperature_), X, "predict_proba"
        )

    def decision_function(self, X: Any) -> Array:
        """The raw outputs y, of shape (n_rows, n_classes); for two classes, y1 - y0."""
        two = len(getattr(self, "classes_", ())) == 2
        return self._from_outputs(
            lambda xp, y: y[:, 1] - y[:, 0] if two else y, X, "decision_function"
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are classified correctly."""
        predicted = to_host(self.predict(X))
        return float(accuracy_score(to_host(y), predicted, sample_weight=to_host(sample_weight)))

    def _from_outputs(
        self, finish: Callable[[Namespace, Array], Array], X: Any, method: str
    ) -> Array:
        return self._run(lambda runner, X: runner.outputs(X, partial(finish, runner.xp)), X, method)

    def _read_targets(
        self, y: Any, weights: HostArray | None
    ) -> tuple[HostArray, HostArray | None]:
        labels = read_labels(y)
        if self.class_weight is None:
            return labels, weights
        weights = np.ones(len(labels)) if weights is None else weights
        check_lengths(len(weights), labels)
        present, codes = np.unique(labels, return_inverse=True)
        if isinstance(self.class_weight, Mapping):
            factors = _given_factors(self.class_weight, present.tolist())
        elif isinstance(self.class_weight, str) and self.class_weight == "balanced":
            totals = np.bincount(codes, weights)
            factors = totals[totals > 0].mean() / np.where(totals > 0, totals, 1)
        else:
            raise ValueError(
                f"class_weight must be a dict, 'balanced' or None; got {self.class_weight!r}."
            )
        return labels, weights * factors[codes]

    def _encode(self, y: HostArray, weights: HostArray | None, call: Call) -> Targets:
        listed = call.outputs
        classes = np.unique(y if listed is None else read_labels(to_host(listed)))
        if not call.resume:
            self.classes_ = classes
        if len(self.classes_) == 1:
            raise ValueError(f"y has only one class, {self.classes_[0]}: at least 2 are needed.")
        if listed is not None and classes.tolist() != self.classes_.tolist():
            raise ValueError(f"classes is {classes}, but was {self.classes_} on the first call.")
        if (call.resume or listed is not None) and len(new := np.setdiff1d(y, self.classes_)):
            raise ValueError(
                f"y has the labels {new.tolist()}, which are not among {self.classes_}."
            )
        if len(y) * len(self.classes_) > MAX_TARGETS:
            raise ValueError(
                f"{len(y):,} rows times {len(self.classes_):,} classes is above the limit of "
                f"{MAX_TARGETS:,}. If y is a quantity, use TSKRegressor."
            )
        codes = np.searchsorted(self.classes_, y).astype(np.min_scalar_type(len(self.classes_)))
        return codes[:, None] == np.arange(len(self.classes_)), codes

    def _output_scaler(self) -> Scaler:
        return Scaler(np.zeros(len(self.classes_)), np.ones(len(self.classes_)))

    def _output_names(self) -> list[str]:
        return list(map(str, self.classes_))

    def _stand_in_targets(self, outputs: Sequence[Any], n_rows: int) -> HostArray:
        return np.resize(np.array(outputs), n_rows)

    def _without_data(self) -> None:
        super()._without_data()
        self.temperature_ = 1.0

    def _calibrate(self, evidence: Evidence, share: float) -> None:
        latest = temperature(evidence)
        self.temperature_ = (
            latest if share == 1 else self.temperature_ ** (1 - share) * latest**share
        )


def _given_factors(by_label: Mapping[Any, float], labels: list[Any]) -> HostArray:
    # A fold or a chunk may lack a class, so an unknown key is a mistake only if a class lacks one.
    unknown, unweighted = set(by_label) - set(labels), set(labels) - set(by_label)
    if unknown and unweighted:
        raise ValueError(
            f"class_weight names {sorted(unknown, key=str)}, which y lacks, and leaves out "
            f"{sorted(unweighted)}."
        )
    check = Range(at_least=0).check
    return np.array([check("A class_weight", by_label.get(label, 1)) for label in labels], float)
