//! Decides which maps and objects have too many keys for a column each.
//!
//! Paths are known by a hash. A collision could only make an object be stored as entries, which loses nothing.

use std::{hash::BuildHasher, sync::Arc};

use foldhash::{HashMap, HashSet};

use crate::{
    Error, Result,
    limits::{self, MAX_KEY_COLUMNS, MAX_KEY_SUBTREE},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ColumnPath(u64);

impl ColumnPath {
    pub fn field(self, name: &str) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one((self.0, name)))
    }

    pub fn element(self) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one(self.0))
    }
}

/// A column under its parent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub path: ColumnPath,
    pub parent: ColumnPath,
    /// It is there for a key, so its parent could be stored as entries instead.
    pub is_key: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    parent: Option<ColumnPath>,
    keys: usize,
    columns_below: usize,
    most_below_one_child: usize,
}

/// The columns of one spread or of a whole file.
#[derive(Debug, Default)]
pub(crate) struct KeyCensus {
    as_entries: Arc<HashSet<ColumnPath>>,
    tallies: HashMap<ColumnPath, Tally>,
    sightings: Vec<Sighting>,
    /// Whether columns were built for something that has since turned out to need entries.
    is_stale: bool,
}

impl KeyCensus {
    /// An empty census that knows what this one has decided.
    pub fn fresh(&self) -> Self {
        Self { as_entries: self.as_entries.clone(), ..Self::default() }
    }

    pub fn wants_entries(&self, path: ColumnPath) -> bool {
        self.as_entries.contains(&path)
    }

    /// Runs `build` again for as long as it finds another object with too many keys.
    pub fn settle<T>(&mut self, mut build: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            match build(self) {
                Err(_) if self.is_stale => *self = self.fresh(),
                done => return done,
            }
        }
    }

    /// Counts a column. The error for too many keys is for [`Self::settle`] to catch.
    pub fn add(&mut self, sighting: Sighting) -> Result<()> {
        if self.count(sighting) {
            self.sightings.push(sighting);
        }
        if self.is_stale {
            return Err(Error::limit("an object has too many keys for a column each"));
        }
        limits::check_columns(self.tallies.get(&ColumnPath::default()).map_or(0, |root| root.columns_below))
    }

    /// Adds a spread's columns to the file's. False means that the spread must be built again.
    pub fn admit(&mut self, spread: &Self) -> Result<bool> {
        for &path in spread.as_entries.iter() {
            self.turn_to_entries(path);
        }
        self.is_stale = false;
        for &sighting in &spread.sightings {
            if sighting.is_key && self.wants_entries(sighting.parent) {
                return Ok(false);
            }
            match self.add(sighting) {
                Err(_) if self.is_stale => return Ok(false),
                counted => counted?,
            }
        }
        self.sightings.clear();
        Ok(true)
    }

    /// Whether the column is new.
    fn count(&mut self, Sighting { path, parent, is_key }: Sighting) -> bool {
        if self.tallies.entry(path).or_default().parent.replace(parent).is_some() {
            return false;
        }
        self.tallies.entry(parent).or_default().keys += usize::from(is_key);
        let (mut next, mut below_child, mut crowded) = (Some(parent), 0, None);
        while let Some(ancestor) = next {
            let tally = self.tallies.entry(ancestor).or_default();
            tally.columns_below += 1;
            tally.most_below_one_child = tally.most_below_one_child.max(below_child);
            // An object is not to blame for the columns of one crowded field.
            let spread_out = tally.columns_below.saturating_sub(tally.most_below_one_child);
            if tally.keys > MAX_KEY_COLUMNS || (tally.keys > 0 && spread_out > MAX_KEY_SUBTREE) {
                crowded.get_or_insert(ancestor);
            }
            (next, below_child) = (tally.parent, tally.columns_below);
        }
        crowded.into_iter().for_each(|path| self.turn_to_entries(path));
        true
    }

    fn turn_to_entries(&mut self, path: ColumnPath) {
        if self.wants_entries(path) {
            return;
        }
        Arc::make_mut(&mut self.as_entries).insert(path);
        self.is_stale = true;
        let own = self.tallies.entry(path).or_default();
        let (mut next, removed) = (own.parent, own.columns_below);
        *own = Tally { parent: own.parent, ..Tally::default() };
        while let Some(tally) = next.and_then(|ancestor| self.tallies.get_mut(&ancestor)) {
            tally.columns_below = tally.columns_below.saturating_sub(removed);
            next = tally.parent;
        }
    }
}
