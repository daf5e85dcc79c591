//! Rows dealt into buckets, which are then small enough to be worked on in the cache and on all cores.

use crate::table::{PIECE_ROWS, map, split};

#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub(crate) struct Entry {
    pub key: u64,
    pub row: u32,
}

/// The rows by bucket, in input order within each, and the length of each bucket.
///
/// All threads write at once, each into its own share of every bucket.
pub(crate) fn scatter(keys: &[u64], buckets: usize, bucket: impl Fn(u64) -> usize + Sync) -> (Vec<Entry>, Vec<usize>) {
    let rows = keys.len();
    let share = rows.div_ceil(rayon::current_num_threads()).max(PIECE_ROWS);
    let counts = map(rows, keys.chunks(share), |keys| {
        let mut counts = vec![0usize; buckets];
        keys.iter().for_each(|&key| counts[bucket(key)] += 1);
        counts
    });
    let mut entries = vec![Entry::default(); rows];
    let mut targets: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(buckets)).collect();
    let shares = (0..buckets).flat_map(|bucket| counts.iter().map(move |counts| counts[bucket]));
    for (index, target) in split(&mut entries, shares).into_iter().enumerate() {
        targets[index % counts.len()].push(target.iter_mut());
    }
    map(rows, keys.chunks(share).zip(targets).enumerate(), |(index, (keys, mut targets))| {
        for (row, &key) in (index * share..).zip(keys) {
            if let Some(entry) = targets[bucket(key)].next() {
                *entry = Entry { key, row: row as u32 };
            }
        }
    });
    (entries, (0..buckets).map(|bucket| counts.iter().map(|counts| counts[bucket]).sum()).collect())
}
