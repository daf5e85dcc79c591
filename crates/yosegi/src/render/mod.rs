//! Columns as JSON text or Variant bytes.
//!
//! Both are built from the leaves up, a column at a time: a dictionary is formatted once, and a field costs nothing
//! in the rows that lack it.

pub(crate) mod json;
pub(crate) mod variant;
mod variant_scalar;

use arrow_array::BinaryArray;
use arrow_buffer::ScalarBuffer;

use crate::{
    Result,
    column::{BlobBuilder, Leaf, Presence, Scalar},
};

/// The bytes of each value of one part.
pub(crate) struct Pieces {
    present: Presence,
    blobs: BinaryArray,
    ids: Option<ScalarBuffer<u32>>,
}

impl Pieces {
    fn new(present: &Presence, blobs: BinaryArray) -> Self {
        Self { present: present.clone(), blobs, ids: None }
    }

    fn repeated(present: &Presence, bytes: &[u8]) -> Self {
        Self { ids: Some(vec![0; present.count()].into()), ..Self::new(present, BinaryArray::from_vec(vec![bytes])) }
    }

    fn of_leaf(present: &Presence, leaf: &Leaf, write: impl Fn(Scalar<'_>, &mut Vec<u8>)) -> Result<Self> {
        let (leaf, mut blobs) = (leaf.compact()?, BlobBuilder::default());
        for scalar in leaf.scalars() {
            write(scalar, &mut blobs.data);
            blobs.end_value();
        }
        Ok(Self { present: present.clone(), blobs: blobs.finish()?, ids: leaf.ids })
    }
}

/// The bytes of each value of one column.
pub(crate) struct Rendered {
    len: usize,
    parts: Vec<Pieces>,
}

impl Rendered {
    /// Calls `visit(slot, bytes)` for each value, a part at a time.
    #[inline]
    fn for_each<'a>(&'a self, mut visit: impl FnMut(usize, &'a [u8])) {
        for Pieces { present, blobs, ids } in &self.parts {
            match ids {
                Some(ids) => present.for_each(|rank, slot| visit(slot, blobs.value(ids[rank] as usize))),
                None => present.for_each(|rank, slot| visit(slot, blobs.value(rank))),
            }
        }
    }

    /// The bytes of every slot, with `absent` for those without a value.
    fn by_slot<'a>(&'a self, absent: &'a [u8]) -> Vec<&'a [u8]> {
        let mut slots = vec![absent; self.len];
        self.for_each(|slot, bytes| slots[slot] = bytes);
        slots
    }

    /// The slots that have a value, and one value for each.
    pub fn into_dense(mut self) -> Result<(Presence, BinaryArray)> {
        if let [Pieces { ids: None, .. }] = self.parts.as_slice() {
            let part = self.parts.remove(0);
            return Ok((part.present, part.blobs));
        }
        let present = self.parts.iter().fold(Presence::none(self.len), |all, part| all.union(&part.present));
        let slots = self.by_slot(&[]);
        let mut blobs = BlobBuilder::with_capacity(slots.iter().map(|bytes| bytes.len()).sum())?;
        present.for_each(|_, slot| blobs.push(slots[slot]));
        Ok((present, blobs.finish()?))
    }
}

/// Copies `bytes` to `*at` and moves it past them.
#[inline]
fn put(target: &mut [u8], at: &mut usize, bytes: &[u8]) {
    let (target, length) = (&mut target[*at..*at + bytes.len()], bytes.len());
    // Two overlapping copies of a fixed size are much faster than a call to `memcpy` for a few bytes.
    match length {
        0 => {}
        1..4 => [0, length / 2, length - 1].into_iter().for_each(|index| target[index] = bytes[index]),
        4..8 => copy_both_ends::<4>(target, bytes),
        8..16 => copy_both_ends::<8>(target, bytes),
        16..=32 => copy_both_ends::<16>(target, bytes),
        _ => target.copy_from_slice(bytes),
    }
    *at += length;
}

#[inline]
fn copy_both_ends<const N: usize>(target: &mut [u8], bytes: &[u8]) {
    let tail = bytes.len() - N;
    target[..N].copy_from_slice(&bytes[..N]);
    target[tail..].copy_from_slice(&bytes[tail..]);
}
