//! A block's head, read and checked.

use std::ops::Range;

use arrow_buffer::Buffer;

use super::{
    encrypted::{self, Unsealer},
    extension::{self, BlockExtension},
    header::Header,
    index::IndexNode,
    keys::Keys,
    tree::{self, Chunk, Node},
};
use crate::{
    Error, Result, Source,
    codec::{
        bytes::{Cursor, checksum},
        compress::Compressor,
    },
    limits::{self, MAX_SPREAD_ROWS, MAX_TRAILING_EMPTY_ROWS, MAX_TREE_BYTES},
};

/// Everything about a block but its data.
#[derive(Debug)]
pub(crate) struct Block {
    /// The file offsets of the data area, up to the end of its last chunk.
    pub data: Range<u64>,
    pub spread_rows: Vec<usize>,
    pub root: Node,
    pub index: Buffer,
    pub extension: Option<BlockExtension>,
    pub(super) unsealer: Option<Unsealer>,
    pub verifies_checksums: bool,
    /// The start of the data area, which came with the head.
    pub early_data: Buffer,
}

/// What reading a head needs to know of the file.
pub(crate) struct FileContext<'a> {
    pub source: &'a dyn Source,
    pub header: &'a Header,
    /// The first bytes of the file, which came with the header.
    pub start: &'a Buffer,
    pub keys: &'a Keys,
    pub verifies_checksums: bool,
}

/// How much to read where the length of a header or head is not known yet.
pub(crate) fn head_guess(source: &dyn Source) -> usize {
    source.merge_gap().map_or(0, |gap| gap as usize).clamp(8 << 10, 256 << 10)
}

/// The start of a block, which grows as parsing learns its length.
pub(super) struct HeadBytes<'a> {
    source: &'a dyn Source,
    content: Range<u64>,
    bytes: Buffer,
    position: usize,
}

impl HeadBytes<'_> {
    fn take(&mut self, length: usize) -> Result<Buffer> {
        let (end, available) = (self.position + length, (self.content.end - self.content.start) as usize);
        if end > available {
            return Err(Error::corrupt("the file is cut short or damaged: a block's head runs past its end"));
        }
        if end > self.bytes.len() {
            let missing = (end + head_guess(self.source)).min(available) - self.bytes.len();
            let more = self.source.read(self.content.start + self.bytes.len() as u64, missing)?;
            self.bytes = if self.bytes.is_empty() { more } else { Buffer::from_vec([&self.bytes[..], &more].concat()) };
        }
        self.position = end;
        Ok(self.bytes.slice_with_length(end - length, length))
    }

    /// A count, then that many items of `item_size` bytes.
    pub fn counted(&mut self, item_size: usize) -> Result<Buffer> {
        let count = Cursor(&self.take(4)?).size()?;
        self.take(count * item_size)
    }

    /// A block with this head and no content yet.
    pub fn finish(&self, spread_rows: Vec<usize>, root: Node) -> Result<Block> {
        limits::check_nesting(root.value_depth())?;
        check_rows_are_backed(&spread_rows, &root)?;
        let mut data_length = 0;
        root.walk(&mut |node| {
            let ranges =
                node.chunks.iter().flat_map(|chunk| [Some(chunk.payload_range()), chunk.side_range()]).flatten();
            data_length = ranges.map(|range| range.end as u64).fold(data_length, u64::max);
        });
        let start = self.content.start + self.position as u64;
        if start + data_length > self.content.end {
            return Err(Error::corrupt("the file is cut short or damaged: a block's data runs past its end"));
        }
        Ok(Block {
            data: start..start + data_length,
            spread_rows,
            root,
            index: Buffer::default(),
            extension: None,
            unsealer: None,
            verifies_checksums: false,
            early_data: self.bytes.slice(self.position),
        })
    }
}

/// Without a checksum, a damaged row count would read as millions of rows of nulls.
fn check_rows_are_backed(spread_rows: &[usize], root: &Node) -> Result<()> {
    for (spread, &rows) in spread_rows.iter().enumerate().filter(|(_, rows)| **rows > MAX_TRAILING_EMPTY_ROWS) {
        let mut chunks = root.children.iter().filter_map(|child| child.chunk(spread));
        let reaches_the_end =
            |chunk: &Chunk| chunk.extension.is_some() || rows <= chunk.descriptor.rows + MAX_TRAILING_EMPTY_ROWS;
        if !chunks.any(reaches_the_end) && root.missing_keys.is_empty() {
            return Err(Error::corrupt(format!("a spread claims {rows} rows, far more than any of its columns has")));
        }
    }
    Ok(())
}

