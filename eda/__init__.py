"""Optimise black-box functions with estimation-of-distribution algorithms."""

import lazy_loader

# The public names are listed in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Import paths that a released example used, and that its copies still do.
__path__.append(f"{__path__[0]}/_former")
