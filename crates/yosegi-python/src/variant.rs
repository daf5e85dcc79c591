//! Variant columns as JSON text and as Python values.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use parquet_variant::Variant;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PyType};
use yosegi::{Error, ErrorKind};

use crate::arrow::{export_batch, import_batch, value_error};
use crate::errors::to_python;

pub fn decimal_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

pub fn uuid_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static UUID: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    UUID.import(py, "uuid", "UUID")
}

/// `batch` has one column, a struct of the binaries `metadata` and `value`; `schema` has one of large strings.
#[pyfunction]
pub fn variant_to_json<'py>(batch: Bound<'py, PyAny>, schema: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let variants = import_batch(&batch)?.column(0).clone();
    let field = yosegi::variant_field("variant").with_data_type(variants.data_type().clone());
    let text: ArrayRef = Arc::new(batch.py().detach(|| yosegi::json_text(&field, &variants)).map_err(to_python)?);
    export_batch(RecordBatch::try_from_iter([("json", text)]).map_err(value_error)?, &schema)
}

/// `batch` is as for [`variant_to_json`].
#[pyfunction]
pub fn variant_to_python(batch: Bound<'_, PyAny>) -> PyResult<Vec<Bound<'_, PyAny>>> {
    let py = batch.py();
    let batch = import_batch(&batch)?;
    let variants = batch.column(0).as_struct();
    let (metadata, values) = (variants.column(0).as_binary::<i32>(), variants.column(1).as_binary::<i32>());
    let convert = |row| {
        if variants.is_null(row) {
            return Ok(py.None().into_bound(py));
        }
        py.check_signals()?;
        let malformed = |error| Error::new(ErrorKind::InvalidInput, format!("a Variant value is malformed: {error}"));
        to_object(py, Variant::try_new(metadata.value(row), values.value(row)).map_err(malformed).map_err(to_python)?)
    };
    (0..variants.len()).map(convert).collect()
}

fn to_object<'py>(py: Python<'py>, variant: Variant) -> PyResult<Bound<'py, PyAny>> {
    let decimal = |unscaled: i128, scale: u8| decimal_class(py)?.call1((format!("{unscaled}E-{scale}"),));
    match variant {
        Variant::Null => Ok(py.None().into_bound(py)),
        Variant::BooleanTrue => true.into_bound_py_any(py),
        Variant::BooleanFalse => false.into_bound_py_any(py),
        Variant::Int8(value) => value.into_bound_py_any(py),
        Variant::Int16(value) => value.into_bound_py_any(py),
        Variant::Int32(value) => value.into_bound_py_any(py),
        Variant::Int64(value) => value.into_bound_py_any(py),
        Variant::Float(value) => value.into_bound_py_any(py),
        Variant::Double(value) => value.into_bound_py_any(py),
        Variant::Decimal4(value) => decimal(value.integer().into(), value.scale()),
        Variant::Decimal8(value) => decimal(value.integer().into(), value.scale()),
        Variant::Decimal16(value) => decimal(value.integer(), value.scale()),
        Variant::Date(value) => value.into_bound_py_any(py),
        Variant::Time(value) => value.into_bound_py_any(py),
        Variant::TimestampMicros(value) | Variant::TimestampNanos(value) => value.into_bound_py_any(py),
        Variant::TimestampNtzMicros(value) | Variant::TimestampNtzNanos(value) => value.into_bound_py_any(py),
        Variant::Binary(value) => Ok(PyBytes::new(py, value).into_any()),
        Variant::String(value) => value.into_bound_py_any(py),
        Variant::ShortString(value) => value.as_str().into_bound_py_any(py),
        Variant::Uuid(value) => uuid_class(py)?.call1((value.to_string(),)),
        Variant::List(list) => {
            let elements = list.iter().map(|element| to_object(py, element)).collect::<PyResult<Vec<_>>>()?;
            Ok(PyList::new(py, elements)?.into_any())
        }
        Variant::Object(object) => {
            let fields = PyDict::new(py);
            object.iter().try_for_each(|(name, value)| fields.set_item(name, to_object(py, value)?))?;
            Ok(fields.into_any())
        }
    }
}
