"""Where a writer's bytes go. A path gets its file only when the whole of it is written."""

import contextlib
import errno
import posixpath
import uuid
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.fs as pafs

from pyyosegi._locations import Location, is_path
from pyyosegi.errors import LimitError

# S3 renames by copying, and refuses to copy a larger object in one request.
_LARGEST_S3_COPY = 5 * 2**30


@contextlib.contextmanager
def open_output(where: Any, filesystem: Any, overwrite: bool) -> Iterator[Any]:
    """A local path, which the native writer renames into place itself, or an object with ``write``."""
    if is_path(where):
        target = Location.of(where, filesystem)
        if target.is_local:
            yield target.path
        else:
            yield from _under_temporary_name(target, overwrite)
    elif filesystem is not None:
        raise ValueError("filesystem cannot be used with a file object")
    elif hasattr(where, "write"):
        yield where
    else:
        raise TypeError(f"expected a path, a URI or a binary file, not {type(where).__name__}")


def _under_temporary_name(target: Location, overwrite: bool) -> Iterator[Any]:
    _check_vacant(target, overwrite)
    filesystem = target.filesystem
    temporary = posixpath.join(posixpath.dirname(target.path), f".yosegi-{uuid.uuid4().hex}.tmp")
    try:
        with filesystem.open_output_stream(temporary, compression=None) as stream:
            yield _S3Stream(stream, target.path) if filesystem.type_name == "s3" else stream
        _check_vacant(target, overwrite)
        filesystem.move(temporary, target.path)
    except BaseException:
        # The error that led here matters more than one from cleaning up.
        with contextlib.suppress(OSError):
            filesystem.delete_file(temporary)
        raise


def _check_vacant(target: Location, overwrite: bool) -> None:
    found = target.filesystem.get_file_info(target.path).type
    if found == pafs.FileType.Directory:
        raise IsADirectoryError(errno.EISDIR, "it is a directory", target.path)
    if found == pafs.FileType.File and not overwrite:
        raise FileExistsError(errno.EEXIST, "the file already exists", target.path)


class _S3Stream:
    def __init__(self, stream: pa.NativeFile, path: str) -> None:
        self._stream, self._path = stream, path

    def write(self, data: bytes) -> int:
        if self._stream.tell() + len(data) > _LARGEST_S3_COPY:
            raise LimitError(
                f"{self._path}: S3 cannot rename a file of over 5 GiB into place; "
                "use write_to_dataset, or pass filesystem.open_output_stream(path) as the file"
            )
        return int(self._stream.write(data))
