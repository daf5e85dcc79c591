//! Reading one file. Python lists the files, merges their summaries and applies the exact filter.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_schema::SchemaRef;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use yosegi::{Filter, ReadOptions, SchemaSummary, Source, YosegiFile};

use crate::arrow::{export_batch, export_schema, import_schema};
use crate::errors::{check_keys, to_python};
use crate::host::HostSource;

#[pyclass(module = "pyyosegi._native", frozen)]
pub struct ReaderOptions(Arc<ReadOptions>);

#[pymethods]
impl ReaderOptions {
    #[new]
    fn new(pairs: Vec<(String, String)>) -> PyResult<Self> {
        check_keys(&pairs, ReadOptions::knows)?;
        Ok(Self(Arc::new(ReadOptions::from_pairs(pairs).map_err(to_python)?)))
    }
}

#[pyclass(module = "pyyosegi._native")]
pub struct Summary(SchemaSummary);

#[pymethods]
impl Summary {
    /// Leaves `other` empty.
    fn merge(&mut self, other: &mut Self) {
        self.0.merge(std::mem::take(&mut other.0));
    }

    fn rows(&self) -> u64 {
        self.0.rows()
    }

    fn hidden(&self) -> Vec<String> {
        self.0.hidden().iter().map(ToString::to_string).collect()
    }

    fn resolve<'py>(&self, py: Python<'py>, options: &ReaderOptions) -> PyResult<Bound<'py, PyAny>> {
        export_schema(py, &self.0.resolve(&options.0).map_err(to_python)?)
    }
}

/// What to read from each of many files.
#[pyclass(module = "pyyosegi._native", frozen)]
pub struct Request {
    schema: SchemaRef,
    pyarrow_schema: Py<PyAny>,
    filter: Option<Filter>,
    limit: Option<usize>,
    batch_size: Option<usize>,
}

#[pymethods]
impl Request {
    #[new]
    fn new(
        schema: Bound<'_, PyAny>,
        filter: Option<&str>,
        limit: Option<usize>,
        batch_size: Option<usize>,
    ) -> PyResult<Self> {
        let filter = filter.map(serde_json::from_str).transpose();
        let filter = filter.map_err(|error| PyValueError::new_err(format!("the filter cannot be read: {error}")))?;
        Ok(Self {
            schema: Arc::new(import_schema(&schema)?),
            pyarrow_schema: schema.unbind(),
            filter,
            limit,
            batch_size,
        })
    }
}

#[pyclass(module = "pyyosegi._native", frozen)]
pub struct File(YosegiFile);

#[pymethods]
impl File {
    #[staticmethod]
    fn from_path(py: Python<'_>, path: PathBuf, options: &ReaderOptions) -> PyResult<Self> {
        Ok(Self(py.detach(|| YosegiFile::open(path)).map_err(to_python)?.with_options(options.0.clone())))
    }

    #[staticmethod]
    fn from_host(file: Bound<'_, PyAny>, options: &ReaderOptions) -> PyResult<Self> {
        Ok(Self(YosegiFile::new(Arc::new(HostSource::new(file)?)).with_options(options.0.clone())))
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn summary(&self, py: Python<'_>) -> PyResult<Summary> {
        py.detach(|| self.0.summary()).map(Summary).map_err(to_python)
    }

    fn scan(&self, py: Python<'_>, request: &Request, use_threads: bool) -> PyResult<Reader> {
        let mut scan = self.0.scan().with_schema(request.schema.clone()).with_threads(use_threads);
        if let Some(filter) = &request.filter {
            scan = scan.with_filter(filter.clone());
        }
        if let Some(rows) = request.limit {
            scan = scan.with_limit(rows);
        }
        if let Some(rows) = request.batch_size {
            scan = scan.with_batch_size(rows);
        }
        let reader = py.detach(|| scan.batches()).map_err(to_python)?;
        Ok(Reader { reader: Mutex::new(Some(reader)), schema: request.pyarrow_schema.clone_ref(py) })
    }
}

#[pyclass(module = "pyyosegi._native", frozen)]
pub struct Reader {
    /// `None` after the last batch, so that the file closes then.
    reader: Mutex<Option<yosegi::Reader>>,
    schema: Py<PyAny>,
}

#[pymethods]
impl Reader {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let next = py.detach(|| {
            let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
            let next = reader.as_mut().map_or(Ok(None), yosegi::Reader::next_batch);
            reader.take_if(|_| !matches!(next, Ok(Some(_))));
            next
        });
        next.map_err(to_python)?.map(|batch| export_batch(batch, self.schema.bind(py))).transpose()
    }
}
