//! One split being read, and the buffers of its current batch.

use std::sync::{Arc, atomic::Ordering};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use yosegi::{Aggregate, Dialect, Reader, Rows, Scan, ScanMetrics, YosegiFile};

use crate::{
    guard::{Failure, Result},
    layout::Layout,
    request::{Condition, Request},
};

enum Mode {
    Eager(Reader),
    Deferred { batches: Box<dyn Iterator<Item = yosegi::Result<Rows>>>, current: Option<Rows> },
    Aggregating(Scan, Vec<Aggregate>),
    Finished,
}

pub struct SplitScan {
    mode: Mode,
    schema: SchemaRef,
    metrics: Arc<ScanMetrics>,
    /// Keeps alive all that the JVM's vectors point at, until the next batch.
    lent: Layout,
}

impl SplitScan {
    pub fn open(file: YosegiFile, schema: SchemaRef, request: Request, start: u64, length: u64) -> Result<Self> {
        let metrics = Arc::new(ScanMetrics::default());
        let mut scan = (file.with_options(request.options.for_reading()?).scan())
            .with_schema(schema.clone())
            .with_split(start, length)
            .with_threads(false)
            .with_dialect(Dialect::Spark)
            .with_metrics(metrics.clone());
        if !request.filters.is_empty() {
            scan = scan.with_filter(Condition::And(request.filters).into_filter()?);
        }
        if let Some(limit) = request.limit {
            scan = scan.with_limit(limit);
        }
        let mode = if !request.aggregates.is_empty() {
            Mode::Aggregating(scan, request.aggregates.into_iter().map(Aggregate::from).collect())
        } else if request.deferred {
            Mode::Deferred { batches: Box::new(scan.deferred()?), current: None }
        } else {
            Mode::Eager(scan.batches()?)
        };
        Ok(Self { mode, schema, metrics, lent: Layout::default() })
    }

    /// The rows of the next batch and its layout, which is empty if the scan is deferred.
    pub fn next_batch(&mut self) -> Result<Option<(usize, Vec<i64>)>> {
        self.lent = Layout::default();
        match &mut self.mode {
            Mode::Eager(reader) => {
                let lend = |batch: RecordBatch| Ok((batch.num_rows(), self.lent.describe(&self.schema, &batch)?));
                reader.next_batch()?.map(lend).transpose()
            }
            Mode::Deferred { batches, current } => {
                *current = None;
                *current = batches.next().transpose()?;
                Ok(current.as_ref().map(|rows| (rows.len(), Vec::new())))
            }
            Mode::Aggregating(..) | Mode::Finished => Err(Failure::internal("the scan gives no batches")),
        }
    }

    pub fn load_column(&mut self, column: usize) -> Result<Vec<i64>> {
        let Mode::Deferred { current: Some(rows), .. } = &self.mode else {
            return Err(Failure::internal("the scan has no deferred batch"));
        };
        let schema = Arc::new(self.schema.project(&[column])?);
        self.lent.describe(&schema, &rows.read(&schema)?)
    }

    pub fn aggregate(&mut self) -> Result<Vec<Option<i64>>> {
        let Mode::Aggregating(scan, functions) = std::mem::replace(&mut self.mode, Mode::Finished) else {
            return Err(Failure::internal("the scan has no aggregates"));
        };
        Ok(scan.aggregate(&functions)?)
    }

    pub fn metrics(&self) -> [i64; 4] {
        let metrics = &self.metrics;
        [&metrics.bytes_read, &metrics.blocks_skipped, &metrics.spreads_skipped, &metrics.rows_skipped]
            .map(|count| count.load(Ordering::Relaxed) as i64)
    }
}
