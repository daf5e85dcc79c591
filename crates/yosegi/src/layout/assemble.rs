//! Packs encoded spreads into blocks and writes them to a sink.

use std::{
    io::{self, BufWriter, Read, Write},
    sync::Arc,
};

use arrow_buffer::Buffer;
use indexmap::IndexMap;

use super::{
    extension::{self, BlockExtension, ChunkExtension, SidePointer},
    header::Header,
    index,
    tree::{self, Chunk, Node},
};
use crate::{
    Error, Result,
    codec::{
        bounds::Bounds,
        bytes::{Put, checksum},
        compress::{Compressor, Content, UNCOMPRESSED},
        payload::Descriptor,
    },
    limits::{self, MAX_COLUMNS, MAX_TREE_BYTES},
    types::Logical,
};

/// Longer bounds are not copied into the descriptor.
const MAX_COPIED_BOUNDS: usize = 256;
/// Upper bounds on the fixed fields in a head: per block, per node, and per chunk.
const BLOCK_OVERHEAD: usize = 96;
const NODE_OVERHEAD: usize = 64;
const CHUNK_OVERHEAD: usize = 72;

/// Large writes let the kernel use large pages for the file.
const WRITE_BYTES: usize = 1 << 20;

/// One column of one spread, ready to be placed in a block.
#[derive(Debug)]
pub(crate) struct EncodedColumn {
    pub name: Arc<str>,
    pub chunk: Box<EncodedChunk>,
    pub children: Vec<EncodedColumn>,
}

#[derive(Debug)]
pub(crate) struct EncodedChunk {
    pub descriptor: Descriptor,
    pub extension: ChunkExtension,
    pub payload: Buffer,
    pub side: Buffer,
    bounds: Option<Bounds>,
    bounds_length: usize,
}

impl EncodedChunk {
    /// Adds the copy of the bounds and the checksums, of which the payload's may be known already.
    pub fn new(
        descriptor: Descriptor,
        (payload, known_checksum): (Buffer, Option<u32>),
        side: Buffer,
        (role, logical, nulls): (extension::Role, Logical, Option<usize>),
    ) -> Result<Self> {
        let (bounds, bounds_length) = descriptor.bounds(&payload)?;
        let bounds = bounds.map(|bounds| match bounds {
            // In a chunk copied from Java a NaN may have either sign, and as a minimum it bounds nothing.
            Bounds::Float(min, max) => Bounds::Float(
                if min.is_nan() { f64::NEG_INFINITY } else { min },
                if max.is_nan() { f64::NAN } else { max },
            ),
            other => other,
        });
        let extension = ChunkExtension {
            role,
            logical,
            nulls,
            checksum: known_checksum.unwrap_or_else(|| checksum(&[&payload])),
            side: (!side.is_empty()).then(|| SidePointer {
                offset: 0,
                length: side.len(),
                checksum: checksum(&[&side]),
            }),
            bounds: payload.slice_with_length(0, if bounds_length <= MAX_COPIED_BOUNDS { bounds_length } else { 0 }),
        };
        Ok(Self { descriptor, extension, payload, side, bounds, bounds_length })
    }
}

#[derive(Debug)]
pub(crate) struct EncodedSpread {
    pub rows: usize,
    pub columns: Vec<EncodedColumn>,
    /// The logical schema, as an Arrow IPC message.
    pub schema: Option<Arc<[u8]>>,
}

/// An upper bound on what a block's content takes.
#[derive(Clone, Copy, Default)]
struct Extent {
    spreads: usize,
    nodes: usize,
    head: usize,
    data: usize,
}

impl Extent {
    fn head_bytes(&self) -> usize {
        BLOCK_OVERHEAD + self.head + 8 * self.spreads * (self.nodes + 1)
    }

    fn add_spread(mut self, spread: &EncodedSpread, known: Option<&Pending>, has_schema: bool) -> Self {
        self.spreads += 1;
        self.head += spread.schema.as_ref().filter(|_| !has_schema).map_or(0, |schema| 4 + schema.len());
        self.add_columns(&spread.columns, known);
        self
    }

