//! A block's column tree: names, nesting, and a descriptor for each chunk.

use std::{ops::Range, sync::Arc};

use arrow_buffer::Buffer;

use super::extension::{self, ChunkExtension, Role};
use crate::{
    Error, Result,
    codec::{
        bounds::Bounds,
        bytes::{Cursor, Put, utf16_units},
        compress::Compressor,
        encoding::{Encoding, Layout},
        payload::Descriptor,
    },
    limits::{self, MAX_TREE_DEPTH},
    types::{ColumnType, Logical},
};

/// The name that Java's projection passes through, and that we give an array's elements.
pub(crate) const ELEMENT_NAME: &str = "ARRAY";

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub name: Arc<str>,
    pub children: Vec<Node>,
    /// In spread order.
    pub chunks: Vec<Chunk>,
    /// For each encrypted child that cannot be opened, the name of its key. The child's own name is encrypted too.
    pub missing_keys: Vec<String>,
    /// Set only in a tree that is being written.
    pub(super) bounds_to_index: Option<Bounds>,
}

/// One column in one spread.
#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    pub spread: usize,
    pub descriptor: Descriptor,
    /// From the start of the data area.
    pub offset: usize,
    pub length: usize,
    pub extension: Option<ChunkExtension>,
    /// Which of the block's keys the payload is sealed with.
    pub key: Option<usize>,
}

impl Chunk {
    pub fn column_type(&self) -> ColumnType {
        self.descriptor.column_type
    }

    pub fn role(&self) -> Role {
        self.extension.as_ref().map_or(Role::Lossy, |extension| extension.role)
    }

    pub fn logical(&self) -> Logical {
        self.extension.as_ref().map_or(Logical::Plain, |extension| extension.logical)
    }

    pub fn is_placeholder(&self) -> bool {
        self.descriptor.encoding.layout == Layout::Placeholder
    }

    /// Whether the chunk has neither values nor a meaningful type.
    pub fn is_void(&self) -> bool {
        self.is_placeholder() || matches!(self.role(), Role::Void | Role::Filler)
    }

    pub fn payload_range(&self) -> Range<usize> {
        self.offset..self.offset + self.length
    }

    pub fn side_range(&self) -> Option<Range<usize>> {
        self.extension.as_ref()?.side.map(|side| side.offset..side.offset + side.length)
    }

    /// `tree` holds the bytes of `cursor`, and is given when the block has the extension.
    pub(super) fn parse(mut cursor: Cursor<'_>, spread: usize, tree: Option<&Buffer>) -> Result<Self> {
        let mut name = String::new();
        let encoding = Encoding::find(ascii_name(cursor.blob()?, &mut name));
        let encoding = encoding.ok_or_else(|| Error::corrupt(format!("unknown encoding {name:?}")))?;
        let compressor = Compressor::stored(ascii_name(cursor.blob()?, &mut name))?;
        let _column_name = cursor.blob()?;
        let column_type = encoding.true_type(ColumnType::from_byte(cursor.u8()?)?)?;
        let (rows, raw_size, logical_size, cardinality) = (cursor.size()?, cursor.i32()?, cursor.i32()?, cursor.i32()?);
        let descriptor = Descriptor { encoding, compressor, column_type, rows, raw_size, logical_size, cardinality };
        let (offset, length) = (cursor.size()?, cursor.size()?);
        let extension = tree.map(|tree| ChunkExtension::parse(cursor, tree, column_type)).transpose()?;
        Ok(Self { spread, descriptor, offset, length, extension, key: None })
    }

    pub(super) fn write(&self, name: &str, out: &mut Vec<u8>) {
        let descriptor = &self.descriptor;
        for text in [&descriptor.encoding.stored_name(), descriptor.compressor.name, name] {
            out.put_utf16(text.encode_utf16());
        }
        out.push(descriptor.column_type as u8);
        out.put_size(descriptor.rows);
        out.extend(
            [descriptor.raw_size, descriptor.logical_size, descriptor.cardinality]
                .into_iter()
                .flat_map(i32::to_be_bytes),
        );
        out.put_size(self.offset);
        out.put_size(self.length);
        if let Some(extension) = &self.extension {
            extension.write(out);
        }
    }
}

fn ascii_name<'a>(utf16: &[u8], name: &'a mut String) -> &'a str {
    name.clear();
    name.extend(utf16_units(utf16).take(200).map(|unit| u8::try_from(unit).map_or('?', char::from)));
    name
}

impl Node {
    pub fn chunk(&self, spread: usize) -> Option<&Chunk> {
        let at = match self.chunks.get(spread) {
            Some(chunk) if chunk.spread == spread => spread,
            _ => self.chunks.binary_search_by_key(&spread, |chunk| chunk.spread).ok()?,
        };
        Some(&self.chunks[at])
    }

