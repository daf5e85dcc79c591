//! Stored bit sets, as a bitmap or a list of positions, and the null masks made of them.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer};

use super::{
    bytes::{Cursor, Put},
    packed,
};
use crate::{Error, Result, column::Presence};

const BITMAP: u8 = 0;
const POSITIONS: u8 = 1;
/// What a position list has besides its positions, beyond what a bitmap has.
const POSITIONS_OVERHEAD: usize = 11;

/// The bits that are clear, in a stored set of at most `max_len` bits.
fn read_clear_bits(section: &[u8], max_len: usize) -> Result<Presence> {
    let mut cursor = Cursor(section);
    let form = cursor.u8()?;
    let lists_set_bits = form == POSITIONS && cursor.u8()? == 1;
    let len = cursor.size()?;
    if len > max_len {
        return Err(Error::corrupt(format!("a mask of {len} bits is longer than its {max_len} rows")));
    }
    match form {
        BITMAP => {
            let bytes: Vec<u8> = cursor.take(len.div_ceil(8))?.iter().map(|byte| !byte.reverse_bits()).collect();
            Ok(Presence::from_bits(BooleanBuffer::new(Buffer::from_vec(bytes), 0, len)))
        }
        POSITIONS => {
            let count = cursor.size()?;
            let _largest = cursor.i32()?;
            if count == 0 && lists_set_bits {
                return Ok(Presence::all(len));
            }
            let positions = packed::unpack_u32(cursor.0, count.min(len + 1))?;
            if !positions.is_sorted_by(|left, right| left < right)
                || positions.last().is_some_and(|&last| last as usize >= len)
            {
                return Err(Error::corrupt("the positions in a mask are out of order or out of range"));
            }
            let listed = Presence::from_slots(&positions, len);
            Ok(if lists_set_bits { listed.complement() } else { listed })
        }
        _ => Err(Error::corrupt(format!("unknown mask form {form}"))),
    }
}

fn write_clear_bits(clear: &Presence, out: &mut Vec<u8>) {
    let len = clear.len();
    let lists_set_bits = clear.count() * 2 >= len;
    let count = clear.count().min(len - clear.count());
    if POSITIONS_OVERHEAD + count * packed::width_of(len as u64) < len.div_ceil(8) {
        let positions = if lists_set_bits { clear.complement().slots() } else { clear.slots() };
        let largest = positions.last().map_or(0, |&last| last as usize);
        out.extend_from_slice(&[POSITIONS, lists_set_bits.into()]);
        [len, count, largest].into_iter().for_each(|size| out.put_size(size));
        packed::pack_u32(&positions, largest, out);
    } else {
        out.push(BITMAP);
        out.put_size(len);
        let bits = clear.to_bits();
        let bytes = bits.bit_chunks().iter_padded().flat_map(u64::to_le_bytes);
        out.extend(bytes.take(len.div_ceil(8)).map(|byte| !byte.reverse_bits()));
    }
}

/// The set bits of a stored set of exactly `len` bits.
pub(crate) fn read_set(section: &[u8], len: usize) -> Result<Presence> {
    let clear = read_clear_bits(section, len)?;
    if clear.len() != len {
        return Err(Error::corrupt(format!("a bit set has {} bits where {len} are due", clear.len())));
    }
    Ok(clear.complement())
}

pub(crate) fn write_set(set: &Presence, out: &mut Vec<u8>) {
    write_clear_bits(&set.complement(), out);
}

/// The non-null slots, from a mask that begins at slot `start`.
pub(crate) fn read_nulls(section: &[u8], start: usize, slots: usize) -> Result<Presence> {
    let room = slots.checked_sub(start).ok_or_else(|| Error::corrupt("a chunk starts after its last row"))?;
    Ok(pad(read_clear_bits(section, room)?, start, slots))
}

/// `present` moved to begin at `start`, in a column of `slots`.
pub(crate) fn pad(present: Presence, start: usize, slots: usize) -> Presence {
    if present.len() == slots {
        return present;
    }
    let mut bits = BooleanBufferBuilder::new(slots);
    bits.append_n(start, false);
    bits.append_buffer(&present.to_bits());
    bits.append_n(slots - start - present.len(), false);
    Presence::from_bits(bits.finish())
}

/// Appends the mask from the first value to the last, as Java's run decoder needs it, and returns that range.
pub(crate) fn write_nulls(present: &Presence, out: &mut Vec<u8>) -> std::ops::Range<usize> {
    if present.is_all() {
        write_clear_bits(present, out);
        return 0..present.len();
    }
    let bits = present.to_bits();
    let start = bits.set_indices().next().unwrap_or(0);
    let end = (start..bits.len()).rfind(|&slot| bits.value(slot)).map_or(0, |last| last + 1);
    write_clear_bits(&Presence::from_bits(bits.slice(start, end - start)), out);
    start..end
}
