"""Takagi-Sugeno-Kang neuro-fuzzy models from pluggable parts."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi. Each is imported on first use, since scikit-learn
# alone takes a second.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "plots"]  # which needs an extra
