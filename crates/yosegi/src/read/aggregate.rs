//! Counts, minima and maxima.

use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, Schema};
use serde::{Deserialize, Serialize};

use super::{
    conform::Conformer,
    prune::{self, Stored},
    rows::Spread,
    sift::{Key, KeyPass, with_keys},
    spreads::{Candidate, Spreads},
};
use crate::{
    Error, ErrorKind, Result, Step,
    codec::{bounds::Bounds, encoding::Layout},
    schema::declared::plain_scalar,
};

/// A value computed over all the rows of a scan. Paths lead through the structs of its schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aggregate {
    /// The number of rows.
    Rows,
    /// The number of rows in which the field is not null.
    Count(Vec<Step>),
    /// The least value of a signed integer, date or timestamp field.
    Min(Vec<Step>),
    /// The greatest value of a signed integer, date or timestamp field.
    Max(Vec<Step>),
}

pub(super) fn compute(mut spreads: Spreads, schema: &Schema, aggregates: &[Aggregate]) -> Result<Vec<Option<i64>>> {
    let fields = aggregates.iter().map(|aggregate| field_of(aggregate, schema)).collect::<Result<Vec<_>>>()?;
    let mut totals: Vec<_> = aggregates
        .iter()
        .map(|aggregate| matches!(aggregate, Aggregate::Rows | Aggregate::Count(_)).then_some(0))
        .collect();
    while let Some(Candidate::Unsifted(spread)) = spreads.next_candidate()? {
        for ((aggregate, field), total) in aggregates.iter().zip(&fields).zip(&mut totals) {
            let own = match aggregate {
                Aggregate::Rows => Ok(Some(spread.clone().choose(None)?.len() as i64)),
                Aggregate::Count(path) => count(&spread, path, field).map(|count| Some(count as i64)),
                Aggregate::Min(path) => extremes(&spread, path, field).map(|ends| ends.map(|(min, _)| min)),
                Aggregate::Max(path) => extremes(&spread, path, field).map(|ends| ends.map(|(_, max)| max)),
            };
            let combine = |total: i64, own: i64| match aggregate {
                Aggregate::Rows | Aggregate::Count(_) => total + own,
                Aggregate::Min(_) => total.min(own),
                Aggregate::Max(_) => total.max(own),
            };
            *total = total.iter().copied().chain(own.map_err(|error| spread.named(error))?).reduce(combine);
        }
    }
    Ok(totals)
}

fn field_of(aggregate: &Aggregate, schema: &Schema) -> Result<Field> {
    let root = Field::new_struct("", schema.fields.clone(), false);
    let (Aggregate::Count(path) | Aggregate::Min(path) | Aggregate::Max(path)) = aggregate else { return Ok(root) };
    let field = path.iter().try_fold(root, |parent, step| match (parent.data_type(), step) {
        (DataType::Struct(fields), Step::Field(name)) => Some(Field::clone(fields.find(name)?.1)),
        _ => None,
    });
    let is_ordered = |data_type: &DataType| {
        data_type.is_signed_integer() || matches!(data_type, DataType::Date32 | DataType::Timestamp(..))
    };
    let field = field.filter(|field| matches!(aggregate, Aggregate::Count(_)) || is_ordered(field.data_type()));
    field
        .ok_or_else(|| Error::new(ErrorKind::Unsupported, format!("{aggregate:?} has no suitable field in the schema")))
}

fn decode(spread: &Spread, path: &[Step], field: &Field) -> Result<ArrayRef> {
    let conformer = Conformer { keeps_dictionaries: false, ..spread.conformer() };
    conformer.column(&spread.column_at(path, false)?, field).map_err(|error| error.in_column(field.name()))
}

fn count(spread: &Spread, path: &[Step], field: &Field) -> Result<usize> {
    let nulls = match prune::locate(&spread.loader.reader, spread.loader.spread, path, false) {
        Stored::Scalars(_, chunk) if prune::reads_exactly(chunk, &plain_scalar(field.data_type())) => {
            chunk.extension.as_ref().and_then(|extension| extension.nulls)
        }
        _ => None,
    };
    match nulls {
        Some(nulls) => Ok(spread.loader.rows().saturating_sub(nulls)),
        None => decode(spread, path, field).map(|values| values.len() - values.logical_null_count()),
    }
}

fn extremes(spread: &Spread, path: &[Step], field: &Field) -> Result<Option<(i64, i64)>> {
    let reader = &spread.loader.reader;
    if let Stored::Scalars(node, chunk) = prune::locate(reader, spread.loader.spread, path, false)
        // The bounds of the legacy encodings can include the filler that stands for null.
        && !matches!(chunk.descriptor.encoding.layout, Layout::Legacy(..))
        && prune::reads_exactly(chunk, field.data_type())
        && let Some(Bounds::Integer(min, max)) = reader.chunk_bounds(node, chunk)?
    {
        return Ok((min <= max && chunk.descriptor.rows > 0).then_some((min, max)));
    }
    let values = decode(spread, path, field)?;
    Ok(with_keys(&values, Extremes(&values)))
}

struct Extremes<'a>(&'a ArrayRef);

impl KeyPass for Extremes<'_> {
    type Output = Option<(i64, i64)>;

    fn run<T: Copy, K: Key>(self, values: &[T], key: impl Fn(T) -> K, _: bool) -> Self::Output {
        let keys = values
            .iter()
            .enumerate()
            .filter(|(index, _)| self.0.is_valid(*index))
            .map(|(_, &value)| key(value).into() as i64);
        keys.fold(None, |ends, key| {
            Some(ends.map_or((key, key), |(min, max): (i64, i64)| (min.min(key), max.max(key))))
        })
    }
}
