//! Which slots of a column hold a value.

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

/// A set of slots out of `len`. The common full set has no bitmap.
#[derive(Clone, Debug)]
pub(crate) struct Presence {
    len: usize,
    count: usize,
    bits: Option<BooleanBuffer>,
}

impl Presence {
    pub fn all(len: usize) -> Self {
        Self { len, count: len, bits: None }
    }

    pub fn none(len: usize) -> Self {
        Self::first(0, len)
    }

    /// The first `count` slots.
    pub fn first(count: usize, len: usize) -> Self {
        if count >= len {
            return Self::all(len);
        }
        let mut words = vec![0u64; len.div_ceil(64)];
        words[..count / 64].fill(u64::MAX);
        words[count / 64] = (1 << (count % 64)) - 1;
        Self::from_words(words, len, count)
    }

    pub fn from_bits(bits: BooleanBuffer) -> Self {
        let (len, count) = (bits.len(), bits.count_set_bits());
        Self { len, count, bits: (count < len).then_some(bits) }
    }

    pub fn from_fn(len: usize, is_present: impl FnMut(usize) -> bool) -> Self {
        Self::from_bits(BooleanBuffer::collect_bool(len, is_present))
    }

    pub fn from_nulls(nulls: Option<&NullBuffer>, len: usize) -> Self {
        nulls.map_or(Self::all(len), |nulls| Self::from_bits(nulls.inner().clone()))
    }

    /// From distinct slots below `len`.
    pub fn from_slots(slots: &[u32], len: usize) -> Self {
        if slots.len() == len {
            return Self::all(len);
        }
        let mut words = vec![0u64; len.div_ceil(64)];
        for &slot in slots {
            words[slot as usize / 64] |= 1 << (slot % 64);
        }
        Self::from_words(words, len, slots.len())
    }

    fn from_words(words: Vec<u64>, len: usize, count: usize) -> Self {
        Self { len, count, bits: (count < len).then(|| BooleanBuffer::new(Buffer::from_vec(words), 0, len)) }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_all(&self) -> bool {
        self.bits.is_none()
    }

    #[inline]
    pub fn contains(&self, slot: usize) -> bool {
        self.bits.as_ref().is_none_or(|bits| bits.value(slot))
    }

    pub fn to_bits(&self) -> BooleanBuffer {
        self.bits.clone().unwrap_or_else(|| BooleanBuffer::new_set(self.len))
    }

    pub fn to_nulls(&self) -> Option<NullBuffer> {
        self.bits.clone().map(NullBuffer::new)
    }

    /// Calls `visit(rank, slot)` for each slot of the set, in order.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        let Some(bits) = &self.bits else {
            return (0..self.len).for_each(|slot| visit(slot, slot));
        };
        let mut rank = 0;
        for (index, mut word) in bits.bit_chunks().iter_padded().enumerate() {
            while word != 0 {
                visit(rank, index * 64 + word.trailing_zeros() as usize);
                rank += 1;
                word &= word - 1;
            }
        }
    }

    pub fn slots(&self) -> Vec<u32> {
        const AT_ONCE: usize = 4;
        let Some(bits) = &self.bits else { return (0..self.len as u32).collect() };
        let (mut slots, mut rank) = (vec![0; self.count + AT_ONCE], 0);
        for (first, mut word) in (0..).step_by(64).zip(bits.bit_chunks().iter_padded()) {
            let end = rank + word.count_ones() as usize;
            // Writing past the word's last slot spares a sparse set a mispredicted branch per word.
            loop {
                for slot in &mut slots[rank..rank + AT_ONCE] {
                    (*slot, word) = (first + word.trailing_zeros(), word & word.wrapping_sub(1));
                }
                rank += AT_ONCE;
                if rank >= end {
                    break;
                }
            }
            rank = end;
        }
        slots.truncate(self.count);
        slots
    }

    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        self.bits.as_ref().map_or(Self::all(range.len()), |bits| Self::from_bits(bits.slice(range.start, range.len())))
    }

    pub fn union(&self, other: &Self) -> Self {
        match (&self.bits, &other.bits) {
            (Some(left), Some(right)) => Self::from_bits(left | right),
            _ => Self::all(self.len),
        }
    }

    pub fn intersect(&self, other: &Self) -> Self {
        match (&self.bits, &other.bits) {
            (Some(left), Some(right)) => Self::from_bits(left & right),
            (None, _) => other.clone(),
            (_, None) => self.clone(),
        }
    }

    pub fn complement(&self) -> Self {
        self.bits.as_ref().map_or_else(|| Self::none(self.len), |bits| Self::from_bits(!bits))
    }

    /// The slots whose rank is in `ranks`, a set out of `self.count()`.
    pub fn keep_ranks(&self, ranks: &Self) -> Self {
        match (&self.bits, &ranks.bits) {
            (None, _) => ranks.clone(),
            (_, None) => self.clone(),
            (_, Some(kept)) => {
                let mut words = vec![0u64; self.len.div_ceil(64)];
                self.for_each(|rank, slot| words[slot / 64] |= u64::from(kept.value(rank)) << (slot % 64));
                Self::from_words(words, self.len, ranks.count)
            }
        }
    }

    /// Moves one value per rank to its slot, with the default value in the other slots.
    pub fn scatter<T: Copy + Default>(&self, value_at_rank: impl Fn(usize) -> T) -> Vec<T> {
        let mut aligned = vec![T::default(); self.len];
        self.for_each(|rank, slot| aligned[slot] = value_at_rank(rank));
        aligned
    }

    /// Turns offsets by rank into offsets by slot, where the other slots are empty.
    pub fn scatter_offsets(&self, offsets: &[i32]) -> Vec<i32> {
        let Some(bits) = &self.bits else { return offsets.to_vec() };
        let mut aligned = Vec::with_capacity(self.len + 1);
        let mut rank = 0;
        aligned.push(offsets[0]);
        for (index, word) in bits.bit_chunks().iter_padded().enumerate() {
            aligned.extend((0..(self.len - index * 64).min(64)).map(|bit| {
                rank += (word >> bit) as usize & 1;
                offsets[rank]
            }));
        }
        aligned
    }

    /// A function from a slot to its rank, if the slot is in the set.
    pub fn ranker(&self) -> impl Fn(u32) -> Option<u32> + use<> {
        let mut total = 0;
        let running = |word: u64| {
            let before = total;
            total += word.count_ones();
            (word, before)
        };
        let words: Vec<_> = self.to_bits().bit_chunks().iter_padded().map(running).collect();
        move |slot| {
            let (word, before) = words[slot as usize / 64];
            let bit = 1u64 << (slot % 64);
            (word & bit != 0).then(|| before + (word & (bit - 1)).count_ones())
        }
    }
}
