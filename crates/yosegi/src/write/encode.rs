//! Columns to chunks.

use std::sync::Arc;

use arrow_buffer::Buffer;
use rayon::prelude::*;

use crate::{
    Error, Result, WriteOptions,
    codec::{
        compress::Compressor,
        encoding::{Encoding, Shape},
        payload::{self, Encoded},
    },
    column::{BlobBuilder, Body, Column, Leaf, List, Member, Object, Part, Presence, Values},
    layout::{
        assemble::{EncodedChunk, EncodedColumn, EncodedSpread, check_fits},
        extension::Role,
        side::Side,
        tree::ELEMENT_NAME,
    },
    limits::MAX_ELEMENTS,
    options::encodings::ColumnSetting,
    types::{ColumnType, Logical},
};

const FILLER_NAME: &str = "_empty";
const WRAPPED_ENTRIES_NAME: &str = "entries";

#[derive(Clone, Copy)]
pub(crate) struct Encoder<'a> {
    options: &'a WriteOptions,
    setting: &'a ColumnSetting,
    columns_in_parallel: bool,
}

/// A chunk that can still take side data. It travels boxed, to keep the recursion's frames small.
struct Draft {
    encoded: Encoded,
    role: Role,
    logical: Logical,
    side: Side,
    values: usize,
    children: Vec<EncodedColumn>,
}

impl Draft {
    fn new(encoded: Encoded, role: Role, values: usize) -> Box<Self> {
        Box::new(Self { encoded, role, logical: Logical::Plain, side: Side::default(), values, children: Vec::new() })
    }

    #[inline(never)]
    fn finish(self: Box<Self>, name: Arc<str>, slots: usize) -> Result<EncodedColumn> {
        let (descriptor, payload) = self.encoded;
        let side = Buffer::from_vec(self.side.encode(descriptor.compressor)?);
        let chunk = EncodedChunk::new(
            descriptor,
            (Buffer::from_vec(payload), None),
            side,
            (self.role, self.logical, Some(slots - self.values)),
        )?;
        Ok(EncodedColumn { name, chunk: Box::new(chunk), children: self.children })
    }
}

impl<'a> Encoder<'a> {
    pub fn new(options: &'a WriteOptions, columns_in_parallel: bool) -> Self {
        Self { options, setting: &options.columns, columns_in_parallel }
    }

