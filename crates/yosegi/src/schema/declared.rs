//! Arrow has several layouts for one kind of value. This sees through them.

use arrow_schema::{DataType, FieldRef};

/// The type of the values behind a dictionary or run-end encoding.
pub(crate) fn unwrapped(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => unwrapped(values),
        DataType::RunEndEncoded(_, values) => unwrapped(values.data_type()),
        other => other,
    }
}

/// The plainest type that holds the same scalars.
pub(crate) fn plain_scalar(data_type: &DataType) -> DataType {
    match unwrapped(data_type) {
        DataType::LargeUtf8 | DataType::Utf8View => DataType::Utf8,
        DataType::LargeBinary | DataType::BinaryView => DataType::Binary,
        other => other.clone(),
    }
}

/// The element of any kind of list.
pub(crate) fn list_element(data_type: &DataType) -> Option<&FieldRef> {
    match data_type {
        DataType::List(element)
        | DataType::LargeList(element)
        | DataType::ListView(element)
        | DataType::LargeListView(element)
        | DataType::FixedSizeList(element, _) => Some(element),
        _ => None,
    }
}

/// The same kind of list as `data_type`, of `element`.
pub(crate) fn with_element(data_type: &DataType, element: FieldRef) -> DataType {
    match data_type {
        DataType::LargeList(_) => DataType::LargeList(element),
        DataType::ListView(_) => DataType::ListView(element),
        DataType::LargeListView(_) => DataType::LargeListView(element),
        DataType::FixedSizeList(_, size) => DataType::FixedSizeList(element, *size),
        _ => DataType::List(element),
    }
}

/// The key and the value of a map.
pub(crate) fn map_fields(data_type: &DataType) -> Option<(&FieldRef, &FieldRef)> {
    let DataType::Map(entries, _) = data_type else { return None };
    match entries.data_type() {
        DataType::Struct(fields) if fields.len() == 2 => Some((&fields[0], &fields[1])),
        _ => None,
    }
}

/// The number of scalar columns in `data_type`.
pub(crate) fn leaf_count(data_type: &DataType) -> usize {
    match data_type {
        DataType::Struct(fields) => fields.iter().map(|field| leaf_count(field.data_type())).sum(),
        DataType::Map(entries, _) => leaf_count(entries.data_type()),
        other => list_element(other).map_or(1, |element| leaf_count(element.data_type())),
    }
}
