//! The row filter: which rows of a decoded column can pass a check. A dictionary is tested once.

use std::ops::RangeBounds;

use arrow_array::{Array, ArrayRef, BinaryArray, cast::AsArray, types::*};
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_schema::DataType;

use super::{
    convert::convert,
    predicate::{Check, Condition, NAN_KEY, Verdict, float_key},
    to_arrow::to_strings,
};
use crate::{
    Result,
    column::{Body, Column, Leaf, Presence},
};

impl Verdict for Presence {
    fn and(self, other: Self) -> Self {
        self.intersect(&other)
    }

    fn or(self, other: Self) -> Self {
        self.union(&other)
    }

    fn is_false(&self) -> bool {
        self.count() == 0
    }
}

/// A value that does not fit the requested type passes, so that reading the row reports it or makes it null.
pub(super) fn passing_slots(column: &Column, check: &Check) -> Result<Presence> {
    let wants_null = matches!(check.condition, Condition::Null) && !check.negated;
    let with_value = column.slots_of(|part| !matches!(part.body, Body::Null));
    let mut passing = if wants_null { with_value.complement() } else { Presence::none(column.len) };
    for part in &column.parts {
        passing = passing.union(&match &part.body {
            Body::Null => continue,
            Body::Leaf(leaf) => part.present.keep_ranks(&passing_ranks(&leaf.compact()?, check, part.present.count())?),
            _ => part.present.clone(),
        });
    }
    Ok(passing)
}

fn passing_ranks(leaf: &Leaf, check: &Check, count: usize) -> Result<Presence> {
    let mut values = convert(leaf, &check.data_type, false)?;
    if check.data_type == DataType::Utf8 && matches!(check.condition, Condition::Null) && !check.negated {
        // Bytes that are not UTF-8 do not fit a string either.
        values = std::sync::Arc::new(to_strings(values.as_binary()));
    }
    let mut passes = test_values(&values, check);
    if let Some(fitting) = values.logical_nulls() {
        passes = &passes | &!fitting.inner();
    }
    let passes = Presence::from_bits(passes);
    Ok(match &leaf.ids {
        None => passes,
        Some(_) if passes.is_all() => Presence::all(count),
        Some(_) if passes.count() == 0 => Presence::none(count),
        Some(ids) => {
            let table = passes.scatter(|_| true);
            Presence::from_bits(test_each(ids, |id| table[id as usize]))
        }
    })
}

fn test_values(values: &ArrayRef, check: &Check) -> BooleanBuffer {
    let holds = match &check.condition {
        Condition::Null => BooleanBuffer::new_unset(values.len()),
        Condition::Between(..) | Condition::Among(_) => return with_keys(values, TestKeys(check)),
        condition => test_texts(values.as_binary(), condition),
    };
    if check.negated { !&holds } else { holds }
}

/// A pass over numbers by their keys.
pub(super) trait KeyPass {
    type Output;

    fn run<T: Copy, K: Key>(self, values: &[T], key: impl Fn(T) -> K, is_float: bool) -> Self::Output;
}

/// A key in the narrowest type that holds it, since narrow comparisons vectorise.
pub(super) trait Key: Copy + Ord + Into<i128> + TryFrom<i128> {
    const RANGE: (i128, i128);
}

macro_rules! keys {
    ($($key:ty)*) => {$(impl Key for $key {
        const RANGE: (i128, i128) = (<$key>::MIN as i128, <$key>::MAX as i128);
    })*};
}
keys!(i32 i64 i128);

/// For an array of a type that the binder accepts for numeric conditions.
pub(super) fn with_keys<P: KeyPass>(array: &ArrayRef, pass: P) -> P::Output {
    let data = array.to_data();
    match (array.data_type(), array.data_type().primitive_width()) {
        (DataType::Boolean, _) => pass.run(&array.as_boolean().values().iter().collect::<Vec<_>>(), i32::from, false),
        (DataType::Float32, _) => {
            pass.run(array.as_primitive::<Float32Type>().values(), |value| float_key(value.into()), true)
        }
        (DataType::Float64, _) => pass.run(array.as_primitive::<Float64Type>().values(), float_key, true),
        (DataType::UInt8, _) => pass.run(&data.buffer::<u8>(0)[..array.len()], i32::from, false),
        (DataType::UInt16, _) => pass.run(&data.buffer::<u16>(0)[..array.len()], i32::from, false),
        (DataType::UInt32, _) => pass.run(&data.buffer::<u32>(0)[..array.len()], i64::from, false),
        (DataType::UInt64, _) => pass.run(&data.buffer::<u64>(0)[..array.len()], i128::from, false),
        (_, Some(1)) => pass.run(&data.buffer::<i8>(0)[..array.len()], i32::from, false),
        (_, Some(2)) => pass.run(&data.buffer::<i16>(0)[..array.len()], i32::from, false),
        (_, Some(4)) => pass.run(&data.buffer::<i32>(0)[..array.len()], i32::from, false),
        (_, Some(8)) => pass.run(&data.buffer::<i64>(0)[..array.len()], i64::from, false),
        _ => pass.run(&data.buffer::<i128>(0)[..array.len()], i128::from, false),
    }
}

