//! Reading files. Python lists them, shares them out among threads and applies the exact filter.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, SchemaRef};
use arrow_select::concat::concat_batches;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use yosegi::{Filter, ReadOptions, Scan, SchemaSummary, Source, YosegiFile};

use crate::arrow::{export_batch, export_schema, import_schema};
use crate::errors::{check_keys, to_python};
use crate::host::HostSource;

const SMALL_ROWS: usize = 8192;
const SMALL_BYTES: usize = 1 << 20;
const MOST_JOINED: usize = 32;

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
    #[new]
    fn new(py: Python<'_>, files: Vec<Input>, options: &ReaderOptions) -> PyResult<Self> {
        let mut total = SchemaSummary::default();
        let add = |file: &Input| file.open(&options.0)?.summary().map(|summary| total.merge(summary));
        py.detach(|| files.iter().try_for_each(add)).map_err(to_python)?;
        Ok(Self(total))
    }

    /// Leaves `other` empty.
    fn merge(&mut self, other: &mut Self) {
        self.0.merge(std::mem::take(&mut other.0));
    }

    fn rows(&self) -> u64 {
        self.0.rows()
    }

    fn metadata(&self, key: &str) -> PyResult<Option<String>> {
        self.0.metadata(key).map_err(to_python)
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
    /// Whether small batches may be joined.
    joins: bool,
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
        let (schema, pyarrow_schema) = (Arc::new(import_schema(&schema)?), schema.unbind());
        // Joined dictionaries could outgrow their key type.
        let is_dictionary = |field: &&Field| matches!(field.data_type(), DataType::Dictionary(..));
        let joins = batch_size.is_none() && !schema.flattened_fields().iter().any(is_dictionary);
        Ok(Self { schema, pyarrow_schema, filter, limit, batch_size, joins })
    }
}

impl Request {
    fn scan(&self, file: &YosegiFile) -> Scan {
        let mut scan = file.scan().with_schema(self.schema.clone());
        if let Some(filter) = &self.filter {
            scan = scan.with_filter(filter.clone());
        }
        if let Some(rows) = self.limit {
            scan = scan.with_limit(rows);
        }
        scan.with_batch_size(self.batch_size.unwrap_or(usize::MAX))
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
}

/// A local file can come as its path, which spares each of many small files a call from Python.
#[derive(FromPyObject)]
enum Input {
    Open(Py<File>),
    Local(PathBuf),
}

impl Input {
    fn open(&self, options: &Arc<ReadOptions>) -> yosegi::Result<YosegiFile> {
        match self {
            Self::Open(file) => Ok(file.get().0.clone()),
            Self::Local(path) => Ok(YosegiFile::open(path)?.with_options(options.clone())),
        }
    }
}

/// The batches of several files, each open only while it is read.
struct Batches {
    files: std::vec::IntoIter<Input>,
    current: Option<yosegi::Reader>,
    options: Arc<ReadOptions>,
    use_threads: bool,
}

impl Batches {
    fn next(&mut self, request: &Request) -> yosegi::Result<Option<RecordBatch>> {
        loop {
            if let Some(batch) = self.current.as_mut().map_or(Ok(None), yosegi::Reader::next_batch)? {
                return Ok(Some(batch));
            }
            self.current = None;
            let Some(file) = self.files.next() else { return Ok(None) };
            self.current = Some(request.scan(&file.open(&self.options)?).with_threads(self.use_threads).batches()?);
        }
    }

    /// The next small batches as one, since each costs Python the same whatever its size, and then a large one.
    fn next_joined(&mut self, request: &Request) -> yosegi::Result<Vec<RecordBatch>> {
        let mut batches = Vec::new();
        let mut large = None;
        while batches.len() < MOST_JOINED && large.is_none() {
            match self.next(request)? {
                Some(batch) if request.joins && is_small(&batch) => batches.push(batch),
                Some(batch) => large = Some(batch),
                None => break,
            }
        }
        if batches.len() > 1 {
            batches = vec![concat_batches(&request.schema, &batches)?];
        }
        batches.extend(large);
        Ok(batches)
    }
}

fn is_small(batch: &RecordBatch) -> bool {
    batch.num_rows() <= SMALL_ROWS && batch.get_array_memory_size() <= SMALL_BYTES
}

#[pyclass(module = "pyyosegi._native", frozen)]
pub struct Reader {
    batches: Mutex<Batches>,
    request: Py<Request>,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(files: Vec<Input>, options: &ReaderOptions, request: Py<Request>, use_threads: bool) -> Self {
        let batches = Batches { files: files.into_iter(), current: None, options: options.0.clone(), use_threads };
        Self { batches: Mutex::new(batches), request }
    }

    /// No batches at the end.
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let request = self.request.get();
        let batches = py.detach(|| self.batches.lock().unwrap_or_else(PoisonError::into_inner).next_joined(request));
        batches
            .map_err(to_python)?
            .into_iter()
            .map(|batch| export_batch(batch, request.pyarrow_schema.bind(py)))
            .collect()
    }
}
