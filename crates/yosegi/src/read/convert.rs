//! Stored scalars as a requested type. A value that does not fit becomes null, and the caller decides what that means.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, FixedSizeBinaryArray, PrimitiveArray, new_null_array,
    timezone::Tz, types::*,
};
use arrow_buffer::i256;
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::{parse, to_arrow};
use crate::{
    Error, ErrorKind, Result,
    column::{BlobBuilder, Leaf, Scalar, Values, decimal},
    types::Logical,
};

const NANOSECONDS_PER_DAY: i128 = 86_400_000_000_000;

/// One element per value of the leaf's dictionary. Strings come as `Binary`.
///
/// Where `permissive`, fractions are cut and any text is a boolean, as in Java.
pub(super) fn convert(leaf: &Leaf, target: &DataType, permissive: bool) -> Result<ArrayRef> {
    if to_arrow::is_native(leaf, target) {
        return to_arrow::wrap(leaf.values.clone(), &crate::column::Presence::all(leaf.values.len()), target);
    }
    if let Some(array) = convert_in_bulk(leaf, target) {
        return Ok(array);
    }
    let rules = Rules { permissive, zone: zone_of(target)? };
    macro_rules! primitive {
        ($arrow:ty, $convert:expr) => {
            each::<$arrow>(leaf, target, &$convert)
        };
    }
    macro_rules! narrowed {
        ($arrow:ty, $convert:expr) => {
            primitive!($arrow, |scalar| $convert(scalar)?.try_into().ok())
        };
    }
    let integer = |scalar| rules.integer(scalar);
    let unscaled = |scalar, precision, scale| to_decimal(scalar, precision, scale)?.to_i128();
    Ok(match *target {
        DataType::Null => new_null_array(target, leaf.values.len()),
        DataType::Boolean => Arc::new(leaf.scalars().map(|scalar| rules.boolean(scalar)).collect::<BooleanArray>()),
        DataType::Int8 => narrowed!(Int8Type, integer),
        DataType::Int16 => narrowed!(Int16Type, integer),
        DataType::Int32 => narrowed!(Int32Type, integer),
        DataType::Int64 => narrowed!(Int64Type, integer),
        DataType::UInt8 => narrowed!(UInt8Type, integer),
        DataType::UInt16 => narrowed!(UInt16Type, integer),
        DataType::UInt32 => narrowed!(UInt32Type, integer),
        DataType::UInt64 => narrowed!(UInt64Type, integer),
        DataType::Float16 => primitive!(Float16Type, to_half),
        DataType::Float32 => primitive!(Float32Type, to_float),
        DataType::Float64 => primitive!(Float64Type, to_double),
        DataType::Decimal32(precision, scale) => narrowed!(Decimal32Type, |scalar| unscaled(scalar, precision, scale)),
        DataType::Decimal64(precision, scale) => narrowed!(Decimal64Type, |scalar| unscaled(scalar, precision, scale)),
        DataType::Decimal128(precision, scale) => {
            primitive!(Decimal128Type, |scalar| unscaled(scalar, precision, scale))
        }
        DataType::Decimal256(precision, scale) => {
            primitive!(Decimal256Type, |scalar| to_decimal(scalar, precision, scale))
        }
        DataType::Date32 => narrowed!(Date32Type, |scalar| rules.days(scalar)),
        DataType::Time32(unit) => relabel(narrowed!(Int32Type, |scalar| rules.ticks(scalar, target, unit)), target)?,
        DataType::Date64 => narrowed!(Date64Type, |scalar| rules.ticks(scalar, target, TimeUnit::Millisecond)),
        DataType::Timestamp(unit, _) | DataType::Time64(unit) | DataType::Duration(unit) => {
            relabel(narrowed!(Int64Type, |scalar| rules.ticks(scalar, target, unit)), target)?
        }
        DataType::Interval(IntervalUnit::YearMonth) => narrowed!(IntervalYearMonthType, integer),
        DataType::Interval(IntervalUnit::DayTime) => primitive!(IntervalDayTimeType, to_day_time),
        DataType::Interval(IntervalUnit::MonthDayNano) => primitive!(IntervalMonthDayNanoType, to_month_day_nano),
        DataType::Utf8 | DataType::Binary => Arc::new(to_text(leaf)?),
        DataType::FixedSizeBinary(size) => {
            let blobs = leaf.values.blobs().cloned().map_or_else(|| to_text(leaf), Ok)?;
            let sized = blobs.iter().map(|blob| blob.filter(|blob| blob.len() == size as usize));
            Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(sized, size)?)
        }
        _ => return Err(Error::new(ErrorKind::Unsupported, format!("values cannot be read as {target}"))),
    })
}

fn each<'a, T: ArrowPrimitiveType>(
    leaf: &'a Leaf,
    target: &DataType,
    convert: &dyn Fn(Scalar<'a>) -> Option<T::Native>,
) -> ArrayRef {
    let array: PrimitiveArray<T> = leaf.scalars().map(convert).collect();
    Arc::new(if PrimitiveArray::<T>::is_compatible(target) { array.with_data_type(target.clone()) } else { array })
}

