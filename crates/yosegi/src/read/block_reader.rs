//! The bytes of one block's chunks, fetched on demand or ahead.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

use arrow_buffer::Buffer;

use super::YosegiFile;
use crate::{
    Result, Source,
    codec::{bounds::Bounds, bytes::Cursor},
    layout::{
        block::Block,
        index::IndexNode,
        side::Side,
        tree::{Chunk, Node},
    },
    schema::infer::ChunkFacts,
    types::{ColumnType, Logical},
};

/// Holds any numeric bounds, and the string bounds that are worth a read.
const PREFIX_GUESS: usize = 1024;

pub(crate) struct BlockReader {
    pub file: YosegiFile,
    pub block: Block,
    /// Fetched ranges, by their offset in the data area.
    fetched: Mutex<BTreeMap<usize, Buffer>>,
    /// The spreads that may still be read, for which fetching ahead is worthwhile.
    upcoming: Mutex<Vec<usize>>,
    /// The bounds in the block index that Java is not known to get wrong, by the address of their node.
    indexed: OnceLock<foldhash::HashMap<usize, Bounds>>,
}

/// A panic elsewhere leaves these caches incomplete but true.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn address_of<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}

impl BlockReader {
    pub fn new(file: YosegiFile, block: Block) -> Self {
        let fetched = Mutex::new(BTreeMap::from([(0, block.early_data.clone())]));
        let upcoming = Mutex::new((0..block.spread_rows.len()).collect());
        Self { file, block, fetched, upcoming, indexed: OnceLock::new() }
    }

    pub fn upcoming(&self) -> MutexGuard<'_, Vec<usize>> {
        lock(&self.upcoming)
    }

    fn cached(&self, range: &Range<usize>) -> Option<Buffer> {
        if range.is_empty() {
            return Some(Buffer::default());
        }
        let fetched = lock(&self.fetched);
        let (start, bytes) = fetched.range(..=range.start).next_back()?;
        (range.end - start <= bytes.len()).then(|| bytes.slice_with_length(range.start - start, range.len()))
    }

    pub fn has(&self, range: &Range<usize>) -> bool {
        self.cached(range).is_some()
    }

    /// A range of the data area, as stored.
    pub fn bytes(&self, range: Range<usize>) -> Result<Buffer> {
        self.cached(&range)
            .map_or_else(|| Ok(self.file.read(self.block.data.start + range.start as u64, range.len())?), Ok)
    }

    /// Reads `ranges` in as few requests as `gap` allows, and keeps them for as long as the block.
    pub fn fetch(&self, mut ranges: Vec<Range<usize>>, gap: usize) -> Result<()> {
        ranges.retain(|range| !self.has(range));
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, merged| {
            let is_near = next.start <= merged.end.saturating_add(gap);
            merged.end = if is_near { merged.end.max(next.end) } else { merged.end };
            is_near
        });
        for range in ranges {
            let bytes = self.bytes(range.clone())?;
            let mut fetched = lock(&self.fetched);
            // A lookup takes the nearest start, so a shorter range must not stay inside a longer one.
            let covered = fetched.range(range.clone()).filter(|(start, old)| *start + old.len() <= range.end);
            covered.map(|entry| *entry.0).collect::<Vec<_>>().iter().for_each(|start| drop(fetched.remove(start)));
            fetched.insert(range.start, bytes);
        }
        Ok(())
    }

    /// Verified and decrypted.
    pub fn payload(&self, chunk: &Chunk) -> Result<Buffer> {
        self.block.open_payload(chunk, self.bytes(chunk.payload_range())?)
    }

    /// The chunk's side data as stored, verified. Empty if it has none.
    pub fn stored_side(&self, chunk: &Chunk) -> Result<Buffer> {
        match chunk.extension.as_ref().and_then(|extension| extension.side).zip(chunk.side_range()) {
            Some((pointer, range)) => self.block.verified(self.bytes(range)?, pointer.checksum),
            None => Ok(Buffer::default()),
        }
    }

    pub fn side(&self, chunk: &Chunk, slots: usize) -> Result<Side> {
        match self.stored_side(chunk)? {
            stored if stored.is_empty() => Ok(Side::default()),
            stored => Side::decode(&stored, &chunk.descriptor, Some(slots)),
        }
    }

    /// The bounds that the head gives: the chunk's own in our files, and the block's in Java's.
    pub fn head_bounds(&self, node: &Node, chunk: &Chunk) -> Option<Bounds> {
        match &chunk.extension {
            Some(extension) => chunk.descriptor.bounds(&extension.bounds).ok()?.0,
            None => self.indexed.get_or_init(|| trusted_index(&self.block)).get(&address_of(node)).cloned(),
        }
    }

    /// The chunk's own bounds, which in Java's files costs a read.
    pub fn chunk_bounds(&self, node: &Node, chunk: &Chunk) -> Result<Option<Bounds>> {
        let prefix = match (&chunk.extension, chunk.key) {
            (Some(_), _) => return Ok(self.head_bounds(node, chunk)),
            (None, Some(_)) => self.payload(chunk)?,
            (None, None) => self.bytes(chunk.offset..chunk.offset + chunk.length.min(PREFIX_GUESS))?,
        };
        Ok(chunk.descriptor.bounds(&prefix).ok().and_then(|found| found.0))
    }
}