    /// The children that have a chunk in `spread`: a struct's fields, a union's members or an array's elements.
    pub fn children_in(&self, spread: usize) -> impl Iterator<Item = (&Self, &Chunk)> {
        let found = self.children.iter().filter_map(move |child| Some((child, child.chunk(spread)?)));
        found.filter(|(child, chunk)| !child.stands_for_nothing(chunk))
    }

    /// Java stores null elements and all-null vectors under the name `NULL`.
    pub fn stands_for_nothing(&self, chunk: &Chunk) -> bool {
        chunk.role() == Role::Filler || (chunk.is_placeholder() && &*self.name == "NULL")
    }

    /// The most structs and arrays that lie around any value below this node. Entries count once, by their struct.
    pub(super) fn value_depth(&self) -> usize {
        let is_level = |chunk: &Chunk| {
            matches!(chunk.column_type(), ColumnType::Spread | ColumnType::Array)
                && !matches!(chunk.role(), Role::Entries | Role::Wrapper)
        };
        self.children.iter().map(Self::value_depth).max().unwrap_or(0) + usize::from(self.chunks.iter().any(is_level))
    }

    /// Calls `visit` for this node and all below it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }

    pub(super) fn add_chunk(&mut self, chunk: Chunk, spreads: usize) -> Result<()> {
        if chunk.spread < spreads && self.chunks.last().is_none_or(|last| last.spread < chunk.spread) {
            self.chunks.push(chunk);
        } else if !chunk.is_placeholder() {
            // Java's Arrow writer gives several placeholders one node, which then has too many entries.
            return Err(Error::corrupt("a column's chunks are out of order"));
        }
        Ok(())
    }
}

/// Counts what a tree claims against the limits.
#[derive(Default)]
pub(super) struct Budget {
    nodes: usize,
}

impl Budget {
    pub fn enter(&mut self, depth: usize) -> Result<()> {
        if depth > MAX_TREE_DEPTH {
            return Err(Error::limit(format!("columns are nested deeper than the limit of {MAX_TREE_DEPTH} levels")));
        }
        self.nodes += 1;
        limits::check_columns(self.nodes - 1)
    }
}

pub(super) fn parse(tree: &Buffer, spreads: usize, has_extension: bool) -> Result<Node> {
    let mut parser =
        Parser { cursor: Cursor(tree), spreads, extended: has_extension.then_some(tree), budget: Budget::default() };
    let root = parser.node("", 0)?;
    if (parser.cursor.0 == extension::MAGIC) != has_extension {
        return Err(Error::corrupt("the block's extension is damaged"));
    }
    Ok(root)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    spreads: usize,
    extended: Option<&'a Buffer>,
    budget: Budget,
}

impl Parser<'_> {
    fn node(&mut self, name: &str, depth: usize) -> Result<Node> {
        self.budget.enter(depth)?;
        let mut node = Node { name: name.into(), ..Node::default() };
        for _ in 0..self.cursor.size()? {
            let name = self.cursor.utf8()?;
            node.children.push(self.node(name, depth + 1)?);
        }
        self.entries(&mut node).map_err(|error| error.in_column(name))?;
        Ok(node)
    }

    fn entries(&mut self, node: &mut Node) -> Result<()> {
        let (_data_start, _data_length) = (self.cursor.i32()?, self.cursor.i32()?);
        let mut entries = Cursor(self.cursor.blob()?);
        while !entries.0.is_empty() {
            let (spread, descriptor) = (entries.size()?, entries.blob()?);
            if !descriptor.is_empty() {
                node.add_chunk(Chunk::parse(Cursor(descriptor), spread, self.extended)?, self.spreads)?;
            }
        }
        Ok(())
    }
}

/// Serialises a tree in which each node's payloads are contiguous.
pub(super) fn write(root: &Node, spreads: usize) -> Vec<u8> {
    let mut out = Vec::new();
    write_node(root, 0, spreads, &mut out);
    out.extend_from_slice(extension::MAGIC);
    out
}

fn write_node(node: &Node, entries: usize, spreads: usize, out: &mut Vec<u8>) {
    out.put_size(node.children.len());
    for child in &node.children {
        out.put_blob(child.name.as_bytes());
        write_node(child, spreads, spreads, out);
    }
    out.put_size(node.chunks.first().map_or(0, |first| first.offset));
    out.put_size(node.chunks.iter().map(|chunk| chunk.length).sum());
    out.put_sized(|out| {
        let mut chunks = node.chunks.iter().peekable();
        for spread in 0..entries {
            out.put_size(spread);
            out.put_sized(|out| {
                if let Some(chunk) = chunks.next_if(|chunk| chunk.spread == spread) {
                    chunk.write(&node.name, out);
                }
            });
        }
    });
}
