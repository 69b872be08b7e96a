"""What all parts share: they are frozen hyperparameters that can check themselves."""

import inspect
import math
from abc import ABC
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from fisplug.interfaces.columns import Columns


@dataclass(frozen=True)
class Range:
    """The finite numbers that a parameter may take."""

    above: float | None = None
    at_least: float | None = None
    below: float = math.inf
    whole: bool = False
    optional: bool = False

    def check(self, name: str, value: Any) -> Any:
        """The value as a Python number, or a ValueError that names the parameter."""
        if value is None and self.optional:
            return None
        if (
            isinstance(value, Integral if self.whole else Real)
            and not isinstance(value, bool)
            and -math.inf < float(value) < self.below
            and (self.above is None or float(value) > self.above)
            and (self.at_least is None or float(value) >= self.at_least)
        ):
            return int(value) if isinstance(value, Integral) else float(value)
        raise ValueError(f"{name} must be {self}; got {value!r}.")

    def __str__(self) -> str:
        bounds = {">": self.above, ">=": self.at_least, "<": self.below}
        limits = [f" {sign} {at:g}" for sign, at in bounds.items() if at not in (None, math.inf)]
        number = "an integer" if self.whole else "a finite number"
        return number + " and".join(limits) + ", or None" * self.optional


def parameter(default: float | None, **limits: Any) -> Any:
    """A numeric field with a valid range: `k: float = parameter(2.0, above=1)`.

    The limits are `above`, `at_least`, `below`, `whole` and `optional`, which allows None.
    `fit` checks them.
    """
    return field(default=default, metadata={"range": Range(**limits)})


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


@dataclass(frozen=True)
class Component(ABC):
    """A replaceable part: hyperparameters and pure methods, with no trained state."""

    kind: ClassVar[str]
    """The estimator parameter that takes this part."""

    @property
    def description(self) -> str:
        return (inspect.getdoc(self) or "").partition("\n")[0]

    def hyperparameters(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.init}

    def for_columns(self, columns: Columns) -> Self:
        """This part for the columns that the model keeps, if it says something of each."""
        return self

    def example(self) -> Self:
        """An instance for `fisplug check`, if this one leaves a field for the user to fill."""
        return self

    def checked(self) -> Self:
        """This part with valid hyperparameters, or a ValueError.

        NumPy scalars become Python's own, as they would drag float32 arrays up to float64.
        """
        changes = {}
        for entry in fields(self):
            name, given = f"{self.kind}__{entry.name}", getattr(self, entry.name)
            value = given.item() if isinstance(given, np.generic) else given
            if "range" in entry.metadata:
                value = entry.metadata["range"].check(name, value)
            elif isinstance(entry.default, bool):
                value = check_flag(name, value)
            elif isinstance(value, Component):
                value = value.checked()
            if value is not given:
                changes[entry.name] = value
        return replace(self, **changes) if changes else self
