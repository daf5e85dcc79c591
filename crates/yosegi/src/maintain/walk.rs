//! Every spread of some files, worked on by all cores and taken in order. Damage does not stop the walk.

use std::{collections::VecDeque, fmt, io, ops::Range, sync::Arc};

use arrow_buffer::Buffer;

use crate::{
    Error, ErrorKind, ReadOptions, Result, Source, YosegiFile,
    layout::{block::head_guess, tree::Chunk},
    pipeline::Pipeline,
    read::{block_reader::BlockReader, load::SpreadLoader},
};

/// Enough stored bytes to go on reading while a whole block is written.
const BYTES_AHEAD: usize = 64 << 20;
/// Each spread may keep a file open.
const SPREADS_AHEAD: usize = 64;
/// Below this average size, a block's chunks are read in one request.
const SMALL_CHUNK_BYTES: usize = 8 << 10;

/// A part of a file that cannot be read.
#[derive(Debug)]
pub struct Damage {
    /// The number of the block, from 0.
    pub block: u64,
    /// How many of the file's rows come before it. Unknown after a block whose head is lost.
    pub rows_before: Option<u64>,
    /// How many rows it holds. Unknown when the block's head is lost.
    pub rows: Option<u64>,
    /// What is wrong, and in which file.
    pub error: Error,
}

impl Damage {
    /// The rows that it holds in words, counted from 1.
    pub fn describe_rows(&self) -> String {
        match (self.rows_before, self.rows) {
            (_, Some(0)) => "no rows".into(),
            (Some(before), Some(rows)) => format!("rows {} to {}", before + 1, before + rows),
            (Some(before), None) => format!("an unknown number of rows from row {}", before + 1),
            (None, Some(rows)) => format!("{rows} rows at an unknown position"),
            (None, None) => "an unknown number of rows".into(),
        }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; block {}, {}", self.error, self.block, self.describe_rows())
    }
}

/// What the work gave for one spread.
pub(super) struct Done<T> {
    pub block: u64,
    pub rows: u64,
    pub result: T,
}

pub(super) type Outcome<T> = Result<Done<T>, Damage>;

/// The same file with every stored column read and checked, whatever its options say but for the keys.
pub(super) fn as_stored(file: &YosegiFile) -> YosegiFile {
    file.clone().with_options(ReadOptions { keys: file.options.keys.clone(), ..ReadOptions::default() })
}

pub(super) fn walk<T: Send + 'static>(
    files: impl IntoIterator<Item = Result<YosegiFile>>,
    threads: bool,
    work: impl Fn(&SpreadLoader) -> Result<T> + Send + Sync + 'static,
    take: impl FnMut(Outcome<T>) -> Result<()>,
) -> Result<()> {
    let (jobs, sizes) = (Pipeline::new(threads), VecDeque::new());
    let mut walk = Walk { work: Arc::new(work), take, jobs, sizes };
    files.into_iter().try_for_each(|file| walk.add_file(&as_stored(&file?)))?;
    while !walk.jobs.is_idle() {
        walk.take_oldest()?;
    }
    Ok(())
}

type Work<T> = dyn Fn(&SpreadLoader) -> Result<T> + Send + Sync;

struct Walk<T, F> {
    work: Arc<Work<T>>,
    take: F,
    jobs: Pipeline<Outcome<T>>,
    /// The stored bytes of each job.
    sizes: VecDeque<usize>,
}

