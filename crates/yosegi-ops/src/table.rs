//! The input of an operation, cut into pieces that threads share.

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::ArrowError;
use rayon::prelude::*;

use crate::Result;

/// Rows in one unit of parallel work. Smaller tables stay on the calling thread.
pub(crate) const PIECE_ROWS: usize = 1 << 16;

/// Non-empty batches of at most [`PIECE_ROWS`] rows, whose row numbers fit `u32` with one value to spare.
pub(crate) struct Table {
    pub pieces: Vec<RecordBatch>,
    /// The first row of each piece.
    pub starts: Vec<usize>,
    pub rows: usize,
}

impl Table {
    /// Checks that the batches agree and have the columns that the operation names.
    pub fn new<'a>(batches: &[RecordBatch], named: impl IntoIterator<Item = &'a usize>) -> Result<Self> {
        let total: usize = batches.iter().map(RecordBatch::num_rows).sum();
        if total >= u32::MAX as usize {
            return Err(invalid(format!("a table may have at most {} rows, and this has {total}", u32::MAX - 1)));
        }
        if let Some(first) = batches.first() {
            if batches.iter().any(|batch| batch.schema_ref().fields() != first.schema_ref().fields()) {
                return Err(invalid("the batches have different schemas".into()));
            }
            if let Some(column) = named.into_iter().find(|&&column| column >= first.num_columns()) {
                return Err(invalid(format!("there is no column {column} among {}", first.num_columns())));
            }
        }
        let mut table = Self { pieces: Vec::new(), starts: Vec::new(), rows: 0 };
        for batch in batches {
            for start in (0..batch.num_rows()).step_by(PIECE_ROWS) {
                let rows = PIECE_ROWS.min(batch.num_rows() - start);
                table.pieces.push(batch.slice(start, rows));
                table.starts.push(table.rows);
                table.rows += rows;
            }
        }
        Ok(table)
    }
}

/// The chunks of one column.
pub(crate) fn column(batches: &[RecordBatch], index: usize) -> Vec<ArrayRef> {
    batches.iter().filter(|batch| batch.num_rows() > 0).map(|batch| batch.column(index).clone()).collect()
}

/// Maps `items`, on all cores when `rows` says that the work is worth it.
pub(crate) fn map<T: Send, R: Send>(
    rows: usize,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    if rows <= PIECE_ROWS {
        return items.into_iter().map(work).collect();
    }
    items.into_iter().collect::<Vec<T>>().into_par_iter().map(work).collect()
}

/// Cuts `values` into consecutive slices of the given lengths.
pub(crate) fn split<T>(mut values: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.into_iter().filter_map(|length| values.split_off_mut(..length)).collect()
}

pub(crate) fn invalid(message: String) -> ArrowError {
    ArrowError::InvalidArgumentError(message)
}
