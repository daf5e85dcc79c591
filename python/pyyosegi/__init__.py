"""Read and write Yosegi files, and dedup, resample and fill tables on Arrow and Spark."""

from pyyosegi import arrow, spark
from pyyosegi._native import __version__
from pyyosegi._read_options import ReadOptions

__all__ = ["ReadOptions", "__version__", "arrow", "spark"]
