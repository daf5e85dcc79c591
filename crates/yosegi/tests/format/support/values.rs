//! Arrow and Variant values as JSON, by code that shares nothing with the crate's.

use arrow_array::{Array, RecordBatch, StructArray, cast::AsArray, types::*};
use arrow_schema::{DataType, Field};
use base64::Engine;
use parquet_variant::Variant;
use serde_json::{Value, json};

pub fn rows_of(batch: &RecordBatch) -> Vec<Value> {
    let rows = StructArray::from(batch.clone());
    let field = Field::new("", rows.data_type().clone(), false);
    (0..batch.num_rows()).map(|row| value_at(&field, &rows, row)).collect()
}

fn float(value: f64) -> Value {
    match value {
        f64::INFINITY => json!("Infinity"),
        f64::NEG_INFINITY => json!("-Infinity"),
        _ if value.is_nan() => json!("NaN"),
        _ => json!(value),
    }
}

fn binary(bytes: &[u8]) -> Value {
    json!(base64::engine::general_purpose::STANDARD.encode(bytes))
}

pub fn value_at(field: &Field, array: &dyn Array, row: usize) -> Value {
    if array.logical_nulls().is_some_and(|nulls| nulls.is_null(row)) {
        return Value::Null;
    }
    match array.data_type() {
        DataType::Struct(_) if yosegi::is_variant(field) => {
            let part = |name| array.as_struct().column_by_name(name).unwrap().as_binary::<i32>().value(row);
            variant(&Variant::try_new(part("metadata"), part("value")).unwrap())
        }
        DataType::Struct(fields) => {
            let children = fields.iter().zip(array.as_struct().columns());
            children.map(|(field, child)| (field.name().clone(), value_at(field, child, row))).collect()
        }
        DataType::List(element) => {
            let items = array.as_list::<i32>().value(row);
            (0..items.len()).map(|item| value_at(element, &items, item)).collect()
        }
        DataType::Map(entry, _) => {
            let entries = array.as_map().value(row);
            (0..entries.len()).map(|item| value_at(entry, &entries, item)).collect()
        }
        DataType::Boolean => json!(array.as_boolean().value(row)),
        DataType::Int8 => json!(array.as_primitive::<Int8Type>().value(row)),
        DataType::Int16 => json!(array.as_primitive::<Int16Type>().value(row)),
        DataType::Int32 => json!(array.as_primitive::<Int32Type>().value(row)),
        DataType::Int64 => json!(array.as_primitive::<Int64Type>().value(row)),
        DataType::Float32 => float(array.as_primitive::<Float32Type>().value(row).into()),
        DataType::Float64 => float(array.as_primitive::<Float64Type>().value(row)),
        DataType::Binary => binary(array.as_binary::<i32>().value(row)),
        _ => json!(arrow_cast::display::array_value_to_string(array, row).unwrap()),
    }
}

fn variant(value: &Variant<'_, '_>) -> Value {
    match value {
        Variant::Null => Value::Null,
        Variant::BooleanTrue | Variant::BooleanFalse => json!(value.as_boolean()),
        Variant::Int8(_) | Variant::Int16(_) | Variant::Int32(_) | Variant::Int64(_) => json!(value.as_int64()),
        Variant::Float(number) => float((*number).into()),
        Variant::Double(number) => float(*number),
        Variant::Binary(bytes) => binary(bytes),
        Variant::String(_) | Variant::ShortString(_) => json!(value.as_string()),
        Variant::Object(object) => object.iter().map(|(name, field)| (name.to_owned(), variant(&field))).collect(),
        Variant::List(list) => list.iter().map(|item| variant(&item)).collect(),
        other => json!(format!("{other:?}")),
    }
}

/// What a file from Java can hold of a value: no null field, no empty array and no empty object.
pub fn without_empties(value: &Value) -> Value {
    match value {
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => items.iter().map(without_empties).collect(),
        Value::Object(fields) => {
            let kept = fields
                .iter()
                .map(|(name, field)| (name.clone(), without_empties(field)))
                .filter(|field| !field.1.is_null());
            Some(kept.collect::<serde_json::Map<_, _>>())
                .filter(|kept| !kept.is_empty())
                .map_or(Value::Null, Value::Object)
        }
        scalar => scalar.clone(),
    }
}

/// Equal, but for a number that was widened to a double.
pub fn same_after_widening(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(wide), Value::Number(stored)) if wide.is_f64() => {
            let (wide, stored) = (wide.as_f64().unwrap(), stored.as_f64().unwrap());
            wide.to_bits() == stored.to_bits() || wide.to_bits() == f64::from(stored as f32).to_bits()
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same_after_widening(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(name, left)| right.get(name).is_some_and(|right| same_after_widening(left, right)))
        }
        _ => actual == expected,
    }
}
