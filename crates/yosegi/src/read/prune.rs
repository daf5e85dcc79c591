//! The pruner: whether a spread can hold a match, judged by bounds and null counts. Unknown never skips.

use std::ops::{Bound, RangeBounds};

use arrow_array::Array;
use arrow_schema::DataType;

use super::{
    block_reader::BlockReader,
    convert::convert,
    predicate::{Check, Condition, NAN_KEY, Predicate, Verdict},
    sift::{Key, KeyPass, with_keys},
};
use crate::{
    Result, Step,
    codec::bounds::Bounds,
    column::{Leaf, Values},
    layout::{
        extension::Role,
        tree::{Chunk, Node},
    },
    options::projection::Case,
    schema::infer::stored_type,
    types::{ColumnType, Logical},
};

impl Verdict for bool {
    fn and(self, other: Self) -> Self {
        self && other
    }

    fn or(self, other: Self) -> Self {
        self || other
    }

    fn is_false(&self) -> bool {
        !self
    }
}

/// What a spread stores at a path.
pub(super) enum Stored<'a> {
    Nothing,
    Scalars(&'a Node, &'a Chunk),
    /// Something whose statistics say nothing about the rows.
    Other,
}

/// Follows `path` through structs. Below the column, the names of a Variant path keep their case.
pub(super) fn locate<'a>(reader: &'a BlockReader, spread: usize, path: &[Step], is_variant: bool) -> Stored<'a> {
    let options = &reader.file.options;
    let Some((Step::Field(column), steps)) = path.split_first().filter(|_| options.reshape.expand.is_empty()) else {
        return Stored::Other;
    };
    let mut names = match &options.reshape.flatten {
        None => vec![(column, options.case)],
        Some(links) => match links.iter().find(|link| options.case.fold(&link.name) == options.case.fold(column)) {
            Some(link) => link.path.iter().map(|name| (name, Case::Sensitive)).collect(),
            None => return Stored::Nothing,
        },
    };
    for step in steps {
        let Step::Field(name) = step else { return Stored::Other };
        names.push((name, if is_variant { Case::Sensitive } else { options.case }));
    }
    let (mut node, mut found, mut kept) = (&reader.block.root, None::<&Chunk>, &options.columns);
    for (name, case) in names {
        if found.is_some_and(|chunk| chunk.column_type() != ColumnType::Spread || chunk.role() == Role::Wrapper) {
            return Stored::Other;
        }
        let name = case.fold(name);
        let mut matching = node.children_in(spread).filter(|(child, _)| case.fold(&child.name) == name);
        match (matching.next(), matching.next()) {
            (None, _) if node.missing_keys.is_empty() => return Stored::Nothing,
            (Some((_, chunk)), None) if chunk.is_void() => return Stored::Nothing,
            (Some((child, chunk)), None) => {
                let Some(below) = kept.field(&child.name) else { return Stored::Other };
                (node, found, kept) = (child, Some(chunk), below);
            }
            _ => return Stored::Other,
        }
    }
    match found {
        Some(chunk) if is_plain_scalar(chunk) => Stored::Scalars(node, chunk),
        _ => Stored::Other,
    }
}

fn is_plain_scalar(chunk: &Chunk) -> bool {
    !matches!(chunk.column_type(), ColumnType::Spread | ColumnType::Array | ColumnType::Union)
        && chunk.role() != Role::Mixed
}

/// Whether `target` reads every value of the chunk as it is.
pub(super) fn reads_exactly(chunk: &Chunk, target: &DataType) -> bool {
    match (stored_type(chunk.column_type(), chunk.logical()), target) {
        (DataType::Timestamp(stored, Some(_)), DataType::Timestamp(unit, Some(_))) => stored == *unit,
        (stored, _) if stored.is_signed_integer() && target.is_signed_integer() => {
            stored.primitive_width() <= target.primitive_width()
        }
        (stored, _) => stored == *target,
    }
}

/// Dropping rows could hide the error of a Variant cast, unless no cast in the filter can fail in this spread.
pub(super) fn may_filter(predicate: &Predicate, reader: &BlockReader, spread: usize) -> bool {
    let casts = predicate.checks().into_iter().filter(|check| check.operand.variant_as.is_some());
    casts.into_iter().all(|check| match locate(reader, spread, &check.operand.path, true) {
        Stored::Nothing => true,
        Stored::Scalars(_, chunk) => reads_exactly(chunk, &check.data_type),
        Stored::Other => false,
    })
}

/// With `reads_prefixes`, the bounds of Java's chunks are read; otherwise only the head is used.
pub(super) fn may_match(
    predicate: &Predicate,
    reader: &BlockReader,
    spread: usize,
    reads_prefixes: bool,
) -> Result<bool> {
    if !may_filter(predicate, reader, spread) {
        return Ok(true);
    }
    let verdict = predicate.may_match(&mut |check| match locate(
        reader,
        spread,
        &check.operand.path,
        check.operand.variant_as.is_some(),
    ) {
        Stored::Other => Ok(None),
        Stored::Nothing => Ok(Some(matches!(check.condition, Condition::Null) && !check.negated)),
        Stored::Scalars(_, chunk) if matches!(check.condition, Condition::Null) => {
            Ok(null_verdict(chunk, check, reader.block.spread_rows[spread]))
        }
        Stored::Scalars(node, chunk) => {
            let bounds =
                if reads_prefixes { reader.chunk_bounds(node, chunk)? } else { reader.head_bounds(node, chunk) };
            Ok(bounds.and_then(|bounds| bounds_verdict(bounds, chunk, check)))
        }
    })?;
    Ok(verdict.unwrap_or(true))
}

