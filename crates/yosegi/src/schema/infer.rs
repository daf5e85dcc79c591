//! The types in one block, from its recorded schemas and its column tree.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, TimeUnit};

use super::{
    declared::{list_element, map_fields, plain_scalar, unwrapped},
    ipc::schema_from_bytes,
    type_tree::{Kind, TypeNode},
};
use crate::{
    Result,
    codec::bounds::Bounds,
    layout::{
        block::Block,
        extension::Role,
        tree::{Chunk, ELEMENT_NAME, Node},
    },
    types::{ColumnType, Logical},
    variant::is_variant,
};

/// The facts that a head may lack, which the caller reads from the data.
pub(crate) trait ChunkFacts {
    fn bounds(&self, node: &Node, chunk: &Chunk) -> Result<Option<Bounds>>;
    fn logical_types(&self, chunk: &Chunk) -> Result<Vec<Logical>>;
}

const MAX_EXACT_DOUBLE: i64 = 1 << 53;

/// The Arrow type in which stored scalars read without a schema.
pub(crate) fn stored_type(column_type: ColumnType, logical: Logical) -> DataType {
    match (logical, column_type) {
        (Logical::Date, _) => DataType::Date32,
        (Logical::Timestamp(unit), _) => DataType::Timestamp(unit, Some("UTC".into())),
        (Logical::LocalTimestamp(unit), _) => DataType::Timestamp(unit, None),
        (Logical::Time(unit @ (TimeUnit::Second | TimeUnit::Millisecond)), _) => DataType::Time32(unit),
        (Logical::Time(unit), _) => DataType::Time64(unit),
        (Logical::Duration(unit), _) => DataType::Duration(unit),
        (Logical::Decimal(scale), _) => DataType::Decimal128(38, scale),
        (Logical::Uuid, _) => DataType::FixedSizeBinary(16),
        (_, ColumnType::Boolean) => DataType::Boolean,
        (_, ColumnType::Byte) => DataType::Int8,
        (_, ColumnType::Short) => DataType::Int16,
        (_, ColumnType::Integer) => DataType::Int32,
        (_, ColumnType::Long) => DataType::Int64,
        (_, ColumnType::Float) => DataType::Float32,
        (_, ColumnType::Double) => DataType::Float64,
        (_, ColumnType::String) => DataType::Utf8,
        _ => DataType::Binary,
    }
}

pub(super) struct Inference<'a> {
    pub block: &'a Block,
    pub file: &'a Arc<str>,
    pub facts: &'a dyn ChunkFacts,
}

/// Which spreads a pass over the tree looks at.
type Spreads<'a> = &'a dyn Fn(usize) -> bool;

