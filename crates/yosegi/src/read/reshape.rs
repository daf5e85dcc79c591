//! Expand and flatten, applied to the rows of a spread.

use crate::{
    Result,
    column::{Body, Column, List, Member, Presence},
    options::reshape::{Link, Reshape},
};

pub(super) fn apply(reshape: &Reshape, mut rows: Column) -> Result<Column> {
    if !reshape.expand.is_empty() {
        rows = expand(reshape, rows)?;
    }
    let Some(links) = &reshape.flatten else { return Ok(rows) };
    let member = |link: &Link| Ok(Member::new(link.name.as_str(), follow(&rows, &link.path)?));
    Ok(Column::rows(rows.len, links.iter().map(member).collect::<Result<_>>()?, false))
}

fn follow(column: &Column, path: &[String]) -> Result<Column> {
    path.iter().try_fold(column.clone(), |column, name| column.field(name))
}

fn expand(reshape: &Reshape, mut rows: Column) -> Result<Column> {
    let mut parallel = Vec::new();
    for stage in &reshape.expand {
        parallel
            .push(stage.parallel.iter().map(|link| remove_array(&mut rows, &link.path)).collect::<Result<Vec<_>>>()?);
    }
    let mut origins: Vec<u32> = (0..rows.len as u32).collect();
    let (mut links, mut zipped): (Vec<Member>, Vec<Member>) = Default::default();
    for (stage, parallel) in reshape.expand.iter().zip(parallel) {
        let owner = links.last_mut().map_or(&mut rows, |link| &mut link.column);
        let Some((present, list)) = remove_array(owner, &stage.array.path)? else {
            return Ok(Column::rows(0, Vec::new(), false));
        };
        let mut parents = Vec::with_capacity(list.items.len);
        present.for_each(|rank, slot| parents.extend(list.range(rank).map(|_| slot as u32)));
        origins = parents.iter().map(|&parent| origins[parent as usize]).collect();
        for column in links.iter_mut().chain(&mut zipped).map(|link| &mut link.column).chain([&mut rows]) {
            *column = column.take(&parents)?;
        }
        links.push(Member::new(stage.array.name.as_str(), list.items));
        for (link, array) in stage.parallel.iter().zip(parallel) {
            zipped.extend(
                array
                    .map(|array| zip(&array, &origins))
                    .transpose()?
                    .map(|column| Member::new(link.name.as_str(), column)),
            );
        }
    }
    if let Some(Body::Object(root)) = rows.parts.first_mut().map(|part| &mut part.body) {
        for link in links.into_iter().chain(zipped) {
            root.fields.retain(|member| member.name != link.name);
            root.fields.push(link);
        }
    }
    Ok(rows)
}

/// For the output rows that come from each stored row, its elements in turn: padded with nulls, the excess dropped.
fn zip((present, list): &(Presence, List), origins: &[u32]) -> Result<Column> {
    let (rank_of, mut from, mut position) = (present.ranker(), Vec::new(), 0);
    let found = Presence::from_fn(origins.len(), |row| {
        position = if row > 0 && origins[row] == origins[row - 1] { position + 1 } else { 0 };
        let item = rank_of(origins[row]).and_then(|rank| list.range(rank as usize).nth(position));
        item.map(|item| from.push(item as u32)).is_some()
    });
    list.items.place(&from, &found)
}

/// The arrays at `path`, whose column is removed with its other types.
fn remove_array(owner: &mut Column, path: &[String]) -> Result<Option<(Presence, List)>> {
    // A union may have a second part, of empty arrays, after the one with the elements.
    let array = follow(owner, path)?.parts.into_iter().find_map(|part| match part.body {
        Body::List(list) if !list.entries => Some((part.present, list)),
        _ => None,
    });
    if array.is_some() {
        remove(owner, path);
    }
    Ok(array)
}

fn remove(column: &mut Column, path: &[String]) {
    for part in &mut column.parts {
        match (&mut part.body, path) {
            (Body::Object(object), [name]) => object.fields.retain(|member| *member.name != **name),
            (Body::Object(object), [name, rest @ ..]) => {
                object
                    .fields
                    .iter_mut()
                    .filter(|member| *member.name == **name)
                    .for_each(|member| remove(&mut member.column, rest));
            }
            _ => {}
        }
    }
}
