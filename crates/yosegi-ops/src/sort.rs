//! A stable radix sort of row numbers, most significant digit first.

use crate::scatter::{Entry, scatter};
use crate::table::{PIECE_ROWS, map, split};

/// Few enough buckets that the ends of all of them stay in the cache.
const DIGIT_BITS: u32 = 11;
const INSERTION_SORT_ROWS: usize = 24;

/// Rows in key order.
pub(crate) struct Sorted {
    /// The input row at each output position; `None` if the input was in order already.
    pub rows: Option<Vec<u32>>,
    /// The position at which each partition starts, and last the number of rows.
    pub partition_starts: Vec<u32>,
}

/// Sorts by `keys`, none above `max`, in which each `width` consecutive values form a partition.
pub(crate) fn sorted_rows(keys: &[u64], max: u64, width: u128) -> Sorted {
    if keys.is_sorted() {
        return Sorted { rows: None, partition_starts: partition_starts(keys.iter().copied(), width) };
    }
    let entries = sorted_entries(keys, max);
    let mut rows = vec![0; keys.len()];
    map(keys.len(), rows.chunks_mut(PIECE_ROWS).zip(entries.chunks(PIECE_ROWS)), |(rows, entries)| {
        rows.iter_mut().zip(entries).for_each(|(row, entry)| *row = entry.row);
    });
    Sorted { rows: Some(rows), partition_starts: partition_starts(entries.iter().map(|entry| entry.key), width) }
}

fn partition_starts(keys: impl ExactSizeIterator<Item = u64>, width: u128) -> Vec<u32> {
    let rows = keys.len() as u32;
    let mut starts = vec![0];
    if let Ok(width) = u64::try_from(width) {
        let mut last = width - 1;
        for (position, key) in keys.enumerate() {
            if key > last {
                starts.push(position as u32);
                last = (key - key % width).saturating_add(width - 1);
            }
        }
    }
    starts.push(rows);
    starts
}

fn sorted_entries(keys: &[u64], max: u64) -> Vec<Entry> {
    let (shift, buckets) = digit(max, keys.len());
    let (mut entries, lengths) = scatter(keys, buckets, |key| (key >> shift) as usize);
    map(keys.len(), split(&mut entries, lengths), sort);
    entries
}

/// The shift that leaves the top digit of keys up to `max`, and the number of values that the digit takes.
fn digit(max: u64, rows: usize) -> (u32, usize) {
    let bits = (rows.max(2).ilog2() + 1).min(DIGIT_BITS);
    let shift = (u64::BITS - max.leading_zeros()).saturating_sub(bits);
    (shift, (max >> shift) as usize + 1)
}

fn sort(entries: &mut [Entry]) {
    if entries.len() <= INSERTION_SORT_ROWS {
        return insertion_sort(entries);
    }
    if entries.is_sorted_by_key(|entry| entry.key) {
        return;
    }
    let (min, max) = entries.iter().fold((u64::MAX, 0), |(min, max), entry| (min.min(entry.key), max.max(entry.key)));
    let (shift, buckets) = digit(max - min, entries.len());
    let bucket = |entry: &Entry| ((entry.key - min) >> shift) as usize;
    let mut counts = vec![0usize; buckets];
    entries.iter().for_each(|entry| counts[bucket(entry)] += 1);
    let mut next: Vec<usize> = counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
    let unsorted = entries.to_vec();
    for entry in unsorted {
        let next = &mut next[bucket(&entry)];
        entries[*next] = entry;
        *next += 1;
    }
    if counts.iter().all(|&count| count <= INSERTION_SORT_ROWS) {
        return insertion_sort(entries);
    }
    map(entries.len(), split(entries, counts), sort);
}

fn insertion_sort(entries: &mut [Entry]) {
    for index in 1..entries.len() {
        let entry = entries[index];
        let mut place = index;
        while place > 0 && { entries[place - 1].key } > { entry.key } {
            entries[place] = entries[place - 1];
            place -= 1;
        }
        entries[place] = entry;
    }
}
