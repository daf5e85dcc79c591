//! Decimals, which are stored as the number itself so that a reader without the extension gets the right value.

use std::io::Write;

use arrow_buffer::i256;

use super::{BlobBuilder, Leaf, Values};
use crate::{Result, types::Logical};

/// Any decimal of this many digits survives a trip through a double.
const DOUBLE_DIGITS: u32 = 15;
/// Powers of ten up to this one are exact in a double.
const MAX_DOUBLE_SCALE: i8 = 22;
const LONG_DIGITS: u32 = 18;

/// The stored type that holds a decimal exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Long,
    Double,
    Text,
}

impl Storage {
    /// For values whose unscaled magnitude is at most `largest`.
    pub fn choose(largest: u128, scale: i8) -> Self {
        match scale {
            0 if largest < 10u128.pow(LONG_DIGITS) => Self::Long,
            0..=MAX_DOUBLE_SCALE if largest < 10u128.pow(DOUBLE_DIGITS) => Self::Double,
            _ => Self::Text,
        }
    }
}

/// `10^scale`, exact for the scales that are stored as doubles.
pub(crate) fn double_factor(scale: i8) -> f64 {
    10u128.pow(scale.clamp(0, MAX_DOUBLE_SCALE) as u32) as f64
}

#[inline]
pub(crate) fn unscale_double(value: f64, factor: f64) -> i64 {
    let scaled = value * factor;
    (scaled + 0.5f64.copysign(scaled)) as i64
}

/// The leaf for unscaled values.
pub(crate) fn store(unscaled: &[i128], scale: i8) -> Result<Leaf> {
    let largest = unscaled.iter().map(|value| value.unsigned_abs()).max().unwrap_or(0);
    let factor = double_factor(scale);
    let values = match Storage::choose(largest, scale) {
        Storage::Long => Values::Long(unscaled.iter().map(|&value| value as i64).collect()),
        Storage::Double => Values::Double(unscaled.iter().map(|&value| value as i64 as f64 / factor).collect()),
        Storage::Text => return store_as_text(unscaled.iter().map(|&value| i256::from_i128(value)), scale),
    };
    Ok(Leaf { values, logical: Logical::Decimal(scale), ids: None })
}

pub(crate) fn store_as_text(unscaled: impl Iterator<Item = i256>, scale: i8) -> Result<Leaf> {
    let mut texts = BlobBuilder::default();
    for value in unscaled {
        write_plain(value, scale, &mut texts.data);
        texts.end_value();
    }
    Ok(Leaf { values: Values::String(texts.finish()?), logical: Logical::Decimal(scale), ids: None })
}

/// Appends the digits, with a point and no exponent.
pub(crate) fn write_plain(unscaled: i256, scale: i8, out: &mut Vec<u8>) {
    let first_digit = out.len() + usize::from(unscaled.is_negative());
    match unscaled.to_i128() {
        Some(small) => out.extend_from_slice(itoa::Buffer::new().format(small).as_bytes()),
        None => drop(write!(out, "{unscaled}")),
    }
    let places = usize::from(scale.unsigned_abs());
    if scale > 0 {
        let missing = (places + 1).saturating_sub(out.len() - first_digit);
        if missing > 0 {
            out.splice(first_digit..first_digit, std::iter::repeat_n(b'0', missing));
        }
        out.insert(out.len() - places, b'.');
    } else if unscaled != i256::ZERO {
        out.resize(out.len() + places, b'0');
    }
}

/// The inverse of [`write_plain`] for up to 38 digits. `None` for any other text, which [`parse`] may still take.
#[inline]
pub(crate) fn parse_plain(text: &[u8], scale: u8) -> Option<i128> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let (whole, fraction) = unsigned.split_at_checked(unsigned.len().checked_sub(scale.into())?)?;
    let whole = if scale == 0 { whole } else { whole.strip_suffix(b".")? };
    if !(1..=38).contains(&(whole.len() + fraction.len())) {
        return None;
    }
    let mut value = 0;
    for group in whole.chunks(LONG_DIGITS as usize).chain(fraction.chunks(LONG_DIGITS as usize)) {
        let (number, factor) = group.iter().try_fold((0u64, 1u64), |(number, factor), digit| {
            digit.is_ascii_digit().then(|| (number * 10 + u64::from(digit - b'0'), factor * 10))
        })?;
        value = value * i128::from(factor) + i128::from(number);
    }
    Some(if unsigned.len() < text.len() { -value } else { value })
}

/// The unscaled value of decimal text at `scale`, rounded half up. `None` for other text and on overflow.
pub(crate) fn parse(text: &[u8], scale: i8) -> Option<i256> {
    let (negative, unsigned) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let (mantissa, exponent) = match unsigned.iter().position(|byte| byte.eq_ignore_ascii_case(&b'e')) {
        Some(at) => (&unsigned[..at], str::from_utf8(&unsigned[at + 1..]).ok()?.parse::<i32>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = match mantissa.iter().position(|&byte| byte == b'.') {
        Some(at) => (&mantissa[..at], &mantissa[at + 1..]),
        None => (mantissa, &[][..]),
    };
    let digits = || whole.iter().chain(fraction);
    if digits().next().is_none() || !digits().all(u8::is_ascii_digit) {
        return None;
    }
    let kept = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let Ok(kept) = usize::try_from(kept) else { return Some(i256::ZERO) };
    let mut value = from_digits(digits().take(kept))?;
    let padding = kept.saturating_sub(whole.len() + fraction.len());
    if padding > 0 && value != i256::ZERO {
        value = value.checked_mul(power_of_ten(u32::try_from(padding).ok()?)?)?;
    }
    if digits().nth(kept).is_some_and(|&digit| digit >= b'5') {
        value = value.checked_add(i256::ONE)?;
    }
    Some(if negative { value.wrapping_neg() } else { value })
}

/// Takes 38 digits at a time, because 256-bit arithmetic is slow and seldom needed.
fn from_digits<'a>(mut digits: impl Iterator<Item = &'a u8>) -> Option<i256> {
    let mut value = i256::ZERO;
    loop {
        let (count, group) = digits
            .by_ref()
            .take(38)
            .fold((0, 0i128), |(count, group), digit| (count + 1, group * 10 + i128::from(digit - b'0')));
        if value != i256::ZERO {
            value = value.checked_mul(power_of_ten(count)?)?;
        }
        value = value.checked_add(i256::from_i128(group))?;
        if count < 38 {
            return Some(value);
        }
    }
}

pub(crate) fn power_of_ten(exponent: u32) -> Option<i256> {
    10i128.checked_pow(exponent).map(i256::from_i128).or_else(|| i256::from_i128(10).checked_pow(exponent))
}

/// The unscaled value at another scale, rounded half up.
pub(crate) fn rescale(unscaled: i256, from: i8, to: i8) -> Option<i256> {
    let factor = power_of_ten(u32::from(from.abs_diff(to)));
    if from <= to {
        return if from == to { Some(unscaled) } else { unscaled.checked_mul(factor?) };
    }
    let Some(factor) = factor else { return Some(i256::ZERO) };
    let half = (factor / i256::from_i128(2)).wrapping_mul(unscaled.signum());
    unscaled.checked_add(half)?.checked_div(factor)
}
