//! `C0`: one value for every row, never compressed.

use arrow_buffer::{BooleanBuffer, Buffer};

use super::bytes::{Cursor, Put};
use crate::{
    Result,
    column::{Values, blobs_from, match_values},
    types::ColumnType,
};

pub(crate) fn decode(payload: &[u8], column_type: ColumnType) -> Result<Values> {
    let mut cursor = Cursor(payload);
    let blob = |mut cursor: Cursor<'_>| {
        cursor.blob().map(|bytes| blobs_from(vec![0, bytes.len() as i32], Buffer::from(bytes)))
    };
    Ok(match column_type {
        ColumnType::Boolean => Values::Boolean(BooleanBuffer::from(vec![cursor.u8()? == 1])),
        ColumnType::Byte => Values::Byte(vec![i8::from_be_bytes(cursor.array()?)].into()),
        ColumnType::Short => Values::Short(vec![i16::from_be_bytes(cursor.array()?)].into()),
        ColumnType::Integer => Values::Integer(vec![cursor.i32()?].into()),
        ColumnType::Long => Values::Long(vec![cursor.i64()?].into()),
        ColumnType::Float => Values::Float(vec![f32::from_be_bytes(cursor.array()?)].into()),
        ColumnType::Double => Values::Double(vec![f64::from_be_bytes(cursor.array()?)].into()),
        ColumnType::String => Values::String(blob(cursor)?),
        _ => Values::Bytes(blob(cursor)?),
    })
}

/// The payload for the first of `values`.
pub(crate) fn encode(values: &Values) -> Vec<u8> {
    let mut payload = Vec::new();
    match_values!(values, _wrap,
        bits => payload.push(bits.value(0).into()),
        numbers => payload.extend(numbers[0].to_be_bytes()),
        blobs => payload.put_blob(blobs.value(0)));
    payload
}
