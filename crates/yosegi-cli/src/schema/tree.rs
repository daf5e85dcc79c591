//! A schema as an indented tree of Arrow types.

use arrow_schema::{DataType, Field, FieldRef, Fields};

use super::Shape;
use crate::columns::display_name;

pub fn lines(fields: &Fields) -> Vec<String> {
    let mut lines = Vec::new();
    fields.iter().for_each(|field| add_field(field, "", "", &mut lines));
    lines
}

fn add_field(field: &Field, branch: &str, indent: &str, lines: &mut Vec<String>) {
    let (type_name, children) = describe(field);
    let required = if field.is_nullable() { "" } else { " not null" };
    lines.push(format!("{branch}{}: {type_name}{required}", display_name(field.name())));
    for (index, child) in children.iter().enumerate() {
        let (branch, below) = if index + 1 == children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        add_field(child, &format!("{indent}{branch}"), &format!("{indent}{below}"), lines);
    }
}

/// The name of the type, and the fields that are listed below it.
fn describe(field: &Field) -> (String, Vec<FieldRef>) {
    match Shape::of(field) {
        Shape::Variant => ("variant".into(), Vec::new()),
        Shape::Struct(fields) => ("struct".into(), fields.to_vec()),
        Shape::List(element) => {
            let (element, children) = describe(element);
            (format!("list<{element}>"), children)
        }
        Shape::Map(key, value) => ("map".into(), vec![key.clone(), value.clone()]),
        Shape::Scalar(DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View) => ("string".into(), Vec::new()),
        Shape::Scalar(scalar) => {
            let text = scalar.to_string();
            let (name, parameters) = text.split_at(text.find('(').unwrap_or(text.len()));
            (format!("{}{parameters}", name.to_lowercase()), Vec::new())
        }
    }
}
