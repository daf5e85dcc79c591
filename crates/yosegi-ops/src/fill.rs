//! Nulls replaced by the nearest value in their partition.

use arrow_array::RecordBatch;
use arrow_buffer::{NullBuffer, NullBufferBuilder};

use crate::Result;
use crate::keys::{Codes, Order};
use crate::select::gather;
use crate::sort::sorted_rows;
use crate::table::{Table, map};

/// Where a null looks for its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The nearest earlier value is carried forward.
    Forward,
    /// The nearest later value is carried backward.
    Backward,
}

/// Which columns to fill, and how.
#[derive(Clone, Copy, Debug)]
pub struct Fill<'a> {
    /// The columns whose nulls are replaced.
    pub columns: &'a [usize],
    /// Where the values come from.
    pub direction: Direction,
}

/// Fills nulls among rows with equal `partition_by` keys.
///
/// With `sort_by` the rows are first sorted by the partition columns and that one. Without it they stay in place.
pub fn fill(
    batches: &[RecordBatch],
    partition_by: &[usize],
    sort_by: Option<usize>,
    fill: Fill,
) -> Result<Vec<RecordBatch>> {
    let table = Table::new(batches, partition_by.iter().chain(&sort_by).chain(fill.columns))?;
    if table.rows == 0 {
        return Ok(batches.to_vec());
    }
    let Some(sort_by) = sort_by else {
        return fill_in_place(batches, &table, Codes::of_columns(batches, partition_by, Order::Any)?, fill);
    };
    let partitions = Codes::of_columns(batches, partition_by, Order::Ascending)?;
    let (keys, width) = partitions.then(Codes::of_columns(batches, &[sort_by], Order::Ascending)?, Order::Ascending);
    sort_and_fill(batches, partition_by, keys, width, fill)
}

/// Sorts by `keys`, where each `width` consecutive codes belong to one partition, and fills.
pub(crate) fn sort_and_fill(
    batches: &[RecordBatch],
    partition_by: &[usize],
    keys: Codes,
    width: u128,
    fill: Fill,
) -> Result<Vec<RecordBatch>> {
    let table = Table::new(batches, [])?;
    let sorted = sorted_rows(&keys.values, keys.max, width);
    drop(keys);
    let partition_starts = &sorted.partition_starts;
    let donors = donors_by_column(batches, table.rows, fill, |valid| {
        let mut donors = sorted.rows.clone().unwrap_or_else(|| (0..table.rows as u32).collect());
        for bounds in partition_starts.windows(2) {
            let partition = donors[bounds[0] as usize..bounds[1] as usize].iter_mut();
            match fill.direction {
                Direction::Forward => carry(partition, valid),
                Direction::Backward => carry(partition.rev(), valid),
            }
        }
        donors
    });
    let mut rows: Vec<_> = donors.iter().map(|donors| donors.as_deref().or(sorted.rows.as_deref())).collect();
    // Strings are dear to fetch from all over the input, and those of a partition key are all the same.
    let text_keys: Vec<_> =
        partition_by.iter().filter(|&&key| batches[0].column(key).data_type().is_string()).collect();
    let leaders = sorted.rows.as_ref().filter(|_| !text_keys.is_empty()).map(|rows| leaders(rows, partition_starts));
    text_keys.into_iter().for_each(|&key| rows[key] = leaders.as_deref());
    gather(batches, &table, &rows)
}

/// For each of the sorted `rows`, the first of its partition.
fn leaders(rows: &[u32], partition_starts: &[u32]) -> Vec<u32> {
    let mut leaders = Vec::with_capacity(rows.len());
    partition_starts.windows(2).for_each(|bounds| leaders.resize(bounds[1] as usize, rows[bounds[0] as usize]));
    leaders
}

/// Replaces each row that is null by the last one that was not. Leading nulls take the first row, which is null too.
fn carry<'a>(mut rows: impl Iterator<Item = &'a mut u32>, valid: &NullBuffer) {
    let Some(&mut mut donor) = rows.next() else { return };
    for row in rows {
        donor = std::hint::select_unpredictable(valid.is_valid(*row as usize), *row, donor);
        *row = donor;
    }
}

fn fill_in_place(batches: &[RecordBatch], table: &Table, partitions: Codes, fill: Fill) -> Result<Vec<RecordBatch>> {
    const NONE: u32 = u32::MAX;
    let partitions = if partitions.max < table.rows as u64 { partitions } else { partitions.dense(Order::Any) };
    let donors = donors_by_column(batches, table.rows, fill, |valid| {
        let mut latest = vec![NONE; partitions.max as usize + 1];
        let mut donors = vec![0; table.rows];
        let visit = |(row, (donor, &partition)): (usize, (&mut u32, &u64))| {
            let latest = &mut latest[partition as usize];
            *latest = std::hint::select_unpredictable(valid.is_valid(row) | (*latest == NONE), row as u32, *latest);
            *donor = *latest;
        };
        let rows = donors.iter_mut().zip(&partitions.values).enumerate();
        match fill.direction {
            Direction::Forward => rows.for_each(visit),
            Direction::Backward => rows.rev().for_each(visit),
        }
        donors
    });
    gather(batches, table, &donors.iter().map(Option::as_deref).collect::<Vec<_>>())
}

/// For each column that has a null to fill, the input row that gives each output row its value.
fn donors_by_column(
    batches: &[RecordBatch],
    rows: usize,
    fill: Fill,
    find: impl Fn(&NullBuffer) -> Vec<u32> + Sync,
) -> Vec<Option<Vec<u32>>> {
    map(rows, 0..batches[0].num_columns(), |column| {
        if !fill.columns.contains(&column) {
            return None;
        }
        let mut valid = NullBufferBuilder::new(rows);
        for batch in batches {
            match batch.column(column).logical_nulls() {
                Some(nulls) => valid.append_buffer(&nulls),
                None => valid.append_n_non_nulls(batch.num_rows()),
            }
        }
        valid.finish().filter(|valid| valid.null_count() > 0).map(|valid| find(&valid))
    })
}