pub(super) fn parse_row_counts(mut cursor: Cursor<'_>) -> Result<Vec<usize>> {
    let spreads = cursor.0.len() / 4;
    let count = |_| match cursor.size()? {
        rows if rows > MAX_SPREAD_ROWS => {
            Err(Error::limit(format!("a spread claims {rows} rows; the limit is {MAX_SPREAD_ROWS}")))
        }
        rows => Ok(rows),
    };
    (0..spreads).map(count).collect()
}

impl Block {
    pub fn read(file: &FileContext<'_>, ordinal: u64) -> Result<Self> {
        let content = file.header.content_of(ordinal, file.source.size());
        let known = content.start as usize..(content.end as usize).min(file.start.len());
        let bytes =
            if known.is_empty() { Buffer::default() } else { file.start.slice_with_length(known.start, known.len()) };
        let mut head = HeadBytes { source: file.source, content: content.clone(), bytes, position: 0 };
        let block = match file.header.encrypted {
            true => encrypted::read(&mut head, ordinal, file.keys),
            false => Self::read_plain(&mut head, file, ordinal),
        };
        block.map_err(|error| error.at(content.start))
    }

    fn read_plain(head: &mut HeadBytes<'_>, file: &FileContext<'_>, ordinal: u64) -> Result<Self> {
        let compressor = head.counted(1)?;
        let index = head.counted(1)?;
        let mut after_index = Cursor(&index);
        IndexNode::parse(&mut after_index)?;
        let extension_start = head.position - after_index.0.len();
        let opened =
            after_index.0.starts_with(extension::MAGIC).then(|| BlockExtension::open(after_index.0)).transpose()?;
        let (row_counts, stored_tree) = (head.counted(4)?, head.counted(1)?);
        if let Some((stored, _)) = opened.filter(|_| file.verifies_checksums) {
            let (before, after) = head.bytes[..head.position].split_at(extension_start + extension::CHECKSUM_OFFSET);
            if checksum(&[&file.header.bytes, before, &[0; 4], &after[4..]]) != stored {
                return Err(Error::corrupt("the checksum of a block's head does not match"));
            }
        }
        let spread_rows = parse_row_counts(Cursor(&row_counts))?;
        let extension = opened.map(|(_, content)| BlockExtension::parse(content, spread_rows.len())).transpose()?;
        let name = String::from_utf8_lossy(&compressor[..compressor.len().min(200)]);
        let tree = Compressor::stored(&name)?.decompress(&stored_tree, MAX_TREE_BYTES)?;
        let root = tree::parse(&tree, spread_rows.len(), extension.is_some())?;
        let block = head.finish(spread_rows, root)?;
        if extension.as_ref().is_some_and(|extension| u64::from(extension.ordinal) != ordinal) {
            return Err(Error::corrupt("a block is out of place: blocks were removed or reordered"));
        }
        Ok(Self { index: index.clone(), extension, verifies_checksums: file.verifies_checksums, ..block })
    }

    /// Checks the last-block mark, given whether the file ends within this block.
    pub fn check_end(&self, is_final: bool) -> Result<()> {
        match self.extension.as_ref().map(|extension| extension.is_last) {
            Some(false) if is_final => Err(Error::corrupt("the file is cut short: its last block is missing")),
            Some(true) if !is_final => Err(Error::corrupt("the file goes on after its last block")),
            _ => Ok(()),
        }
    }

    pub fn rows(&self) -> u64 {
        self.spread_rows.iter().map(|&rows| rows as u64).sum()
    }

    /// The logical schema that `spread` was written with, as an Arrow IPC message.
    pub fn schema_of(&self, spread: usize) -> Option<&std::sync::Arc<[u8]>> {
        let extension = self.extension.as_ref()?;
        Some(&extension.schemas[extension.spread_schemas[spread]?])
    }

    /// The payload from a chunk's stored bytes, verified and decrypted.
    pub fn open_payload(&self, chunk: &Chunk, stored: Buffer) -> Result<Buffer> {
        match (&self.unsealer, chunk.key, &chunk.extension) {
            (Some(unsealer), Some(key), _) => unsealer.chunk(key, &stored),
            (.., Some(extension)) => self.verified(stored, extension.checksum),
            _ => Ok(stored),
        }
    }

    pub fn verified(&self, stored: Buffer, expected: u32) -> Result<Buffer> {
        if self.verifies_checksums && checksum(&[&stored]) != expected {
            return Err(Error::corrupt("the checksum of a chunk does not match"));
        }
        Ok(stored)
    }
}