impl Inference<'_> {
    pub fn add_block(&self, root: &mut TypeNode) -> Result<()> {
        for schema in self.block.extension.iter().flat_map(|extension| &extension.schemas) {
            let Schema { fields, metadata } = schema_from_bytes(schema)?;
            root.add_metadata(metadata.iter().map(|(key, value)| (key.clone(), value.clone())).collect());
            let spreads = |spread| self.block.schema_of(spread) == Some(schema);
            let spreads: Vec<bool> = (0..self.block.spread_rows.len()).map(spreads).collect();
            self.add_declared_fields(root, &fields, Some(&self.block.root), &|spread| spreads[spread])?;
        }
        self.add_stored_fields(root, &self.block.root, &|spread| self.block.schema_of(spread).is_none())
    }

    fn add_declared_fields(
        &self,
        types: &mut TypeNode,
        fields: &[Arc<Field>],
        node: Option<&Node>,
        spreads: Spreads<'_>,
    ) -> Result<()> {
        let children: foldhash::HashMap<&str, &Node> =
            node.iter().flat_map(|node| &node.children).map(|child| (&*child.name, child)).collect();
        let mut add = |field: &Arc<Field>| {
            self.add_declared(types.field(field.name()), field, children.get(field.name().as_str()).copied(), spreads)
        };
        fields.iter().try_for_each(&mut add)
    }

    fn add_declared(
        &self,
        types: &mut TypeNode,
        field: &Field,
        node: Option<&Node>,
        spreads: Spreads<'_>,
    ) -> Result<()> {
        if is_variant(field) {
            types.variant = true;
            return node.map_or(Ok(()), |node| self.add_stored(types, node, spreads));
        }
        types.add_metadata(field.metadata().iter().map(|(key, value)| (key.clone(), value.clone())).collect());
        let data_type = unwrapped(field.data_type());
        let kind = if let DataType::Struct(fields) = data_type {
            self.add_declared_fields(types, fields, node, spreads)?;
            Kind::Struct
        } else if let Some(element) = list_element(data_type) {
            let child = node.and_then(|node| node.children.iter().find(|child| &*child.name == ELEMENT_NAME));
            self.add_declared(types.element.get_or_insert_default(), element, child, spreads)?;
            Kind::List
        } else if let Some((key, value)) = map_fields(data_type) {
            self.add_declared(types.key.get_or_insert_default(), key, None, spreads)?;
            self.add_declared(types.value.get_or_insert_default(), value, None, spreads)?;
            Kind::Map
        } else {
            Kind::Scalar(match plain_scalar(data_type) {
                DataType::Null => return Ok(()),
                DataType::Timestamp(unit, Some(_)) => stored_type(ColumnType::Long, Logical::Timestamp(unit)),
                DataType::Int64 => {
                    types.wide_integers |= node.map_or(Ok(true), |node| self.has_wide_integers(node))?;
                    DataType::Int64
                }
                other => other,
            })
        };
        types.add_kind(kind, self.file);
        Ok(())
    }

    fn add_stored_fields(&self, types: &mut TypeNode, node: &Node, spreads: Spreads<'_>) -> Result<()> {
        types.add_missing_keys(&node.missing_keys);
        let is_stored =
            |child: &&Node| child.chunks.iter().any(|chunk| spreads(chunk.spread) && !child.stands_for_nothing(chunk));
        node.children
            .iter()
            .filter(is_stored)
            .try_for_each(|child| self.add_stored(types.field(&child.name), child, spreads))
    }

    /// One node can be a struct, an array and a union in different spreads, with its children meaning something else in each.
    fn add_stored(&self, types: &mut TypeNode, node: &Node, spreads: Spreads<'_>) -> Result<()> {
        let mut seen = Vec::new();
        for chunk in node.chunks.iter().filter(|chunk| spreads(chunk.spread) && !chunk.is_void()) {
            let is_entries = matches!(chunk.role(), Role::Entries | Role::Wrapper);
            let logical_types =
                if chunk.role() == Role::Mixed { self.facts.logical_types(chunk)? } else { vec![chunk.logical()] };
            for logical in logical_types {
                if !seen.contains(&(chunk.column_type(), is_entries, logical)) {
                    seen.push((chunk.column_type(), is_entries, logical));
                }
            }
        }
        for (column_type, is_entries, logical) in seen {
            let has_type = |chunk: &Chunk| {
                chunk.column_type() == column_type && !matches!(chunk.role(), Role::Entries | Role::Wrapper)
            };
            let mut chosen = vec![false; self.block.spread_rows.len()];
            node.chunks.iter().for_each(|chunk| chosen[chunk.spread] = has_type(chunk) && spreads(chunk.spread));
            let spreads: Spreads<'_> = &|spread| chosen[spread];
            let kind = match column_type {
                _ if is_entries => {
                    types.variant = true;
                    types.value.get_or_insert_default().variant = true;
                    Kind::Map
                }
                ColumnType::Union => {
                    node.children.iter().try_for_each(|member| self.add_stored(types, member, spreads))?;
                    continue;
                }
                ColumnType::Spread => self.add_stored_fields(types, node, spreads).map(|()| Kind::Struct)?,
                ColumnType::Array => {
                    let element = types.element.get_or_insert_default();
                    node.children.iter().try_for_each(|child| self.add_stored(element, child, spreads))?;
                    Kind::List
                }
                _ => Kind::Scalar(stored_type(column_type, logical)),
            };
            if kind == Kind::Scalar(DataType::Int64) && !types.wide_integers {
                types.wide_integers = self.has_wide_integers(node)?;
            }
            types.add_kind(kind, self.file);
        }
        Ok(())
    }

    fn has_wide_integers(&self, node: &Node) -> Result<bool> {
        for chunk in node.chunks.iter().filter(|chunk| chunk.column_type() == ColumnType::Long && !chunk.is_void()) {
            match self.facts.bounds(node, chunk)? {
                Some(Bounds::Integer(min, max)) if min >= -MAX_EXACT_DOUBLE && max <= MAX_EXACT_DOUBLE => {}
                _ => return Ok(true),
            }
        }
        Ok(false)
    }
}
