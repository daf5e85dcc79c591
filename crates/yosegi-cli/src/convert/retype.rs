//! Replacing some fields of a schema or a batch, at any depth.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, make_array};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, SchemaRef};

/// A field's replacement, or `None` to go on to its children.
type FieldRule<'a> = dyn FnMut(&Field) -> Option<Field> + 'a;

/// As [`FieldRule`], for the values of a field. The field takes the type of the replacement.
pub type ArrayRule = fn(&Field, &ArrayRef) -> Result<Option<ArrayRef>, ArrowError>;

/// Visits fields in the order of Parquet's columns.
pub fn map_schema(schema: &Schema, rule: &mut FieldRule<'_>) -> SchemaRef {
    let fields: Vec<_> = schema.fields.iter().map(|field| map_field(field, rule)).collect();
    Schema::new_with_metadata(fields, schema.metadata.clone()).into()
}

fn map_field(field: &FieldRef, rule: &mut FieldRule<'_>) -> FieldRef {
    Arc::new(rule(field).unwrap_or_else(|| {
        let children = children(field.data_type()).iter().map(|child| map_field(child, rule)).collect();
        Field::clone(field).with_data_type(with_children(field.data_type(), children))
    }))
}

pub fn map_batch(batch: &RecordBatch, rule: ArrayRule) -> Result<RecordBatch, ArrowError> {
    let schema = batch.schema();
    let (fields, columns) = map_arrays(&schema.fields, batch.columns().iter().cloned(), rule)?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(
        Schema::new_with_metadata(fields, schema.metadata.clone()).into(),
        columns,
        &options,
    )
}

/// The schema of what [`map_batch`] gives.
pub fn mapped_schema(schema: SchemaRef, rule: ArrayRule) -> Result<SchemaRef, ArrowError> {
    Ok(map_batch(&RecordBatch::new_empty(schema), rule)?.schema())
}

fn map_arrays(
    fields: &[FieldRef],
    arrays: impl Iterator<Item = ArrayRef>,
    rule: ArrayRule,
) -> Result<(Vec<FieldRef>, Vec<ArrayRef>), ArrowError> {
    let map = |(field, array): (&FieldRef, ArrayRef)| {
        let array = rule(field, &array)?.map_or_else(|| map_children(array, rule), Ok)?;
        Ok((Arc::new(Field::clone(field).with_data_type(array.data_type().clone())), array))
    };
    fields.iter().zip(arrays).map(map).collect()
}

fn map_children(array: ArrayRef, rule: ArrayRule) -> Result<ArrayRef, ArrowError> {
    let (data, fields) = (array.to_data(), children(array.data_type()));
    let (mapped, arrays) = map_arrays(fields, data.child_data().iter().cloned().map(make_array), rule)?;
    if mapped == fields {
        return Ok(array);
    }
    let builder = data.into_builder().data_type(with_children(array.data_type(), mapped));
    builder.child_data(arrays.iter().map(Array::to_data).collect()).build().map(make_array)
}

pub fn children(data_type: &DataType) -> &[FieldRef] {
    match data_type {
        DataType::Struct(fields) => fields,
        DataType::List(child)
        | DataType::LargeList(child)
        | DataType::ListView(child)
        | DataType::LargeListView(child)
        | DataType::FixedSizeList(child, _)
        | DataType::Map(child, _) => std::slice::from_ref(child),
        _ => &[],
    }
}

fn with_children(data_type: &DataType, children: Vec<FieldRef>) -> DataType {
    match (data_type, children.first().cloned()) {
        (DataType::Struct(_), _) => DataType::Struct(children.into()),
        (DataType::List(_), Some(child)) => DataType::List(child),
        (DataType::LargeList(_), Some(child)) => DataType::LargeList(child),
        (DataType::ListView(_), Some(child)) => DataType::ListView(child),
        (DataType::LargeListView(_), Some(child)) => DataType::LargeListView(child),
        (DataType::FixedSizeList(_, size), Some(child)) => DataType::FixedSizeList(child, *size),
        (DataType::Map(_, sorted), Some(child)) => DataType::Map(child, *sorted),
        (other, _) => other.clone(),
    }
}
