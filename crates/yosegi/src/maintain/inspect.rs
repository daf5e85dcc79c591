//! How a file is laid out, and what each stored column takes and holds.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;

use super::walk::{as_stored, walk};
use crate::{
    Result, Scalar, Source, YosegiFile,
    codec::{bounds::Bounds, encoding::Layout},
    column::{Leaf, Values},
    layout::{
        extension::Role,
        tree::{Chunk, Node},
    },
    read::load::SpreadLoader,
    types::{ColumnType, Logical},
};

/// What [`inspect`] found.
#[derive(Debug, Default, Serialize)]
pub struct Inspection {
    /// The name of the file.
    pub file: String,
    /// Its length.
    pub bytes: u64,
    /// The number of rows.
    pub rows: u64,
    /// The number of spreads in all blocks.
    pub spreads: usize,
    /// The length that every block but the last is padded to.
    pub block_size: u64,
    /// Whether it has checksums, which Java does not write.
    pub checksums: bool,
    /// Whether it has the block layout that can encrypt columns.
    pub encrypted: bool,
    /// The blocks, in order.
    pub blocks: Vec<BlockFacts>,
    /// The stored columns, parents before their children.
    pub columns: Vec<ColumnFacts>,
}

/// One block.
#[derive(Debug, Serialize)]
pub struct BlockFacts {
    /// Where it starts in the file.
    pub offset: u64,
    /// The length of its head and data, without the padding.
    pub bytes: u64,
    /// The number of rows in each of its spreads.
    pub spread_rows: Vec<usize>,
}

/// One stored column, over all spreads.
#[derive(Debug, Serialize)]
pub struct ColumnFacts {
    /// The stored names. An array's element is called `ARRAY`, and a union's member after its type.
    pub path: Vec<String>,
    /// The stored types, or the logical ones that stand for them.
    pub types: Vec<String>,
    /// The short names of the encodings.
    pub encodings: Vec<String>,
    /// The short names of the compressors.
    pub compressors: Vec<&'static str>,
    /// What its own chunks take in the file, without those of its children.
    pub bytes: u64,
    /// What their bodies take before compression.
    pub raw_bytes: u64,
    /// `bytes` as a fraction of the file.
    pub share: f64,
    /// The rows, or the array elements, in which it has no value. Java's files do not tell this for a struct.
    pub nulls: Option<u64>,
    /// The stored lower bound, if all its chunks have one of one type. That of a long string is shortened.
    pub min: Option<Value>,
    /// The stored upper bound, likewise.
    pub max: Option<Value>,
}

/// Describes `file`. Java stores no null counts, so its chunks are decoded; of the options only the keys apply.
pub fn inspect(file: &YosegiFile) -> Result<Inspection> {
    let file = as_stored(file);
    let mut report = Inspection { file: file.name().into(), bytes: file.size(), ..Inspection::default() };
    let Some((header, _)) = file.header()? else { return Ok(report) };
    (report.block_size, report.encrypted) = (header.block_size, header.encrypted);
    for ordinal in file.blocks_in(&(0..u64::MAX))? {
        let (block, offset) = (file.block(ordinal)?.block, ordinal * header.block_size);
        (report.rows, report.spreads) = (report.rows + block.rows(), report.spreads + block.spread_rows.len());
        report.checksums = block.extension.is_some();
        report.blocks.push(BlockFacts { offset, bytes: block.data.end - offset, spread_rows: block.spread_rows });
    }
    let mut root = Tally::default();
    let count =
        |loader: &SpreadLoader| Tally::default().with_children(loader, &loader.reader.block.root, loader.rows());
    walk([Ok(file.clone())], true, count, |outcome| {
        outcome.map(|done| root.add(done.result)).map_err(|damage| damage.error)
    })?;
    root.list_children(&[], &mut report);
    Ok(report)
}

/// The bounds of some chunks together.
#[derive(Default)]
enum Reach {
    #[default]
    NoValues,
    Known(Bounds, ColumnType, Logical),
    Unknown,
}

impl Reach {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::NoValues, only) | (only, Self::NoValues) => only,
            (Self::Known(own, own_type, logical), Self::Known(other, other_type, also)) if logical == also => {
                let column_type = if own_type == ColumnType::Float { other_type } else { own_type };
                own.widen(&other).map_or(Self::Unknown, |both| Self::Known(both, column_type, logical))
            }
            _ => Self::Unknown,
        }
    }

    fn ends(&self) -> Option<(Value, Value)> {
        let Self::Known(bounds, column_type, logical) = self else { return None };
        let values = match *bounds {
            Bounds::Boolean { has_true, has_false } => return Some(((!has_false).into(), has_true.into())),
            // The order of text says nothing of the numbers that it may spell.
            Bounds::Text(..) if *logical != Logical::Plain => return None,
            Bounds::Text(ref min, ref max) => {
                return Some((String::from_utf16_lossy(min).into(), String::from_utf16_lossy(max).into()));
            }
            Bounds::Integer(min, max) => Values::Long(vec![min, max].into()),
            // A lower bound of zero is stored as −0.0, which adding 0.0 undoes.
            Bounds::Float(min, max) if *column_type == ColumnType::Float => {
                Values::Float(vec![min as f32 + 0.0, max as f32].into())
            }
            Bounds::Float(min, max) => Values::Double(vec![min + 0.0, max].into()),
        };
        let leaf = Leaf { logical: *logical, ..Leaf::plain(values) };
        Some((to_json(leaf.scalar(0)), to_json(leaf.scalar(1))))
    }
}

