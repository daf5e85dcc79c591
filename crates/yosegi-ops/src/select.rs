//! Output batches built from chosen input rows.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, UInt32Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{ArrowError, DataType};
use arrow_select::concat::concat;
use arrow_select::filter::filter_record_batch;
use arrow_select::interleave::interleave;
use arrow_select::take::take;

use crate::Result;
use crate::table::{PIECE_ROWS, Table, column, map};

/// The rows whose bit is set, in order.
pub(crate) fn filter(table: &Table, keep: &BooleanBuffer) -> Result<Vec<RecordBatch>> {
    let kept = map(table.rows, table.pieces.iter().zip(&table.starts), |(piece, &start)| {
        filter_record_batch(piece, &BooleanArray::new(keep.slice(start, piece.num_rows()), None))
    });
    kept.into_iter().filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0)).collect()
}

/// A table as long as the input, in which each column takes its own `rows`, or stays as it is if it has none.
pub(crate) fn gather(batches: &[RecordBatch], table: &Table, rows: &[Option<&[u32]>]) -> Result<Vec<RecordBatch>> {
    let sources = map(table.rows, rows.iter().enumerate(), |(index, rows)| {
        rows.map(|rows| (Source::new(column(batches, index)), rows))
    });
    // A column that stays as it is can be shared only if the output is cut where the input was.
    let starts =
        if rows.contains(&None) { table.starts.clone() } else { (0..table.rows).step_by(PIECE_ROWS).collect() };
    let ends = starts.iter().skip(1).copied().chain([table.rows]);
    gather_ranges(table, &sources, &starts.iter().zip(ends).map(|(&start, end)| start..end).collect::<Vec<_>>())
}

/// One column at a time, so that the column has the cache to itself.
fn gather_ranges(
    table: &Table,
    sources: &[Option<(Source, &[u32])>],
    ranges: &[Range<usize>],
) -> Result<Vec<RecordBatch>> {
    let take = |(index, source): (usize, &Option<(Source, &[u32])>)| {
        let take_range = |range: &Range<usize>| match source {
            Some((source, rows)) => source.take(&rows[range.clone()]),
            None => {
                let piece = table.starts.partition_point(|&start| start <= range.start) - 1;
                Ok(table.pieces[piece].column(index).slice(range.start - table.starts[piece], range.len()))
            }
        };
        map(table.rows, ranges, take_range).into_iter()
    };
    let mut columns: Vec<_> = sources.iter().enumerate().map(take).collect();
    let mut output = Vec::new();
    for range in ranges {
        let arrays: Vec<_> = columns.iter_mut().filter_map(Iterator::next).collect();
        match arrays.into_iter().collect() {
            Ok(arrays) => output.push(RecordBatch::try_new(table.pieces[0].schema(), arrays)?),
            // Offsets, dictionary keys and run ends can be too narrow for the rows that now meet in one batch.
            Err(error) if range.len() > 1 && is_overflow(&error) => {
                let middle = range.start.midpoint(range.end);
                output.extend(gather_ranges(table, sources, &[range.start..middle, middle..range.end])?);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(output)
}

fn is_overflow(error: &ArrowError) -> bool {
    use ArrowError::{DictionaryKeyOverflowError, OffsetOverflowError, RunEndIndexOverflowError};
    matches!(error, OffsetOverflowError(_) | DictionaryKeyOverflowError | RunEndIndexOverflowError)
}

/// A column to take rows from: one array where its chunks fit one, since that is much the faster.
struct Source {
    chunks: Vec<ArrayRef>,
    starts: Vec<usize>,
}

impl Source {
    fn new(mut chunks: Vec<ArrayRef>) -> Self {
        if chunks.len() > 1
            && !has_run_ends(chunks[0].data_type())
            && let Ok(whole) = concat(&chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>())
        {
            chunks = vec![whole];
        }
        let starts = chunks.iter().scan(0, |next, chunk| Some(std::mem::replace(next, *next + chunk.len()))).collect();
        Self { chunks, starts }
    }

    fn take(&self, rows: &[u32]) -> Result<ArrayRef> {
        if let [whole] = &self.chunks[..] {
            return take(whole, &UInt32Array::from(rows.to_vec()), None);
        }
        let locate = |&row: &u32| {
            let chunk = self.starts.partition_point(|&start| start <= row as usize) - 1;
            (chunk, row as usize - self.starts[chunk])
        };
        let mut places: Vec<_> = rows.iter().map(locate).collect();
        // Chunks that give no row are left out, or their dictionaries would count against the key type.
        let mut used: Vec<usize> = places.iter().map(|place| place.0).collect();
        used.sort_unstable();
        used.dedup();
        for place in &mut places {
            place.0 = used.partition_point(|&chunk| chunk < place.0);
        }
        interleave(&used.iter().map(|&chunk| self.chunks[chunk].as_ref()).collect::<Vec<&dyn Array>>(), &places)
    }
}

/// `concat` does not check that the joined length fits the type of the run ends.
fn has_run_ends(data_type: &DataType) -> bool {
    matches!(data_type, DataType::RunEndEncoded(..))
}
