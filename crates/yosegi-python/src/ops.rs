//! The table operations. Python has checked the arguments and turned names into positions.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_select::filter::filter_record_batch;
use pyo3::prelude::*;
use yosegi_ops::{Direction, Fill};

use crate::arrow::{export_batch, import_batch, value_error};
use crate::threads;

type Batches<'py> = Vec<Bound<'py, PyAny>>;

/// Runs an operation whose output has the schema of its input.
fn apply<'py>(
    batches: Batches<'py>,
    operation: impl FnOnce(&[RecordBatch]) -> yosegi_ops::Result<Vec<RecordBatch>> + Send,
) -> PyResult<Batches<'py>> {
    let Some(first) = batches.first() else { return Ok(batches) };
    let schema = first.getattr("schema")?;
    let input = batches.iter().map(import_batch).collect::<PyResult<Vec<_>>>()?;
    let output = threads::run(first.py(), || operation(&input))?.map_err(value_error)?;
    output.into_iter().map(|batch| export_batch(batch, &schema)).collect()
}

fn fill_of(columns: &[usize], backward: bool) -> Fill<'_> {
    Fill { columns, direction: if backward { Direction::Backward } else { Direction::Forward } }
}

#[pyfunction]
pub fn dedup(batches: Batches<'_>, keys: Vec<usize>) -> PyResult<Batches<'_>> {
    apply(batches, |batches| yosegi_ops::dedup(batches, &keys))
}

/// The rows of `batch` where the one column of `mask` is true. pyarrow's own kernel refuses string views.
#[pyfunction]
pub fn keep_rows<'py>(batch: Bound<'py, PyAny>, mask: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let mask = import_batch(&mask)?.column(0).as_boolean().clone();
    Ok(apply(vec![batch], |batches| Ok(vec![filter_record_batch(&batches[0], &mask)?]))?.remove(0))
}

#[pyfunction]
pub fn fill(
    batches: Batches<'_>,
    partition_by: Vec<usize>,
    sort_by: Option<usize>,
    columns: Vec<usize>,
    backward: bool,
) -> PyResult<Batches<'_>> {
    apply(batches, |batches| yosegi_ops::fill(batches, &partition_by, sort_by, fill_of(&columns, backward)))
}

#[pyfunction]
pub fn resample(
    batches: Batches<'_>,
    time_column: usize,
    seconds: u64,
    partition_by: Vec<usize>,
    fill: Option<(Vec<usize>, bool)>,
) -> PyResult<Batches<'_>> {
    let fill = fill.as_ref().map(|(columns, backward)| fill_of(columns, *backward));
    apply(batches, |batches| yosegi_ops::resample(batches, time_column, seconds, &partition_by, fill))
}

#[pyclass(module = "pyyosegi._native")]
pub struct KeySet(yosegi_ops::KeySet);

#[pymethods]
impl KeySet {
    #[new]
    fn new(columns: Vec<usize>) -> Self {
        Self(yosegi_ops::KeySet::new(columns))
    }

    fn insert(&mut self, batch: Bound<'_, PyAny>) -> PyResult<()> {
        apply(vec![batch], |batches| self.0.insert(&batches[0]).map(|()| Vec::new())).map(drop)
    }

    fn keep_first<'py>(&mut self, batch: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        Ok(apply(vec![batch], |batches| Ok(vec![self.0.keep_first(&batches[0])?]))?.remove(0))
    }

    fn keep_absent<'py>(&mut self, batch: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        Ok(apply(vec![batch], |batches| Ok(vec![self.0.keep_absent(&batches[0])?]))?.remove(0))
    }
}