    fn add_columns(&mut self, columns: &[EncodedColumn], known: Option<&Pending>) {
        for EncodedColumn { name, chunk, children } in columns {
            let known = known.and_then(|parent| parent.children.get(name));
            if known.is_none() {
                self.nodes += 1;
                self.head += NODE_OVERHEAD + 2 * name.len();
            }
            let names =
                name.len() + chunk.descriptor.encoding.stored_name().len() + chunk.descriptor.compressor.name.len();
            // The bounds stand in the descriptor, and may stand twice in the index, in UTF-16.
            self.head += CHUNK_OVERHEAD + 2 * names + chunk.extension.bounds.len() + 4 * chunk.bounds_length;
            self.data += chunk.payload.len() + chunk.side.len();
            self.add_columns(children, known);
        }
    }

    fn fits(&self, room: usize) -> bool {
        self.head_bytes() + self.data <= room && self.nodes <= MAX_COLUMNS && self.head_bytes() <= MAX_TREE_BYTES
    }
}

/// Checks that `spread` fits an empty block.
pub(crate) fn check_fits(spread: &EncodedSpread, block_size: usize) -> Result<()> {
    let extent = Extent::default().add_spread(spread, None, false);
    limits::check_columns(extent.nodes)?;
    if extent.fits(block_size - Header::new(block_size).bytes.len()) {
        return Ok(());
    }
    let needed = extent.head_bytes() + extent.data;
    let what =
        if spread.rows == 1 { "a single row needs".into() } else { format!("a spread of {} rows needs", spread.rows) };
    Err(Error::too_large(format!(
        "{what} about {needed} bytes, more than a block of {block_size}: raise the option block.size"
    )))
}

#[derive(Default)]
struct Pending {
    children: IndexMap<Arc<str>, Pending>,
    chunks: Vec<(usize, EncodedChunk)>,
}

impl Pending {
    fn add(&mut self, columns: Vec<EncodedColumn>, spread: usize) {
        for column in columns {
            let child = self.children.entry(column.name).or_default();
            child.chunks.push((spread, *column.chunk));
            child.add(column.children, spread);
        }
    }

    /// Gives each chunk its offset: a node's payloads, then its side data, then its children.
    fn lay_out(self, name: Arc<str>, data: &mut DataArea) -> Node {
        let (mut node, mut sides) = (Node { name, ..Node::default() }, Vec::new());
        let (start, mut all_bounds) = (data.length, Vec::new());
        for (spread, EncodedChunk { descriptor, extension, payload, side, bounds, .. }) in self.chunks {
            let (length, offset) = (payload.len(), data.push(payload));
            node.chunks.push(Chunk { spread, descriptor, offset, length, extension: Some(extension), key: None });
            sides.push(side);
            all_bounds.push(bounds);
        }
        if data.length > start && node.chunks.last().is_some_and(|last| last.length == 0) {
            // Java loses its place when another column starts at the offset of this empty chunk.
            data.push(Buffer::from([0]));
        }
        for (chunk, side) in node.chunks.iter_mut().zip(sides) {
            if let Some(pointer) = chunk.extension.as_mut().and_then(|extension| extension.side.as_mut()) {
                pointer.offset = data.push(side);
            }
        }
        node.bounds_to_index = all_bounds.into_iter().reduce(|all, next| all?.widen(&next?)).flatten();
        node.children = self.children.into_iter().map(|(name, child)| child.lay_out(name, data)).collect();
        node
    }
}

#[derive(Default)]
struct DataArea {
    pieces: Vec<Buffer>,
    length: usize,
}

impl DataArea {
    fn push(&mut self, piece: Buffer) -> usize {
        let offset = self.length;
        self.length += piece.len();
        self.pieces.push(piece);
        offset
    }
}

/// Holds one block at a time.
pub(crate) struct Assembler<W: Write> {
    sink: W,
    header: Header,
    tree_compressor: &'static Compressor,
    root: Pending,
    extent: Extent,
    spread_rows: Vec<usize>,
    extension: BlockExtension,
    /// After a failed write the sink lacks part of a block, and must never get the last-block mark.
    broken: bool,
}

