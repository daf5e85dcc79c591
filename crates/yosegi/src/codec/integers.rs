//! Signed integers, whose layout follows from the chunk's bounds alone.

use super::{
    bytes::Cursor,
    packed::{self, Order},
};
use crate::{Error, Result, column::Values, types::ColumnType};

/// How a section of integers is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IntegerLayout {
    /// One value of 8 bytes stands for all.
    Repeated,
    /// Signed elements of this width, with no header.
    Signed(usize),
    /// Unsigned elements of this width above a base, with no header.
    Above(i64, usize),
    /// Packed elements that are the values, signed at widths 4 and 8.
    Packed(usize),
    /// Packed elements above a base.
    PackedAbove(i64, usize),
}

pub(crate) fn fits<T: TryFrom<i64>>(min: i64, max: i64) -> bool {
    T::try_from(min).is_ok() && T::try_from(max).is_ok()
}

impl IntegerLayout {
    pub fn for_bounds(min: i64, max: i64) -> Self {
        let Ok(span) = i64::try_from(i128::from(max) - i128::from(min)) else {
            return if min > max { Self::Signed(1) } else { Self::Packed(8) };
        };
        match span {
            0 => Self::Repeated,
            _ if min >= -128 && max <= 127 => Self::Signed(1),
            _ if span <= 0xFF => Self::PackedAbove(min, 1),
            _ if fits::<i16>(min, max) => Self::Signed(2),
            _ if span <= 0xFFFF => Self::PackedAbove(min, 2),
            _ if fits::<i32>(min, max) => Self::Packed(if min >= 0 && max < 1 << 24 { 3 } else { 4 }),
            _ => Self::PackedAbove(min, packed::width_of(span as u64)),
        }
    }

    /// Bytes per value.
    pub fn width(self) -> usize {
        match self {
            Self::Repeated => 0,
            Self::Signed(width) | Self::Above(_, width) | Self::Packed(width) | Self::PackedAbove(_, width) => width,
        }
    }

    pub fn read(self, cursor: &mut Cursor<'_>, count: usize, order: Order, column_type: ColumnType) -> Result<Values> {
        Ok(match column_type {
            ColumnType::Byte => Values::Byte(self.read_as(cursor, count, order, |value| value as i8)?.into()),
            ColumnType::Short => Values::Short(self.read_as(cursor, count, order, |value| value as i16)?.into()),
            ColumnType::Integer => Values::Integer(self.read_as(cursor, count, order, |value| value as i32)?.into()),
            _ => Values::Long(self.read_as(cursor, count, order, |value| value)?.into()),
        })
    }

    pub fn read_as<T: Clone>(
        self,
        cursor: &mut Cursor<'_>,
        count: usize,
        order: Order,
        narrow: impl Fn(i64) -> T,
    ) -> Result<Vec<T>> {
        let (width, order) = match self {
            Self::Repeated => return Ok(vec![narrow(i64::from_le_bytes(packed::plane(cursor, 1, order)?[0])); count]),
            Self::Signed(width) | Self::Above(_, width) => (width, order),
            Self::Packed(_) | Self::PackedAbove(..) => (cursor.u8()?.into(), Order::read(cursor)?),
        };
        // Flipping the sign bit and taking its weight off again extends the sign.
        let (sign, base) = match self {
            Self::PackedAbove(_, needed) if width < needed => {
                return Err(Error::corrupt("the integers are narrower than their bounds need"));
            }
            Self::Above(base, _) | Self::PackedAbove(base, _) => (0, base),
            Self::Packed(_) if width != 4 => (0, 0),
            _ => (1u64 << (8 * width - 1), (1i64 << (8 * width - 1)).wrapping_neg()),
        };
        packed::unpack_planes(cursor, count, width, order, |element| narrow(base.wrapping_add((element ^ sign) as i64)))
    }

    /// For a layout from [`Self::for_bounds`].
    pub fn write<T: Copy + Into<i64>>(self, values: &[T], out: &mut Vec<u8>) {
        match self {
            Self::Repeated => out.extend(values.first().map_or(0, |&value| value.into()).to_le_bytes()),
            Self::Signed(1) => packed::put_plane(values, |value| [value.into() as u8], out),
            Self::Signed(_) => packed::put_plane(values, |value| (value.into() as i16).to_le_bytes(), out),
            Self::Packed(width) => packed::pack(values, width, |value| value.into() as u64, out),
            Self::Above(base, width) | Self::PackedAbove(base, width) => {
                packed::pack(values, width, |value| value.into().wrapping_sub(base) as u64, out);
            }
        }
    }
}
