//! One row per partition and time bucket.

use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch, make_array};
use arrow_schema::{DataType, TimeUnit};

use crate::Result;
use crate::fill::{Fill, sort_and_fill};
use crate::keys::{Codes, Order, signed_code};
use crate::select::filter;
use crate::table::{Table, column, invalid, map};

/// Floors the timestamps of `time_column` to a grid of `seconds` and keeps the first row of each partition and bucket.
///
/// With `fill` the survivors are sorted by partition and time, then filled. Without it they stay in input order.
pub fn resample(
    batches: &[RecordBatch],
    time_column: usize,
    seconds: u64,
    partition_by: &[usize],
    fill: Option<Fill>,
) -> Result<Vec<RecordBatch>> {
    let filled = fill.map_or(&[][..], |fill| fill.columns);
    let table = Table::new(batches, partition_by.iter().chain([&time_column]).chain(filled))?;
    if table.rows == 0 || seconds == 0 {
        return Ok(batches.to_vec());
    }
    let grid = Grid::new(batches[0].column(time_column).data_type(), seconds)?;
    let order = if fill.is_some() { Order::Ascending } else { Order::Any };
    let buckets = Codes::of_numbers(&column(&table.pieces, time_column), |tick| signed_code(grid.bucket(tick)));
    let (keys, width) = Codes::of_columns(batches, partition_by, order)?.then(buckets, order);
    let first = keys.first_rows();
    let survivors = map(table.rows, filter(&table, &first)?, |batch| {
        let mut columns = batch.columns().to_vec();
        columns[time_column] = grid.snap(&columns[time_column])?;
        RecordBatch::try_new(batch.schema(), columns)
    });
    let survivors = survivors.into_iter().collect::<Result<Vec<_>>>()?;
    let Some(fill) = fill else { return Ok(survivors) };
    let keys = Codes { values: first.set_indices().map(|row| keys.values[row]).collect(), max: keys.max };
    sort_and_fill(&survivors, partition_by, keys, width, fill)
}

/// Buckets of `step` ticks, anchored at tick 0.
struct Grid {
    step: i128,
}

impl Grid {
    fn new(data_type: &DataType, seconds: u64) -> Result<Self> {
        let ticks_per_second = match data_type {
            DataType::Timestamp(TimeUnit::Second, _) => 1,
            DataType::Timestamp(TimeUnit::Millisecond, _) => 1_000,
            DataType::Timestamp(TimeUnit::Microsecond, _) => 1_000_000,
            DataType::Timestamp(TimeUnit::Nanosecond, _) => 1_000_000_000,
            other => return Err(invalid(format!("the time column is {other}, not a timestamp"))),
        };
        Ok(Self { step: i128::from(seconds) * ticks_per_second })
    }

    fn bucket(&self, tick: i64) -> i64 {
        i64::try_from(self.step).map_or(-i64::from(tick < 0), |step| tick.div_euclid(step))
    }

    fn snap(&self, times: &ArrayRef) -> Result<ArrayRef> {
        let ticks = Int64Array::from(times.to_data().into_builder().data_type(DataType::Int64).build()?);
        let snapped: Int64Array = ticks.try_unary(|tick| {
            i64::try_from(i128::from(self.bucket(tick)) * self.step)
                .map_err(|_| invalid(format!("the bucket of tick {tick} starts before the earliest timestamp")))
        })?;
        Ok(make_array(snapped.into_data().into_builder().data_type(times.data_type().clone()).build()?))
    }
}
