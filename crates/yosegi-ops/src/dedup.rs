//! The first row of each key.

use arrow_array::RecordBatch;

use crate::Result;
use crate::keys::{Codes, Order};
use crate::select::filter;
use crate::table::Table;

/// Keeps the first row of each distinct tuple of the `keys` columns, in input order.
///
/// [`KeySet`](crate::KeySet) does the same for a stream.
pub fn dedup(batches: &[RecordBatch], keys: &[usize]) -> Result<Vec<RecordBatch>> {
    let table = Table::new(batches, keys)?;
    if keys.is_empty() || table.rows == 0 {
        return Ok(batches.to_vec());
    }
    filter(&table, &Codes::of_columns(batches, keys, Order::Any)?.first_rows())
}
