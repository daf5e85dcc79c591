//! The core's errors as Python exceptions.

use std::io;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use yosegi::{Error, ErrorKind};

pub fn to_python(error: Error) -> PyErr {
    Python::attach(|py| exception(py, &error).unwrap_or_else(|failure| failure))
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let class = match error.kind() {
        ErrorKind::Io => return os_error(py, error),
        ErrorKind::Corrupt => "CorruptFileError",
        ErrorKind::Unsupported => "UnsupportedError",
        ErrorKind::Limit => "LimitError",
        ErrorKind::SchemaConflict | ErrorKind::Mismatch => "SchemaError",
        ErrorKind::MissingKey => "MissingKeyError",
        ErrorKind::InvalidOption | ErrorKind::InvalidInput => "InvalidInputError",
    };
    let exception = py.import("pyyosegi.errors")?.call_method1(class, (error.to_string(),))?;
    exception.setattr("file", error.file())?;
    exception.setattr("column", error.column())?;
    exception.setattr("offset", error.offset())?;
    Ok(PyErr::from_value(exception))
}

/// What a Python file raised, unchanged, or else the `OSError` subclass for the failure.
fn os_error(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let Some(cause) = error.io_error() else { return Ok(PyOSError::new_err(error.to_string())) };
    if let Some(raised) = cause.get_ref().and_then(|inner| inner.downcast_ref::<PyErr>()) {
        return Ok(raised.clone_ref(py));
    }
    Ok(match cause.raw_os_error() {
        Some(code) => {
            let message = py.import("os")?.call_method1("strerror", (code,))?.unbind();
            PyOSError::new_err((code, message, error.file().map(str::to_owned)))
        }
        None => io::Error::new(cause.kind(), error.to_string()).into(),
    })
}

/// Refuses a key that the core would ignore. The value may be a secret, so it is never shown.
pub fn check_keys(pairs: &[(String, String)], knows: impl Fn(&str) -> bool) -> PyResult<()> {
    match pairs.iter().find(|(key, _)| !knows(key)) {
        Some((key, _)) => Err(to_python(Error::new(ErrorKind::InvalidOption, format!("unknown option {key:?}")))),
        None => Ok(()),
    }
}
