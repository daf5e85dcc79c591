//! Columns from values that arrive one by one, with no schema and no tree per row.

use std::{hash::BuildHasher, sync::Arc};

use arrow_buffer::BooleanBuffer;
use hashbrown::HashTable;
use indexmap::IndexMap;

use super::key_census::{ColumnPath, KeyCensus, Sighting};
use crate::{
    Error, Result,
    column::{
        BlobBuilder, Body, Column, ENTRY_KEY, ENTRY_VALUE, Leaf, List, Member, Object, Part, Presence, Scalar, Values,
        decimal::{self, Storage},
        offsets_from,
    },
    limits,
    types::{ColumnType, Logical},
};

/// Each column has a bit per slot, so a spread ends early when it has this many between them.
const MAX_PRESENCE_BITS: usize = 1 << 29;

/// Where one value goes. Fill it before asking for the next.
#[derive(Debug)]
pub struct Place {
    node: usize,
    slot: u32,
}

/// An array that is being filled.
#[derive(Debug)]
pub struct ArrayPlace {
    node: usize,
}

/// An object that is being filled.
#[derive(Debug)]
pub struct ObjectPlace {
    node: usize,
    slot: u32,
    previous_field: Option<usize>,
}

/// Takes nested values of any types, in row order, and sorts them into columns.
#[derive(Debug)]
pub struct ValueBuilder<'a> {
    nodes: Vec<Node>,
    census: &'a mut KeyCensus,
    /// The root holds a file's rows, whose keys are always columns.
    holds_rows: bool,
    rows: u32,
    most_items: usize,
}

#[derive(Debug, Default)]
struct Node {
    name: Arc<str>,
    path: ColumnPath,
    depth: usize,
    next_slot: u32,
    /// The field that followed this one last time. Rows mostly repeat their order, which saves a lookup.
    next_field: usize,
    first_field: usize,
    nulls: Vec<u32>,
    leaves: Vec<LeafBuilder>,
    arrays: Items,
    objects: Vec<u32>,
    fields: IndexMap<Arc<str>, usize, foldhash::fast::RandomState>,
    entries: Option<Box<Entries>>,
}

/// The lists of a node, whose items are the slots of another.
#[derive(Debug, Default)]
struct Items {
    slots: Vec<u32>,
    starts: Vec<i32>,
    count: usize,
    node: usize,
}

#[derive(Debug, Default)]
struct Entries {
    values: Items,
    keys: BlobBuilder,
    /// The slot and number of each entry, to find a key that an object has twice.
    seen: HashTable<(u32, usize)>,
}

#[derive(Debug)]
struct LeafBuilder {
    stored_as: (ColumnType, Logical),
    slots: Vec<u32>,
    /// The bits of each number.
    words: Vec<i64>,
    blobs: BlobBuilder,
}

impl<'a> ValueBuilder<'a> {
    /// For the values of the column at `path`, or without one for whole rows.
    pub(crate) fn new(census: &'a mut KeyCensus, path: Option<ColumnPath>) -> Self {
        let root = Node { path: path.unwrap_or_default(), ..Node::default() };
        Self { nodes: vec![root], census, holds_rows: path.is_none(), rows: 0, most_items: 0 }
    }

    pub(crate) fn next_row(&mut self) -> Place {
        self.rows += 1;
        Place { node: 0, slot: self.rows - 1 }
    }

    pub(crate) fn is_full(&self, spread_rows: usize) -> bool {
        let rows = self.rows as usize;
        rows >= spread_rows || self.nodes.len() * rows.max(self.most_items) > MAX_PRESENCE_BITS
    }

    #[inline]
    fn claim(&mut self, place: &Place) -> Result<&mut Node> {
        let node = &mut self.nodes[place.node];
        if place.slot < node.next_slot {
            return Err(duplicate_key(&node.name));
        }
        node.next_slot = place.slot + 1;
        Ok(node)
    }

    /// An explicit null, which is kept apart from an absent field.
    pub fn null(&mut self, place: Place) -> Result<()> {
        self.claim(&place)?.nulls.push(place.slot);
        Ok(())
    }

