//! The rows that a scan has chosen from one spread, decoded on request.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{FieldRef, Fields, Schema, SchemaRef};

use super::{
    block_reader::lock,
    conform::{Conformer, FieldLookup, describe},
    load::SpreadLoader,
    predicate::Predicate,
    prune, request, reshape, sift,
};
use crate::{
    Dialect, Error, ReadOptions, Result, Source, Step,
    column::{Column, Presence},
    options::projection::Projection,
};

/// Past this share of passing rows, Spark drops the others faster than we can copy the rest.
const WORTH_FILTERING: f64 = 0.8;
/// Loading a column by itself looks through all the stored ones, which needs this many rows for each to pay off.
const ROWS_PER_COLUMN: usize = 256;

/// One spread, with expand and flatten applied.
pub(super) struct Spread {
    pub loader: SpreadLoader,
    pub dialect: Dialect,
    /// The last result, which the other batches of a large spread ask for again.
    latest: Mutex<Option<(Projection, Arc<Column>)>>,
}

impl Spread {
    pub fn new(loader: SpreadLoader, dialect: Dialect) -> Arc<Self> {
        Arc::new(Self { loader, dialect, latest: Mutex::default() })
    }

    fn options(&self) -> &ReadOptions {
        &self.loader.reader.file.options
    }

    pub fn named(&self, error: Error) -> Error {
        error.in_file(self.loader.reader.file.name())
    }

    fn load(&self, projection: &Projection) -> Result<Arc<Column>> {
        let mut latest = lock(&self.latest);
        if let Some((_, rows)) = latest.as_ref().filter(|latest| latest.0 == *projection) {
            return Ok(rows.clone());
        }
        let options = self.options();
        let stored = self.loader.load(&options.reshape.stored_projection(projection, options.case))?;
        Ok(latest.insert((projection.clone(), Arc::new(reshape::apply(&options.reshape, stored)?))).1.clone())
    }

    /// A whole column. Its chunks are converted while they are in the processor's cache, and then dropped.
    fn read_alone(&self, field: &FieldRef) -> Result<ArrayRef> {
        let (conformer, fields) = (self.conformer(), Fields::from([field.clone()]));
        let loader = SpreadLoader::new(self.loader.reader.clone(), self.loader.spread);
        let rows = loader.load(&request::of_fields(&fields, conformer.case)?)?;
        Ok(conformer.structs(&rows, &fields)?.column(0).clone())
    }

    /// The values at `path`. Below the column, the names of a Variant path keep their case.
    pub fn column_at(&self, path: &[Step], is_variant: bool) -> Result<Column> {
        let case = self.options().case;
        let rows = self.load(&request::of_paths([path], case))?;
        path.iter().enumerate().try_fold(Column::clone(&rows), |column, (depth, step)| match step {
            Step::Field(name) if depth == 0 || !is_variant => {
                Ok(FieldLookup::new(&column, case).get(name)?.into_owned())
            }
            _ => column.follow(std::slice::from_ref(step)),
        })
    }

    /// The rows that may match, for which only the filter's columns are decoded.
    pub fn choose(self: Arc<Self>, predicate: Option<&Predicate>) -> Result<Rows> {
        self.choose_rows(predicate)
            .map(|picked| Rows { spread: self.clone(), picked })
            .map_err(|error| self.named(error))
    }

    fn choose_rows(&self, predicate: Option<&Predicate>) -> Result<Picked> {
        let SpreadLoader { reader, spread, .. } = &self.loader;
        let len = if self.options().reshape.expand.is_empty() {
            self.loader.rows()
        } else {
            self.load(&Projection::nothing())?.len
        };
        let Some(predicate) = predicate else { return Ok(Picked::Range(0..len)) };
        let passing: Option<Presence> = match prune::may_filter(predicate, reader, *spread) {
            true => predicate.may_match(&mut |check| {
                sift::passing_slots(&self.column_at(&check.operand.path, check.operand.variant_as.is_some())?, check)
                    .map(Some)
            })?,
            false => None,
        };
        let most = if self.dialect == Dialect::Spark {
            (len as f64 * WORTH_FILTERING) as usize
        } else {
            len.saturating_sub(1)
        };
        let Some(passing) = passing.filter(|passing| passing.count() <= most) else { return Ok(Picked::Range(0..len)) };
        reader.file.metrics.count_filtered(len, passing.count());
        Ok(Picked::Listed(passing.slots().into()))
    }

