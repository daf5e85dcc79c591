"""The files of a source and the values in their directory names, as ``pyarrow.dataset`` finds them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs as pafs
lazy import pyarrow.dataset as ds

from pyyosegi._locations import Location, RandomAccess, opener
from pyyosegi._views import without_views
from pyyosegi.arrow._columns import logical_type


class Part(NamedTuple):
    source: Location | RandomAccess
    partition_values: dict[str, Any]


class Listing:
    def __init__(self, sources: list[Location | RandomAccess], base: str = "", partitioning: Any = None) -> None:
        """With a ``partitioning``, the sources are on one file system, and their paths below ``base`` are parsed."""
        self.sources = sources
        self._base, self._partitioning = base, partitioning

    @classmethod
    def of(cls, source: Any, filesystem: Any, partitioning: Any, ignore_prefixes: list[str] | None) -> Listing:
        is_list = isinstance(source, list | tuple)
        sources = [opener(item, filesystem) for item in (source if is_list else [source])]
        locations = [item for item in sources if isinstance(item, Location)]
        if not locations or len(locations) < len(sources):
            return cls(sources)
        shared = locations[0].filesystem
        if not all(location.filesystem is shared or location.filesystem.equals(shared) for location in locations):
            raise ValueError("the paths of a list must be on one file system")
        infos = shared.get_file_info([location.path for location in locations])
        if not is_list:
            if infos[0].type != pafs.FileType.Directory:
                return cls(sources)
            files = files_under(shared, infos[0].path, ignore_prefixes)
        else:
            files = []
            for info in infos:
                is_directory = info.type == pafs.FileType.Directory
                files += files_under(shared, info.path, ignore_prefixes) if is_directory else [info.path]
        return cls([Location(shared, path) for path in files], "" if is_list else infos[0].path, partitioning)

    def partition_schema(self, known_types: Callable[[], pa.Schema]) -> pa.Schema:
        """Hive's keys have their ``known_types``, and failing those the types that pyarrow infers."""
        if self._partitioning is None or not self.sources:
            return pa.schema([])
        if not isinstance(self._partitioning, str):
            return self._factory(_partitioning(self._partitioning)).inspect(fragments=0)

        try:
            inferred = self._factory(ds.partitioning(flavor=self._partitioning)).inspect(fragments=0)
        except pa.ArrowInvalid:
            # pyarrow infers nothing when a key is null throughout. With no name for null, that key is text.
            inferred = self._factory(ds.HivePartitioning.discover(null_fallback="")).inspect(fragments=0)
        known = {field.name: field for field in known_types()} if inferred.names else {}
        return pa.schema([known.get(field.name, field) for field in inferred])

    def parts(self, partitions: pa.Schema, schema: pa.Schema, expression: pc.Expression | None) -> list[Part]:
        """The files whose directory names leave ``expression``, which is over ``schema``, possible."""
        if not partitions.names:
            return [Part(source, {}) for source in self.sources]

        schema = pa.schema([field.with_type(without_views(field.type)) for field in schema])
        if isinstance(self._partitioning, str):
            keys = [field.with_type(logical_type(field.type)) for field in map(schema.field, partitions.names)]
            factory = self._factory(ds.HivePartitioning(pa.schema(keys)))
            schema = pa.schema({field.name: field for field in [*schema, *keys]}.values())
        else:
            factory = self._factory(_partitioning(self._partitioning))
            factory.inspect(fragments=0)
        dataset = factory.finish(schema)
        filesystem = dataset.filesystem
        return [
            Part(Location(filesystem, fragment.path), ds.get_partition_keys(fragment.partition_expression))
            for fragment in dataset.get_fragments(expression)
        ]

    def _factory(self, partitioning: Any) -> Any:
        locations = [source for source in self.sources if isinstance(source, Location)]
        paths = [location.path for location in locations]
        return _factory(locations[0].filesystem, paths, partition_base_dir=self._base, partitioning=partitioning)


def _factory(filesystem: pafs.FileSystem, files: list[str] | pafs.FileSelector, **options: Any) -> Any:

    # A factory wants a format, but as long as it is asked to inspect no fragment, it opens no file.
    settings = ds.FileSystemFactoryOptions(exclude_invalid_files=False, **options)
    return ds.FileSystemDatasetFactory(filesystem, files, ds.IpcFileFormat(), settings)


def files_under(filesystem: pafs.FileSystem, directory: str, ignore_prefixes: list[str] | None) -> list[str]:
    selector = pafs.FileSelector(directory, recursive=True)
    return list(_factory(filesystem, selector, selector_ignore_prefixes=ignore_prefixes).finish(pa.schema([])).files)


def _partitioning(partitioning: Any) -> Any:

    if isinstance(partitioning, pa.Schema):
        return ds.partitioning(partitioning, flavor="hive")
    if isinstance(partitioning, list | tuple):
        return ds.partitioning(field_names=list(partitioning))
    return partitioning
