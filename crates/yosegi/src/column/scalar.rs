//! One value with its logical type applied, for the paths that go value by value.

use std::io::Write;

use arrow_buffer::i256;
use arrow_schema::TimeUnit;
use chrono::{DateTime, NaiveDate};

use super::{Leaf, Values, decimal};
use crate::types::{Logical, unit_digits};

/// A value that is neither null nor nested.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    /// True or false.
    Boolean(bool),
    /// An integer of any width.
    Integer(i64),
    /// A 32-bit float.
    Float(f32),
    /// A 64-bit float.
    Double(f64),
    /// A string, which should be UTF-8.
    Text(&'a [u8]),
    /// Binary data.
    Bytes(&'a [u8]),
    /// An unscaled value and its scale.
    Decimal(i256, i8),
    /// The JSON text of a number that no other type holds.
    Number(&'a [u8]),
    /// Days since 1970.
    Date(i32),
    /// A time since 1970.
    Timestamp {
        /// How many of `unit`.
        ticks: i64,
        /// The length of a tick.
        unit: TimeUnit,
        /// An instant, as opposed to a wall-clock time.
        utc: bool,
    },
    /// Ticks since midnight.
    Time(i64, TimeUnit),
    /// A length of time in ticks.
    Duration(i64, TimeUnit),
    /// A UUID, most significant byte first.
    Uuid(&'a [u8; 16]),
}

impl Leaf {
    /// The value at `position` of `self.values`.
    #[inline]
    pub fn scalar(&self, position: usize) -> Scalar<'_> {
        let stored = match &self.values {
            Values::Boolean(bits) => Scalar::Boolean(bits.value(position)),
            Values::Byte(numbers) => Scalar::Integer(numbers[position].into()),
            Values::Short(numbers) => Scalar::Integer(numbers[position].into()),
            Values::Integer(numbers) => Scalar::Integer(numbers[position].into()),
            Values::Long(numbers) => Scalar::Integer(numbers[position]),
            Values::Float(numbers) => Scalar::Float(numbers[position]),
            Values::Double(numbers) => Scalar::Double(numbers[position]),
            Values::String(blobs) => Scalar::Text(blobs.value(position)),
            Values::Bytes(blobs) => Scalar::Bytes(blobs.value(position)),
        };
        if self.logical == Logical::Plain { stored } else { stored.meaning(self.logical) }
    }

    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar<'_>> {
        (0..self.values.len()).map(|position| self.scalar(position))
    }
}

impl Scalar<'_> {
    fn meaning(self, logical: Logical) -> Self {
        match (logical, self) {
            (Logical::Date, Self::Integer(days)) => Self::Date(days as i32),
            (Logical::Timestamp(unit), Self::Integer(ticks)) => Self::Timestamp { ticks, unit, utc: true },
            (Logical::LocalTimestamp(unit), Self::Integer(ticks)) => Self::Timestamp { ticks, unit, utc: false },
            (Logical::Time(unit), Self::Integer(ticks)) => Self::Time(ticks, unit),
            (Logical::Duration(unit), Self::Integer(ticks)) => Self::Duration(ticks, unit),
            (Logical::Decimal(_), Self::Integer(number)) => Self::Decimal(number.into(), 0),
            (Logical::Decimal(scale), Self::Double(number)) => {
                Self::Decimal(decimal::unscale_double(number, decimal::double_factor(scale)).into(), scale)
            }
            (Logical::Decimal(scale), Self::Text(text)) => {
                decimal::parse(text, scale).map_or(self, |unscaled| Self::Decimal(unscaled, scale))
            }
            (Logical::Number, Self::Text(text)) => Self::Number(text),
            (Logical::Uuid, Self::Bytes(bytes)) => bytes.try_into().map_or(self, Self::Uuid),
            _ => self,
        }
    }

    /// Appends the value as a requested string shows it. Floats take Java's form, and times ISO 8601.
    pub(crate) fn write_text(self, out: &mut Vec<u8>) {
        match self {
            Self::Boolean(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Self::Integer(value) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
            Self::Float(value) => write_java_float(value, value.into(), out),
            Self::Double(value) => write_java_float(value, value, out),
            Self::Text(bytes) | Self::Bytes(bytes) | Self::Number(bytes) => out.extend_from_slice(bytes),
            Self::Decimal(unscaled, scale) => decimal::write_plain(unscaled, scale, out),
            Self::Date(days) => match NaiveDate::from_epoch_days(days) {
                Some(date) => append(out, format_args!("{date:?}")),
                None => Self::Integer(days.into()).write_text(out),
            },
            Self::Timestamp { ticks, unit, utc } => match date_time(ticks, unit) {
                Some(time) => append(out, format_args!("{:?}{}", time.naive_utc(), if utc { "Z" } else { "" })),
                None => Self::Integer(ticks).write_text(out),
            },
            Self::Time(ticks, unit) => {
                match date_time(ticks, unit).filter(|time| (0..86_400).contains(&time.timestamp())) {
                    Some(time) => append(out, format_args!("{:?}", time.time())),
                    None => Self::Integer(ticks).write_text(out),
                }
            }
            Self::Duration(ticks, unit) => {
                out.extend_from_slice(b"PT");
                decimal::write_plain(ticks.into(), unit_digits(unit) as i8, out);
                out.push(b'S');
            }
            Self::Uuid(bytes) => {
                for (index, byte) in bytes.iter().enumerate() {
                    append(out, format_args!("{}{byte:02x}", if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" }));
                }
            }
        }
    }
}

fn append(out: &mut Vec<u8>, text: std::fmt::Arguments<'_>) {
    // Writing to a vector cannot fail.
    drop(out.write_fmt(text));
}

fn date_time(ticks: i64, unit: TimeUnit) -> Option<DateTime<chrono::Utc>> {
    let per_second = 10i64.pow(unit_digits(unit));
    let nanoseconds = ticks.rem_euclid(per_second) * (1_000_000_000 / per_second);
    DateTime::from_timestamp(ticks.div_euclid(per_second), nanoseconds as u32)
}

fn write_java_float(value: impl std::fmt::Debug + std::fmt::LowerExp, wide: f64, out: &mut Vec<u8>) {
    if wide.is_infinite() {
        out.extend_from_slice(if wide > 0.0 { b"Infinity" } else { b"-Infinity" });
    } else if wide.is_nan() || wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        append(out, format_args!("{value:?}"));
    } else {
        let text = format!("{value:e}");
        out.extend_from_slice(text.replace('e', if text.contains('.') { "E" } else { ".0E" }).as_bytes());
    }
}
