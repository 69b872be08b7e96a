"""Telling whether a part does more than compute. A replay would skip the rest.

Parts should be pure, but people do count steps, keep logs and print while they develop one.
"""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from numbers import Number
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType

import numpy as np

from fisplug.interfaces.component import Component

INERT = Number | str | type | ModuleType | np.ufunc | None
ACCESSORS = property, cached_property, classmethod


def has_side_effects(part: Component) -> bool:
    """Whether it may have: it holds or names something that can change, or its code prints or
    assigns outside itself. A false alarm costs only speed."""
    return _can_change(part, set())


def _can_change(value: object, seen: set[object]) -> bool:
    if isinstance(value, Component):
        return _class_can_change(type(value)) or _can_change(tuple(vars(value).values()), seen)
    if isinstance(value, tuple):
        return any(_can_change(item, seen) for item in value)
    if isinstance(value, FunctionType):
        is_standard = value.__module__ in sys.stdlib_module_names
        return not (is_standard or value in seen) and _function_can_change(value, seen)
    if isinstance(value, BuiltinFunctionType):  # such as a list's `append`
        return _can_change(value.__self__, seen)
    return not isinstance(value, INERT)


@lru_cache(maxsize=256)
def _class_can_change(kind: type) -> bool:
    if kind in Component.__mro__:
        return False
    members = (
        member
        for name, member in vars(kind).items()
        if not (name.startswith(("__", "_abc")) or isinstance(member, ACCESSORS))
    )
    return _can_change(tuple(members), set()) or any(map(_class_can_change, kind.__bases__))


def _function_can_change(function: FunctionType, seen: set[object]) -> bool:
    seen.add(function)
    named = list(function.__defaults__ or ())
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is empty
            named.append(cell.cell_contents)
    for step in _instructions(function.__code__):
        is_nonlocal = step.opname == "STORE_DEREF" and step.argval in function.__code__.co_freevars
        if is_nonlocal or step.opname in ("STORE_GLOBAL", "STORE_ATTR") or step.argval == "print":
            return True
        if step.opname == "LOAD_GLOBAL":
            named.append(function.__globals__.get(step.argval))
    return _can_change(tuple(named), seen)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions inside it, such as a pullback."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
