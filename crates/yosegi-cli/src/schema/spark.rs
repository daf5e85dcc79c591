//! A schema in Spark's types, as DDL or as JSON. Every field is nullable, as Spark reads any file.

use arrow_schema::{DataType, Field, FieldRef, Fields, IntervalUnit, TimeUnit};
use serde_json::{Value, json};

use super::Shape;
use crate::columns::quoted;

const MAX_PRECISION: i16 = 38;

pub fn ddl_lines(fields: &Fields) -> Vec<String> {
    let separator = |index: usize| if index + 1 < fields.len() { "," } else { "" };
    let line =
        |(index, field): (usize, &FieldRef)| format!("{} {}{}", quoted(field.name()), ddl(field), separator(index));
    fields.iter().enumerate().map(line).collect()
}

fn ddl(field: &Field) -> String {
    match Shape::of(field) {
        Shape::Variant => "VARIANT".into(),
        Shape::Struct(fields) => {
            let members: Vec<_> =
                fields.iter().map(|field| format!("{}: {}", quoted(field.name()), ddl(field))).collect();
            format!("STRUCT<{}>", members.join(", "))
        }
        Shape::List(element) => format!("ARRAY<{}>", ddl(element)),
        Shape::Map(key, value) => format!("MAP<{}, {}>", ddl(key), ddl(value)),
        Shape::Scalar(data_type) => match scalar_name(data_type).as_str() {
            "byte" => "TINYINT".into(),
            "short" => "SMALLINT".into(),
            "integer" => "INT".into(),
            "long" => "BIGINT".into(),
            other => other.to_uppercase(),
        },
    }
}

pub fn json(fields: &Fields) -> Value {
    let member =
        |field: &FieldRef| json!({"name": field.name(), "type": json_type(field), "nullable": true, "metadata": {}});
    json!({"type": "struct", "fields": fields.iter().map(member).collect::<Vec<_>>()})
}

fn json_type(field: &Field) -> Value {
    match Shape::of(field) {
        Shape::Variant => "variant".into(),
        Shape::Struct(fields) => json(fields),
        Shape::List(element) => json!({"type": "array", "elementType": json_type(element), "containsNull": true}),
        Shape::Map(key, value) => {
            json!({"type": "map", "keyType": json_type(key), "valueType": json_type(value), "valueContainsNull": true})
        }
        Shape::Scalar(data_type) => scalar_name(data_type).into(),
    }
}

/// The Spark type that holds every value exactly, by its name in JSON.
fn scalar_name(data_type: &DataType) -> String {
    use DataType::*;
    let name = match data_type {
        Null => "void",
        Boolean => "boolean",
        Int8 => "byte",
        Int16 | UInt8 => "short",
        Int32 | UInt16 | Time32(_) => "integer",
        Int64 | UInt32 | Time64(_) | Timestamp(TimeUnit::Nanosecond, _) | Duration(TimeUnit::Nanosecond) => "long",
        UInt64 => "decimal(20,0)",
        Float16 | Float32 => "float",
        Float64 => "double",
        Utf8 | LargeUtf8 | Utf8View => "string",
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => "binary",
        Decimal32(digits, scale) | Decimal64(digits, scale) | Decimal128(digits, scale) | Decimal256(digits, scale) => {
            let precision = i16::from(*digits) - i16::from(*scale.min(&0));
            if precision <= MAX_PRECISION {
                return format!("decimal({precision},{})", scale.max(&0));
            }
            "string"
        }
        Date32 | Date64 => "date",
        Timestamp(_, Some(_)) => "timestamp",
        Timestamp(_, None) => "timestamp_ntz",
        Duration(_) => "interval day to second",
        Interval(IntervalUnit::YearMonth) => "interval year to month",
        _ => "variant",
    };
    name.into()
}