    pub fn conformer(&self) -> Conformer {
        let (options, dialect) = (self.options(), self.dialect);
        Conformer {
            permissive: options.permissive,
            case: options.case,
            dialect,
            keeps_dictionaries: dialect == Dialect::Spark,
        }
    }
}

#[derive(Clone)]
enum Picked {
    Range(Range<usize>),
    Listed(ScalarBuffer<u32>),
}

/// Rows whose columns are read and decoded only when asked for, each chunk once.
#[derive(Clone)]
pub struct Rows {
    pub(super) spread: Arc<Spread>,
    picked: Picked,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.picked {
            Picked::Range(range) => range.len(),
            Picked::Listed(slots) => slots.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Some of the rows, which share what has been decoded.
    ///
    /// # Panics
    /// If `range` reaches past the last row.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len(), "the range lies within the rows");
        let picked = match &self.picked {
            Picked::Range(own) => Picked::Range(own.start + range.start..own.start + range.end),
            Picked::Listed(slots) => Picked::Listed(slots.slice(range.start, range.len())),
        };
        Self { spread: self.spread.clone(), picked }
    }

    /// The columns of `schema`, at any depth. A struct with no fields gives only its validity.
    pub fn read(&self, schema: &SchemaRef) -> Result<RecordBatch> {
        self.batch(schema, |projection| {
            Ok(self.spread.conformer().structs(&self.stored(projection)?, &schema.fields)?.into_parts().1)
        })
    }

    /// As [`Self::read`], for a caller that will not ask for these rows again, so that no chunk need be kept.
    pub(super) fn read_once(&self, schema: &SchemaRef) -> Result<RecordBatch> {
        if !self.is_worth_reading_by_column() {
            return self.read(schema);
        }
        self.batch(schema, |projection| {
            self.spread.loader.fetch_ahead(projection)?;
            schema.fields.iter().map(|field| self.spread.read_alone(field)).collect()
        })
    }

    /// Only where no filter or other batch shares the decoded chunks.
    fn is_worth_reading_by_column(&self) -> bool {
        let loader = &self.spread.loader;
        self.len() >= ROWS_PER_COLUMN * loader.reader.block.root.children.len()
            && self.len() == loader.rows()
            && !loader.has_decoded()
            && !self.spread.options().reshape.is_set()
    }

    fn batch(
        &self,
        schema: &SchemaRef,
        columns: impl FnOnce(&Projection) -> Result<Vec<ArrayRef>>,
    ) -> Result<RecordBatch> {
        let read = || {
            let columns = columns(&request::of_fields(&schema.fields, self.spread.options().case)?)?;
            let described =
                || schema.fields.iter().zip(&columns).map(|(field, array)| describe(field, array)).collect::<Fields>();
            let schema =
                if self.spread.dialect == Dialect::Arrow { schema.clone() } else { Arc::new(Schema::new(described())) };
            Ok(RecordBatch::try_new_with_options(
                schema,
                columns,
                &RecordBatchOptions::new().with_row_count(Some(self.len())),
            )?)
        };
        read().map_err(|error| self.spread.named(error))
    }

    /// The rows as they are stored.
    pub(crate) fn stored(&self, projection: &Projection) -> Result<Column> {
        let rows = self.spread.load(projection)?;
        match &self.picked {
            Picked::Range(range) => Ok(rows.slice(range.clone())),
            Picked::Listed(slots) => rows.take(slots),
        }
    }
}
