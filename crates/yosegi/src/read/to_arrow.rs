//! Dense values as Arrow arrays, with one element per slot.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray, StringArray, UInt32Array, make_array};
use arrow_buffer::ArrowNativeType;
use arrow_data::ArrayData;
use arrow_schema::{DataType, IntervalUnit};

use crate::{
    Result,
    column::{Leaf, Presence, Values, match_values, offsets_from},
    types::Logical,
};

/// Whether the stored values are those of `target` already.
pub(super) fn is_native(leaf: &Leaf, target: &DataType) -> bool {
    use {DataType as T, Logical as L, Values as V};
    match (&leaf.values, leaf.logical, target) {
        (V::Boolean(_), _, T::Boolean)
        | (V::Byte(_), _, T::Int8)
        | (V::Short(_), _, T::Int16)
        | (V::Integer(_), _, T::Int32 | T::Date32 | T::Interval(IntervalUnit::YearMonth))
        | (V::Long(_), _, T::Int64)
        | (V::Long(_), L::Plain, T::Timestamp(..) | T::Duration(_) | T::Time64(_))
        | (V::Float(_), _, T::Float32)
        | (V::Double(_), _, T::Float64)
        | (V::String(_), _, T::Utf8 | T::Binary)
        | (V::Bytes(_), L::Plain, T::Utf8)
        | (V::Bytes(_), _, T::Binary) => true,
        (V::Long(_), L::Timestamp(stored) | L::LocalTimestamp(stored), T::Timestamp(unit, _))
        | (V::Long(_), L::Time(stored), T::Time64(unit))
        | (V::Long(_), L::Duration(stored), T::Duration(unit)) => stored == *unit,
        _ => false,
    }
}

/// Moves one value per present slot to its place. Strings come as `Binary`, and share their bytes.
pub(super) fn wrap(values: Values, present: &Presence, target: &DataType) -> Result<ArrayRef> {
    Ok(match_values!(values, _wrap,
        bits => Arc::new(BooleanArray::new(present.keep_ranks(&Presence::from_bits(bits)).to_bits(), present.to_nulls())),
        numbers => wrap_numbers(numbers, present, target)?,
        blobs => Arc::new(wrap_blobs(blobs, present))))
}

fn wrap_numbers<T: ArrowNativeType>(
    numbers: arrow_buffer::ScalarBuffer<T>,
    present: &Presence,
    target: &DataType,
) -> Result<ArrayRef> {
    let aligned = if present.is_all() { numbers } else { present.scatter(|rank| numbers[rank]).into() };
    let data = ArrayData::builder(target.clone())
        .len(present.len())
        .nulls(present.to_nulls())
        .add_buffer(aligned.into_inner());
    Ok(make_array(data.build()?))
}

fn wrap_blobs(blobs: BinaryArray, present: &Presence) -> BinaryArray {
    if present.is_all() {
        return blobs;
    }
    BinaryArray::new(
        offsets_from(present.scatter_offsets(blobs.value_offsets())),
        blobs.values().clone(),
        present.to_nulls(),
    )
}

/// For each slot, the position of its value in the leaf's dictionary.
pub(super) fn positions(leaf: &Leaf, present: &Presence) -> UInt32Array {
    match &leaf.ids {
        Some(ids) if present.is_all() => UInt32Array::new(ids.clone(), None),
        _ => UInt32Array::new(present.scatter(|rank| leaf.position(rank) as u32).into(), present.to_nulls()),
    }
}

/// The same bytes as strings, with null for each value that is not UTF-8.
pub(super) fn to_strings(blobs: &BinaryArray) -> StringArray {
    let offsets = blobs.value_offsets();
    let bytes = &blobs.value_data()[..offsets[blobs.len()] as usize];
    let text = &bytes[offsets[0] as usize..];
    let starts_character = |&offset: &i32| bytes.get(offset as usize).is_none_or(|&byte| byte as i8 >= -0x40);
    if !text.is_ascii() && (simdutf8::basic::from_utf8(text).is_err() || !offsets.iter().all(starts_character)) {
        return blobs.iter().map(|blob| str::from_utf8(blob?).ok()).collect();
    }
    // SAFETY: the bytes between the first and last offset are UTF-8, and every offset is at a character boundary.
    // The other invariants are those of the `BinaryArray`.
    unsafe { StringArray::new_unchecked(blobs.offsets().clone(), blobs.values().clone(), blobs.nulls().cloned()) }
}
