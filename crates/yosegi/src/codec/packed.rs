//! Unsigned integers of 0 to 8 bytes. An odd width is split into planes, the most significant first.

use std::borrow::Cow;

use super::bytes::Cursor;
use crate::{Error, Result};

/// The byte order of an array, from its stored flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Big,
    Little,
}

impl Order {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        Ok(if cursor.u8()? == 0 { Self::Big } else { Self::Little })
    }
}

/// The flag that we write.
pub(crate) const LITTLE_ENDIAN: u8 = 1;

/// `count` elements of `N` bytes, in little-endian order.
pub(crate) fn plane<'a, const N: usize>(
    cursor: &mut Cursor<'a>,
    count: usize,
    order: Order,
) -> Result<Cow<'a, [[u8; N]]>> {
    let mut elements = Cow::Borrowed(cursor.take(count.saturating_mul(N))?.as_chunks().0);
    if order == Order::Big && N > 1 {
        elements.to_mut().iter_mut().for_each(|element: &mut [u8; N]| element.reverse());
    }
    Ok(elements)
}

/// The bytes that `bound` needs.
pub(crate) fn width_of(bound: u64) -> usize {
    (u64::BITS - bound.leading_zeros()).div_ceil(8) as usize
}

/// Reads the width, the order and `count` elements.
pub(crate) fn unpack<T>(cursor: &mut Cursor<'_>, count: usize, convert: impl Fn(u64) -> T) -> Result<Vec<T>> {
    let width = cursor.u8()?.into();
    let order = Order::read(cursor)?;
    unpack_planes(cursor, count, width, order, convert)
}

pub(crate) fn unpack_planes<T>(
    cursor: &mut Cursor<'_>,
    count: usize,
    width: usize,
    order: Order,
    convert: impl Fn(u64) -> T,
) -> Result<Vec<T>> {
    if width > 8 {
        return Err(Error::corrupt(format!("packed integers cannot be {width} bytes wide")));
    }
    let count_if = |size: usize| if width & size == 0 { 0 } else { count };
    let ones = plane::<1>(cursor, count_if(1), order)?;
    let twos = plane::<2>(cursor, count_if(2), order)?;
    let fours = plane::<4>(cursor, count_if(4), order)?;
    let eights = plane::<8>(cursor, count_if(8), order)?;
    let ones = ones.iter().map(|&[byte]| u64::from(byte));
    let twos = twos.iter().map(|&bytes| u64::from(u16::from_le_bytes(bytes)));
    let fours = fours.iter().map(|&bytes| u64::from(u32::from_le_bytes(bytes)));
    Ok(match width {
        0 => (0..count).map(|_| convert(0)).collect(),
        1 => ones.map(convert).collect(),
        2 => twos.map(convert).collect(),
        3 => ones.zip(twos).map(|(high, low)| convert(high << 16 | low)).collect(),
        4 => fours.map(convert).collect(),
        5 => ones.zip(fours).map(|(high, low)| convert(high << 32 | low)).collect(),
        6 => twos.zip(fours).map(|(high, low)| convert(high << 32 | low)).collect(),
        7 => ones.zip(twos).zip(fours).map(|((high, middle), low)| convert(high << 48 | middle << 32 | low)).collect(),
        _ => eights.iter().map(|&bytes| convert(u64::from_le_bytes(bytes))).collect(),
    })
}

/// Reads lengths, ids or positions, which have at most 4 bytes.
pub(crate) fn unpack_u32(section: &[u8], count: usize) -> Result<Vec<u32>> {
    match section.first() {
        Some(5..) => Err(Error::corrupt("lengths and ids cannot be wider than 4 bytes")),
        _ => unpack(&mut Cursor(section), count, |element| element as u32),
    }
}

/// Appends the width, the order and the elements.
pub(crate) fn pack<T: Copy>(values: &[T], width: usize, element: impl Fn(T) -> u64, out: &mut Vec<u8>) {
    out.extend_from_slice(&[width as u8, LITTLE_ENDIAN]);
    if width & 1 != 0 {
        put_plane(values, |value| [(element(value) >> (8 * (width - 1))) as u8], out);
    }
    if width & 2 != 0 {
        put_plane(values, |value| ((element(value) >> (8 * (width & 4))) as u16).to_le_bytes(), out);
    }
    if width & 4 != 0 {
        put_plane(values, |value| (element(value) as u32).to_le_bytes(), out);
    }
    if width == 8 {
        put_plane(values, |value| element(value).to_le_bytes(), out);
    }
}

/// Java derives the width from `bound` again, and refuses any other.
pub(crate) fn pack_u32(values: &[u32], bound: usize, out: &mut Vec<u8>) {
    pack(values, width_of(bound as u64), u64::from, out);
}

pub(crate) fn put_plane<T: Copy, const N: usize>(values: &[T], bytes: impl Fn(T) -> [u8; N], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + values.len() * N, 0);
    for (target, &value) in out[start..].as_chunks_mut().0.iter_mut().zip(values) {
        *target = bytes(value);
    }
}
