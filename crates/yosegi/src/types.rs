//! The format's column types, and the logical types that the extension lays over them.

use std::fmt;

use arrow_schema::TimeUnit;

use crate::{Error, Result};

/// The type of a chunk, or the tag of a row in a union. The values are the stored bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum ColumnType {
    Unknown,
    Union,
    Array,
    Spread,
    Boolean,
    Byte,
    Bytes,
    Double,
    Float,
    Integer,
    Long,
    Short,
    String,
    Null,
    EmptyArray,
    EmptySpread,
}

impl ColumnType {
    pub const ALL: [(Self, &str); 16] = [
        (Self::Unknown, "UNKNOWN"),
        (Self::Union, "UNION"),
        (Self::Array, "ARRAY"),
        (Self::Spread, "SPREAD"),
        (Self::Boolean, "BOOLEAN"),
        (Self::Byte, "BYTE"),
        (Self::Bytes, "BYTES"),
        (Self::Double, "DOUBLE"),
        (Self::Float, "FLOAT"),
        (Self::Integer, "INTEGER"),
        (Self::Long, "LONG"),
        (Self::Short, "SHORT"),
        (Self::String, "STRING"),
        (Self::Null, "NULL"),
        (Self::EmptyArray, "EMPTY_ARRAY"),
        (Self::EmptySpread, "EMPTY_SPREAD"),
    ];

    pub fn from_byte(byte: u8) -> Result<Self> {
        let known = Self::ALL.get(usize::from(byte));
        known.map(|entry| entry.0).ok_or_else(|| Error::corrupt(format!("unknown column type {byte}")))
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Integer | Self::Long)
    }
}

/// What a stored scalar means. Files from Java have only [`Logical::Plain`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Logical {
    #[default]
    Plain,
    /// Days since 1970 in an INTEGER.
    Date,
    /// An instant, as ticks since 1970 in a LONG.
    Timestamp(TimeUnit),
    /// A wall-clock time, as ticks since 1970 in a LONG.
    LocalTimestamp(TimeUnit),
    /// Ticks since midnight in a LONG.
    Time(TimeUnit),
    Duration(TimeUnit),
    /// The number itself in a LONG, DOUBLE or STRING, with this scale.
    Decimal(i8),
    /// The text of a JSON number that no other type holds.
    Number,
    /// Sixteen BYTES.
    Uuid,
}

const UNITS: [TimeUnit; 4] = [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond];

/// The number of decimal digits that `unit` adds to a second.
pub(crate) fn unit_digits(unit: TimeUnit) -> u32 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

impl Logical {
    pub fn to_bytes(self) -> [u8; 2] {
        let code = |unit| (unit_digits(unit) / 3) as u8;
        match self {
            Self::Plain => [0, 0],
            Self::Date => [1, 0],
            Self::Timestamp(unit) => [2, code(unit)],
            Self::LocalTimestamp(unit) => [3, code(unit)],
            Self::Time(unit) => [4, code(unit)],
            Self::Duration(unit) => [5, code(unit)],
            Self::Decimal(scale) => [6, scale as u8],
            Self::Number => [7, 0],
            Self::Uuid => [8, 0],
        }
    }

    /// The logical type with these stored bytes, which must suit a chunk of type `stored`.
    pub fn from_bytes([kind, parameter]: [u8; 2], stored: ColumnType) -> Result<Self> {
        use ColumnType::{Bytes, Double, Integer, Long, String};
        Ok(match (kind, UNITS.get(usize::from(parameter)), stored) {
            (0, ..) => Self::Plain,
            (1, _, Integer) => Self::Date,
            (2, Some(unit), Long) => Self::Timestamp(*unit),
            (3, Some(unit), Long) => Self::LocalTimestamp(*unit),
            (4, Some(unit), Long) => Self::Time(*unit),
            (5, Some(unit), Long) => Self::Duration(*unit),
            (6, _, Long | Double | String) => Self::Decimal(parameter as i8),
            (7, _, String) => Self::Number,
            (8, _, Bytes) => Self::Uuid,
            _ => return Err(Error::corrupt(format!("logical type {kind} does not suit a {} chunk", stored.name()))),
        })
    }
}

impl fmt::Display for Logical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => Ok(()),
            Self::Date => f.write_str("DATE"),
            Self::Timestamp(unit) => write!(f, "TIMESTAMP({})", unit_digits(*unit)),
            Self::LocalTimestamp(unit) => write!(f, "TIMESTAMP_NTZ({})", unit_digits(*unit)),
            Self::Time(unit) => write!(f, "TIME({})", unit_digits(*unit)),
            Self::Duration(unit) => write!(f, "DURATION({})", unit_digits(*unit)),
            Self::Decimal(scale) => write!(f, "DECIMAL(scale {scale})"),
            Self::Number => f.write_str("NUMBER"),
            Self::Uuid => f.write_str("UUID"),
        }
    }
}
