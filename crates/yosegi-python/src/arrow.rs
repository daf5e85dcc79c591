//! Record batches and schemas to and from pyarrow, through the C Data Interface and without copies.

use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::{Array, RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{ArrowError, DataType, Field, Fields, Schema};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

pub fn value_error(error: ArrowError) -> PyErr {
    PyValueError::new_err(match error {
        ArrowError::InvalidArgumentError(message) => message,
        other => other.to_string(),
    })
}

/// A `pyarrow.RecordBatch`, with types and nothing else of its schema: Python keeps the names and the metadata.
pub fn import_batch(batch: &Bound<'_, PyAny>) -> PyResult<RecordBatch> {
    let (mut array, mut schema) = (FFI_ArrowArray::empty(), FFI_ArrowSchema::empty());
    batch.call_method1(intern!(batch.py(), "_export_to_c"), (&raw mut array as usize, &raw mut schema as usize))?;
    let fields = schema.children().map(|child| Ok(Field::new("", DataType::try_from(child)?, true)));
    let fields: Fields = fields.collect::<Result<_, _>>().map_err(value_error)?;
    // SAFETY: pyarrow has just exported the array, and the type is that of the schema which it exported with it.
    let data = unsafe { from_ffi_and_data_type(array, DataType::Struct(fields.clone())) }.map_err(value_error)?;
    let options = RecordBatchOptions::new().with_row_count(Some(data.len()));
    let columns = StructArray::from(data).into_parts().1;
    RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), columns, &options).map_err(value_error)
}

/// A `pyarrow.RecordBatch` under `schema`, a `pyarrow.Schema` with the same storage types as the batch.
pub fn export_batch<'py>(batch: RecordBatch, schema: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    static RECORD_BATCH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = schema.py();
    let mut array = FFI_ArrowArray::new(&StructArray::from(batch).into_data());
    let class = RECORD_BATCH.import(py, "pyarrow", "RecordBatch")?;
    class.call_method1(intern!(py, "_import_from_c"), (&raw mut array as usize, schema))
}
