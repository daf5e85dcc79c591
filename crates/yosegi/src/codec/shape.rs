//! Turning values into a dictionary or runs, and choosing whether that pays.

use std::hash::{BuildHasher, Hash};

use arrow_array::BinaryArray;
use hashbrown::HashTable;

use super::{bounds::Bounds, encoding::Shape, integers::IntegerLayout, packed};
use crate::{
    Result,
    column::{Values, gather_numbers},
};

/// Values in the sections that an encoding stores.
pub(crate) struct Shaped {
    pub shape: Shape,
    pub values: Values,
    pub ids: Option<Vec<u32>>,
    pub runs: Option<Vec<u32>>,
}

/// A dictionary is given up when this many values hold almost no repeat.
const SAMPLE: usize = 1024;
/// Places for recent values, of which an eighth can be filled before they collide too often to help.
const RECENT_PLACES: usize = 2048;

impl Shaped {
    pub fn new(values: Values, shape: Shape) -> Result<Self> {
        let plain = Self { shape: Shape::Plain, values, ids: None, runs: None };
        match shape {
            Shape::Plain => Ok(plain),
            Shape::Runs => plain.into_runs(),
            Shape::Dictionary => plain.into_dictionary(None),
            Shape::DictionaryRuns => plain.into_runs()?.into_dictionary(None),
        }
    }

    /// The shape that should be smallest and quickest to read, with the bounds of the values.
    pub fn choose(values: Values) -> Result<(Self, Option<Bounds>)> {
        let count = values.len();
        let mut shaped = Self::new(values, Shape::Plain)?;
        let mut bounds = None;
        match &shaped.values {
            Values::Boolean(_) | Values::Bytes(_) => {}
            Values::Float(_) | Values::Double(_) => shaped = shaped.into_dictionary(Some(count / 4))?,
            Values::String(_) => shaped = shaped.into_text_shape()?,
            integers => {
                bounds = Bounds::of(integers);
                let width = match bounds {
                    Some(Bounds::Integer(min, max)) => IntegerLayout::for_bounds(min, max).width(),
                    _ => 0,
                };
                if width > 0 && has_long_runs(integers, if width == 1 { 8 } else { 3 }) {
                    shaped = shaped.into_runs()?;
                } else if width > 2 {
                    let narrower_ids = (count / 8).min(1 << (8 * (width.min(4) - 2)));
                    shaped = shaped.into_dictionary(Some(narrower_ids.saturating_sub(1)))?;
                }
            }
        }
        let bounds = bounds.or_else(|| Bounds::of(&shaped.values));
        Ok((shaped, bounds))
    }

    /// As [`Self::choose`] for strings that come as a dictionary, which need not be compared row by row.
    pub fn choose_by_ids(dictionary: &Values, ids: &[u32]) -> Result<(Self, Option<Bounds>)> {
        let (firsts, entries) =
            examine(dictionary, Distinct { count: dictionary.len(), most: None }).unwrap_or_default();
        let first_equal: Vec<i32> = entries.iter().map(|&entry| firsts[entry as usize] as i32).collect();
        let mut shaped =
            Self::new(Values::Integer(gather_numbers(&first_equal, ids)), Shape::Plain)?.into_text_shape()?;
        if let Values::Integer(positions) = &shaped.values {
            shaped.values = dictionary.gather(positions.inner().typed_data())?;
        }
        let bounds = Bounds::of(&shaped.values);
        Ok((shaped, bounds))
    }

    fn into_text_shape(self) -> Result<Self> {
        let shaped = if has_long_runs(&self.values, 4) { self.into_runs()? } else { self };
        let most = shaped.values.len() / 2;
        shaped.into_dictionary(Some(most))
    }

    /// Whether the ids take more room than the values.
    pub fn is_mostly_ids(&self) -> bool {
        self.ids
            .as_ref()
            .is_some_and(|ids| ids.len() * packed::width_of(self.values.len() as u64) > 16 * self.values.len())
    }

    fn into_runs(self) -> Result<Self> {
        let count = self.values.len();
        let starts = examine(&self.values, RunStarts(count));
        let ends = starts.iter().skip(1).copied().chain([count as u32]);
        let runs = starts.iter().zip(ends).map(|(start, end)| end - start).collect();
        Ok(Self { shape: Shape::Runs, values: self.values.gather(&starts)?, ids: None, runs: Some(runs) })
    }

    /// Stays as it is when there are more than `most` distinct values.
    fn into_dictionary(self, most: Option<usize>) -> Result<Self> {
        let Some((firsts, ids)) = examine(&self.values, Distinct { count: self.values.len(), most }) else {
            return Ok(self);
        };
        let shape = if self.runs.is_some() { Shape::DictionaryRuns } else { Shape::Dictionary };
        Ok(Self { shape, values: self.values.gather(&firsts)?, ids: Some(ids), runs: self.runs })
    }
}

/// A pass over values that needs only their identity.
trait Pass {
    type Output;

    fn run<K: Copy + Eq + Hash>(self, key: impl Fn(usize) -> K) -> Self::Output;
}