    /// A value that is neither null nor nested.
    #[inline(always)]
    pub fn scalar(&mut self, place: Place, scalar: Scalar<'_>) -> Result<()> {
        use ColumnType::{Boolean, Bytes, Double, Float, Integer, Long, String};
        let (node, slot) = (self.claim(&place)?, place.slot);
        match scalar {
            Scalar::Boolean(value) => node.leaf(Boolean, Logical::Plain, slot).words.push(value.into()),
            Scalar::Integer(value) => node.leaf(Long, Logical::Plain, slot).words.push(value),
            Scalar::Float(value) => node.leaf(Float, Logical::Plain, slot).words.push(value.to_bits().into()),
            Scalar::Double(value) => node.leaf(Double, Logical::Plain, slot).words.push(value.to_bits() as i64),
            Scalar::Text(text) => node.leaf(String, Logical::Plain, slot).blobs.push(text),
            Scalar::Bytes(bytes) => node.leaf(Bytes, Logical::Plain, slot).blobs.push(bytes),
            Scalar::Number(text) => node.leaf(String, Logical::Number, slot).blobs.push(text),
            Scalar::Uuid(bytes) => node.leaf(Bytes, Logical::Uuid, slot).blobs.push(bytes),
            Scalar::Date(days) => node.leaf(Integer, Logical::Date, slot).words.push(days.into()),
            Scalar::Time(ticks, unit) => node.leaf(Long, Logical::Time(unit), slot).words.push(ticks),
            Scalar::Duration(ticks, unit) => node.leaf(Long, Logical::Duration(unit), slot).words.push(ticks),
            Scalar::Timestamp { ticks, unit, utc } => {
                node.leaf(Long, if utc { Logical::Timestamp(unit) } else { Logical::LocalTimestamp(unit) }, slot)
                    .words
                    .push(ticks);
            }
            Scalar::Decimal(unscaled, scale) => node.add_decimal(unscaled, scale, slot),
        }
        Ok(())
    }

    /// Starts an array, which ends when the next value outside it begins.
    #[inline]
    pub fn array(&mut self, place: Place) -> Result<ArrayPlace> {
        if self.claim(&place)?.arrays.slots.is_empty() {
            let path = self.nodes[place.node].path;
            self.nodes[place.node].arrays.node =
                self.add_node(place.node, "", Sighting { path: path.element(), parent: path, is_key: false })?;
        }
        self.nodes[place.node].arrays.start(place.slot);
        Ok(ArrayPlace { node: place.node })
    }

    /// The place of the next element.
    #[inline]
    pub fn element(&mut self, array: &ArrayPlace) -> Place {
        let items = &mut self.nodes[array.node].arrays;
        self.most_items = self.most_items.max(items.count);
        items.next()
    }

    /// Starts an object, which ends when the next value outside it begins.
    #[inline]
    pub fn object(&mut self, place: Place) -> Result<ObjectPlace> {
        if self.claim(&place)?.objects.is_empty() {
            self.choose_object_form(place.node)?;
        }
        let node = &mut self.nodes[place.node];
        node.objects.push(place.slot);
        node.entries.iter_mut().for_each(|entries| entries.values.start(place.slot));
        Ok(ObjectPlace { node: place.node, slot: place.slot, previous_field: None })
    }

    /// The place of the value for `key`. An object cannot have a key twice.
    #[inline]
    pub fn field(&mut self, object: &mut ObjectPlace, key: &str) -> Result<Place> {
        if let Some(entries) = &mut self.nodes[object.node].entries {
            self.most_items = self.most_items.max(entries.values.count);
            return entries.add(object.slot, key);
        }
        let expected = object
            .previous_field
            .map_or(self.nodes[object.node].first_field, |previous| self.nodes[previous].next_field);
        let node = if expected != 0 && is_same_name(&self.nodes[expected].name, key) {
            expected
        } else {
            self.find_field(object, key)?
        };
        object.previous_field = Some(node);
        Ok(Place { node, slot: object.slot })
    }

