//! The smallest and largest value, as a chunk stores them in front of its body.

use std::cmp::Ordering;

use arrow_array::BinaryArray;

use super::{
    bytes::{Cursor, Put, utf16_units},
    encoding::Family,
};
use crate::{Result, column::Values};

/// Inclusive bounds, as they are stored: some of Java's leave values out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bounds {
    Boolean {
        has_true: bool,
        has_false: bool,
    },
    Integer(i64, i64),
    /// NaN is above every number, and −0.0 below 0.0.
    Float(f64, f64),
    /// In UTF-16 code units, which may be unpaired surrogates.
    Text(Vec<u16>, Vec<u16>),
}

const HAS_TRUE: u8 = 1;
const HAS_FALSE: u8 = 2;
/// Always written, because Java's own flag misses some nulls and readers must not rely on it.
const HAS_NULL: u8 = 4;
/// Longer strings get looser, shorter bounds.
const TEXT_BOUND_CHARS: usize = 40;

impl Bounds {
    pub fn read(family: Family, cursor: &mut Cursor<'_>) -> Result<Option<Self>> {
        let mut float = || cursor.array().map(f32::from_be_bytes).map(f64::from);
        Ok(Some(match family {
            Family::Boolean | Family::Bytes => return Ok(None),
            Family::Float => Self::Float(float()?, float()?),
            Family::Double => Self::Float(f64::from_be_bytes(cursor.array()?), f64::from_be_bytes(cursor.array()?)),
            Family::Integer => Self::Integer(cursor.i64()?, cursor.i64()?),
            Family::String => Self::Text(utf16_units(cursor.blob()?).collect(), utf16_units(cursor.blob()?).collect()),
            Family::FlaggedBoolean => {
                let flags = cursor.u8()?;
                Self::Boolean { has_true: flags & HAS_TRUE != 0, has_false: flags & HAS_FALSE != 0 }
            }
        }))
    }

    pub fn write(&self, family: Family, out: &mut Vec<u8>) {
        match (self, family) {
            (_, Family::Boolean | Family::Bytes) => {}
            (Self::Boolean { has_true, has_false }, _) => {
                out.push((u8::from(*has_true) * HAS_TRUE) | (u8::from(*has_false) * HAS_FALSE) | HAS_NULL);
            }
            (Self::Integer(min, max), _) => out.extend([min, max].into_iter().flat_map(|bound| bound.to_be_bytes())),
            (Self::Float(min, max), Family::Float) => {
                out.extend([*min as f32, *max as f32].into_iter().flat_map(f32::to_be_bytes))
            }
            (Self::Float(min, max), _) => out.extend([*min, *max].into_iter().flat_map(f64::to_be_bytes)),
            (Self::Text(min, max), _) => [min, max].into_iter().for_each(|bound| out.put_utf16(bound.iter().copied())),
        }
    }

    /// True bounds. Without values, the lower one is above the upper.
    pub fn of(values: &Values) -> Option<Self> {
        Some(match values {
            Values::Boolean(bits) => Self::Boolean { has_true: bits.has_true(), has_false: bits.has_false() },
            Values::Byte(numbers) => integer_bounds(numbers),
            Values::Short(numbers) => integer_bounds(numbers),
            Values::Integer(numbers) => integer_bounds(numbers),
            Values::Long(numbers) => integer_bounds(numbers),
            Values::Float(numbers) => float_bounds(numbers),
            Values::Double(numbers) => float_bounds(numbers),
            Values::String(texts) => text_bounds(texts),
            Values::Bytes(_) => return None,
        })
    }

    /// The bounds of both sets of values, if they are of one kind.
    pub fn widen(self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::Boolean { has_true, has_false }, Self::Boolean { has_true: also_true, has_false: also_false }) => {
                Self::Boolean { has_true: has_true | also_true, has_false: has_false | also_false }
            }
            (Self::Integer(min, max), Self::Integer(low, high)) => Self::Integer(min.min(*low), max.max(*high)),
            (Self::Float(min, max), Self::Float(low, high)) => {
                Self::Float(std::cmp::min_by(min, *low, f64::total_cmp), std::cmp::max_by(max, *high, f64::total_cmp))
            }
            (Self::Text(min, max), Self::Text(low, high)) => Self::Text(min.min(low.clone()), max.max(high.clone())),
            _ => return None,
        })
    }
}

fn integer_bounds<T: Copy + Ord + Into<i64>>(numbers: &[T]) -> Bounds {
    let Some(&first) = numbers.first() else { return Bounds::Integer(i64::MAX, i64::MIN) };
    let (min, max) = numbers.iter().fold((first, first), |(min, max), &number| (min.min(number), max.max(number)));
    Bounds::Integer(min.into(), max.into())
}

fn float_bounds<T: Copy + Into<f64>>(numbers: &[T]) -> Bounds {
    let (mut min, mut max, mut has_nan) = (f64::INFINITY, f64::NEG_INFINITY, false);
    for &number in numbers {
        let number: f64 = number.into();
        min = if number < min { number } else { min };
        max = if number > max { number } else { max };
        has_nan |= number.is_nan();
    }
    // The comparisons above do not tell the two zeros apart.
    Bounds::Float(if min == 0.0 { -0.0 } else { min }, if has_nan { f64::NAN } else { max + 0.0 })
}

/// Compares UTF-8 as its UTF-16 form would: U+E000 to U+FFFF, led by 0xEE or 0xEF, sort above the higher planes.
#[inline]
pub(crate) fn utf16_order(left: &[u8], right: &[u8]) -> Ordering {
    // Values often share a long start, as URLs do.
    let shared =
        8 * left.as_chunks::<8>().0.iter().zip(right.as_chunks().0).take_while(|(left, right)| left == right).count();
    match left[shared..].iter().zip(&right[shared..]).find(|(left, right)| left != right) {
        Some((&left, &right)) => utf16_weight(left).cmp(&utf16_weight(right)),
        None => left.len().cmp(&right.len()),
    }
}

#[inline]
fn utf16_weight(byte: u8) -> u16 {
    u16::from(byte) + if matches!(byte, 0xEE | 0xEF) { 0x100 } else { 0 }
}

fn text_bounds(texts: &BinaryArray) -> Bounds {
    let mut values = texts.iter().flatten();
    let first = values.next().unwrap_or_default();
    let (mut min, mut max) = (first, first);
    let first_weight = |text: &[u8]| text.first().map_or(0, |&byte| utf16_weight(byte));
    for text in values {
        if first_weight(min) < first_weight(text) && first_weight(text) < first_weight(max) {
            continue;
        }
        if utf16_order(text, min).is_lt() {
            min = text;
        } else if utf16_order(text, max).is_gt() {
            max = text;
        }
    }
    let valid_start = min.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let lower: String = valid_start.chars().take(TEXT_BOUND_CHARS).collect();
    // No UTF-16 is above invalid UTF-8; readers take a bound with U+FFFD as unknown.
    let upper = str::from_utf8(max).map_or_else(|_| "\u{FFFF}\u{FFFD}".to_owned(), shortened_upper_bound);
    Bounds::Text(lower.encode_utf16().collect(), upper.encode_utf16().collect())
}

fn shortened_upper_bound(text: &str) -> String {
    let raisable = text.char_indices().skip(TEXT_BOUND_CHARS).find(|(_, last)| *last < '\u{D7FF}');
    match raisable {
        Some((at, last)) => text[..at].chars().chain(char::from_u32(u32::from(last) + 1)).collect(),
        None => text.to_owned(),
    }
}