    /// One spread of `rows`, or several where one would not fit a block.
    pub fn spreads(self, rows: &Column, schema: Option<&Arc<[u8]>>, out: &mut Vec<EncodedSpread>) -> Result<()> {
        match self.spread(rows, schema) {
            Ok(spread) => out.push(spread),
            Err(error) if error.fewer_rows_would_fit() && rows.len > 1 => {
                self.spreads(&rows.slice(0..rows.len / 2), schema, out)?;
                self.spreads(&rows.slice(rows.len / 2..rows.len), schema, out)?;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn spread(self, rows: &Column, schema: Option<&Arc<[u8]>>) -> Result<EncodedSpread> {
        let mut columns = match rows.parts.as_slice() {
            [Part { present, body: Body::Object(root), .. }] if present.is_all() => self.fields(root)?,
            _ => return Err(Error::input("every row must be an object")),
        };
        if columns.is_empty() {
            columns.push(self.void(rows.len, Role::Filler)?.finish(FILLER_NAME.into(), rows.len)?);
        }
        let spread = EncodedSpread { rows: rows.len, columns, schema: schema.cloned() };
        check_fits(&spread, self.options.block_size)?;
        Ok(spread)
    }

    fn below(self, name: &str) -> Self {
        Self { setting: self.setting.child(name), ..self }
    }

    fn compressor(self) -> &'static Compressor {
        self.setting.compressor.unwrap_or(self.options.compressor)
    }

    fn fields(self, object: &Object) -> Result<Vec<EncodedColumn>> {
        let encode = |Member { name, column, places }: &Member| {
            let mut draft = self.below(name).column(column).map_err(|error| error.in_column(name))?;
            if let Some([Part { body: Body::Leaf(leaf), .. }]) = places.as_ref().map(|places| places.parts.as_slice())
                && let Values::Integer(places) = leaf.dense_values()?
            {
                draft.side.places = Some(places.iter().map(|&place| place as u32).collect());
            }
            draft.finish(name.clone(), column.len)
        };
        if self.columns_in_parallel {
            object.fields.par_iter().map(encode).collect()
        } else {
            object.fields.iter().map(encode).collect()
        }
    }

    fn column(self, column: &Column) -> Result<Box<Draft>> {
        let groups = group_by_stored_type(column);
        let mut draft = match groups.as_slice() {
            [] => self.void(column.len, Role::Void)?,
            [(column_type, parts)] => self.group(*column_type, parts)?,
            _ => self.union(&groups, column.len)?,
        };
        draft.side.explicit_nulls = Some(column.slots_of(|part| matches!(part.body, Body::Null)));
        Ok(draft)
    }

    /// Java's own placeholder would lose the column's name, so this is a string chunk with no values.
    #[inline(never)]
    fn void(self, slots: usize, role: Role) -> Result<Box<Draft>> {
        let nothing = Leaf::plain(Values::String(BlobBuilder::default().finish()?));
        Ok(Draft::new(payload::encode_scalars(&Presence::none(slots), &nothing, None, self.compressor())?, role, 0))
    }

    #[inline(never)]
    fn union(self, groups: &[(ColumnType, Vec<&Part>)], slots: usize) -> Result<Box<Draft>> {
        let (mut tags, mut members, mut values) = (vec![ColumnType::Null as u8; slots], Vec::new(), 0);
        for (column_type, parts) in groups {
            parts.iter().for_each(|part| part.present.for_each(|_, slot| tags[slot] = *column_type as u8));
            let member = self.below(column_type.name()).group(*column_type, parts)?;
            values += member.values;
            members.push(member.finish(column_type.name().into(), slots)?);
        }
        let mut draft = Draft::new(payload::encode_tags(&tags, self.compressor())?, Role::Ordinary, values);
        draft.children = members;
        Ok(draft)
    }

    /// The parts that share one stored type, as one chunk.
    fn group(self, column_type: ColumnType, parts: &[&Part]) -> Result<Box<Draft>> {
        let Part { present, body, .. } = parts[0];
        match (body, parts.len()) {
            (Body::Leaf(leaf), 1) => self.scalars(present, leaf),
            (Body::Leaf(_), _) => self.mixed_scalars(parts),
            (Body::Object(object), 1) => Ok(self.structure(
                present,
                if object.typed { Role::Typed } else { Role::Ordinary },
                self.fields(object)?,
            )),
            (Body::List(list), 1) if column_type == ColumnType::Array => self.lists(present, list),
            (Body::List(list), 1) => {
                let entries = self.lists(present, list)?.finish(WRAPPED_ENTRIES_NAME.into(), present.len())?;
                Ok(self.structure(present, Role::Wrapper, vec![entries]))
            }
            _ => Err(Error::input(format!("a column has several {} parts", column_type.name()))),
        }
    }

    #[inline(never)]
    fn structure(self, present: &Presence, role: Role, children: Vec<EncodedColumn>) -> Box<Draft> {
        let mut draft = Draft::new(payload::encode_struct(present.len(), self.compressor()), role, present.count());
        (draft.side.exceptions, draft.children) = (Some(present.complement()), children);
        draft
    }

    #[inline(never)]
    fn scalars(self, present: &Presence, leaf: &Leaf) -> Result<Box<Draft>> {
        let column_type = leaf.values.column_type();
        let plain = || Encoding::masked(column_type, Shape::Plain).filter(|_| !self.options.chooses_encodings);
        let fixed = self.setting.encodings.get(&column_type).copied().or_else(plain);
        let encoded = payload::encode_scalars(present, leaf, fixed, self.compressor())?;
        let mut draft = Draft::new(encoded, Role::Ordinary, present.count());
        draft.logical = leaf.logical;
        Ok(draft)
    }

    /// Scalars of one stored type and several logical ones, such as decimals of different scales.
    #[inline(never)]
    fn mixed_scalars(self, parts: &[&Part]) -> Result<Box<Draft>> {
        let leaves: Vec<(&Presence, &Leaf)> = parts
            .iter()
            .filter_map(|part| if let Body::Leaf(leaf) = &part.body { Some((&part.present, leaf)) } else { None })
            .collect();
        let mut by_slot = vec![(0, Logical::Plain); parts[0].present.len()];
        let (mut present, mut dense, mut base) = (Presence::none(by_slot.len()), Vec::new(), 0);
        for (own, leaf) in leaves {
            own.for_each(|rank, slot| by_slot[slot] = ((base + rank) as u32, leaf.logical));
            (present, base) = (present.union(own), base + own.count());
            dense.push(leaf.dense_values()?);
        }
        let (order, logical_types): (Vec<u32>, Vec<Logical>) =
            present.slots().iter().map(|&slot| by_slot[slot as usize]).unzip();
        let joined = Leaf { ids: Some(order.into()), ..Leaf::plain(Values::concat(&dense)?) };
        let mut draft = self.scalars(&present, &joined)?;
        (draft.role, draft.side.logical_types) = (Role::Mixed, Some(logical_types));
        Ok(draft)
    }

    #[inline(never)]
    fn lists(self, present: &Presence, list: &List) -> Result<Box<Draft>> {
        if list.items.len > MAX_ELEMENTS {
            return Err(Error::too_large(format!("more array elements than the limit of {MAX_ELEMENTS}")));
        }
        let encoded = payload::encode_offsets(&present.scatter_offsets(&list.offsets), self.compressor())?;
        let empties = present.keep_ranks(&Presence::from_fn(present.count(), |rank| list.range(rank).is_empty()));
        let mut draft = Draft::new(encoded, if list.entries { Role::Entries } else { Role::Ordinary }, present.count());
        draft.side.exceptions = Some(empties);
        draft.children.push(self.below(ELEMENT_NAME).column(&list.items)?.finish(ELEMENT_NAME.into(), list.items.len)?);
        Ok(draft)
    }
}

/// The parts with values, or failing any the first that has a type, so that the file still records it.
fn group_by_stored_type(column: &Column) -> Vec<(ColumnType, Vec<&Part>)> {
    let typed = || column.parts.iter().filter(|part| !matches!(part.body, Body::Null));
    let mut parts: Vec<&Part> = typed().filter(|part| part.present.count() > 0).collect();
    if parts.is_empty() {
        parts.extend(typed().next());
    }
    let has_arrays = parts.iter().any(|part| matches!(part.body, Body::List(List { entries: false, .. })));
    let mut groups: Vec<(ColumnType, Vec<&Part>)> = Vec::new();
    for part in parts {
        let column_type = match &part.body {
            Body::Leaf(leaf) => leaf.values.column_type(),
            Body::List(list) if !(list.entries && has_arrays) => ColumnType::Array,
            _ => ColumnType::Spread,
        };
        match groups.iter_mut().find(|group| group.0 == column_type) {
            Some(group) => group.1.push(part),
            None => groups.push((column_type, vec![part])),
        }
    }
    groups
}