fn relabel(array: ArrayRef, target: &DataType) -> Result<ArrayRef> {
    Ok(arrow_array::make_array(array.to_data().into_builder().data_type(target.clone()).build()?))
}

/// The conversions that an inferred or recorded schema asks for, and that cannot fail for these values.
fn convert_in_bulk(leaf: &Leaf, target: &DataType) -> Option<ArrayRef> {
    fn mapped<S: Copy, T: ArrowPrimitiveType>(
        values: &[S],
        target: &DataType,
        map: impl Fn(S) -> T::Native,
    ) -> Option<ArrayRef> {
        Some(Arc::new(
            PrimitiveArray::<T>::from_iter_values(values.iter().map(|&value| map(value)))
                .with_data_type(target.clone()),
        ))
    }
    let limit = |precision: u8| 10u64.saturating_pow(precision.into());
    match (&leaf.values, leaf.logical, target) {
        (Values::Integer(values), Logical::Plain, DataType::Int64) => mapped::<_, Int64Type>(values, target, i64::from),
        (Values::Integer(values), Logical::Plain, DataType::Float64) => {
            mapped::<_, Float64Type>(values, target, f64::from)
        }
        (Values::Long(values), Logical::Plain, DataType::Float64) => {
            mapped::<_, Float64Type>(values, target, |value| value as f64)
        }
        (Values::Float(values), Logical::Plain, DataType::Float64) => {
            mapped::<_, Float64Type>(values, target, f64::from)
        }
        (Values::Long(values), Logical::Plain | Logical::Decimal(0), &DataType::Decimal128(precision, 0)) => {
            let largest = values.iter().map(|value| value.unsigned_abs()).max()?;
            (largest < limit(precision)).then(|| mapped::<_, Decimal128Type>(values, target, i128::from))?
        }
        (
            Values::Double(values),
            Logical::Decimal(stored),
            &(DataType::Decimal128(precision, scale) | DataType::Decimal64(precision, scale)),
        ) => {
            let factor = decimal::double_factor(scale);
            let bound = (limit(precision) as f64 - 0.5) / factor;
            if stored != scale || !values.iter().fold(true, |all_fit, value| all_fit & (value.abs() < bound)) {
                return None;
            }
            match target {
                DataType::Decimal64(..) => {
                    mapped::<_, Decimal64Type>(values, target, |value| decimal::unscale_double(value, factor))
                }
                _ => mapped::<_, Decimal128Type>(values, target, |value| decimal::unscale_double(value, factor).into()),
            }
        }
        (Values::String(texts), Logical::Decimal(_), &DataType::Decimal128(precision, scale)) => {
            let (scale, limit) = (u8::try_from(scale).ok()?, 10u128.checked_pow(precision.into())?);
            let mut values = Vec::with_capacity(leaf.values.len());
            for text in texts {
                values.push(decimal::parse_plain(text?, scale).filter(|value| value.unsigned_abs() < limit)?);
            }
            Some(Arc::new(PrimitiveArray::<Decimal128Type>::new(values.into(), None).with_data_type(target.clone())))
        }
        _ => None,
    }
}

fn zone_of(target: &DataType) -> Result<Option<Tz>> {
    match target {
        DataType::Timestamp(_, Some(zone)) => Ok(Some(zone.parse()?)),
        _ => Ok(None),
    }
}

struct Rules {
    permissive: bool,
    zone: Option<Tz>,
}

impl Rules {
    fn boolean(&self, scalar: Scalar<'_>) -> Option<bool> {
        match scalar {
            Scalar::Boolean(value) => Some(value),
            Scalar::Text(text) | Scalar::Bytes(text) if text.eq_ignore_ascii_case(b"true") => Some(true),
            Scalar::Text(text) | Scalar::Bytes(text) if self.permissive || text.eq_ignore_ascii_case(b"false") => {
                Some(false)
            }
            _ => None,
        }
    }

    fn integer(&self, scalar: Scalar<'_>) -> Option<i128> {
        match scalar {
            Scalar::Integer(value)
            | Scalar::Timestamp { ticks: value, .. }
            | Scalar::Time(value, _)
            | Scalar::Duration(value, _) => Some(value.into()),
            Scalar::Date(days) => Some(days.into()),
            Scalar::Float(value) => self.integer(Scalar::Double(value.into())),
            Scalar::Double(value) => {
                (value.is_finite() && (self.permissive || value.fract() == 0.0)).then_some(value as i128)
            }
            Scalar::Decimal(unscaled, scale) if scale > 0 => {
                let factor = decimal::power_of_ten(scale.unsigned_abs().into())?;
                (unscaled / factor).to_i128().filter(|_| self.permissive || unscaled % factor == i256::ZERO)
            }
            Scalar::Decimal(unscaled, scale) => decimal::rescale(unscaled, scale, 0)?.to_i128(),
            Scalar::Text(text) | Scalar::Bytes(text) | Scalar::Number(text) => parse::integer(text),
            Scalar::Boolean(_) | Scalar::Uuid(_) => None,
        }
    }