    fn find_field(&mut self, object: &ObjectPlace, key: &str) -> Result<usize> {
        let found = match self.nodes[object.node].fields.get(key) {
            Some(&known) => known,
            None => {
                let (parent, is_key) = (self.nodes[object.node].path, object.node != 0 || !self.holds_rows);
                let added = self.add_node(object.node, key, Sighting { path: parent.field(key), parent, is_key })?;
                let name = self.nodes[added].name.clone();
                self.nodes[object.node].fields.insert(name, added);
                added
            }
        };
        match object.previous_field {
            Some(previous) => self.nodes[previous].next_field = found,
            None => self.nodes[object.node].first_field = found,
        }
        Ok(found)
    }

    #[cold]
    fn choose_object_form(&mut self, node: usize) -> Result<()> {
        let path = self.nodes[node].path;
        if self.census.wants_entries(path) {
            let entry = path.element();
            self.census.add(Sighting { path: entry, parent: path, is_key: false })?;
            let values =
                self.add_node(node, "", Sighting { path: entry.field(ENTRY_VALUE), parent: entry, is_key: false })?;
            self.nodes[node].entries =
                Some(Box::new(Entries { values: Items { node: values, ..Items::default() }, ..Entries::default() }));
        }
        Ok(())
    }

    #[cold]
    fn add_node(&mut self, parent: usize, name: &str, sighting: Sighting) -> Result<usize> {
        let depth = self.nodes[parent].depth + 1;
        limits::check_nesting(depth)?;
        self.census.add(sighting)?;
        self.nodes.push(Node { name: name.into(), path: sighting.path, depth, ..Node::default() });
        Ok(self.nodes.len() - 1)
    }

    /// The column of everything so far. The builder starts again, empty.
    pub(crate) fn finish(&mut self) -> Result<Column> {
        let root = Node { path: self.nodes[0].path, ..Node::default() };
        let mut nodes = std::mem::replace(&mut self.nodes, vec![root]);
        self.most_items = 0;
        finish_node(&mut nodes, 0, std::mem::take(&mut self.rows) as usize)
    }
}

/// Most names are short enough for two overlapping comparisons, which cost much less than a call to `memcmp`.
#[inline(always)]
fn is_same_name(left: &str, right: &str) -> bool {
    fn ends_match<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk::<N>() && left.last_chunk::<N>() == right.last_chunk::<N>()
    }
    let (left, right) = (left.as_bytes(), right.as_bytes());
    left.len() == right.len()
        && match left.len() {
            1 => ends_match::<1>(left, right),
            2..4 => ends_match::<2>(left, right),
            4..8 => ends_match::<4>(left, right),
            8..=16 => ends_match::<8>(left, right),
            _ => left == right,
        }
}

fn duplicate_key(key: &str) -> Error {
    Error::input(format!("an object has the key {key:?} twice"))
}

impl Items {
    #[inline]
    fn start(&mut self, slot: u32) {
        self.slots.push(slot);
        self.starts.push(self.count as i32);
    }

    #[inline]
    fn next(&mut self) -> Place {
        self.count += 1;
        Place { node: self.node, slot: self.count as u32 - 1 }
    }

    fn into_part(mut self, len: usize, items: Column, entries: bool) -> Part {
        self.starts.push(self.count as i32);
        Part::new(
            Presence::from_slots(&self.slots, len),
            Body::List(List { offsets: offsets_from(self.starts), items, entries }),
        )
    }
}

impl Entries {
    fn add(&mut self, slot: u32, key: &str) -> Result<Place> {
        let (keys, hasher) = (&self.keys, foldhash::fast::FixedState::default());
        let hash = hasher.hash_one((slot, key.as_bytes()));
        if self.seen.find(hash, |&(own_slot, entry)| own_slot == slot && keys.get(entry) == key.as_bytes()).is_some() {
            return Err(duplicate_key(key));
        }
        self.seen
            .insert_unique(hash, (slot, self.values.count), |&(slot, entry)| hasher.hash_one((slot, keys.get(entry))));
        self.keys.push(key.as_bytes());
        Ok(self.values.next())
    }
}

