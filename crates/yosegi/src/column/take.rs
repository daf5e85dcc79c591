//! Picking, moving and repeating the slots of a column.

use std::ops::Range;

use super::{Body, Column, Leaf, List, Member, Object, Part, Presence, gather_numbers, offsets_from};
use crate::{Error, Result, limits::MAX_ELEMENTS};

impl Column {
    /// The column whose slots are those named by `from`.
    pub fn take(&self, from: &[u32]) -> Result<Self> {
        self.place(from, &Presence::all(from.len()))
    }

    /// The column whose slots are those in `kept`.
    pub fn only(&self, kept: &Presence) -> Result<Self> {
        match self.parts.as_slice() {
            // Values are dense, so nothing moves where one part has just these slots.
            [part @ Part { present, body: Body::Leaf(_) | Body::List(_), .. }]
                if present.count() == kept.count() && present.intersect(kept).count() == kept.count() =>
            {
                Ok(Self {
                    len: kept.count(),
                    parts: vec![Part { present: Presence::all(kept.count()), ..part.clone() }],
                })
            }
            _ => self.take(&kept.slots()),
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        if range.len() == self.len {
            return self.clone();
        }
        Self { len: range.len(), parts: self.parts.iter().map(|part| part.slice(range.clone())).collect() }
    }

    /// The column that has this one's slots `from` in the slots `at`, and is absent elsewhere.
    pub fn place(&self, from: &[u32], at: &Presence) -> Result<Self> {
        let parts = self.parts.iter().map(|part| part.place(from, at)).collect::<Result<_>>()?;
        Ok(Self { len: at.len(), parts })
    }

    /// The same column, absent outside `kept`.
    pub fn restrict(&self, kept: &Presence) -> Result<Self> {
        let parts = self.parts.iter().map(|part| part.restrict(kept)).collect::<Result<_>>()?;
        Ok(Self { len: self.len, parts })
    }
}

impl Part {
    fn slice(&self, range: Range<usize>) -> Self {
        let present = self.present.slice(range.clone());
        let (first, count) = (self.present.slice(0..range.start).count(), present.count());
        let body = match &self.body {
            Body::Null => Body::Null,
            Body::Leaf(leaf) => Body::Leaf(match &leaf.ids {
                Some(ids) => Leaf { ids: Some(ids.slice(first, count)), ..leaf.clone() },
                None => Leaf { values: leaf.values.slice(first, count), logical: leaf.logical, ids: None },
            }),
            Body::List(list) => {
                Body::List(List::from_offsets(&list.offsets[first..=first + count], &list.items, list.entries))
            }
            Body::Object(object) => {
                let slice = |Member { name, column, places }: &Member| Member {
                    name: name.clone(),
                    column: column.slice(range.clone()),
                    places: places.as_ref().map(|places| places.slice(range.clone())),
                };
                Body::Object(Object { fields: object.fields.iter().map(slice).collect(), typed: object.typed })
            }
        };
        Self { present, body, lossy: self.lossy }
    }

    pub fn restrict(&self, kept: &Presence) -> Result<Self> {
        let common = self.present.intersect(kept);
        if common.count() == self.present.count() {
            return Ok(self.clone());
        }
        self.place(&common.slots(), &common)
    }

    fn place(&self, from: &[u32], at: &Presence) -> Result<Self> {
        let mut held = Vec::new();
        let (present, ranks) = if self.present.is_all() {
            (at.clone(), from)
        } else {
            let rank_of = self.present.ranker();
            let found =
                Presence::from_fn(from.len(), |index| rank_of(from[index]).map(|rank| held.push(rank)).is_some());
            (at.keep_ranks(&found), held.as_slice())
        };
        let body = match &self.body {
            Body::Null => Body::Null,
            Body::Leaf(leaf) => Body::Leaf(leaf.take(ranks)),
            Body::List(list) => Body::List(list.take(ranks)?),
            Body::Object(object) => {
                let fields = object.fields.iter().map(|member| member.place(from, at)).collect::<Result<_>>()?;
                Body::Object(Object { fields, typed: object.typed })
            }
        };
        Ok(Self { present, body, lossy: self.lossy })
    }
}

impl Member {
    fn place(&self, from: &[u32], at: &Presence) -> Result<Self> {
        let places = self.places.as_ref().map(|places| places.place(from, at)).transpose()?;
        Ok(Self { name: self.name.clone(), column: self.column.place(from, at)?, places })
    }
}

impl Leaf {
    /// Copies no value: the old ones become the dictionary.
    pub fn take(&self, ranks: &[u32]) -> Self {
        let ids = self.ids.as_ref().map_or_else(|| ranks.to_vec().into(), |ids| gather_numbers(ids, ranks));
        Self { values: self.values.clone(), logical: self.logical, ids: Some(ids) }
    }
}

impl List {
    pub fn take(&self, ranks: &[u32]) -> Result<Self> {
        let ranges = ranks.iter().map(|&rank| self.range(rank as usize));
        Self::from_ranges(ranges, &self.items, self.entries)
    }

    /// Lists of the part of `items` that `offsets` cover.
    pub fn from_offsets(offsets: &[i32], items: &Column, entries: bool) -> Self {
        let (start, end) = (offsets[0], offsets[offsets.len() - 1]);
        let offsets = offsets_from(offsets.iter().map(|offset| offset - start).collect());
        Self { offsets, items: items.slice(start as usize..end as usize), entries }
    }

    /// A list per range of `items`.
    pub fn from_ranges(ranges: impl Iterator<Item = Range<usize>>, items: &Column, entries: bool) -> Result<Self> {
        let (mut offsets, mut from) = (vec![0], Vec::new());
        for range in ranges {
            if from.len() + range.len() > MAX_ELEMENTS {
                return Err(Error::too_large(format!("more array elements than the limit of {MAX_ELEMENTS}")));
            }
            from.extend(range.start as u32..range.end as u32);
            offsets.push(from.len() as i32);
        }
        Ok(Self { offsets: offsets_from(offsets), items: items.take(&from)?, entries })
    }
}