impl ChunkFacts for BlockReader {
    fn bounds(&self, node: &Node, chunk: &Chunk) -> Result<Option<Bounds>> {
        self.head_bounds(node, chunk).map_or_else(|| self.chunk_bounds(node, chunk), |bounds| Ok(Some(bounds)))
    }

    fn logical_types(&self, chunk: &Chunk) -> Result<Vec<Logical>> {
        let mut types =
            Side::decode(&self.stored_side(chunk)?, &chunk.descriptor, None)?.logical_types.unwrap_or_default();
        types.dedup();
        Ok(types)
    }
}

/// Java's index forgets earlier spreads for a column that is named like an array's element, and for one that is an
/// array of arrays in some spread.
fn trusted_index(block: &Block) -> foldhash::HashMap<usize, Bounds> {
    let mut element_names = HashSet::new();
    block.root.walk(&mut |node| {
        if has_type(node, ColumnType::Array) {
            element_names.extend(node.children.iter().map(|child| &*child.name));
        }
    });
    let mut trusted = foldhash::HashMap::default();
    if let Ok(index) = IndexNode::parse(&mut Cursor(&block.index)) {
        trust_fields(&block.root, &index, &element_names, &mut trusted);
    }
    trusted
}

fn has_type(node: &Node, column_type: ColumnType) -> bool {
    node.chunks.iter().any(|chunk| chunk.column_type() == column_type)
}

fn trust_fields(
    parent: &Node,
    index: &IndexNode<'_>,
    suspect: &HashSet<&str>,
    trusted: &mut foldhash::HashMap<usize, Bounds>,
) {
    for field in parent.children.iter().filter(|field| !suspect.contains(&*field.name)) {
        let is_array = field.chunks.iter().all(|chunk| chunk.column_type() == ColumnType::Array);
        // An array adds no level to the index.
        let node = match field.children.as_slice() {
            [element] if is_array => element,
            _ => field,
        };
        let is_only = |wanted: &dyn Fn(ColumnType) -> bool| node.chunks.iter().all(|chunk| wanted(chunk.column_type()));
        match index.child(&field.name) {
            Some(entry) if is_only(&|own| own == ColumnType::Spread) => trust_fields(node, &entry, suspect, trusted),
            Some(entry) if node.children.is_empty() => {
                trusted.extend(entry.bounds().map(|bounds| (address_of(node), repaired(bounds))))
            }
            _ => {}
        }
    }
}

/// Java loses the maximum of any spread that holds NaN, unless it is the block's first.
fn repaired(bounds: Bounds) -> Bounds {
    match bounds {
        Bounds::Float(min, _) => Bounds::Float(min, f64::NAN),
        other => other,
    }
}