impl Node {
    #[inline]
    fn leaf(&mut self, column_type: ColumnType, logical: Logical, slot: u32) -> &mut LeafBuilder {
        let stored_as = (column_type, logical);
        let index =
            self.leaves.iter().position(|leaf| leaf.stored_as == stored_as).unwrap_or_else(|| self.add_leaf(stored_as));
        let leaf = &mut self.leaves[index];
        leaf.slots.push(slot);
        leaf
    }

    #[cold]
    fn add_leaf(&mut self, stored_as: (ColumnType, Logical)) -> usize {
        self.leaves.push(LeafBuilder {
            stored_as,
            slots: Vec::new(),
            words: Vec::new(),
            blobs: BlobBuilder::default(),
        });
        self.leaves.len() - 1
    }

    fn add_decimal(&mut self, unscaled: arrow_buffer::i256, scale: i8, slot: u32) {
        let (small, logical) = (unscaled.as_i128(), Logical::Decimal(scale));
        match Storage::choose(unscaled.to_i128().map_or(u128::MAX, i128::unsigned_abs), scale) {
            Storage::Long => self.leaf(ColumnType::Long, logical, slot).words.push(small as i64),
            Storage::Double => {
                let number = small as i64 as f64 / decimal::double_factor(scale);
                self.leaf(ColumnType::Double, logical, slot).words.push(number.to_bits() as i64);
            }
            Storage::Text => {
                let blobs = &mut self.leaf(ColumnType::String, logical, slot).blobs;
                decimal::write_plain(unscaled, scale, &mut blobs.data);
                blobs.end_value();
            }
        }
    }
}

impl LeafBuilder {
    fn into_part(self, len: usize) -> Result<Part> {
        let (words, (column_type, logical)) = (self.words, self.stored_as);
        let values = match column_type {
            ColumnType::Boolean => Values::Boolean(BooleanBuffer::collect_bool(words.len(), |index| words[index] != 0)),
            ColumnType::Integer => Values::Integer(words.iter().map(|&word| word as i32).collect()),
            ColumnType::Float => Values::Float(words.iter().map(|&word| f32::from_bits(word as u32)).collect()),
            ColumnType::Double => Values::Double(arrow_buffer::Buffer::from_vec(words).into()),
            ColumnType::String => Values::String(self.blobs.finish()?),
            ColumnType::Bytes => Values::Bytes(self.blobs.finish()?),
            _ => Values::Long(words.into()),
        };
        Ok(Part::new(Presence::from_slots(&self.slots, len), Body::Leaf(Leaf { values, logical, ids: None })))
    }
}

fn finish_node(nodes: &mut [Node], index: usize, len: usize) -> Result<Column> {
    let node = std::mem::take(&mut nodes[index]);
    let mut parts = node.leaves.into_iter().map(|leaf| leaf.into_part(len)).collect::<Result<Vec<_>>>()?;
    if !node.arrays.slots.is_empty() {
        let items = finish_node(nodes, node.arrays.node, node.arrays.count)?;
        parts.push(node.arrays.into_part(len, items, false));
    }
    if let Some(entries) = node.entries {
        let Entries { values, keys, .. } = *entries;
        let keys = Column::of(Presence::all(values.count), Body::Leaf(Leaf::plain(Values::String(keys.finish()?))));
        let pair = vec![
            Member::new(ENTRY_KEY, keys),
            Member::new(ENTRY_VALUE, finish_node(nodes, values.node, values.count)?),
        ];
        let items = Column::rows(values.count, pair, true);
        parts.push(values.into_part(len, items, true));
    } else if !node.objects.is_empty() {
        let fields =
            node.fields.into_iter().map(|(name, field)| Ok(Member::new(name, finish_node(nodes, field, len)?)));
        let object = Object { fields: fields.collect::<Result<_>>()?, typed: false };
        parts.push(Part::new(Presence::from_slots(&node.objects, len), Body::Object(object)));
    }
    if !node.nulls.is_empty() {
        parts.push(Part::new(Presence::from_slots(&node.nulls, len), Body::Null));
    }
    Ok(Column { len, parts })
}