impl<W: Write> Assembler<W> {
    pub fn new(sink: W, block_size: usize, tree_compressor: &'static Compressor) -> Self {
        let (root, extent, spread_rows, extension) = Default::default();
        Self {
            sink,
            header: Header::new(block_size),
            tree_compressor,
            root,
            extent,
            spread_rows,
            extension,
            broken: false,
        }
    }

    pub fn add(&mut self, spread: EncodedSpread) -> Result<()> {
        let block_size = self.header.block_size as usize;
        let schema_index =
            |schemas: &[Arc<[u8]>]| schemas.iter().position(|known| Some(known) == spread.schema.as_ref());
        let grown = |this: &Self| {
            this.extent.add_spread(&spread, Some(&this.root), schema_index(&this.extension.schemas).is_some())
        };
        let mut extent = grown(self);
        if !extent.fits(block_size - self.header.bytes.len()) {
            check_fits(&spread, block_size)?;
            self.write_block(false)?;
            extent = grown(self);
        }
        self.extent = extent;
        if schema_index(&self.extension.schemas).is_none() {
            self.extension.schemas.extend(spread.schema.clone());
        }
        self.extension.spread_schemas.push(schema_index(&self.extension.schemas));
        self.root.add(spread.columns, self.spread_rows.len());
        self.spread_rows.push(spread.rows);
        Ok(())
    }

    pub fn finish(mut self) -> Result<W> {
        self.write_block(true)?;
        self.sink.flush()?;
        Ok(self.sink)
    }

    fn write_block(&mut self, is_last: bool) -> Result<()> {
        if std::mem::replace(&mut self.broken, true) {
            return Err(io::Error::other("an earlier write to this file failed").into());
        }
        let mut data = DataArea::default();
        let root = std::mem::take(&mut self.root).lay_out("".into(), &mut data);
        self.extension.is_last = is_last;
        let head = self.head(&root)?;
        let header = if self.extension.ordinal == 0 { &self.header.bytes[..] } else { &[] };
        let Some(padding) = self.header.block_size.checked_sub((header.len() + head.len() + data.length) as u64) else {
            return Err(Error::limit("a block's content is larger than the option block.size"));
        };
        let mut sink = BufWriter::with_capacity((head.len() + data.length).clamp(4096, WRITE_BYTES), &mut self.sink);
        sink.write_all(header)?;
        sink.write_all(&head)?;
        data.pieces.iter().try_for_each(|piece| sink.write_all(piece))?;
        io::copy(&mut io::repeat(0).take(if is_last { 0 } else { padding }), &mut sink)?;
        sink.into_inner().map_err(io::IntoInnerError::into_error)?;
        self.extension = BlockExtension { ordinal: self.extension.ordinal + 1, ..BlockExtension::default() };
        (self.extent, self.spread_rows, self.broken) = Default::default();
        Ok(())
    }

    fn head(&self, root: &Node) -> Result<Vec<u8>> {
        let tree = tree::write(root, self.spread_rows.len());
        let mut compressed = Vec::new();
        self.tree_compressor.compress(&tree, Content::Text, &mut compressed)?;
        // The room in the block was planned for the tree as it is.
        let (compressor, stored) =
            if compressed.len() <= tree.len() { (self.tree_compressor, compressed) } else { (UNCOMPRESSED, tree) };
        let (mut head, mut checksum_at) = (Vec::new(), 0);
        head.put_blob(compressor.name.as_bytes());
        head.put_sized(|out| {
            index::write(root, out);
            checksum_at = out.len() + extension::CHECKSUM_OFFSET;
            self.extension.write(out);
        });
        head.put_size(self.spread_rows.len());
        self.spread_rows.iter().for_each(|&rows| head.put_size(rows));
        head.put_blob(&stored);
        let sum = checksum(&[&self.header.bytes, &head]);
        head[checksum_at..checksum_at + 4].copy_from_slice(&sum.to_be_bytes());
        Ok(head)
    }
}
