//! The writer for data that has a schema.

use std::io::Write;

use arrow_array::{Array, ArrayRef, RecordBatch, cast::AsArray, new_empty_array};
use arrow_schema::{DataType, SchemaRef};

use super::{
    check_writable,
    from_arrow::{Converter, list_parts},
    key_census::{ColumnPath, KeyCensus},
    map_columns::spread_maps,
    sink::{Emit, Input, SpreadSink},
};
use crate::{
    Error, Result, WriteOptions,
    column::{Column, Presence},
    schema_to_bytes,
};

/// Writes Arrow record batches, and records their schema.
///
/// The file is whole only after [`finish`](Self::finish). One that lacks it is reported as cut short when read.
///
/// ```
/// # use std::sync::Arc;
/// # use arrow_array::{ArrayRef, Int64Array, RecordBatch};
/// let batch = RecordBatch::try_from_iter([("id", Arc::new(Int64Array::from(vec![1, 2])) as ArrayRef)])?;
/// let mut writer = yosegi::Writer::try_new(Vec::new(), batch.schema(), yosegi::WriteOptions::default())?;
/// writer.write(&batch)?;
/// let bytes: Vec<u8> = writer.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Writer<W: Write> {
    sink: SpreadSink<W>,
    pending: Slices,
    pending_bytes: usize,
    is_empty: bool,
}

/// The rows of one spread, as they arrived.
#[derive(Clone)]
struct Slices {
    schema: SchemaRef,
    slices: Vec<(Vec<ArrayRef>, usize)>,
    rows: usize,
}

impl<W: Write> Writer<W> {
    /// Writes nothing yet. Fails for a schema that [`check_writable`] refuses.
    pub fn try_new(sink: W, schema: SchemaRef, options: WriteOptions) -> Result<Self> {
        check_writable(&schema)?;
        let sink = SpreadSink::new(sink, options, Some(schema_to_bytes(&schema).into()));
        Ok(Self { sink, pending: Slices { schema, slices: Vec::new(), rows: 0 }, pending_bytes: 0, is_empty: true })
    }

    /// Adds rows with the writer's columns, in the same order.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let (expected, actual) = (&self.pending.schema.fields, &batch.schema_ref().fields);
        if expected != actual {
            let names =
                |fields: &arrow_schema::Fields| fields.iter().map(|field| field.name().clone()).collect::<Vec<_>>();
            if names(expected) != names(actual) {
                return Err(Error::input(format!(
                    "the data has the columns {:?} where the schema has {:?}",
                    names(actual),
                    names(expected)
                )));
            }
            // Refusing here, rather than when the spread is encoded, leaves the writer usable.
            let none = batch.slice(0, 0);
            Converter { census: &mut KeyCensus::default() }.fields(
                expected,
                none.columns(),
                &Presence::all(0),
                ColumnPath::default(),
            )?;
        }
        self.write_columns(batch.columns(), batch.num_rows())
    }

    /// As [`write`](Self::write), for a host whose strings need not be UTF-8: `Binary` can stand for `Utf8` at any depth.
    pub fn write_columns(&mut self, columns: &[ArrayRef], rows: usize) -> Result<()> {
        if columns.len() != self.pending.schema.fields.len() || columns.iter().any(|column| column.len() != rows) {
            return Err(Error::input("there must be one column per field, each with a value per row"));
        }
        let (most_rows, most_bytes) = (self.sink.options().spread_rows, self.sink.options().spread_bytes);
        let mut start = 0;
        while start < rows {
            if self.pending.rows >= most_rows || self.pending_bytes >= most_bytes {
                self.end_spread(false)?;
            }
            let mut count = (rows - start).min(most_rows - self.pending.rows);
            let (slice, bytes) = loop {
                let slice: Vec<_> = columns.iter().map(|column| column.slice(start, count)).collect();
                let bytes: usize = slice.iter().map(|column| value_bytes(column)).sum();
                if bytes <= most_bytes || count == 1 {
                    break (slice, bytes);
                }
                count = count.div_ceil(2);
            };
            self.pending.slices.push((slice, count));
            (self.pending.rows, self.pending_bytes, start) =
                (self.pending.rows + count, self.pending_bytes + bytes, start + count);
        }
        // Without threads there is nothing to gain by waiting to learn whether this spread is the last.
        if self.pending.rows >= most_rows && !self.sink.options().threads { self.end_spread(false) } else { Ok(()) }
    }

    /// Writes the last block, flushes the sink and gives it back.
    pub fn finish(mut self) -> Result<W> {
        // A spread of no rows carries the schema of an empty file.
        if self.pending.rows > 0 || self.is_empty {
            self.end_spread(true)?;
        }
        self.sink.finish()
    }

    fn end_spread(&mut self, is_last: bool) -> Result<()> {
        let next = Slices { schema: self.pending.schema.clone(), slices: Vec::new(), rows: 0 };
        let full = std::mem::replace(&mut self.pending, next);
        (self.pending_bytes, self.is_empty) = (0, false);
        self.sink.guarded(|sink| sink.submit(full, is_last))
    }
}