    /// Rounds down, which is a loss unless nothing remains.
    fn divide(&self, nanoseconds: i128, divisor: i128) -> Option<i128> {
        (self.permissive || nanoseconds % divisor == 0).then(|| nanoseconds.div_euclid(divisor))
    }

    fn days(&self, scalar: Scalar<'_>) -> Option<i128> {
        match scalar {
            Scalar::Timestamp { ticks, unit, utc: false } => {
                self.divide(i128::from(ticks) * parse::nanoseconds_per(unit), NANOSECONDS_PER_DAY)
            }
            Scalar::Timestamp { .. } | Scalar::Time(..) | Scalar::Duration(..) => None,
            Scalar::Text(text) | Scalar::Bytes(text) => {
                parse::integer(text).or_else(|| parse::date(text).map(i128::from))
            }
            other => self.integer(other),
        }
    }

    /// A number is taken as ticks already. Times of different kinds do not convert, but for a date to a wall clock.
    fn ticks(&self, scalar: Scalar<'_>, target: &DataType, unit: TimeUnit) -> Option<i128> {
        let is_timestamp = matches!(target, DataType::Timestamp(..) | DataType::Date64);
        let nanoseconds = match (scalar, target) {
            (Scalar::Timestamp { ticks, unit, .. }, DataType::Timestamp(..) | DataType::Date64)
            | (Scalar::Time(ticks, unit), DataType::Time32(_) | DataType::Time64(_))
            | (Scalar::Duration(ticks, unit), DataType::Duration(_)) => {
                i128::from(ticks) * parse::nanoseconds_per(unit)
            }
            (Scalar::Date(days), DataType::Timestamp(_, None) | DataType::Date64) => {
                i128::from(days) * NANOSECONDS_PER_DAY
            }
            (Scalar::Date(_) | Scalar::Timestamp { .. } | Scalar::Time(..) | Scalar::Duration(..), _) => return None,
            (Scalar::Text(text) | Scalar::Bytes(text), _) if is_timestamp && parse::integer(text).is_none() => {
                // Spark's cast drops the digits that the type cannot hold.
                return Some(parse::timestamp(text, self.zone.as_ref())?.div_euclid(parse::nanoseconds_per(unit)));
            }
            _ => return self.integer(scalar),
        };
        self.divide(nanoseconds, parse::nanoseconds_per(unit))
    }
}

/// Decimal text for the numbers that have no exact binary form.
fn with_text<T>(scalar: Scalar<'_>, read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    match scalar {
        Scalar::Text(text) | Scalar::Bytes(text) | Scalar::Number(text) => read(text),
        Scalar::Decimal(..) | Scalar::Float(_) | Scalar::Double(_) => {
            let mut text = Vec::new();
            scalar.write_text(&mut text);
            read(&text)
        }
        _ => None,
    }
}

fn to_double(scalar: Scalar<'_>) -> Option<f64> {
    match scalar {
        Scalar::Integer(value) => Some(value as f64),
        Scalar::Float(value) => Some(value.into()),
        Scalar::Double(value) => Some(value),
        other => with_text(other, parse::float),
    }
}

fn to_float(scalar: Scalar<'_>) -> Option<f32> {
    match scalar {
        Scalar::Integer(value) => Some(value as f32),
        Scalar::Float(value) => Some(value),
        Scalar::Double(value) => Some(value as f32).filter(|rounded| rounded.is_finite() || !value.is_finite()),
        other => with_text(other, parse::float),
    }
}

type Half = <Float16Type as ArrowPrimitiveType>::Native;

fn to_half(scalar: Scalar<'_>) -> Option<Half> {
    let value = to_double(scalar)?;
    Some(Half::from_f64(value)).filter(|rounded| rounded.is_finite() || !value.is_finite())
}

fn to_decimal(scalar: Scalar<'_>, precision: u8, scale: i8) -> Option<i256> {
    let unscaled = match scalar {
        Scalar::Integer(value) => decimal::rescale(value.into(), 0, scale)?,
        Scalar::Decimal(unscaled, own) => decimal::rescale(unscaled, own, scale)?,
        other => with_text(other, |text| decimal::parse(text, scale))?,
    };
    (unscaled.checked_abs()? < decimal::power_of_ten(precision.into())?).then_some(unscaled)
}

fn to_day_time(scalar: Scalar<'_>) -> Option<IntervalDayTime> {
    let Scalar::Integer(packed) = scalar else { return None };
    Some(IntervalDayTime::new((packed >> 32) as i32, packed as i32))
}

fn to_month_day_nano(scalar: Scalar<'_>) -> Option<IntervalMonthDayNano> {
    let Scalar::Bytes(bytes) = scalar else { return None };
    let packed = i128::from_be_bytes(bytes.try_into().ok()?);
    Some(IntervalMonthDayNano::new((packed >> 96) as i32, (packed >> 64) as i32, packed as i64))
}

fn to_text(leaf: &Leaf) -> Result<BinaryArray> {
    let mut texts = BlobBuilder::default();
    for scalar in leaf.scalars() {
        scalar.write_text(&mut texts.data);
        texts.end_value();
    }
    texts.finish()
}
