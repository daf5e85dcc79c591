//! Gives each key of a map its own column, while there are few enough of them.

use indexmap::IndexMap;

use super::key_census::{ColumnPath, KeyCensus, Sighting};
use crate::{
    Result,
    column::{Body, Column, ENTRY_KEY, ENTRY_VALUE, Leaf, List, Member, Object, Presence, Values},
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
#[derive(Default)]
struct Occurrences {
    slots: Vec<u32>,
    entries: Vec<u32>,
    places: Vec<i32>,
}

/// `None` when columns cannot hold the map: its keys are not text, a row repeats one, or a value is absent.
fn key_columns(present: &Presence, list: &List, path: ColumnPath, census: &mut KeyCensus) -> Result<Option<Object>> {
    let keys = list.items.field(ENTRY_KEY)?;
    let values = list.items.field(ENTRY_VALUE)?;
    let Some(keys) = keys.texts().filter(|_| values.occupied().is_all()) else { return Ok(None) };
    let mut by_key: IndexMap<&str, Occurrences, foldhash::fast::RandomState> = IndexMap::default();
    let mut is_sorted = true;
    for (rank, slot) in present.slots().into_iter().enumerate() {
        is_sorted &= keys[list.range(rank)].is_sorted();
        for (place, entry) in list.range(rank).enumerate() {
            let Ok(key) = str::from_utf8(keys[entry]) else { return Ok(None) };
            let found = by_key.entry(key).or_default();
            match found.slots.last() {
                None => census.add(Sighting { path: path.field(key), parent: path, is_key: true })?,
                Some(&last) if last == slot => return Ok(None),
                Some(_) => {}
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
    Ok(Some(Object { fields: by_key.into_iter().map(member).collect::<Result<_>>()?, typed: false }))
}