/// Floats are compared by their bits, which keeps −0.0 and each NaN.
fn examine<P: Pass>(values: &Values, pass: P) -> P::Output {
    match values {
        Values::Boolean(bits) => pass.run(|index| bits.value(index)),
        Values::Byte(numbers) => pass.run(|index| numbers[index]),
        Values::Short(numbers) => pass.run(|index| numbers[index]),
        Values::Integer(numbers) => pass.run(|index| numbers[index]),
        Values::Long(numbers) => pass.run(|index| numbers[index]),
        Values::Float(numbers) => pass.run(|index| numbers[index].to_bits()),
        Values::Double(numbers) => pass.run(|index| numbers[index].to_bits()),
        Values::String(blobs) | Values::Bytes(blobs) => {
            let offsets = blobs.value_offsets();
            match offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start).max() {
                Some(..8) => pass.run(|index| short_key(blobs, index)),
                Some(..24) => pass.run(|index| medium_key(blobs, index)),
                _ => pass.run(|index| blobs.value(index)),
            }
        }
    }
}

/// A blob of under 8 bytes and its length as one integer.
#[inline]
fn short_key(blobs: &BinaryArray, index: usize) -> u64 {
    let offsets = blobs.value_offsets();
    let (start, length) = (offsets[index] as usize, (offsets[index + 1] - offsets[index]) as usize);
    let word = match blobs.value_data()[start..].first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes) & ((1 << (8 * length)) - 1),
        None => blobs.value(index).iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    word | (length as u64) << 56
}

/// As [`short_key`], for under 24 bytes. Comparing words is faster than a call to `memcmp`.
#[inline]
fn medium_key(blobs: &BinaryArray, index: usize) -> (u128, u64) {
    const KEPT: [u8; 48] = {
        let mut mask = [0; 48];
        let mut at = 0;
        while at < 24 {
            mask[at] = 0xFF;
            at += 1;
        }
        mask
    };
    let words = |bytes: &[u8]| {
        let (low, high) = (bytes.first_chunk().copied(), bytes[16..].first_chunk().copied());
        (u128::from_le_bytes(low.unwrap_or_default()), u64::from_le_bytes(high.unwrap_or_default()))
    };
    let offsets = blobs.value_offsets();
    let (start, length) = (offsets[index] as usize, (offsets[index + 1] - offsets[index]) as usize);
    let (low, high) = match blobs.value_data().get(start..start + 24) {
        Some(bytes) => words(bytes),
        None => words(&[blobs.value(index), &[0; 24]].concat()),
    };
    let (low_mask, high_mask) = words(&KEPT[24 - length..][..24]);
    (low & low_mask, high & high_mask | (length as u64) << 56)
}

/// Whether runs average `length` values or more, judged by the start of the chunk.
fn has_long_runs(values: &Values, length: usize) -> bool {
    let count = values.len().min(4 * SAMPLE);
    count > 0 && examine(&values.slice(0, count), RunStarts(count)).len() * length <= count
}

struct RunStarts(usize);

impl Pass for RunStarts {
    type Output = Vec<u32>;

    fn run<K: Copy + Eq + Hash>(self, key: impl Fn(usize) -> K) -> Vec<u32> {
        let mut starts = vec![0; self.0];
        let mut found = self.0.min(1);
        for index in 1..self.0 {
            starts[found] = index as u32;
            found += usize::from(key(index) != key(index - 1));
        }
        starts.truncate(found);
        starts
    }
}

struct Distinct {
    count: usize,
    most: Option<usize>,
}

impl Pass for Distinct {
    /// Where each distinct value first appears, and the id of every value.
    type Output = Option<(Vec<u32>, Vec<u32>)>;

    fn run<K: Copy + Eq + Hash>(self, key: impl Fn(usize) -> K) -> Self::Output {
        let hasher = foldhash::fast::RandomState::default();
        let mut table: HashTable<(K, u32)> = HashTable::with_capacity(self.count.min(SAMPLE));
        let (mut firsts, mut ids) = (Vec::new(), vec![0; self.count]);
        // Most dictionaries are small, and one comparison is much quicker than a search of the table.
        let mut recent: Vec<Option<(K, u32)>> = vec![None; if self.count > RECENT_PLACES { RECENT_PLACES } else { 0 }];
        for (index, id) in ids.iter_mut().enumerate() {
            let value = key(index);
            let hash = hasher.hash_one(value);
            let place = recent.get_mut(hash as usize % RECENT_PLACES);
            if let Some(Some(known)) = place
                && known.0 == value
            {
                *id = known.1;
                continue;
            }
            if let Some(&known) = table.find(hash, |known| known.0 == value) {
                *id = known.1;
                place.into_iter().for_each(|place| *place = Some(known));
                continue;
            }
            if firsts.len() == RECENT_PLACES / 8 {
                recent.clear();
            }
            if self.most.is_some_and(|most| is_hopeless(firsts.len(), index, most)) {
                return None;
            }
            *id = firsts.len() as u32;
            firsts.push(index as u32);
            table.insert_unique(hash, (value, *id), |known| hasher.hash_one(known.0));
        }
        Some((firsts, ids))
    }
}

/// Drawing `seen` values from `most` would repeat about `seen² / (2 × most)` of them; far fewer means too many.
/// The estimate holds only until `most` are drawn.
fn is_hopeless(distinct: usize, seen: usize, most: usize) -> bool {
    distinct >= most || ((SAMPLE..=most).contains(&seen) && (seen - distinct) * 4 * most < seen * seen)
}
