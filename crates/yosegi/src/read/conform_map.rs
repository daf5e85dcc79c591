//! Maps, from stored entries or from a column per key.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BinaryArray, MapArray, UInt32Array};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, FieldRef};
use arrow_select::{concat::concat, take::take};

use super::conform::{Conformer, assemble, describe};
use crate::{
    Error, ErrorKind, Result,
    column::{
        Body, Column, ENTRY_KEY, ENTRY_VALUE, Leaf, Member, Object, Part, Presence, Values, gather_numbers,
        offsets_from,
    },
    limits::MAX_ELEMENTS,
    schema::declared::map_fields,
};

pub(super) fn maps(conformer: Conformer, part: &Part, target: &DataType) -> Result<ArrayRef> {
    let (DataType::Map(entry_field, sorted), Some((key_field, value_field))) = (target, map_fields(target)) else {
        return Err(Error::new(ErrorKind::Unsupported, format!("{target} is not a valid map type")));
    };
    let (offsets, keys, values) = match &part.body {
        Body::List(list) => {
            let values = conformer.column(&list.items.field(ENTRY_VALUE)?, value_field)?;
            (part.present.scatter_offsets(&list.offsets), list.items.field(ENTRY_KEY)?, values)
        }
        Body::Object(object) => from_columns(conformer, part, object, value_field)?,
        _ => (vec![0; part.present.len() + 1], Column::absent(0), conformer.column(&Column::absent(0), value_field)?),
    };
    // A map cannot hold a null key, so one that does not fit is an error in any mode.
    let keys = Conformer { permissive: false, ..conformer }.column(&keys, key_field)?;
    let present = Presence::all(values.len());
    let entries = assemble(&vec![key_field.clone(), value_field.clone()].into(), vec![keys, values], &present)?;
    let entry_field = describe(entry_field, &(Arc::new(entries.clone()) as ArrayRef));
    Ok(Arc::new(MapArray::try_new(entry_field, offsets_from(offsets), entries, part.present.to_nulls(), *sorted)?))
}

#[derive(Clone, Copy, Default)]
struct Entry {
    place: u32,
    /// Among the values of all keys, laid end to end.
    position: u32,
}

/// One key's column.
struct KeyColumn {
    /// The slot and the rank of each entry. A value that does not fit gives none.
    slots: Vec<u32>,
    ranks: Vec<u32>,
    values: ArrayRef,
    places: Option<ScalarBuffer<i32>>,
}

impl KeyColumn {
    fn new(conformer: Conformer, member: &Member, maps: &Presence, value_field: &FieldRef) -> Result<Self> {
        let column = member.column.without_empties();
        let held = column.occupied().intersect(maps);
        let stored = column.only(&held)?;
        let values = conformer.column(&stored, value_field).map_err(|error| error.in_column(&member.name))?;
        let explicit_nulls = stored.slots_of(|part| matches!(part.body, Body::Null));
        let kept = Presence::from_nulls(values.logical_nulls().as_ref(), values.len()).union(&explicit_nulls);
        let places = member.places.as_ref().map(|places| integers(&places.only(&held)?)).transpose()?.flatten();
        Ok(Self { slots: held.keep_ranks(&kept).slots(), ranks: kept.slots(), values, places })
    }
}

/// Offsets by slot, keys and values. Keys are in the order that they were written in, if it is known, and else sorted.
fn from_columns(
    conformer: Conformer,
    part: &Part,
    object: &Object,
    value_field: &FieldRef,
) -> Result<(Vec<i32>, Column, ArrayRef)> {
    let conformer = Conformer { keeps_dictionaries: false, ..conformer };
    let mut members: Vec<&Member> = object.fields.iter().collect();
    members.sort_by_key(|member| &member.name);
    let columns = members.iter().map(|member| KeyColumn::new(conformer, member, &part.present, value_field));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let total: usize = columns.iter().map(|column| column.values.len()).sum();
    if total > MAX_ELEMENTS {
        return Err(Error::too_large(format!("more map entries than the limit of {MAX_ELEMENTS}")));
    }
    let mut ends = vec![0; part.present.len() + 1];
    columns.iter().flat_map(|column| &column.slots).for_each(|&slot| ends[slot as usize + 1] += 1);
    (1..ends.len()).for_each(|slot| ends[slot] += ends[slot - 1]);
    let (mut next, mut entries) = (ends.clone(), vec![Entry::default(); ends[ends.len() - 1] as usize]);
    let mut key_at: Vec<u32> = Vec::with_capacity(total);
    for (key, column) in (0..).zip(&columns) {
        let first = key_at.len();
        key_at.resize(first + column.values.len(), key);
        for (&slot, &rank) in column.slots.iter().zip(&column.ranks) {
            let place = column.places.as_ref().map_or(0, |places| places[rank as usize] as u32);
            let next = &mut next[slot as usize];
            entries[*next as usize] = Entry { place, position: first as u32 + rank };
            *next += 1;
        }
    }
    if columns.iter().any(|column| column.places.is_some()) {
        ends.windows(2).for_each(|row| entries[row[0] as usize..row[1] as usize].sort_by_key(|entry| entry.place));
    }
    let positions = UInt32Array::from_iter_values(entries.iter().map(|entry| entry.position));
    let names = BinaryArray::from_iter_values(members.iter().map(|member| member.name.as_bytes()));
    let keys = Leaf { ids: Some(gather_numbers(&key_at, positions.values())), ..Leaf::plain(Values::String(names)) };
    let none = conformer.column(&Column::absent(0), value_field)?;
    let arrays: Vec<&dyn Array> = columns.iter().map(|column| &*column.values).chain([&*none]).collect();
    let values = take(&concat(&arrays)?, &positions, None)?;
    Ok((ends, Column::of(Presence::all(entries.len()), Body::Leaf(keys)), values))
}

fn integers(places: &Column) -> Result<Option<ScalarBuffer<i32>>> {
    Ok(match places.parts.first() {
        Some(Part { present, body: Body::Leaf(leaf), .. }) if present.is_all() => match leaf.dense_values()? {
            Values::Integer(places) => Some(places),
            _ => None,
        },
        _ => None,
    })
}
