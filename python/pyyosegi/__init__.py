"""Read and write Yosegi files, and dedup, resample and fill tables on Arrow and Spark."""

from pyyosegi import arrow, spark
from pyyosegi._native import __version__
from pyyosegi._partitioned import write_to_dataset
from pyyosegi._polars import scan_polars
from pyyosegi._read import FileMetadata, YosegiFile, read_batches, read_schema, read_table
from pyyosegi._read_options import ReadOptions
from pyyosegi._variant import variant_to_json, variant_to_python
from pyyosegi._write import YosegiWriter, write_json, write_records, write_table
from pyyosegi.errors import (
    CorruptFileError,
    InvalidInputError,
    LimitError,
    MissingKeyError,
    SchemaError,
    UnsupportedError,
    YosegiError,
)

__all__ = [
    "CorruptFileError",
    "FileMetadata",
    "InvalidInputError",
    "LimitError",
    "MissingKeyError",
    "ReadOptions",
    "SchemaError",
    "UnsupportedError",
    "YosegiError",
    "YosegiFile",
    "YosegiWriter",
    "__version__",
    "arrow",
    "read_batches",
    "read_schema",
    "read_table",
    "scan_polars",
    "spark",
    "variant_to_json",
    "variant_to_python",
    "write_json",
    "write_records",
    "write_table",
    "write_to_dataset",
]
