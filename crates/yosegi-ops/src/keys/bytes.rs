//! Keys as byte strings, equal exactly when the keys are, whatever batch they came from.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, GenericListArray, GenericListViewArray, OffsetSizeTrait};
use arrow_buffer::i256;
use arrow_schema::DataType;

use super::{encoded_values, float_code, native_values};
use crate::Result;
use crate::table::invalid;

/// Appends the value of a row. No value's bytes are a prefix of another's, so they can be joined.
type Encoder = Box<dyn Fn(usize, &mut Vec<u8>)>;

/// A list of byte strings.
pub(super) struct KeyBytes {
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl KeyBytes {
    pub fn empty() -> Self {
        Self { bytes: Vec::new(), offsets: vec![0] }
    }

    /// One key for each row of `columns`.
    pub fn new(columns: &[ArrayRef], rows: usize) -> Result<Self> {
        let encode = tuple(columns)?;
        let mut keys = Self::empty();
        keys.offsets.reserve(rows);
        for row in 0..rows {
            encode(row, &mut keys.bytes);
            keys.offsets.push(keys.bytes.len());
        }
        Ok(keys)
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.offsets[index]..self.offsets[index + 1]]
    }

    pub fn push(&mut self, key: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.offsets.push(self.bytes.len());
    }
}

fn tuple(columns: &[ArrayRef]) -> Result<Encoder> {
    let encoders = columns.iter().map(nullable).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |row, bytes| encoders.iter().for_each(|encode| encode(row, bytes))))
}

fn nullable(array: &ArrayRef) -> Result<Encoder> {
    let (nulls, encode) = (array.logical_nulls(), encoder(array)?);
    Ok(Box::new(move |row, bytes| {
        let valid = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        bytes.push(valid.into());
        if valid {
            encode(row, bytes);
        }
    }))
}

fn encoder(array: &ArrayRef) -> Result<Encoder> {
    use DataType::*;
    if let Some((values, positions)) = encoded_values(array) {
        let encode = encoder(&values)?;
        return Ok(Box::new(move |row, bytes| encode(positions[row], bytes)));
    }
    Ok(match array.data_type() {
        Null => Box::new(|_, _| {}),
        Boolean => fixed(array.as_boolean().clone(), |array, row| [array.value(row).into()]),
        Float16 => floats(array.as_primitive::<Float16Type>().clone(), |array, row| array.value(row).into()),
        Float32 => floats(array.as_primitive::<Float32Type>().clone(), |array, row| array.value(row).into()),
        Float64 => floats(array.as_primitive::<Float64Type>().clone(), |array, row| array.value(row)),
        // Sorting goes by these bytes for this type, and for fixed-size binary.
        Decimal256(..) => fixed(native_values::<i256>(array), |values, row| (values[row] ^ i256::MIN).to_be_bytes()),
        FixedSizeBinary(_) => {
            let array = array.as_fixed_size_binary().clone();
            Box::new(move |row, bytes| bytes.extend_from_slice(array.value(row)))
        }
        Utf8 => strings(array.as_string::<i32>().clone(), |array, row| array.value(row).as_bytes()),
        LargeUtf8 => strings(array.as_string::<i64>().clone(), |array, row| array.value(row).as_bytes()),
        Utf8View => strings(array.as_string_view().clone(), |array, row| array.value(row).as_bytes()),
        Binary => strings(array.as_binary::<i32>().clone(), |array, row| array.value(row)),
        LargeBinary => strings(array.as_binary::<i64>().clone(), |array, row| array.value(row)),
        BinaryView => strings(array.as_binary_view().clone(), |array, row| array.value(row)),
        Struct(_) => tuple(array.as_struct().columns())?,
        List(_) => offset_lists(array.as_list::<i32>())?,
        LargeList(_) => offset_lists(array.as_list::<i64>())?,
        ListView(_) => view_lists(array.as_list_view::<i32>())?,
        LargeListView(_) => view_lists(array.as_list_view::<i64>())?,
        FixedSizeList(_, size) => {
            let size = *size as usize;
            lists(array.as_fixed_size_list().values(), move |row| row * size..(row + 1) * size)?
        }
        other => {
            let width = other.primitive_width().ok_or_else(|| invalid(format!("{other} cannot be a key")))?;
            let data = array.to_data();
            let values = data.buffers()[0].slice(data.offset() * width);
            Box::new(move |row, bytes| bytes.extend_from_slice(&values[row * width..][..width]))
        }
    })
}

fn fixed<A: 'static, const N: usize>(array: A, value: impl Fn(&A, usize) -> [u8; N] + 'static) -> Encoder {
    Box::new(move |row, bytes| bytes.extend_from_slice(&value(&array, row)))
}

fn floats<A: 'static>(array: A, value: impl Fn(&A, usize) -> f64 + 'static) -> Encoder {
    fixed(array, move |array, row| float_code(value(array, row)).to_be_bytes())
}

fn strings<A: 'static>(array: A, value: impl Fn(&A, usize) -> &[u8] + 'static) -> Encoder {
    Box::new(move |row, bytes| {
        let value = value(&array, row);
        push_length(value.len(), bytes);
        bytes.extend_from_slice(value);
    })
}

fn offset_lists<O: OffsetSizeTrait>(array: &GenericListArray<O>) -> Result<Encoder> {
    let offsets = array.offsets().clone();
    lists(array.values(), move |row| offsets[row].as_usize()..offsets[row + 1].as_usize())
}

fn view_lists<O: OffsetSizeTrait>(array: &GenericListViewArray<O>) -> Result<Encoder> {
    let (offsets, sizes) = (array.offsets().clone(), array.sizes().clone());
    lists(array.values(), move |row| offsets[row].as_usize()..(offsets[row] + sizes[row]).as_usize())
}

fn lists(elements: &ArrayRef, range: impl Fn(usize) -> Range<usize> + 'static) -> Result<Encoder> {
    let encode = nullable(elements)?;
    Ok(Box::new(move |row, bytes| {
        push_length(range(row).len(), bytes);
        range(row).for_each(|element| encode(element, bytes));
    }))
}

fn push_length(length: usize, bytes: &mut Vec<u8>) {
    bytes.push(length.min(u8::MAX.into()) as u8);
    if length >= u8::MAX.into() {
        bytes.extend_from_slice(&length.to_le_bytes());
    }
}
