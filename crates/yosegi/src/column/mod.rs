//! One column of one spread in memory: what the decoders produce and the encoders consume.
//!
//! A [`Column`] is a list of [`Part`]s that hold disjoint slots, one part per type, so a union is nothing special.
//! Values are dense, one per slot that the part holds, which keeps sparse columns small.

pub(crate) mod decimal;
mod navigate;
mod presence;
mod scalar;
mod take;
mod values;

use std::sync::Arc;

use arrow_buffer::{OffsetBuffer, ScalarBuffer};
pub use navigate::Step;
pub(crate) use presence::Presence;
pub use scalar::Scalar;
pub(crate) use values::{BlobBuilder, Values, blobs_from, gather_numbers, match_values, offsets_from, running_totals};

use crate::{Result, types::Logical};

/// The field names of one entry of a map, or of an object with too many keys.
pub(crate) const ENTRY_KEY: &str = "key";
pub(crate) const ENTRY_VALUE: &str = "value";

/// A slot that no part holds is absent.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub len: usize,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub present: Presence,
    pub body: Body,
    /// From a file without the extension, where an empty or null value may equally be an absent one.
    pub lossy: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// An explicit null, as opposed to an absent value.
    Null,
    Leaf(Leaf),
    List(List),
    Object(Object),
}

#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    pub values: Values,
    pub logical: Logical,
    /// When set, `values` is a dictionary and this holds one position in it per present slot.
    pub ids: Option<ScalarBuffer<u32>>,
}

#[derive(Clone, Debug)]
pub(crate) struct List {
    /// One range per present slot. Together they cover `items` exactly.
    pub offsets: OffsetBuffer<i32>,
    pub items: Column,
    /// The items are the key and value pairs of a map or an object.
    pub entries: bool,
}

/// Fields have as many slots as the object's column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object {
    pub fields: Vec<Member>,
    /// Written from a struct type, where a field without a value is null rather than absent.
    pub typed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: Arc<str>,
    pub column: Column,
    /// For a map whose keys were not sorted, the place of this key among those of each row.
    pub places: Option<Column>,
}

impl Member {
    pub fn new(name: impl Into<Arc<str>>, column: Column) -> Self {
        Self { name: name.into(), column, places: None }
    }
}

impl Part {
    pub fn new(present: Presence, body: Body) -> Self {
        Self { present, body, lossy: false }
    }

    /// The type's name in messages.
    pub fn type_name(&self) -> String {
        match &self.body {
            Body::Null => "NULL".into(),
            Body::Leaf(leaf) if leaf.logical == Logical::Plain => leaf.values.column_type().name().into(),
            Body::Leaf(leaf) => leaf.logical.to_string(),
            Body::List(list) if list.entries => "MAP".into(),
            Body::List(_) => "ARRAY".into(),
            Body::Object(_) => "SPREAD".into(),
        }
    }
}

impl Column {
    pub fn absent(len: usize) -> Self {
        Self { len, parts: Vec::new() }
    }

    pub fn of(present: Presence, body: Body) -> Self {
        Self { len: present.len(), parts: vec![Part::new(present, body)] }
    }

    /// An object in every slot, as the rows of a spread are.
    pub fn rows(len: usize, fields: Vec<Member>, typed: bool) -> Self {
        Self::of(Presence::all(len), Body::Object(Object { fields, typed }))
    }

    /// The slots that hold anything, explicit nulls included.
    pub fn occupied(&self) -> Presence {
        self.slots_of(|_| true)
    }

    pub fn slots_of(&self, wanted: impl Fn(&Part) -> bool) -> Presence {
        let sets = self.parts.iter().filter(|part| wanted(part)).map(|part| part.present.clone());
        sets.reduce(|all, next| all.union(&next)).unwrap_or_else(|| Presence::none(self.len))
    }
}

impl Leaf {
    pub fn plain(values: Values) -> Self {
        Self { values, logical: Logical::Plain, ids: None }
    }

    /// The position in `values` of the value with this rank.
    #[inline]
    pub fn position(&self, rank: usize) -> usize {
        self.ids.as_ref().map_or(rank, |ids| ids[rank] as usize)
    }

    /// One value per present slot.
    pub fn dense_values(&self) -> Result<Values> {
        self.ids.as_ref().map_or_else(|| Ok(self.values.clone()), |ids| self.values.gather(ids))
    }

    /// The same leaf without a dictionary that is longer than its ids, so that work per value is not wasted.
    pub fn compact(&self) -> Result<Self> {
        match &self.ids {
            Some(ids) if ids.len() < self.values.len() => {
                Ok(Self { values: self.values.gather(ids)?, logical: self.logical, ids: None })
            }
            _ => Ok(self.clone()),
        }
    }
}

impl List {
    pub fn range(&self, rank: usize) -> std::ops::Range<usize> {
        self.offsets[rank] as usize..self.offsets[rank + 1] as usize
    }
}
