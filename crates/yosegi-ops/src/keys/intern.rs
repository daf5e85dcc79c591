//! Numbers for distinct keys, in order of first appearance.

use std::hash::{BuildHasher, Hash};
use std::hint::black_box;

use foldhash::quality::RandomState;
use rayon::prelude::*;

use super::{Codes, Order};
use crate::table::{PIECE_ROWS, map};

/// Rows whose slots are fetched together, so that their cache misses overlap.
pub(super) const BLOCK_ROWS: usize = 128;
/// Beyond this many slots a table no longer stays in the nearest caches.
const CACHED_SLOTS: usize = 1 << 16;
const UNKNOWN: u64 = u64::MAX;

/// A linear-probing table from hashes to the numbers 0, 1, 2...; the caller stores the keys.
///
/// A slot holds the top half of the hash above the number plus one. Its place comes from the same top bits, so the
/// table grows in one sequential pass that reads no key.
pub(super) struct Slots {
    slots: Vec<u64>,
    shift: u32,
    len: usize,
}

impl Slots {
    pub fn new() -> Self {
        Self { slots: vec![0; 2], shift: u64::BITS - 1, len: 0 }
    }

    /// Makes room for `more` insertions. Small tables are kept sparse, as collisions cost more than their memory.
    pub fn reserve(&mut self, more: usize) {
        let keys = self.len + more;
        let wanted = (keys * 4).min(CACHED_SLOTS).max(keys + keys / 2 + 1);
        if wanted <= self.slots.len() {
            return;
        }
        let size = wanted.next_power_of_two();
        self.shift = u64::BITS - size.ilog2();
        for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&slot| slot != 0) {
            if let Err(place) = self.probe(slot, |_| false) {
                self.slots[place] = slot;
            }
        }
    }

    /// Starts to load the slots of `hashes`.
    #[inline]
    pub fn warm(&self, hashes: &[u64]) {
        if self.slots.len() > CACHED_SLOTS {
            black_box(hashes.iter().fold(0, |sum, &hash| sum ^ self.slots[self.place(hash)]));
        }
    }

    #[inline]
    fn place(&self, hash: u64) -> usize {
        ((hash >> 32 << 32) >> self.shift) as usize
    }

    /// The number of the key for which `is_key` holds, or else the free place for it.
    #[inline]
    pub fn probe(&self, hash: u64, is_key: impl Fn(usize) -> bool) -> Result<usize, usize> {
        let mut place = self.place(hash);
        loop {
            let slot = self.slots[place];
            if slot == 0 {
                return Err(place);
            }
            let number = slot as u32 as usize - 1;
            if (slot ^ hash) >> 32 == 0 && is_key(number) {
                return Ok(number);
            }
            place = (place + 1) & (self.slots.len() - 1);
        }
    }

    /// Gives the next number to a key that `probe` did not find.
    #[inline]
    pub fn insert(&mut self, place: usize, hash: u64) -> usize {
        self.len += 1;
        self.slots[place] = hash >> 32 << 32 | self.len as u64;
        self.len - 1
    }
}

/// Turns a column of keys into dense codes.
pub(super) struct Interner<K> {
    slots: Slots,
    keys: Vec<K>,
    hasher: RandomState,
    codes: Vec<u64>,
    done: usize,
    /// Whether most keys of the last wave were known, so that the next is worth looking up on all cores.
    mostly_known: bool,
}

impl<K: Copy + Default + Ord + Hash + Send + Sync> Interner<K> {
    pub fn new(rows: usize) -> Self {
        let (slots, hasher) = (Slots::new(), RandomState::default());
        Self { slots, keys: Vec::new(), hasher, codes: vec![0; rows], done: 0, mostly_known: false }
    }

