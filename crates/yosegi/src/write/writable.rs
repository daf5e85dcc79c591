//! Which schemas can be written and read back unchanged.

use std::collections::HashSet;

use arrow_schema::{DataType, Field, Fields, Schema};

use crate::{
    Error, ErrorKind, Result, limits,
    schema::declared::{leaf_count, list_element, map_fields, plain_scalar, unwrapped},
    variant::{METADATA_FIELD, VALUE_FIELD, is_variant},
};

/// Refuses a schema that would not come back as it is, so that a caller can ask before it creates a file.
pub fn check_writable(schema: &Schema) -> Result<()> {
    check_fields(&schema.fields, 1)?;
    limits::check_columns(leaf_count(&DataType::Struct(schema.fields.clone())))
}

fn refuse(reason: impl Into<String>) -> Result<()> {
    Err(Error::new(ErrorKind::Unsupported, reason))
}

fn check_fields(fields: &Fields, depth: usize) -> Result<()> {
    let mut names = HashSet::new();
    fields.iter().try_for_each(|field| {
        let checked = if names.insert(field.name()) {
            check_field(field, depth)
        } else {
            refuse("two fields have the same name")
        };
        checked.map_err(|error| error.in_column(field.name()))
    })
}

fn check_field(field: &Field, depth: usize) -> Result<()> {
    limits::check_nesting(depth)?;
    let (data_type, values) = (field.data_type(), unwrapped(field.data_type()));
    if field.dict_is_ordered() == Some(true) {
        return refuse(
            "the order of an ordered dictionary cannot be stored; cast it to an unordered one or to its values",
        );
    }
    if data_type != values
        && (values.is_nested()
            || arrow_cast::cast(&arrow_array::new_null_array(&plain_scalar(values), 1), data_type).is_err())
    {
        return refuse(format!("the type {data_type} cannot be stored; cast it to {values}"));
    }
    match values {
        DataType::Struct(parts) if is_variant(field) => {
            let is_plain =
                parts.len() == 2 && [METADATA_FIELD, VALUE_FIELD].iter().all(|name| parts.find(name).is_some());
            if is_plain { Ok(()) } else { refuse("a shredded Variant cannot be stored; unshred it first") }
        }
        DataType::Struct(fields) => check_fields(fields, depth + 1),
        DataType::Union(..) => refuse("an Arrow union cannot be stored; use a Variant for values of mixed types"),
        DataType::Timestamp(_, Some(zone)) => {
            zone.parse::<arrow_array::timezone::Tz>().map(drop).or_else(|error| refuse(error.to_string()))
        }
        _ => {
            let children = map_fields(values).into_iter().flat_map(<[_; 2]>::from).chain(list_element(values));
            children.into_iter().try_for_each(|child| check_field(child, depth + 1))
        }
    }
}
