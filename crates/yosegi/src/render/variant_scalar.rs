//! Scalars as Variant primitives.

use arrow_schema::TimeUnit;

use crate::{
    column::{Scalar, decimal},
    types::unit_digits,
    variant::{basic, primitive},
};

const MAX_SHORT_STRING: usize = 63;
const MAX_DECIMAL_DIGITS: u32 = 38;

/// `extended` allows times and nanosecond timestamps, which Spark does not know.
///
/// A value for which Variant has no type becomes its text, so that no digit is lost.
#[inline]
pub(super) fn write_scalar(scalar: Scalar<'_>, extended: bool, out: &mut Vec<u8>) {
    if write_typed(scalar, extended, out).is_none() {
        let mut text = Vec::new();
        scalar.write_text(&mut text);
        write_string(&text, out);
    }
}

#[inline]
fn write_typed(scalar: Scalar<'_>, extended: bool, out: &mut Vec<u8>) -> Option<()> {
    match scalar {
        Scalar::Boolean(value) => put(if value { primitive::TRUE } else { primitive::FALSE }, [], out),
        Scalar::Integer(value) if value == i64::from(value as i8) => put(primitive::INT8, [value as u8], out),
        Scalar::Integer(value) if value == i64::from(value as i16) => {
            put(primitive::INT16, (value as i16).to_le_bytes(), out)
        }
        Scalar::Integer(value) if value == i64::from(value as i32) => {
            put(primitive::INT32, (value as i32).to_le_bytes(), out)
        }
        Scalar::Integer(value) | Scalar::Duration(value, _) => put(primitive::INT64, value.to_le_bytes(), out),
        Scalar::Float(value) => put(primitive::FLOAT, value.to_le_bytes(), out),
        Scalar::Double(value) => put(primitive::DOUBLE, value.to_le_bytes(), out),
        Scalar::Text(text) | Scalar::Number(text) => write_string(text, out),
        Scalar::Bytes(bytes) => put_sized(primitive::BINARY, bytes, out),
        Scalar::Decimal(unscaled, scale) => {
            write_decimal(decimal::rescale(unscaled, scale, scale.max(0))?.to_i128()?, scale.max(0) as u8, out)?
        }
        Scalar::Date(days) => put(primitive::DATE, days.to_le_bytes(), out),
        Scalar::Timestamp { ticks, unit: TimeUnit::Nanosecond, utc } if extended => {
            put(
                if utc { primitive::TIMESTAMP_NANOS } else { primitive::LOCAL_TIMESTAMP_NANOS },
                ticks.to_le_bytes(),
                out,
            );
        }
        Scalar::Timestamp { ticks, unit, utc } => {
            put(
                if utc { primitive::TIMESTAMP } else { primitive::LOCAL_TIMESTAMP },
                microseconds(ticks, unit)?.to_le_bytes(),
                out,
            );
        }
        Scalar::Time(ticks, unit) => {
            put(primitive::TIME, microseconds(ticks, unit).filter(|_| extended)?.to_le_bytes(), out)
        }
        Scalar::Uuid(bytes) => put(primitive::UUID, *bytes, out),
    }
    Some(())
}

fn microseconds(ticks: i64, unit: TimeUnit) -> Option<i64> {
    match unit {
        TimeUnit::Nanosecond => (ticks % 1000 == 0).then_some(ticks / 1000),
        _ => ticks.checked_mul(10i64.pow(6 - unit_digits(unit))),
    }
}

fn write_decimal(unscaled: i128, scale: u8, out: &mut Vec<u8>) -> Option<()> {
    let fits = |digits: u32| u32::from(scale) <= digits && unscaled.unsigned_abs() < 10u128.pow(digits);
    let (type_id, width) = match () {
        () if fits(9) => (primitive::DECIMAL4, 4),
        () if fits(18) => (primitive::DECIMAL8, 8),
        () if fits(MAX_DECIMAL_DIGITS) => (primitive::DECIMAL16, 16),
        () => return None,
    };
    put(type_id, [scale], out);
    out.extend_from_slice(&unscaled.to_le_bytes()[..width]);
    Some(())
}

#[inline]
fn write_string(text: &[u8], out: &mut Vec<u8>) {
    if text.len() > MAX_SHORT_STRING {
        return put_sized(primitive::STRING, text, out);
    }
    out.push((text.len() as u8) << 2 | basic::SHORT_STRING);
    out.extend_from_slice(text);
}

#[inline]
fn put<const N: usize>(type_id: u8, content: [u8; N], out: &mut Vec<u8>) {
    out.push(type_id << 2 | basic::PRIMITIVE);
    out.extend_from_slice(&content);
}

fn put_sized(type_id: u8, content: &[u8], out: &mut Vec<u8>) {
    put(type_id, (content.len() as u32).to_le_bytes(), out);
    out.extend_from_slice(content);
}