struct TestKeys<'a>(&'a Check);

impl KeyPass for TestKeys<'_> {
    type Output = BooleanBuffer;

    fn run<T: Copy, K: Key>(self, values: &[T], key: impl Fn(T) -> K, is_float: bool) -> BooleanBuffer {
        let holds = match self.0.condition {
            Condition::Between(low, high) => {
                match (K::try_from(low.max(K::RANGE.0)), K::try_from(high.min(K::RANGE.1))) {
                    (Ok(low), Ok(high)) => test_each(values, |value| (low <= key(value)) & (key(value) <= high)),
                    _ => BooleanBuffer::new_unset(values.len()),
                }
            }
            Condition::Among(ref keys) => test_each(values, |value| keys.binary_search(&key(value).into()).is_ok()),
            _ => BooleanBuffer::new_set(values.len()),
        };
        match (self.0.negated, is_float) {
            (false, _) => holds,
            (true, false) => !&holds,
            // Every IEEE comparison with NaN is false, so its negation holds.
            (true, true) => &!&holds | &test_each(values, |value| key(value).into() == NAN_KEY.into()),
        }
    }
}

/// Tests into bytes and then packs them, which is several times faster than setting a bit at a time.
fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;
    let mut flags: Vec<u8> = Vec::with_capacity(values.len() + 8);
    flags.extend(values.iter().map(|&value| u8::from(test(value))));
    flags.resize(values.len().next_multiple_of(8), 0);
    let bits: Vec<u8> = flags
        .as_chunks()
        .0
        .iter()
        .map(|&eight| (u64::from_le_bytes(eight).wrapping_mul(GATHER_LOW_BITS) >> 56) as u8)
        .collect();
    BooleanBuffer::new(Buffer::from_vec(bits), 0, values.len())
}

fn test_texts(texts: &BinaryArray, condition: &Condition) -> BooleanBuffer {
    let each =
        |test: &dyn Fn(&[u8]) -> bool| BooleanBuffer::collect_bool(texts.len(), |index| test(texts.value(index)));
    match condition {
        Condition::TextBetween(low, high) => {
            let range = (low.as_ref().map(Vec::as_slice), high.as_ref().map(Vec::as_slice));
            each(&|text| RangeBounds::<[u8]>::contains(&range, text))
        }
        Condition::TextAmong(among) if among.len() == 1 => each(&|text| text == among[0]),
        Condition::TextAmong(among) => each(&|text| among.binary_search_by(|known| known.as_slice().cmp(text)).is_ok()),
        Condition::StartsWith(prefix) => each(&|text| text.starts_with(prefix)),
        Condition::EndsWith(suffix) => each(&|text| text.ends_with(suffix)),
        Condition::Contains(needle) if !needle.is_empty() => containing(texts, needle),
        _ => BooleanBuffer::new_set(texts.len()),
    }
}

/// Searches all the values as one string, which keeps the vectorised search busy.
fn containing(texts: &BinaryArray, needle: &[u8]) -> BooleanBuffer {
    let (offsets, finder) = (texts.value_offsets(), memchr::memmem::Finder::new(needle));
    let bytes = &texts.value_data()[..offsets[texts.len()] as usize];
    let (mut found, mut index, mut from) = (Vec::new(), 0, offsets[0] as usize);
    while let Some(start) = finder.find(&bytes[from..]).map(|at| from + at) {
        while offsets[index + 1] as usize <= start {
            index += 1;
        }
        from = offsets[index + 1] as usize;
        if start + needle.len() <= from {
            found.push(index as u32);
        }
    }
    Presence::from_slots(&found, texts.len()).to_bits()
}
