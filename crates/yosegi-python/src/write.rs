//! Writing one file, to a local path or to a Python file.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use yosegi::{AtomicFile, WriteOptions};

use crate::arrow::{import_batch, import_schema};
use crate::errors::{check_keys, to_python};
use crate::host::HostStream;
use crate::records;

/// Each write to a Python file takes the GIL, so small ones are gathered.
const HOST_WRITE_BYTES: usize = 1 << 20;

#[pyclass(module = "pyyosegi._native", frozen)]
pub struct WriterOptions(WriteOptions);

#[pymethods]
impl WriterOptions {
    #[new]
    fn new(pairs: Vec<(String, String)>, use_threads: bool) -> PyResult<Self> {
        // First, so that the encryption options get their own refusal.
        let options = WriteOptions::from_pairs(pairs.iter().map(|(key, value)| (key, value))).map_err(to_python)?;
        check_keys(&pairs, WriteOptions::knows)?;
        Ok(Self(options.with_threads(use_threads)))
    }

    fn spread_rows(&self) -> usize {
        self.0.spread_rows()
    }
}

enum Sink {
    Local(AtomicFile),
    Host(BufWriter<HostStream>),
}

impl Sink {
    fn new(target: Bound<'_, PyAny>, overwrite: bool) -> PyResult<Self> {
        if !target.is_instance_of::<PyString>() {
            return Ok(Self::Host(BufWriter::with_capacity(HOST_WRITE_BYTES, HostStream(target.unbind()))));
        }
        AtomicFile::create(target.extract::<PathBuf>()?, overwrite).map(Self::Local).map_err(to_python)
    }

    fn commit(self) -> yosegi::Result<()> {
        match self {
            Self::Local(file) => file.commit(),
            Self::Host(mut stream) => Ok(stream.flush()?),
        }
    }

    fn output(&mut self) -> &mut dyn Write {
        match self {
            Self::Local(file) => file,
            Self::Host(stream) => stream,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output().flush()
    }
}

/// A writer until it is finished or closed. The lock is taken only without the GIL, which a sink may need.
struct Open<W>(Mutex<Option<W>>);

impl<W: Send> Open<W> {
    fn new(writer: yosegi::Result<W>) -> PyResult<Self> {
        Ok(Self(Mutex::new(Some(writer.map_err(to_python)?))))
    }

    fn run(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Option<W>) -> Option<yosegi::Result<()>> + Send,
    ) -> PyResult<()> {
        let outcome = py.detach(|| work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)));
        outcome.ok_or_else(|| PyValueError::new_err("the writer is closed"))?.map_err(to_python)
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(self.0.lock().unwrap_or_else(PoisonError::into_inner).take()));
    }
}

#[pyclass(module = "pyyosegi._native", frozen)]
pub struct Writer(Open<yosegi::Writer<Sink>>);

#[pymethods]
impl Writer {
    #[new]
    fn new(
        target: Bound<'_, PyAny>,
        overwrite: bool,
        schema: Bound<'_, PyAny>,
        options: &WriterOptions,
    ) -> PyResult<Self> {
        let schema = Arc::new(import_schema(&schema)?);
        Open::new(yosegi::Writer::try_new(Sink::new(target, overwrite)?, schema, options.0.clone())).map(Self)
    }

    fn write(&self, py: Python<'_>, batch: Bound<'_, PyAny>) -> PyResult<()> {
        let batch = import_batch(&batch)?;
        self.0.run(py, |writer| Some(writer.as_mut()?.write_columns(batch.columns(), batch.num_rows())))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.0.run(py, |writer| Some(writer.take()?.finish().and_then(Sink::commit)))
    }

    /// Discards an unfinished file.
    fn close(&self, py: Python<'_>) {
        self.0.close(py);
    }
}

#[pyclass(module = "pyyosegi._native", frozen)]
pub struct SchemalessWriter(Open<yosegi::SchemalessWriter<Sink>>);

#[pymethods]
impl SchemalessWriter {
    #[new]
    fn new(target: Bound<'_, PyAny>, overwrite: bool, options: &WriterOptions) -> PyResult<Self> {
        Open::new(yosegi::SchemalessWriter::try_new(Sink::new(target, overwrite)?, options.0.clone())).map(Self)
    }

    fn write_json(&self, py: Python<'_>, name: &str, file: Py<PyAny>) -> PyResult<()> {
        self.0.run(py, |writer| Some(writer.as_mut()?.write_json(name, HostStream(file))))
    }

    fn write_records(&self, py: Python<'_>, records: Vec<Py<PyAny>>) -> PyResult<()> {
        self.0.run(py, |writer| writer.as_mut().map(|writer| records::write(writer, &records)))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.0.run(py, |writer| Some(writer.take()?.finish().and_then(Sink::commit)))
    }

    /// Discards an unfinished file.
    fn close(&self, py: Python<'_>) {
        self.0.close(py);
    }
}
