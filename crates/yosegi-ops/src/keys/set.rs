//! The keys that a stream has shown so far.

use std::hash::BuildHasher;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_buffer::BooleanBufferBuilder;
use arrow_select::filter::filter_record_batch;
use foldhash::quality::RandomState;

use super::bytes::KeyBytes;
use super::intern::{BLOCK_ROWS, Slots};
use crate::Result;
use crate::table::invalid;

/// A set of key tuples, for streaming dedup and for upsert. It holds the keys and nothing else of the batches.
///
/// An upsert is [`insert`](Self::insert) over the side that wins, then [`keep_absent`](Self::keep_absent) over the
/// other. All batches must have the same types in the key columns.
pub struct KeySet {
    columns: Vec<usize>,
    slots: Slots,
    keys: KeyBytes,
    hasher: RandomState,
}

impl KeySet {
    /// An empty set of the tuples of these columns.
    pub fn new(columns: Vec<usize>) -> Self {
        Self { columns, slots: Slots::new(), keys: KeyBytes::empty(), hasher: RandomState::default() }
    }

    /// Adds the keys of a batch.
    pub fn insert(&mut self, batch: &RecordBatch) -> Result<()> {
        self.absent(batch, true).map(drop)
    }

    /// Adds the keys of a batch, and returns the rows that brought a new one.
    pub fn keep_first(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        filter_record_batch(batch, &self.absent(batch, true)?)
    }

    /// The rows whose key is not in the set.
    pub fn keep_absent(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        filter_record_batch(batch, &self.absent(batch, false)?)
    }

    fn absent(&mut self, batch: &RecordBatch, add: bool) -> Result<BooleanArray> {
        let rows = batch.num_rows();
        if self.keys.len() + rows >= u32::MAX as usize {
            return Err(invalid(format!("a stream may have at most {} distinct keys", u32::MAX - 1)));
        }
        let keys = KeyBytes::new(batch.project(&self.columns)?.columns(), rows)?;
        let mut absent = BooleanBufferBuilder::new(rows);
        let mut hashes = Vec::with_capacity(BLOCK_ROWS);
        for start in (0..rows).step_by(BLOCK_ROWS) {
            hashes.clear();
            hashes.extend((start..rows.min(start + BLOCK_ROWS)).map(|row| self.hasher.hash_one(keys.get(row))));
            self.slots.reserve(BLOCK_ROWS);
            self.slots.warm(&hashes);
            for (row, &hash) in (start..).zip(&hashes) {
                let key = keys.get(row);
                let found = self.slots.probe(hash, |number| self.keys.get(number) == key);
                if let (Err(place), true) = (found, add) {
                    self.slots.insert(place, hash);
                    self.keys.push(key);
                }
                absent.append(found.is_err());
            }
        }
        Ok(BooleanArray::new(absent.finish(), None))
    }
}
