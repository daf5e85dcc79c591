"""Paths, URIs and file objects, resolved by ``pyarrow.fs``."""

import os
import threading
from typing import IO, Any, NamedTuple, TypeGuard

import pyarrow as pa
import pyarrow.fs as pafs

from pyyosegi import _native

Path = str | os.PathLike[str]
type Where = Path | IO[bytes] | pa.NativeFile

# Two ranges become one request when no more than this lies between them.
_FILE_OBJECT_GAP = 8 * 2**10
_REMOTE_GAP = 2**20


class Location(NamedTuple):
    filesystem: pafs.FileSystem
    path: str

    @classmethod
    def of(cls, path: Path, filesystem: Any) -> Location:
        # The function with which pyarrow.parquet resolves its own arguments, fsspec file systems included.
        return cls(*pafs._resolve_filesystem_and_path(path, filesystem))

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, pafs.LocalFileSystem)


def is_path(where: object) -> TypeGuard[Path]:
    return isinstance(where, str | os.PathLike)


def name_of(file: object) -> str:
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else f"<{type(file).__name__}>"


class RandomAccess:
    """A seekable file that the reader's threads may call at the same time."""

    def __init__(self, file: Any, name: str, merge_gap: int) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.name = name
        self.merge_gap = merge_gap
        self.size: int = file.size() if isinstance(file, pa.NativeFile) else _size(file)

    def read(self, offset: int, length: int) -> bytes:
        data = b""
        while len(data) < length:
            more = self._read_some(offset + len(data), length - len(data))
            if not more:
                raise OSError(f"the file ends at byte {offset + len(data)}, before its stated size")
            data += more
        return data

    def _read_some(self, offset: int, length: int) -> bytes:
        if isinstance(self._file, pa.NativeFile):
            return bytes(self._file.read_at(length, offset))
        with self._lock:
            self._file.seek(offset)
            return bytes(self._file.read(length))


def _size(file: Any) -> int:
    if not hasattr(file, "seek") or not isinstance(file.read(0), bytes):
        raise TypeError(f"expected a path, a URI or a seekable binary file, not {type(file).__name__}")
    file.seek(0, os.SEEK_END)
    return int(file.tell())


def opener(source: Any, filesystem: Any) -> Location | RandomAccess:
    """One file, not yet opened if it has a path."""
    if is_path(source):
        return Location.of(source, filesystem)
    if filesystem is not None:
        raise ValueError("filesystem cannot be used with a file object")
    file = pa.BufferReader(source) if isinstance(source, pa.Buffer) else source
    return RandomAccess(file, name_of(file), _FILE_OBJECT_GAP)


def local_path(source: Location | RandomAccess) -> str | None:
    return source.path if isinstance(source, Location) and source.is_local else None


def open_file(source: Location | RandomAccess, options: _native.ReaderOptions) -> _native.File:
    if isinstance(source, RandomAccess):
        return _native.File.from_host(source, options)
    if source.is_local:
        return _native.File.from_path(source.path, options)
    file = source.filesystem.open_input_file(source.path)
    return _native.File.from_host(RandomAccess(file, source.path, _REMOTE_GAP), options)
