//! The entry point for reading.

use std::{
    io,
    ops::Range,
    path::Path,
    sync::{Arc, OnceLock},
};

use arrow_buffer::Buffer;
use arrow_schema::SchemaRef;

use super::{Scan, ScanMetrics, block_reader::BlockReader};
use crate::{
    Error, FileSource, ReadOptions, Result, SchemaSummary, Source,
    layout::{
        block::{Block, FileContext, head_guess},
        header::Header,
    },
};

/// A Yosegi file. It is cheap to clone, and nothing is read until a schema or rows are asked for.
#[derive(Clone)]
pub struct YosegiFile {
    source: Arc<dyn Source>,
    pub(crate) options: Arc<ReadOptions>,
    pub(crate) metrics: Arc<ScanMetrics>,
    /// The header, and the bytes that were read with it.
    start: Arc<OnceLock<(Header, Buffer)>>,
}

impl std::fmt::Debug for YosegiFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("YosegiFile").field(&self.name()).finish()
    }
}

impl YosegiFile {
    /// A file on a local disk.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let source = FileSource::open(&path)
            .map_err(|error| Error::from(error).in_file(&path.as_ref().display().to_string()))?;
        Ok(Self::new(Arc::new(source)))
    }

    /// A file whose bytes the host supplies.
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { source, options: Arc::default(), metrics: Arc::default(), start: Arc::default() }
    }

    /// The same file, read with `options`.
    #[must_use]
    pub fn with_options(self, options: impl Into<Arc<ReadOptions>>) -> Self {
        Self { options: options.into(), ..self }
    }

    /// The types in the file, from its heads.
    pub fn summary(&self) -> Result<SchemaSummary> {
        let (mut summary, name) = (SchemaSummary::default(), Arc::from(self.name()));
        for ordinal in self.blocks_in(&(0..u64::MAX))? {
            let reader = self.block(ordinal)?;
            summary.add_block(&reader.block, &name, &reader).map_err(|error| error.in_file(&name))?;
        }
        Ok(summary.end_file())
    }

    /// The schema that the file was written with, or else one under which all its values read.
    pub fn schema(&self) -> Result<SchemaRef> {
        self.summary()?.resolve(&self.options).map(Arc::new)
    }

    /// Starts a read of every row and column, which the builder can narrow.
    pub fn scan(&self) -> Scan {
        Scan::new(self.clone())
    }

    /// Whether the file has the block layout that can encrypt columns.
    pub fn is_encrypted(&self) -> Result<bool> {
        Ok(self.header()?.is_some_and(|(header, _)| header.encrypted))
    }

    /// `None` for a file of no bytes, which has no rows.
    pub(crate) fn header(&self) -> Result<Option<&(Header, Buffer)>> {
        if self.start.get().is_none() && self.size() > 0 {
            let read = || {
                let start = self.read(0, (head_guess(self) as u64).min(self.size()) as usize)?;
                Ok::<_, Error>((Header::parse(&start)?, start))
            };
            let start = read().map_err(|error| error.in_file(self.name()))?;
            self.start.get_or_init(|| start);
        }
        Ok(self.start.get())
    }

    /// The ordinals of the blocks that start within `split`.
    pub(crate) fn blocks_in(&self, split: &Range<u64>) -> Result<Range<u64>> {
        Ok(self.header()?.map_or(0..0, |(header, _)| header.blocks_in(split, self.size())))
    }

    pub(crate) fn block(&self, ordinal: u64) -> Result<BlockReader> {
        let reader = self.block_at_any_place(ordinal)?;
        let is_final = ordinal + 1 == self.blocks_in(&(0..u64::MAX))?.end;
        reader.block.check_end(is_final).map_err(|error| error.in_file(self.name()))?;
        Ok(reader)
    }

    /// As [`Self::block`], whether or not the file ends where the block says.
    pub(crate) fn block_at_any_place(&self, ordinal: u64) -> Result<BlockReader> {
        let (header, start) = self.header()?.ok_or_else(|| Error::corrupt("the file is empty").in_file(self.name()))?;
        let (keys, verifies_checksums) = (&self.options.keys, !self.options.skips_checksums);
        let block = Block::read(&FileContext { source: self, header, start, keys, verifies_checksums }, ordinal);
        Ok(BlockReader::new(self.clone(), block.map_err(|error| error.in_file(self.name()))?))
    }
}

/// Counts what is read, and holds the host to its contract.
impl Source for YosegiFile {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        self.metrics.count_read(length);
        let bytes = self.source.read(offset, length)?;
        if bytes.len() != length {
            let message = format!("a read of {length} bytes at {offset} returned {}", bytes.len());
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
        }
        Ok(bytes)
    }

    fn merge_gap(&self) -> Option<u64> {
        self.source.merge_gap()
    }
}
