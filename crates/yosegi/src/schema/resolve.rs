//! From the types seen at each path to one Arrow schema.

use std::{collections::HashMap, sync::Arc};

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use indexmap::IndexMap;

use super::{
    declared::{list_element, with_element},
    type_tree::{Kind, TypeNode},
};
use crate::{
    Error, ErrorKind, ReadOptions, Result,
    column::{ENTRY_KEY, ENTRY_VALUE},
    options::{
        projection::Case,
        read::{SCHEMA_CONFLICTS, VARIANT_COLUMNS},
    },
    variant::{is_variant, variant_field},
};

/// `recorded` is the schema that all files were written with, if there is one.
pub(super) fn schema(root: TypeNode, recorded: Option<&Schema>, options: &ReadOptions) -> Result<Schema> {
    let mut columns = merge_names(root.fields, options.case);
    for name in &options.variant_columns {
        let column = columns.iter_mut().find(|column| options.case.fold(&column.0) == options.case.fold(name));
        column.ok_or_else(|| Error::option(VARIANT_COLUMNS, format!("no file has the column {name:?}")))?.1.variant =
            true;
    }
    let fields = resolve_fields(columns, "root", options)?;
    Ok(match recorded {
        Some(recorded) => {
            Schema::new_with_metadata(refine_fields(&fields, &recorded.fields), recorded.metadata.clone())
        }
        None => Schema::new(fields),
    })
}

/// Names that compare equal are one field, spelt as it is first seen.
pub(super) fn merge_names(fields: IndexMap<String, TypeNode>, case: Case) -> Vec<(String, TypeNode)> {
    let mut merged: IndexMap<String, (String, TypeNode)> = IndexMap::new();
    for (name, node) in fields {
        match merged.entry(case.fold(&name).into_owned()) {
            indexmap::map::Entry::Occupied(known) => known.into_mut().1.merge(node),
            indexmap::map::Entry::Vacant(room) => drop(room.insert((name, node))),
        }
    }
    merged.into_values().collect()
}

fn resolve_fields(fields: Vec<(String, TypeNode)>, path: &str, options: &ReadOptions) -> Result<Fields> {
    fields.into_iter().map(|(name, node)| resolve(&name, node, &format!("{path}.{name}"), options)).collect()
}

fn resolve(name: &str, node: TypeNode, path: &str, options: &ReadOptions) -> Result<Field> {
    let kind = match node.common_kind() {
        Some(kind) if !node.variant => kind,
        None if !node.variant && !options.conflicts_become_variant => return Err(conflict(&node, path)),
        _ => return Ok(variant_field(name)),
    };
    let child = |name, node: Option<Box<TypeNode>>, step| {
        resolve(name, *node.unwrap_or_default(), &format!("{path}{step}"), options)
    };
    let data_type = match kind {
        Kind::Scalar(data_type) => data_type,
        Kind::Struct => DataType::Struct(resolve_fields(merge_names(node.fields, options.case), path, options)?),
        Kind::List => DataType::List(child(Field::LIST_FIELD_DEFAULT_NAME, node.element, "[]")?.into()),
        Kind::Map => {
            let keys = node.key.unwrap_or_default();
            if keys.kinds.len() > 1 {
                return if options.conflicts_become_variant {
                    Ok(variant_field(name))
                } else {
                    Err(conflict(&keys, &format!("{path}<key>")))
                };
            }
            let fields = vec![
                child(ENTRY_KEY, Some(keys), "<key>")?.with_nullable(false),
                child(ENTRY_VALUE, node.value, "<value>")?,
            ];
            DataType::Map(Field::new_struct("entries", fields, false).into(), false)
        }
    };
    Ok(Field::new(name, data_type, true).with_metadata(node.metadata.into_iter().flatten().collect::<HashMap<_, _>>()))
}

fn conflict(node: &TypeNode, path: &str) -> Error {
    let pairs = || {
        node.kinds
            .iter()
            .enumerate()
            .flat_map(|(index, left)| node.kinds[index + 1..].iter().map(move |right| (left, right)))
    };
    let culprits = pairs().find(|(left, right)| node.common_of(&left.0, &right.0).is_none()).or_else(|| pairs().next());
    let sides = culprits
        .map_or_else(String::new, |(left, right)| format!("{} in {} and {} in {}", left.0, left.1, right.0, right.1));
    let advice = format!("Name the column in {VARIANT_COLUMNS}, set {SCHEMA_CONFLICTS}=variant, or give a schema");
    Error::new(ErrorKind::SchemaConflict, format!("Incompatible Yosegi schemas at '{path}': {sides}. {advice}"))
}

/// Gives resolved fields back the exact Arrow types, nullability and metadata that they were written with.
fn refine_fields(resolved: &Fields, recorded: &Fields) -> Fields {
    let recorded: HashMap<_, _> = recorded.iter().map(|field| (field.name(), field)).collect();
    resolved
        .iter()
        .map(|field| recorded.get(field.name()).map_or_else(|| field.clone(), |recorded| refine(field, recorded)))
        .collect()
}

fn refine(resolved: &FieldRef, recorded: &FieldRef) -> FieldRef {
    let data_type = match (resolved.data_type(), recorded.data_type(), list_element(recorded.data_type())) {
        _ if is_variant(resolved) => return if is_variant(recorded) { recorded.clone() } else { resolved.clone() },
        (DataType::Struct(fields), DataType::Struct(recorded), _) => DataType::Struct(refine_fields(fields, recorded)),
        (DataType::List(element), list, Some(recorded)) => with_element(list, refine(element, recorded)),
        _ => return recorded.clone(),
    };
    Arc::new(Field::clone(recorded).with_data_type(data_type))
}
