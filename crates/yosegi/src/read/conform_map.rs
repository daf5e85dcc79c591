//! Maps, from stored entries or from a column per key.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BinaryArray, MapArray};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, FieldRef};

use super::conform::{Conformer, assemble, describe};
use crate::{
    Error, ErrorKind, Result,
    column::{Body, Column, ENTRY_KEY, ENTRY_VALUE, Leaf, Member, Object, Part, Presence, Values, offsets_from},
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
    member: u32,
    rank: u32,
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
    let mut arrays = vec![conformer.column(&Column::absent(0), value_field)?];
    let parts = members.iter().flat_map(|member| &member.column.parts);
    let mut found = Vec::with_capacity(parts.map(|part| part.present.count()).sum());
    let mut ends = vec![0; part.present.len() + 1];
    for (index, member) in members.iter().enumerate() {
        let column = member.column.without_empties();
        let held = column.occupied().intersect(&part.present);
        let values = column.only(&held)?;
        let array = conformer.column(&values, value_field).map_err(|error| error.in_column(&member.name))?;
        let (nulls, explicit_nulls) = (array.logical_nulls(), values.slots_of(|part| matches!(part.body, Body::Null)));
        let places = member.places.as_ref().map(|places| places.only(&held)).transpose()?;
        let places = places.as_ref().map(integers).transpose()?.flatten();
        held.for_each(|rank, slot| {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(rank)) || explicit_nulls.contains(rank) {
                let place = places.as_ref().map_or(0, |places| places[rank] as u32);
                found.push((slot as u32, Entry { place, member: index as u32, rank: rank as u32 }));
                ends[slot + 1] += 1;
            }
        });
        arrays.push(array);
    }
    (1..ends.len()).for_each(|slot| ends[slot] += ends[slot - 1]);
    let (mut next, mut entries) = (ends.clone(), vec![Entry::default(); found.len()]);
    for (slot, entry) in found {
        let at = &mut next[slot as usize];
        entries[*at as usize] = entry;
        *at += 1;
    }
    if members.iter().any(|member| member.places.is_some()) {
        ends.windows(2).for_each(|row| entries[row[0] as usize..row[1] as usize].sort_by_key(|entry| entry.place));
    }
    let names = BinaryArray::from_iter_values(members.iter().map(|member| member.name.as_bytes()));
    let keys =
        Leaf { ids: Some(entries.iter().map(|entry| entry.member).collect()), ..Leaf::plain(Values::String(names)) };
    let sources: Vec<_> = entries.iter().map(|entry| (entry.member as usize + 1, entry.rank as usize)).collect();
    let values = arrow_select::interleave::interleave(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &sources)?;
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