    /// Numbers the next `rows` keys.
    pub fn extend(&mut self, rows: usize, key: impl Fn(usize) -> K + Sync) {
        let mut codes = std::mem::take(&mut self.codes);
        let mut start = 0;
        while start < rows {
            let length = self.done.clamp(PIECE_ROWS, 8 * PIECE_ROWS).min(rows - start);
            let rows_left = codes.len() - self.done;
            let wave = &mut codes[self.done..][..length];
            let known = self.keys.len();
            if self.mostly_known && length >= PIECE_ROWS / 4 {
                let share = PIECE_ROWS / 8;
                let look_up = |(index, codes)| self.look_up(codes, |row| key(start + index * share + row));
                if wave.par_chunks_mut(share).enumerate().map(look_up).sum::<usize>() > 0 {
                    let missing: Vec<usize> = (0..length).filter(|&row| wave[row] == UNKNOWN).collect();
                    self.insert(missing.len(), |at| key(start + missing[at]), |at, code| wave[missing[at]] = code);
                }
            } else {
                // New keys are likely to go on coming, and a few large steps cost less than doubling.
                let expected = if self.mostly_known { 0 } else { (rows_left / 2).min(4 * known) };
                self.slots.reserve(expected.max(length.min(CACHED_SLOTS / 4)));
                self.insert(length, |row| key(start + row), |row, code| wave[row] = code);
            }
            self.mostly_known = self.keys.len() - known < length / 3;
            start += length;
            self.done += length;
        }
        self.codes = codes;
    }

    /// Writes the codes of known keys, and counts the others.
    fn look_up(&self, codes: &mut [u64], key: impl Fn(usize) -> K) -> usize {
        let (mut keys, mut hashes) = ([K::default(); BLOCK_ROWS], [0; BLOCK_ROWS]);
        let mut missing = 0;
        for (block, codes) in codes.chunks_mut(BLOCK_ROWS).enumerate() {
            self.load(&mut keys, &mut hashes[..codes.len()], |row| key(block * BLOCK_ROWS + row));
            for ((code, key), &hash) in codes.iter_mut().zip(&keys).zip(&hashes) {
                *code = self.slots.probe(hash, |number| self.keys[number] == *key).map_or(UNKNOWN, |n| n as u64);
                missing += usize::from(*code == UNKNOWN);
            }
        }
        missing
    }

    fn insert(&mut self, rows: usize, key: impl Fn(usize) -> K, mut found: impl FnMut(usize, u64)) {
        let (mut keys, mut hashes) = ([K::default(); BLOCK_ROWS], [0; BLOCK_ROWS]);
        for start in (0..rows).step_by(BLOCK_ROWS) {
            let hashes = &mut hashes[..BLOCK_ROWS.min(rows - start)];
            self.slots.reserve(BLOCK_ROWS);
            self.load(&mut keys, hashes, |row| key(start + row));
            for (row, (&hash, key)) in hashes.iter().zip(&keys).enumerate() {
                let number = self.slots.probe(hash, |number| self.keys[number] == *key).unwrap_or_else(|place| {
                    self.keys.push(*key);
                    self.slots.insert(place, hash)
                });
                found(start + row, number as u64);
            }
        }
    }

    #[inline]
    fn load(&self, keys: &mut [K], hashes: &mut [u64], key: impl Fn(usize) -> K) {
        for (row, (hash, slot)) in hashes.iter_mut().zip(keys).enumerate() {
            *slot = key(row);
            *hash = self.hasher.hash_one(*slot);
        }
        self.slots.warm(hashes);
    }

    pub fn finish(self, order: Order) -> Codes {
        let Self { keys, mut codes, .. } = self;
        let max = keys.len().saturating_sub(1) as u64;
        if order == Order::Ascending && !keys.is_sorted() {
            let mut sorted: Vec<(K, u32)> = keys.into_iter().zip(0..).collect();
            if sorted.len() > PIECE_ROWS {
                sorted.par_sort_unstable_by_key(|entry| entry.0);
            } else {
                sorted.sort_unstable_by_key(|entry| entry.0);
            }
            let mut ranks = vec![0u32; sorted.len()];
            sorted.iter().zip(0..).for_each(|(entry, rank)| ranks[entry.1 as usize] = rank);
            map(codes.len(), codes.chunks_mut(PIECE_ROWS), |codes| {
                codes.iter_mut().for_each(|code| *code = ranks[*code as usize].into());
            });
        }
        Codes { values: codes, max }
    }
}