impl Slices {
    /// `None` when the slices cannot be joined, as when their dictionaries together outgrow the key type.
    fn joined(&self) -> Option<Vec<ArrayRef>> {
        let join = |(index, field): (usize, &arrow_schema::FieldRef)| match self.slices.as_slice() {
            [] => Some(new_empty_array(field.data_type())),
            [(only, _)] => Some(only[index].clone()),
            several => {
                arrow_select::concat::concat(&several.iter().map(|slice| slice.0[index].as_ref()).collect::<Vec<_>>())
                    .ok()
            }
        };
        self.schema.fields.iter().enumerate().map(join).collect()
    }

    fn build_columns(
        &self,
        columns: &[ArrayRef],
        rows: usize,
        census: &mut KeyCensus,
        emit: &mut Emit<'_>,
    ) -> Result<()> {
        let root = ColumnPath::default();
        let converted = Converter { census }.fields(&self.schema.fields, columns, &Presence::all(rows), root);
        match converted.map(|fields| Column::rows(rows, fields, true)) {
            Ok(mut spread) => spread_maps(&mut spread, root, census).and_then(|()| emit(spread)),
            Err(error) if error.fewer_rows_would_fit() && rows > 1 => {
                [(0, rows / 2), (rows / 2, rows - rows / 2)].into_iter().try_for_each(|(start, count)| {
                    self.build_columns(
                        &columns.iter().map(|column| column.slice(start, count)).collect::<Vec<_>>(),
                        count,
                        census,
                        emit,
                    )
                })
            }
            Err(error) => Err(error),
        }
    }
}

impl Input for Slices {
    fn build(&self, census: &mut KeyCensus, emit: &mut Emit<'_>) -> Result<()> {
        match self.joined() {
            Some(columns) => self.build_columns(&columns, self.rows, census, emit),
            None => self.slices.iter().try_for_each(|(columns, rows)| self.build_columns(columns, *rows, census, emit)),
        }
    }
}

/// About how much the values of a slice take. Arrow's own measures count the whole buffers that it shares.
fn value_bytes(array: &dyn Array) -> usize {
    let len = array.len();
    let viewed = |views: &[u128]| views.iter().map(|&view| view as u32 as usize + 4).sum();
    match array.data_type() {
        _ if len == 0 => 0,
        DataType::Struct(_) => array.as_struct().columns().iter().map(|column| value_bytes(column)).sum(),
        DataType::Utf8View => viewed(array.as_string_view().views()),
        DataType::BinaryView => viewed(array.as_binary_view().views()),
        DataType::Dictionary(..) => {
            let values = array.as_any_dictionary().values();
            len * value_bytes(values).div_ceil(values.len().max(1))
        }
        DataType::RunEndEncoded(..) => 8 * len,
        _ => match list_parts(array) {
            Some((items, range_of)) => {
                let (start, end) = (range_of(0).start, range_of(len - 1).end);
                4 * len + value_bytes(&items.slice(start.min(end), end.saturating_sub(start)))
            }
            None => array.to_data().get_slice_memory_size().unwrap_or(len),
        },
    }
}