fn null_verdict(chunk: &Chunk, check: &Check, rows: usize) -> Option<bool> {
    let nulls = chunk.extension.as_ref()?.nulls?;
    if check.negated { Some(nulls < rows) } else { reads_exactly(chunk, &check.data_type).then_some(nulls > 0) }
}

fn bounds_verdict(bounds: Bounds, chunk: &Chunk, check: &Check) -> Option<bool> {
    let is_text = matches!(check.data_type, DataType::Utf8 | DataType::Binary);
    let mut has_nan = false;
    let ends = match bounds {
        Bounds::Text(min, max) if is_text && chunk.logical() == Logical::Plain => {
            return text_verdict(&if chunk.role() == Role::Lossy { lowered(min, &max) } else { min }, &max, check);
        }
        Bounds::Boolean { has_true, has_false } if !is_text && chunk.column_type() == ColumnType::Boolean => {
            Values::Boolean(vec![!has_false, has_true].into())
        }
        Bounds::Integer(min, max) if !is_text && chunk.column_type().is_integer() => match chunk.logical() {
            _ if min > max => return Some(false),
            Logical::Date => Values::Integer(vec![min as i32, max as i32].into()),
            _ => Values::Long(vec![min, max].into()),
        },
        Bounds::Float(min, max) if keeps_float_order(chunk, &check.data_type) && !min.is_nan() => {
            has_nan = max.is_nan();
            Values::Double(vec![min, if has_nan { f64::INFINITY } else { max }].into())
        }
        _ => return None,
    };
    // Each of these conversions keeps the order, so it takes bounds to bounds.
    let ends = convert(&Leaf { values: ends, logical: chunk.logical(), ids: None }, &check.data_type, false).ok()?;
    let (min, max) = (ends.null_count() == 0).then(|| with_keys(&ends, BothKeys))?;
    let max = if has_nan { NAN_KEY.into() } else { max };
    let (some_hold, all_hold) = match &check.condition {
        &Condition::Between(low, high) => (low <= max && min <= high, low <= min && max <= high),
        Condition::Among(keys) => {
            let some_hold = keys.get(keys.partition_point(|&key| key < min)).is_some_and(|&key| key <= max);
            (some_hold, some_hold && min == max)
        }
        _ => return None,
    };
    Some(if check.negated { !all_hold || has_nan } else { some_hold })
}

/// Cutting fractions loses values, and a float rounds to a decimal by its own digits rather than a double's.
fn keeps_float_order(chunk: &Chunk, target: &DataType) -> bool {
    let is_decimal = matches!(target, DataType::Decimal32(..) | DataType::Decimal64(..) | DataType::Decimal128(..));
    match chunk.column_type() {
        ColumnType::Double => target.is_floating() || is_decimal,
        ColumnType::Float => target.is_floating(),
        _ => false,
    }
}

struct BothKeys;

impl KeyPass for BothKeys {
    type Output = (i128, i128);

    fn run<T: Copy, K: Key>(self, values: &[T], key: impl Fn(T) -> K, _: bool) -> (i128, i128) {
        (key(values[0]).into(), key(values[1]).into())
    }
}

/// Java bounds a string by an unpaired surrogate but stores `?` for it, which can put the value below the minimum.
fn lowered(mut min: Vec<u16>, max: &[u16]) -> Vec<u16> {
    const QUESTION_MARK: u16 = b'?' as u16;
    const FIRST_SURROGATE: u16 = 0xD800;
    let shared = min.iter().zip(max).take_while(|(low, high)| low == high).count();
    let may_be_surrogate = |at: usize| at > shared || max.get(at).is_some_and(|&unit| unit >= FIRST_SURROGATE);
    if let Some(at) = (0..min.len()).find(|&at| min[at] > QUESTION_MARK && may_be_surrogate(at)) {
        min.truncate(at);
        min.push(QUESTION_MARK);
    }
    min
}

/// Bounds are in UTF-16 order, which agrees with the order of bytes against any literal below U+E000.
fn text_verdict(min: &[u16], max: &[u16], check: &Check) -> Option<bool> {
    const REPLACEMENT: u16 = 0xFFFD;
    // It stands for invalid UTF-8, whose real place is not known.
    if min.contains(&REPLACEMENT) || max.contains(&REPLACEMENT) {
        return None;
    }
    let units = |text: &Vec<u8>| str::from_utf8(text).ok().map(|text| text.encode_utf16().collect::<Vec<_>>());
    let ordered = |bound: &Bound<Vec<u8>>| match bound {
        Bound::Unbounded => Some(Bound::Unbounded),
        Bound::Included(text) | Bound::Excluded(text) if text.iter().any(|&byte| byte >= 0xEE) => None,
        Bound::Included(text) => units(text).map(Bound::Included),
        Bound::Excluded(text) => units(text).map(Bound::Excluded),
    };
    let (some_hold, all_hold) = match &check.condition {
        Condition::TextBetween(low, high) => {
            let (above, below) = ((ordered(low)?, Bound::Unbounded), (Bound::Unbounded, ordered(high)?));
            let (min, max) = (min.to_vec(), max.to_vec());
            (above.contains(&max) && below.contains(&min), above.contains(&min) && below.contains(&max))
        }
        Condition::TextAmong(texts) => {
            let some_hold = texts.iter().any(|text| units(text).is_none_or(|text| (min..=max).contains(&&text[..])));
            (some_hold, min == max && texts.iter().any(|text| units(text).is_some_and(|text| text == min)))
        }
        Condition::StartsWith(prefix) => {
            let prefix = units(prefix)?;
            (
                prefix[..] <= *max && min[..min.len().min(prefix.len())] <= prefix[..],
                min.starts_with(&prefix) && max.starts_with(&prefix),
            )
        }
        _ => return None,
    };
    Some(if check.negated { !all_hold } else { some_hold })
}
