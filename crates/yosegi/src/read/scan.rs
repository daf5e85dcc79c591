//! The builder of one read.

use std::{ops::Range, sync::Arc};

use arrow_buffer::Buffer;
use arrow_schema::{DataType, SchemaRef};

use super::{
    Aggregate, Filter, Reader, Rows, ScanMetrics, YosegiFile, aggregate, output::Output, predicate::Predicate, request,
    spreads::Spreads,
};
use crate::{
    Dialect, Error, ErrorKind, Result, column::Column, options::projection::Projection, render,
    schema::declared::leaf_count,
};

/// The most rows that are decoded to one batch. Fewer are when the batch would have more than [`MAX_CELLS`].
const MAX_PIECE_ROWS: usize = 1 << 17;
const MIN_PIECE_ROWS: usize = 256;
const MAX_CELLS: usize = 1 << 22;

/// One read of a file: which columns, which rows, and in what form.
///
/// ```no_run
/// use yosegi::{Filter, Literal, Test, YosegiFile};
///
/// let scan = YosegiFile::open("events.yosegi")?.scan();
/// for batch in scan.with_filter(Filter::test(["country"], Test::Eq(Literal::Text("JP".into())))).batches()? {
///     println!("{} rows", batch?.num_rows());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Scan {
    file: YosegiFile,
    schema: Option<SchemaRef>,
    split: Range<u64>,
    filter: Option<Filter>,
    limit: Option<usize>,
    batch_size: usize,
    threads: bool,
    dialect: Dialect,
}

impl Scan {
    pub(super) fn new(file: YosegiFile) -> Self {
        let (schema, filter, limit) = (None, None, None);
        Self {
            file,
            schema,
            split: 0..u64::MAX,
            filter,
            limit,
            batch_size: usize::MAX,
            threads: true,
            dialect: Dialect::Arrow,
        }
    }

    /// The columns to read, at any depth, and their types. The default is the file's own schema.
    pub fn with_schema(self, schema: SchemaRef) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// Reads the blocks that start within these bytes, so that adjacent splits give each row once.
    pub fn with_split(self, start: u64, length: u64) -> Self {
        Self { split: start..start.saturating_add(length), ..self }
    }

    /// Drops rows that cannot match. Others may remain: see [`Filter`].
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter: Some(filter), ..self }
    }

    /// Stops after this many rows, counting all that the filter leaves.
    pub fn with_limit(self, rows: usize) -> Self {
        Self { limit: Some(rows), ..self }
    }

    /// The most rows in a batch. By default a batch is one spread, or a part of a very long or wide one.
    pub fn with_batch_size(self, rows: usize) -> Self {
        Self { batch_size: rows.max(1), ..self }
    }

    /// Whether to decode on all cores, which is the default. A host that owns its threads turns this off.
    pub fn with_threads(self, threads: bool) -> Self {
        Self { threads, ..self }
    }

    /// The conventions of the host that gets the arrays.
    pub fn with_dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Adds what the scan reads and skips to `metrics`.
    pub fn with_metrics(mut self, metrics: Arc<ScanMetrics>) -> Self {
        self.file.metrics = metrics;
        self
    }

    /// The rows as Arrow record batches.
    pub fn batches(mut self) -> Result<Reader> {
        let schema = self.resolve_schema()?;
        let requested = schema.clone();
        let output =
            Output::new(self.spreads()?, self.threads, self.piece_rows(), move |rows| rows.read_once(&requested));
        Ok(Reader { schema, output, batch_size: self.batch_size, remainder: None })
    }

    /// The rows, chosen but not decoded, for a host that learns only later which columns it needs.
    pub fn deferred(mut self) -> Result<impl Iterator<Item = Result<Rows>> + Send + use<>> {
        self.resolve_schema()?;
        Ok(Output::new(self.spreads()?, false, self.piece_rows().min(self.batch_size), |rows| Ok(rows.clone())))
    }

    /// The rows as JSON Lines, many to a buffer. Each value appears as it is stored, whatever the schema's types.
    pub fn json_lines(self) -> Result<impl Iterator<Item = Result<Buffer>> + Send + use<>> {
        const ROWS_PER_BUFFER: usize = 1 << 13;
        self.map_stored(ROWS_PER_BUFFER, |rows| render::json::render_lines(&rows))
    }

    /// One result for each of `aggregates`: from statistics where they are exact, and by decoding elsewhere.
    pub fn aggregate(mut self, aggregates: &[Aggregate]) -> Result<Vec<Option<i64>>> {
        if self.filter.is_some() || self.limit.is_some() {
            return Err(Error::new(ErrorKind::InvalidOption, "a scan with a filter or a limit cannot be aggregated"));
        }
        let needs_types = aggregates.iter().any(|aggregate| *aggregate != Aggregate::Rows);
        let schema = if needs_types { self.resolve_schema()? } else { Arc::new(arrow_schema::Schema::empty()) };
        aggregate::compute(self.spreads()?, &schema, aggregates)
    }

    pub(crate) fn map_stored<T, F>(
        mut self,
        piece_rows: usize,
        map: F,
    ) -> Result<impl Iterator<Item = Result<T>> + Send + use<T, F>>
    where
        T: Send + 'static,
        F: Fn(Column) -> Result<T> + Send + Sync + 'static,
    {
        let projection = self
            .schema
            .as_ref()
            .map_or(Ok(Projection::All), |schema| request::of_fields(&schema.fields, self.file.options.case))?;
        if self.filter.is_some() {
            self.resolve_schema()?;
        }
        Ok(Output::new(self.spreads()?, self.threads, piece_rows, move |rows| map(rows.stored(&projection)?)))
    }

    fn resolve_schema(&mut self) -> Result<SchemaRef> {
        let schema = self.schema.take().map_or_else(|| self.file.schema(), Ok)?;
        Ok(self.schema.insert(schema).clone())
    }

    fn piece_rows(&self) -> usize {
        let leaves = self.schema.as_ref().map_or(0, |schema| leaf_count(&DataType::Struct(schema.fields.clone())));
        (MAX_CELLS / leaves.max(1)).clamp(MIN_PIECE_ROWS, MAX_PIECE_ROWS)
    }

    fn spreads(&self) -> Result<Spreads> {
        let bind = |(filter, schema): (&Filter, &SchemaRef)| Predicate::bind(filter, schema, self.file.options.case);
        let predicate =
            self.filter.as_ref().zip(self.schema.as_ref()).map(bind).filter(|predicate| !predicate.checks().is_empty());
        Ok(Spreads {
            file: self.file.clone(),
            blocks: self.file.blocks_in(&self.split)?,
            predicate: predicate.map(Arc::new),
            dialect: self.dialect,
            limit: self.limit,
            queue: Default::default(),
        })
    }
}
