"""The conformance kit: checks that any part or preset should pass.

@pytest.mark.parametrize("check", fisplug.testing.checks("my-package"), ids=str)
def test_conformance(check):
    check()
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from unittest import SkipTest

import numpy as np

from fisplug.interfaces.component import Component
from fisplug.interfaces.learning import Loss
from fisplug.interfaces.stages import Stage
from fisplug.presets import Preset
from fisplug.registry import registry
from fisplug.spelling import unknown_name
from fisplug.testing import laws, models, stages, structure

__all__ = ["Check", "check", "checks"]

Subject = str | Component | Preset


@dataclass(frozen=True)
class Check:
    """Call it to run it. It raises an error if it fails, and `SkipTest` if it cannot run here."""

    subject: str
    name: str
    function: Callable[[], None]

    def __call__(self) -> None:
        with np.errstate(all="ignore"):
            self.function()

    def outcome(self) -> tuple[str, str]:
        """One of "passed", "skipped" and "failed", and why."""
        try:
            self()
        except SkipTest as skip:
            return "skipped", str(skip)
        except AssertionError as error:
            return "failed", str(error)
        except Exception as error:
            return "failed", f"{type(error).__name__}: {error}"
        return "passed", ""

    def __str__(self) -> str:
        return f"{self.subject}: {self.name}"


def checks(*subjects: Subject) -> list[Check]:
    """The checks for these parts and presets; with none given, for all that are registered.

    A string is a registered name, or the name of a plugin package for all that it registers.
    """
    return [
        Check(
            label,
            name,
            partial(function, value.example() if isinstance(value, Component) else value),
        )
        for subject in subjects or [None]
        for label, value in _values(subject)
        for name, function in _applicable(value).items()
    ]


def check(subject: Subject) -> None:
    """Run a subject's checks, and raise an AssertionError that lists each failure."""
    outcomes = ((one, *one.outcome()) for one in checks(subject))
    if failures := [f"{one}: {why}" for one, outcome, why in outcomes if outcome == "failed"]:
        raise AssertionError("\n".join(failures))


def _values(subject: Subject | None) -> list[tuple[str, Component | Preset]]:
    if isinstance(subject, Component | Preset):
        return [("preset" if isinstance(subject, Preset) else repr(subject), subject)]
    if not (subject is None or isinstance(subject, str)):
        raise TypeError(f"Expected a name, or an instance of a part or Preset; got {subject!r}.")
    entries = [(k, n, e) for k, named in registry().entries.items() for n, e in named.items()]
    found = [
        (f"{kind} {name}", entry.value)
        for kind, name, entry in entries
        if subject is None or subject == name or _canonical(subject) == _canonical(entry.package)
    ]
    if not found:
        known = {text for _, name, entry in entries for text in (name, entry.package)}
        problem = unknown_name("part, preset or package", str(subject), known)
        raise ValueError(" ".join([problem, *registry().faults]))
    return found


def _canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def _applicable(value: Component | Preset) -> dict[str, Callable[..., None]]:
    if isinstance(value, Preset):
        return _by_name(models.FOR_PRESETS)
    try:
        value.checked()
    except ImportError as error:
        return {"installed": partial(_skip, str(error))}
    except ValueError:
        return {"valid fields": type(value).checked}
    found = _by_name(structure.BY_KIND.get(value.kind, ()))
    if isinstance(value, Stage | Loss):
        found |= _by_name(stages.CHECKS)
    if isinstance(value, Stage):
        found |= {f"law {law}": partial(laws.verify, law) for law in value.laws}
    return found | _by_name([structure.configuration, *models.FOR_PARTS])


def _by_name(functions: Sequence[Callable[..., None]]) -> dict[str, Callable[..., None]]:
    return {function.__name__.replace("_", " "): function for function in functions}


def _skip(reason: str, _: Component) -> None:
    raise SkipTest(reason)
