//! Arrow data as JSON text, by the same rules as a file's own JSON Lines.

use arrow_array::{Array, LargeStringArray, RecordBatch, StructArray};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::Field;

use crate::{Result, render, write::from_arrow::column_of};

/// The JSON text of each value of any column, Variant included. A null stays null.
pub fn json_text(field: &Field, array: &dyn Array) -> Result<LargeStringArray> {
    let (present, texts) = render::json::render(&column_of(field, array)?)?.into_dense()?;
    let offsets = present.scatter_offsets(texts.value_offsets()).into_iter().map(i64::from).collect();
    Ok(LargeStringArray::try_new(OffsetBuffer::new(offsets), texts.values().clone(), present.to_nulls())?)
}

/// One line of JSON for each row.
pub fn json_lines(batch: &RecordBatch) -> Result<Buffer> {
    let rows = StructArray::from(batch.clone());
    render::json::render_lines(&column_of(&Field::new("", rows.data_type().clone(), false), &rows)?)
}
