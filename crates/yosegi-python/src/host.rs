//! Python files as the core's sources and sinks. Their exceptions travel inside `io::Error` and come out unchanged.

use std::io::{self, Read, Write};

use arrow_buffer::Buffer;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// A read that runs ahead on another thread can outlive the interpreter.
fn call<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::try_attach(work).ok_or_else(|| io::Error::other("Python is shutting down"))?.map_err(io::Error::other)
}

/// A `pyyosegi._locations.RandomAccess`.
pub struct HostSource {
    file: Py<PyAny>,
    name: String,
    size: u64,
    merge_gap: u64,
}

impl HostSource {
    pub fn new(file: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self {
            name: file.getattr("name")?.extract()?,
            size: file.getattr("size")?.extract()?,
            merge_gap: file.getattr("merge_gap")?.extract()?,
            file: file.unbind(),
        })
    }
}

impl yosegi::Source for HostSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        call(|py| {
            let bytes = self.file.bind(py).call_method1(intern!(py, "read"), (offset, length))?;
            Ok(Buffer::from(bytes.cast::<PyBytes>()?.as_bytes()))
        })
    }

    fn merge_gap(&self) -> Option<u64> {
        Some(self.merge_gap)
    }
}

/// An object with `read` or `write`.
pub struct HostStream(pub Py<PyAny>);

impl Read for HostStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        call(|py| {
            // One call converts a whole file, so this is where Ctrl-C gets in.
            py.check_signals()?;
            let bytes = self.0.bind(py).call_method1(intern!(py, "read"), (buffer.len(),))?;
            let bytes = bytes.cast::<PyBytes>()?.as_bytes();
            let space = buffer.get_mut(..bytes.len());
            space.ok_or_else(|| io::Error::other("read returned more than was asked for"))?.copy_from_slice(bytes);
            Ok(bytes.len())
        })
    }
}

impl Write for HostStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        call(|py| {
            let written = self.0.bind(py).call_method1(intern!(py, "write"), (PyBytes::new(py, bytes),))?;
            // Some file objects return nothing, having taken everything.
            Ok(written.extract::<Option<usize>>()?.map_or(bytes.len(), |written| written.min(bytes.len())))
        })
    }

    /// The owner of the file flushes it, as after any other write.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