fn to_json(scalar: Scalar<'_>) -> Value {
    let mut text = Vec::new();
    scalar.write_text(&mut text);
    serde_json::from_slice(&text).unwrap_or_else(|_| String::from_utf8_lossy(&text).into())
}

#[derive(Default)]
struct Tally {
    types: IndexSet<String>,
    encodings: IndexSet<String>,
    compressors: IndexSet<&'static str>,
    bytes: u64,
    raw_bytes: u64,
    values: u64,
    has_uncounted_values: bool,
    reach: Reach,
    /// The rows or elements that each child could have a value in.
    child_slots: u64,
    children: IndexMap<Arc<str>, Tally>,
}

impl Tally {
    fn with_children(mut self, loader: &SpreadLoader, node: &Node, slots: usize) -> Result<Self> {
        self.child_slots = slots as u64;
        for (child, chunk) in node.children_in(loader.spread) {
            let tally = Self::of_chunk(loader, child, chunk, slots)
                .and_then(|(tally, child_slots)| tally.with_children(loader, child, child_slots));
            self.children.insert(child.name.clone(), tally.map_err(|error| error.in_column(&child.name))?);
        }
        Ok(self)
    }

    /// Also gives the slots of the chunk's children.
    #[inline(never)]
    fn of_chunk(loader: &SpreadLoader, node: &Node, chunk: &Chunk, slots: usize) -> Result<(Self, usize)> {
        let (descriptor, logical, payload) = (&chunk.descriptor, chunk.logical(), || loader.reader.payload(chunk));
        let recorded = chunk.extension.as_ref().and_then(|extension| extension.nulls);
        let recorded = recorded.map(|nulls| slots.saturating_sub(nulls));
        let (values, child_slots) = match descriptor.encoding.layout {
            _ if chunk.is_void() => (Some(0), 0),
            Layout::Array | Layout::LegacyArray => {
                let offsets = descriptor.decode_offsets(&payload()?, slots)?;
                (recorded.or(Some(offsets.lengths().filter(|&length| length > 0).count())), offsets[slots] as usize)
            }
            Layout::Struct => (recorded, slots),
            _ if recorded.is_some() => (recorded, slots),
            Layout::Union => {
                let tags = descriptor.decode_tags(&payload()?, slots)?;
                (Some(tags.iter().filter(|&&tag| tag != ColumnType::Null as u8).count()), slots)
            }
            _ => (Some(descriptor.decode_scalars(&payload()?, slots)?.0.count()), 0),
        };
        let bounds = || match loader.reader.chunk_bounds(node, chunk)? {
            Some(bounds) => Ok(Some(bounds)),
            // Long bounds stand only in the payload.
            None if chunk.column_type() == ColumnType::String => descriptor.bounds(&payload()?).map(|found| found.0),
            None => Ok(None),
        };
        let reach = match values {
            Some(0) => Reach::NoValues,
            _ if chunk.role() == Role::Mixed => Reach::Unknown,
            _ => bounds()?.map_or(Reach::Unknown, |bounds| Reach::Known(bounds, chunk.column_type(), logical)),
        };
        let type_name = match logical {
            _ if chunk.is_void() => ColumnType::Null.name().into(),
            Logical::Plain => chunk.column_type().name().into(),
            logical => logical.to_string(),
        };
        let tally = Self {
            types: [type_name].into(),
            encodings: [descriptor.encoding.stored_name().rsplit('.').next().unwrap_or_default().into()].into(),
            compressors: (chunk.length > 0).then_some(descriptor.compressor.name).into_iter().collect(),
            bytes: (chunk.length + chunk.side_range().map_or(0, |side| side.len())) as u64,
            raw_bytes: descriptor.raw_size.max(0) as u64,
            values: values.unwrap_or(0) as u64,
            has_uncounted_values: values.is_none(),
            reach,
            ..Self::default()
        };
        Ok((tally, child_slots))
    }

    fn add(&mut self, other: Self) {
        self.types.extend(other.types);
        self.encodings.extend(other.encodings);
        self.compressors.extend(other.compressors);
        self.bytes += other.bytes;
        self.raw_bytes += other.raw_bytes;
        self.values += other.values;
        self.has_uncounted_values |= other.has_uncounted_values;
        self.reach = std::mem::take(&mut self.reach).and(other.reach);
        self.child_slots += other.child_slots;
        other.children.into_iter().for_each(|(name, child)| self.children.entry(name).or_default().add(child));
    }

    fn list_children(&self, path: &[String], report: &mut Inspection) {
        for (name, child) in &self.children {
            let (path, (min, max)) = ([path, &[name.to_string()]].concat(), child.reach.ends().unzip());
            report.columns.push(ColumnFacts {
                path: path.clone(),
                types: child.types.iter().cloned().collect(),
                encodings: child.encodings.iter().cloned().collect(),
                compressors: child.compressors.iter().copied().collect(),
                bytes: child.bytes,
                raw_bytes: child.raw_bytes,
                share: child.bytes as f64 / report.bytes as f64,
                nulls: (!child.has_uncounted_values).then(|| self.child_slots.saturating_sub(child.values)),
                min,
                max,
            });
            child.list_children(&path, report);
        }
    }
}