impl<T: Send + 'static, F: FnMut(Outcome<T>) -> Result<()>> Walk<T, F> {
    fn add_file(&mut self, file: &YosegiFile) -> Result<()> {
        let (blocks, mut rows_before) = (file.blocks_in(&(0..u64::MAX))?, Some(0));
        for block in blocks.clone() {
            let is_final = block + 1 == blocks.end;
            let ending = open_block(file, block, is_final).map(|reader| {
                let reader = Arc::new(reader);
                self.add_spreads(&reader, block, rows_before, file.size())?;
                rows_before = rows_before.map(|before| before + reader.block.rows());
                Ok::<_, Error>(reader.block.check_end(is_final))
            });
            let error = match ending {
                Ok(ending) => ending?.err(),
                Err(error) if error.kind() == ErrorKind::MissingKey => return Err(error),
                Err(error) => Some(error),
            };
            if let Some(error) = error {
                let damage =
                    Damage { block, rows_before: rows_before.take(), rows: None, error: error.in_file(file.name()) };
                self.jobs.push_done(Err(damage));
                self.make_room(0)?;
            }
        }
        Ok(())
    }

    fn add_spreads(
        &mut self,
        reader: &Arc<BlockReader>,
        block: u64,
        mut rows_before: Option<u64>,
        file_size: u64,
    ) -> Result<()> {
        let (extents, available) = (extents_of(reader), file_size.saturating_sub(reader.block.data.start) as usize);
        let whole = extents.iter().fold(Extent::default(), Extent::and);
        if whole.end <= available && (reader.file.merge_gap().is_some() || whole.end < whole.chunks * SMALL_CHUNK_BYTES)
        {
            // After a failure each chunk is read by itself, and reports its own.
            drop(reader.fetch(vec![Range { start: 0, end: whole.end }], 0));
        }
        for (spread, extent) in extents.into_iter().enumerate() {
            let (loader, work) = (SpreadLoader::new(reader.clone(), spread), self.work.clone());
            let rows = loader.rows() as u64;
            self.jobs.push(move || {
                let result =
                    if extent.end <= available { work(&loader) } else { Err(Error::corrupt("the file is cut short")) };
                let name = loader.reader.file.name();
                let damage = |error: Error| Damage { block, rows_before, rows: Some(rows), error: error.in_file(name) };
                result.map(|result| Done { block, rows, result }).map_err(damage)
            });
            rows_before = rows_before.map(|before| before + rows);
            self.make_room(extent.bytes)?;
        }
        Ok(())
    }

    /// Follows each new job.
    fn make_room(&mut self, stored_bytes: usize) -> Result<()> {
        self.sizes.push_back(stored_bytes);
        while self.sizes.len() > SPREADS_AHEAD
            || (self.jobs.is_full() && self.sizes.iter().sum::<usize>() > BYTES_AHEAD)
        {
            self.take_oldest()?;
        }
        Ok(())
    }

    fn take_oldest(&mut self) -> Result<()> {
        self.sizes.pop_front();
        (self.take)(self.jobs.pop().ok_or_else(|| Error::input("a job was lost"))?)
    }
}

/// A final block that is cut short still opens if its head is whole, since its first spreads may be too.
fn open_block(file: &YosegiFile, block: u64, is_final: bool) -> Result<BlockReader> {
    file.block_at_any_place(block).or_else(|error| {
        let Some((header, _)) = file.header()?.filter(|_| is_final) else { return Err(error) };
        let padded = ZeroPadded { file: file.clone(), size: (block + 1) * header.block_size };
        let reader = YosegiFile::new(Arc::new(padded)).with_options(file.options.clone()).block_at_any_place(block);
        reader.ok().filter(|reader| reader.block.data.start <= file.size()).ok_or(error)
    })
}

/// A file that seems to fill its last block. Only the read-ahead of a head may go past its real end.
struct ZeroPadded {
    file: YosegiFile,
    size: u64,
}

impl Source for ZeroPadded {
    fn name(&self) -> &str {
        self.file.name()
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        let real = (self.file.size().saturating_sub(offset) as usize).min(length);
        if real == 0 || length - real > head_guess(self) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = self.file.read(offset, real)?.to_vec();
        bytes.resize(length, 0);
        Ok(Buffer::from_vec(bytes))
    }
}

/// What some chunks take of the data area.
#[derive(Clone, Copy, Default)]
struct Extent {
    chunks: usize,
    bytes: usize,
    end: usize,
}

impl Extent {
    fn of(chunk: &Chunk) -> Self {
        let (payload, side) = (chunk.payload_range(), chunk.side_range().unwrap_or_default());
        let end = [&payload, &side].into_iter().filter(|range| range.start < range.end).map(|range| range.end).max();
        Self { chunks: 1, bytes: payload.len() + side.len(), end: end.unwrap_or(0) }
    }

    fn and(self, other: &Self) -> Self {
        Self { chunks: self.chunks + other.chunks, bytes: self.bytes + other.bytes, end: self.end.max(other.end) }
    }
}

/// One for each spread.
fn extents_of(reader: &BlockReader) -> Vec<Extent> {
    let mut extents = vec![Extent::default(); reader.block.spread_rows.len()];
    reader.block.root.walk(&mut |node| {
        node.chunks.iter().for_each(|chunk| extents[chunk.spread] = extents[chunk.spread].and(&Extent::of(chunk)));
    });
    extents
}
