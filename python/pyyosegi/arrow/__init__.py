"""Table operations on Arrow data: see :mod:`pyyosegi.arrow.ops`."""

from pyyosegi.arrow import ops

__all__ = ["ops"]
