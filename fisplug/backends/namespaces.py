from types import ModuleType
from typing import Any


def amended(library: ModuleType, **functions: Any) -> ModuleType:
    """A copy of a library's namespace, with some functions replaced."""
    namespace = ModuleType(library.__name__)
    vars(namespace).update(vars(library), **functions)
    return namespace
