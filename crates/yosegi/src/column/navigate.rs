//! Stepping from a column to its fields and elements.

use serde::{Deserialize, Serialize};

use super::{Body, Column, ENTRY_KEY, ENTRY_VALUE, List, Member, Object, Part, Presence, offsets_from};
use crate::{Error, ErrorKind, Result, types::Logical};

/// One step of a path into nested values. In JSON it is a string or a number.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    /// The field with this name.
    Field(String),
    /// The array element at this position, from 0.
    Index(usize),
}

impl From<&str> for Step {
    fn from(name: &str) -> Self {
        Self::Field(name.to_owned())
    }
}

impl Column {
    /// The values at `path`, absent where a row has none.
    pub fn follow(&self, path: &[Step]) -> Result<Self> {
        path.iter().try_fold(self.clone(), |column, step| match step {
            Step::Field(name) => column.field(name),
            Step::Index(index) => column.element(*index),
        })
    }

    pub fn field(&self, name: &str) -> Result<Self> {
        self.field_where(|candidate| candidate == name.as_bytes())
    }

    /// The fields whose name matches, as one column.
    pub fn field_where(&self, matches: impl Fn(&[u8]) -> bool) -> Result<Self> {
        let mut found = Vec::new();
        for part in &self.parts {
            match &part.body {
                Body::Object(object) => {
                    let members = object.fields.iter().filter(|member| matches(member.name.as_bytes()));
                    found.extend(members.map(|member| member.column.clone()));
                }
                Body::List(list) if list.entries => {
                    let keys = list.items.field(ENTRY_KEY)?;
                    let keys = keys.texts().unwrap_or_default();
                    let last_match =
                        |rank| list.range(rank).rfind(|&item| keys.get(item).is_some_and(|key| matches(key)));
                    found.push(pick(&list.items.field(ENTRY_VALUE)?, &part.present, last_match)?);
                }
                _ => {}
            }
        }
        Self::overlay(self.len, found)
    }

    fn element(&self, index: usize) -> Result<Self> {
        let lists = self.parts.iter().filter_map(|part| match &part.body {
            Body::List(list) if !list.entries => {
                Some(pick(&list.items, &part.present, |rank| list.range(rank).nth(index)))
            }
            _ => None,
        });
        Self::overlay(self.len, lists.collect::<Result<_>>()?)
    }

    /// One column from several that never have a value in the same slot.
    pub fn overlay(len: usize, mut columns: Vec<Self>) -> Result<Self> {
        if columns.len() <= 1 {
            return Ok(columns.pop().unwrap_or(Self::absent(len)));
        }
        let merged = Self { len, parts: columns.iter().flat_map(|column| column.without_empties().parts).collect() };
        if merged.occupied().count() != merged.parts.iter().map(|part| part.present.count()).sum::<usize>() {
            let message = "a row has several fields whose names differ only in case; read with case sensitivity on";
            return Err(Error::new(ErrorKind::Mismatch, message));
        }
        Ok(merged)
    }

    /// Every slot as a string, if each holds one.
    pub fn texts(&self) -> Option<Vec<&[u8]>> {
        match self.parts.as_slice() {
            [] if self.len == 0 => Some(Vec::new()),
            [Part { present, body: Body::Leaf(leaf), .. }] if present.is_all() && leaf.logical == Logical::Plain => {
                let super::Values::String(texts) = &leaf.values else { return None };
                Some((0..self.len).map(|rank| texts.value(leaf.position(rank))).collect())
            }
            _ => None,
        }
    }

    /// The column without the empty arrays, empty objects and nulls that only stand for an absent value.
    pub fn without_empties(&self) -> Self {
        let parts = self.parts.iter().filter_map(Part::without_empties).collect();
        Self { len: self.len, parts }
    }
}

impl Part {
    pub fn without_empties(&self) -> Option<Self> {
        if !self.lossy {
            return Some(self.clone());
        }
        Some(match &self.body {
            Body::Null => return None,
            Body::Leaf(_) => Self::new(self.present.clone(), self.body.clone()),
            Body::List(list) => {
                let filled = Presence::from_fn(self.present.count(), |rank| !list.range(rank).is_empty());
                let mut offsets = list.offsets.to_vec();
                offsets.dedup();
                let list =
                    List { offsets: offsets_from(offsets), items: list.items.without_empties(), entries: list.entries };
                Self::new(self.present.keep_ranks(&filled), Body::List(list))
            }
            Body::Object(object) => {
                let cleaned = |member: &Member| Member::new(member.name.clone(), member.column.without_empties());
                let fields: Vec<Member> = object.fields.iter().map(cleaned).collect();
                let none = Presence::none(self.present.len());
                let filled = fields.iter().fold(none, |filled, member| filled.union(&member.column.occupied()));
                Self::new(self.present.intersect(&filled), Body::Object(Object { fields, typed: object.typed }))
            }
        })
    }
}

/// For each slot of `lists`, the item that `choose` names for its rank.
fn pick(items: &Column, lists: &Presence, choose: impl Fn(usize) -> Option<usize>) -> Result<Column> {
    let mut from = Vec::new();
    let found = Presence::from_fn(lists.count(), |rank| choose(rank).map(|item| from.push(item as u32)).is_some());
    items.place(&from, &lists.keep_ranks(&found))
}
