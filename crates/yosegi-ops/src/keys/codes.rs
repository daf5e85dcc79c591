//! One small integer per row, equal where the keys are equal.

use std::hash::BuildHasher;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, BooleanBufferBuilder};
use foldhash::quality::RandomState;

use super::columns::column_codes;
use super::intern::{Interner, Slots};
use super::native_values;
use crate::Result;
use crate::scatter::{Entry, scatter};
use crate::table::{PIECE_ROWS, column, map, split};

const BUCKET_ROWS: usize = 16_384;
const MAX_BUCKETS: usize = 2048;

/// Whether codes must also order as their keys do, which costs a sort of the distinct keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Any,
    Ascending,
}

pub(crate) struct Codes {
    pub values: Vec<u64>,
    /// No value is greater.
    pub max: u64,
}

impl Codes {
    /// The codes of a tuple of columns. With no columns, all rows are equal.
    pub fn of_columns(batches: &[RecordBatch], columns: &[usize], order: Order) -> Result<Self> {
        let rows = batches.iter().map(RecordBatch::num_rows).sum();
        let each = map(rows, columns, |&index| column_codes(&column(batches, index), order));
        let tuple = each.into_iter().collect::<Result<Vec<_>>>()?.into_iter().reduce(|a, b| a.then(b, order).0);
        Ok(tuple.unwrap_or_else(|| Self { values: vec![0; rows], max: 0 }))
    }

    /// The codes of a fixed-width column, given a function that keeps the order of its values.
    pub fn of_numbers<T: ArrowNativeType>(chunks: &[ArrayRef], code: impl Fn(T) -> u64 + Sync) -> Self {
        let rows = chunks.iter().map(|chunk| chunk.len()).sum();
        let sources: Vec<_> = chunks.iter().map(|chunk| (native_values::<T>(chunk), chunk.nulls())).collect();
        // What lies under a null must not widen the range, so a real value stands in for it.
        let sample = sources.iter().find_map(|(numbers, nulls)| match nulls {
            Some(nulls) => nulls.valid_indices().next().map(|row| numbers[row]),
            None => numbers.first().copied(),
        });
        let sample = sample.map_or(0, &code);
        let mut values = vec![0; rows];
        let outputs = split(&mut values, chunks.iter().map(|chunk| chunk.len()));
        let pieces = sources.iter().zip(outputs).flat_map(|(source, output)| {
            output.chunks_mut(PIECE_ROWS).enumerate().map(move |(piece, output)| (source, piece * PIECE_ROWS, output))
        });
        let ranges = map(rows, pieces, |((numbers, nulls), start, output)| {
            output.iter_mut().zip(&numbers[start..]).for_each(|(value, &number)| *value = code(number));
            if let Some(nulls) = nulls {
                (!&nulls.inner().slice(start, output.len())).set_indices().for_each(|row| output[row] = sample);
            }
            output.iter().fold((sample, sample, 0), |(min, max, varying), &value| {
                (min.min(value), max.max(value), varying | (value ^ sample))
            })
        });
        let (min, max, varying) =
            ranges.into_iter().fold((sample, sample, 0), |a, b| (a.0.min(b.0), a.1.max(b.1), a.2 | b.2));
        let shift = varying.trailing_zeros() % u64::BITS;
        map(rows, values.chunks_mut(PIECE_ROWS), |values| {
            values.iter_mut().for_each(|value| *value = (*value - min) >> shift);
        });
        Self { values, max: (max - min) >> shift }.with_nulls_of(chunks)
    }

    /// Gives the null rows of `chunks` a code above all others.
    pub fn with_nulls_of(self, chunks: &[ArrayRef]) -> Self {
        if chunks.iter().all(|chunk| chunk.logical_null_count() == 0) {
            return self;
        }
        let Self { mut values, max } = if self.max == u64::MAX { self.dense(Order::Ascending) } else { self };
        let rows = values.len();
        map(
            rows,
            split(&mut values, chunks.iter().map(|chunk| chunk.len())).into_iter().zip(chunks),
            |(values, chunk)| {
                if let Some(nulls) = chunk.logical_nulls() {
                    (!nulls.inner()).set_indices().for_each(|row| values[row] = max + 1);
                }
            },
        );
        Self { values, max: max + 1 }
    }

    /// The same keys, numbered without gaps.
    pub fn dense(&self, order: Order) -> Self {
        let mut interner = Interner::new(self.values.len());
        interner.extend(self.values.len(), |row| self.values[row]);
        interner.finish(order)
    }

    /// The codes of pairs, and how many consecutive ones share their first half.
    pub fn then(mut self, mut second: Self, order: Order) -> (Self, u128) {
        if self.max == 0 {
            return (second, u128::MAX);
        }
        loop {
            let width = second.max.checked_add(1);
            let max = width.and_then(|width| self.max.checked_mul(width)?.checked_add(second.max));
            if let (Some(width), Some(max)) = (width, max) {
                let pieces = self.values.chunks_mut(PIECE_ROWS).zip(second.values.chunks(PIECE_ROWS));
                map(second.values.len(), pieces, |(first, second)| {
                    first.iter_mut().zip(second).for_each(|(first, second)| *first = *first * width + second);
                });
                return (Self { values: self.values, max }, width.into());
            }
            // Dense codes fit 32 bits, so this ends once both halves are dense.
            if self.max > u64::from(u32::MAX) {
                self = self.dense(order);
            } else {
                second = second.dense(order);
            }
        }
    }

    /// A set bit for each row that is the first with its code.
    pub fn first_rows(&self) -> BooleanBuffer {
        let values = &self.values[..];
        // One bit per possible code, as long as that is no larger than the codes themselves.
        if self.max / 64 <= values.len() as u64 {
            let mut seen = vec![0u64; (self.max / 64) as usize + 1];
            return BooleanBuffer::collect_bool(values.len(), |row| {
                let (word, bit) = (&mut seen[(values[row] / 64) as usize], 1 << (values[row] % 64));
                std::mem::replace(word, *word | bit) & bit == 0
            });
        }
        if values.is_sorted() {
            return BooleanBuffer::collect_bool(values.len(), |row| row == 0 || values[row - 1] != values[row]);
        }
        let mut first = BooleanBufferBuilder::new(values.len());
        first.append_n(values.len(), true);
        repeated_rows(values).iter().flatten().for_each(|&row| first.set_bit(row as usize, false));
        first.finish()
    }
}

/// The rows whose value came before, found in one small hash table after another.
fn repeated_rows(values: &[u64]) -> Vec<Vec<u32>> {
    let hasher = RandomState::default();
    let buckets = (values.len() / BUCKET_ROWS).next_power_of_two().min(MAX_BUCKETS);
    // Slots go by the top bits of a hash, so buckets go by the bottom ones.
    let (mut entries, lengths) = scatter(values, buckets, |value| hasher.hash_one(value) as usize & (buckets - 1));
    map(values.len(), split(&mut entries, lengths), |entries| {
        let (mut slots, mut keys, mut repeated) = (Slots::new(), Vec::new(), Vec::new());
        for entries in entries.chunks(2 * BUCKET_ROWS) {
            slots.reserve(entries.len());
            for &Entry { key, row } in entries {
                let hash = hasher.hash_one(key);
                match slots.probe(hash, |number| keys[number] == key) {
                    Ok(_) => repeated.push(row),
                    Err(place) => {
                        slots.insert(place, hash);
                        keys.push(key);
                    }
                }
            }
        }
        repeated
    })
}
