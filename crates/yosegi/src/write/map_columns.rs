//! Gives each key of a map its own column, while there are few enough of them.

use super::key_census::{ColumnPath, KeyCensus, Sighting};
use crate::{
    Result,
    codec::{encoding::Shape, shape::Shaped},
    column::{Body, Column, ENTRY_KEY, ENTRY_VALUE, Leaf, List, Member, Object, Part, Presence, Values},
    types::Logical,
};

/// Counts every column below `column`, and turns the entries that allow it into columns.
pub(super) fn spread_maps(column: &mut Column, path: ColumnPath, census: &mut KeyCensus) -> Result<()> {
    for part in &mut column.parts {
        if let Body::List(list) = &part.body
            && list.entries
            && !census.wants_entries(path)
            && let Some(object) = key_columns(&part.present, list, path, census)?
        {
            part.body = Body::Object(object);
        }
        let mut visit = |child: &mut Column, own: ColumnPath| {
            census.add(Sighting { path: own, parent: path, is_key: false })?;
            spread_maps(child, own, census)
        };
        match &mut part.body {
            Body::List(list) => visit(&mut list.items, path.element())?,
            Body::Object(object) => {
                object.fields.iter_mut().try_for_each(|member| visit(&mut member.column, path.field(&member.name)))?
            }
            _ => {}
        }
    }
    Ok(())
}

/// Where one key occurs.
#[derive(Clone, Default)]
struct Occurrences {
    slots: Vec<u32>,
    entries: Vec<u32>,
    places: Vec<i32>,
}

/// `None` when columns cannot hold the map: its keys are not text, a row repeats one, or a value is absent.
fn key_columns(present: &Presence, list: &List, path: ColumnPath, census: &mut KeyCensus) -> Result<Option<Object>> {
    let keys = list.items.field(ENTRY_KEY)?;
    let values = list.items.field(ENTRY_VALUE)?;
    let keys = match keys.parts.as_slice() {
        _ if !values.occupied().is_all() => return Ok(None),
        [] if keys.len == 0 => return Ok(Some(Object::default())),
        [Part { present, body: Body::Leaf(leaf), .. }] if present.is_all() && leaf.logical == Logical::Plain => {
            leaf.dense_values()?
        }
        _ => return Ok(None),
    };
    let Shaped { values: Values::String(names), ids: Some(ids), .. } = Shaped::new(keys, Shape::Dictionary)? else {
        return Ok(None);
    };
    let Ok(names) = names.iter().flatten().map(str::from_utf8).collect::<Result<Vec<_>, _>>() else { return Ok(None) };
    names.iter().try_for_each(|name| census.add(Sighting { path: path.field(name), parent: path, is_key: true }))?;
    let mut by_key = vec![Occurrences::default(); names.len()];
    let mut is_sorted = true;
    for (rank, slot) in present.slots().into_iter().enumerate() {
        is_sorted = is_sorted && ids[list.range(rank)].is_sorted_by_key(|&id| names[id as usize]);
        for (place, entry) in list.range(rank).enumerate() {
            let found = &mut by_key[ids[entry] as usize];
            if found.slots.last() == Some(&slot) {
                return Ok(None);
            }
            found.slots.push(slot);
            found.entries.push(entry as u32);
            found.places.push(place as i32);
        }
    }
    let member = |(key, found): (&str, Occurrences)| {
        let at = Presence::from_slots(&found.slots, present.len());
        let column = values.place(&found.entries, &at)?;
        let places =
            (!is_sorted).then(|| Column::of(at, Body::Leaf(Leaf::plain(Values::Integer(found.places.into())))));
        Ok(Member { name: key.into(), column, places })
    };
    Ok(Some(Object { fields: names.into_iter().zip(by_key).map(member).collect::<Result<_>>()?, typed: false }))
}
