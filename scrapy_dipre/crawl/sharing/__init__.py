"""Relations on several workers. `replica` has the rules."""

from .replica import Replica

__all__ = ["Replica"]
