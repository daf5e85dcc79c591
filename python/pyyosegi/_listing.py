"""The files of a source and the values in their directory names, as ``pyarrow.dataset`` finds them."""

from __future__ import annotations

from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs as pafs

from pyyosegi._locations import Location, RandomAccess, opener


class Part(NamedTuple):
    source: Location | RandomAccess
    partition_values: dict[str, Any]


class Listing:
    def __init__(self, sources: list[Location | RandomAccess], factory: Any = None) -> None:
        self.sources = sources
        self._factory = factory
        self.partition_schema = pa.schema([]) if factory is None else factory.inspect(fragments=0)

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
        factory = _factory(
            shared, files, partition_base_dir="" if is_list else infos[0].path, partitioning=_partitioning(partitioning)
        )
        return cls([Location(shared, path) for path in files], factory)

    def parts(self, schema: pa.Schema, expression: pc.Expression | None) -> list[Part]:
        """The files whose directory names, read as the types of ``schema``, leave ``expression`` possible."""
        if not self.partition_schema.names:
            return [Part(source, {}) for source in self.sources]
        import pyarrow.dataset as ds

        dataset = self._factory.finish(schema)
        filesystem = dataset.filesystem
        return [
            Part(Location(filesystem, fragment.path), ds.get_partition_keys(fragment.partition_expression))
            for fragment in dataset.get_fragments(expression)
        ]


def _factory(filesystem: pafs.FileSystem, files: list[str] | pafs.FileSelector, **options: Any) -> Any:
    import pyarrow.dataset as ds

    # A factory wants a format, but as long as it is asked to inspect no fragment, it opens no file.
    settings = ds.FileSystemFactoryOptions(exclude_invalid_files=False, **options)
    return ds.FileSystemDatasetFactory(filesystem, files, ds.IpcFileFormat(), settings)


def files_under(filesystem: pafs.FileSystem, directory: str, ignore_prefixes: list[str] | None) -> list[str]:
    selector = pafs.FileSelector(directory, recursive=True)
    return list(_factory(filesystem, selector, selector_ignore_prefixes=ignore_prefixes).finish(pa.schema([])).files)


def _partitioning(partitioning: Any) -> Any:
    import pyarrow.dataset as ds

    if isinstance(partitioning, str):
        return ds.partitioning(flavor=partitioning)
    if isinstance(partitioning, pa.Schema):
        return ds.partitioning(partitioning, flavor="hive")
    if isinstance(partitioning, list | tuple):
        return ds.partitioning(field_names=list(partitioning))
    return partitioning
