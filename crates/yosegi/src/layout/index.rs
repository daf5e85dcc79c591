//! The block index: bounds per column for a whole block.

use super::tree::Node;
use crate::{
    Result,
    codec::{
        bounds::Bounds,
        bytes::{Cursor, Put, utf16_units},
        encoding::Family,
    },
    types::ColumnType,
};

const CLASS_PACKAGE: &str = "jp.co.yahoo.yosegi.blockindex.";

/// One node, whose children are parsed only on the way to a column.
pub(crate) struct IndexNode<'a> {
    entry: Option<(&'a str, &'a [u8])>,
    children: foldhash::HashMap<&'a [u8], &'a [u8]>,
}

impl<'a> IndexNode<'a> {
    /// Leaves `cursor` after the node.
    pub fn parse(cursor: &mut Cursor<'a>) -> Result<Self> {
        let entry = if cursor.i32()? == 1 { Some((cursor.utf8()?, cursor.blob()?)) } else { None };
        let children = (0..cursor.size()?).map(|_| {
            let length = cursor.size()?;
            Ok((cursor.blob()?, cursor.take(length)?))
        });
        Ok(Self { entry, children: children.collect::<Result<_>>()? })
    }

    pub fn child(&self, name: &str) -> Option<Self> {
        Self::parse(&mut Cursor(self.children.get(name.as_bytes())?)).ok()
    }

    /// `None` for a kind that says nothing about the whole block.
    pub fn bounds(&self) -> Option<Bounds> {
        let (kind, payload) = self.entry?;
        read_bounds(kind.strip_prefix(CLASS_PACKAGE).unwrap_or(kind), &mut Cursor(payload)).ok()?
    }
}

fn read_bounds(kind: &str, cursor: &mut Cursor<'_>) -> Result<Option<Bounds>> {
    let integers = |min: i64, max: i64| Ok(Some(Bounds::Integer(min, max)));
    match kind {
        "R0" | "ByteRangeBlockIndex" => integers((cursor.u8()? as i8).into(), (cursor.u8()? as i8).into()),
        "R1" | "ShortRangeBlockIndex" => {
            integers(i16::from_be_bytes(cursor.array()?).into(), i16::from_be_bytes(cursor.array()?).into())
        }
        "R2" | "IntegerRangeBlockIndex" => integers(cursor.i32()?.into(), cursor.i32()?.into()),
        "R3" | "LongRangeBlockIndex" => Bounds::read(Family::Integer, cursor),
        "R4" | "FloatRangeBlockIndex" => Bounds::read(Family::Float, cursor),
        "R5" | "DoubleRangeBlockIndex" => Bounds::read(Family::Double, cursor),
        "BI0" | "BooleanBlockIndex" => Bounds::read(Family::FlaggedBoolean, cursor),
        "R6" | "StringRangeBlockIndex" => {
            let (min_units, max_units) = (cursor.size()?, cursor.size()?);
            let mut text = |units: usize| cursor.take(2 * units).map(|bytes| utf16_units(bytes).collect());
            Ok(Some(Bounds::Text(text(min_units)?, text(max_units)?)))
        }
        _ => Ok(None),
    }
}

/// The index of the scalars that lie under structs only. Java takes a missing entry as unknown.
pub(super) fn write(root: &Node, out: &mut Vec<u8>) {
    out.put_size(0);
    let indexed: Vec<_> = root.children.iter().filter_map(|child| Some((child, node_bytes(child)?))).collect();
    out.put_size(indexed.len());
    for (child, bytes) in indexed {
        out.put_size(bytes.len());
        out.put_blob(child.name.as_bytes());
        out.extend(bytes);
    }
}

fn node_bytes(node: &Node) -> Option<Vec<u8>> {
    let column_type = node.chunks.first()?.column_type();
    let mut out = Vec::new();
    if !node.chunks.iter().all(|chunk| chunk.column_type() == column_type) {
        return None;
    } else if column_type == ColumnType::Spread {
        write(node, &mut out);
        return Some(out);
    }
    let bounds = node.bounds_to_index.as_ref()?;
    let (kind, family) = match column_type {
        ColumnType::Boolean => ("BI0", Family::FlaggedBoolean),
        ColumnType::Float => ("R4", Family::Float),
        ColumnType::Double => ("R5", Family::Double),
        ColumnType::String => ("R6", Family::String),
        _ => ("R3", Family::Integer),
    };
    out.put_size(1);
    out.put_blob(kind.as_bytes());
    out.put_sized(|out| match bounds {
        Bounds::Text(min, max) => {
            out.put_size(min.len());
            out.put_size(max.len());
            out.extend(min.iter().chain(max).flat_map(|unit| unit.to_be_bytes()));
        }
        other => other.write(family, out),
    });
    out.put_size(0);
    Some(out)
}
