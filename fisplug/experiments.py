"""How a plugin declares the published figures that `fisplug reproduce` reruns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fisplug.arrays import HostArray

Split = tuple[HostArray, HostArray]
"""The indices of the training rows and of the test rows."""


class Protocol(ABC):
    """A way to split a data set. It must be hashable, and its `str` describes it in the report."""

    @abstractmethod
    def repetitions(self, X: HostArray, y: HostArray) -> list[list[Split]]:
        """For each independent repetition, its splits. Each split is one run."""


@dataclass(frozen=True)
class CrossValidation(Protocol):
    """Repeated stratified k-fold cross-validation."""

    folds: int = 10
    repeats: int = 5
    seed: int = 0

    def repetitions(self, X: HostArray, y: HostArray) -> list[list[Split]]:
        from sklearn.model_selection import RepeatedStratifiedKFold

        splitter = RepeatedStratifiedKFold(
            n_splits=self.folds, n_repeats=self.repeats, random_state=self.seed
        )
        splits = list(splitter.split(X, y))
        return [splits[start : start + self.folds] for start in range(0, len(splits), self.folds)]

    def __str__(self) -> str:
        return f"{self.repeats} x stratified {self.folds}-fold cross-validation, seed {self.seed}"


@dataclass(frozen=True)
class RandomSplits(Protocol):
    """Repeated stratified splits into training and test rows."""

    test_share: float = 0.3
    repeats: int = 10
    seed: int = 0

    def repetitions(self, X: HostArray, y: HostArray) -> list[list[Split]]:
        from sklearn.model_selection import StratifiedShuffleSplit

        splitter = StratifiedShuffleSplit(
            self.repeats, test_size=self.test_share, random_state=self.seed
        )
        return [[split] for split in splitter.split(X, y)]

    def __str__(self) -> str:
        return f"{self.repeats} stratified splits, {self.test_share:.0%} held out, seed {self.seed}"


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """One preset's test accuracy under one protocol, on several data sets."""

    preset: str
    protocol: Protocol
    published: Mapping[str, float | None]
    """Accuracy in percent by data set name, or None where the source has no figure."""
    source: str
    published_sizes: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For a model that prunes: the mean numbers of features and of rules, by data set name."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """Passed to the classifier's `set_params`."""
    by_default: bool = False
    """Whether `fisplug reproduce` runs it when no preset is named."""
