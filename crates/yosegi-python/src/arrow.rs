//! Record batches and schemas to and from pyarrow, through the C Data Interface and without copies.

use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::{Array, RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{ArrowError, DataType, Field, Fields, Schema};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::errors::to_python;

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

/// A `pyarrow.Schema`, with its names and metadata.
pub fn import_schema(schema: &Bound<'_, PyAny>) -> PyResult<Schema> {
    let mut exported = FFI_ArrowSchema::empty();
    schema.call_method1(intern!(schema.py(), "_export_to_c"), (&raw mut exported as usize,))?;
    Schema::try_from(&exported).map_err(unsupported_schema)
}

pub fn export_schema<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Bound<'py, PyAny>> {
    static SCHEMA: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    // The C interface ends a name at its first NUL, so it cannot carry one that holds a NUL.
    if let Some(field) = schema.flattened_fields().into_iter().find(|field| field.name().contains('\0')) {
        return Err(unsupported_schema(format!("the name {:?} holds a NUL character", field.name())));
    }
    let mut exported = FFI_ArrowSchema::try_from(schema).map_err(unsupported_schema)?;
    SCHEMA.import(py, "pyarrow", "Schema")?.call_method1(intern!(py, "_import_from_c"), (&raw mut exported as usize,))
}

fn unsupported_schema(problem: impl std::fmt::Display) -> PyErr {
    let message = format!("the schema cannot pass between pyarrow and Rust: {problem}");
    to_python(yosegi::Error::new(yosegi::ErrorKind::Unsupported, message))
}

/// The metadata of a serialized schema, in order and with repeated keys, both of which pyarrow's own accessor loses.
#[pyfunction]
pub fn metadata_entries(serialized: &[u8]) -> Option<Vec<(&str, &str)>> {
    const FRAME_BYTES: usize = 8;
    let schema = arrow_ipc::root_as_message(serialized.get(FRAME_BYTES..)?).ok()?.header_as_schema()?;
    schema.custom_metadata()?.iter().map(|entry| entry.key().zip(entry.value())).collect()
}
