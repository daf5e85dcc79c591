//! The codes of one column, by its type.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    BinaryType, BinaryViewType, Float16Type, LargeBinaryType, LargeUtf8Type, StringViewType, Utf8Type,
};
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, UInt8Array};
use arrow_schema::{DataType, IntervalUnit};

use super::bytes::KeyBytes;
use super::intern::Interner;
use super::{Codes, Order, encoded_values, float_code, native_values, signed_code};
use crate::Result;
use crate::table::{PIECE_ROWS, map, split};

type Half = <Float16Type as ArrowPrimitiveType>::Native;

/// `chunks` must not be empty.
pub(super) fn column_codes(chunks: &[ArrayRef], order: Order) -> Result<Codes> {
    use DataType::*;
    Ok(match chunks[0].data_type() {
        Int8 => signed::<i8>(chunks),
        Int16 => signed::<i16>(chunks),
        Int32 | Date32 | Time32(_) | Decimal32(..) | Interval(IntervalUnit::YearMonth) => signed::<i32>(chunks),
        Int64 | Date64 | Time64(_) | Decimal64(..) | Timestamp(..) | Duration(_) => signed::<i64>(chunks),
        UInt8 => Codes::of_numbers::<u8>(chunks, u64::from),
        UInt16 => Codes::of_numbers::<u16>(chunks, u64::from),
        UInt32 => Codes::of_numbers::<u32>(chunks, u64::from),
        UInt64 => Codes::of_numbers::<u64>(chunks, u64::from),
        Float16 => Codes::of_numbers(chunks, |value: Half| float_code(value.into())),
        Float32 => Codes::of_numbers(chunks, |value: f32| float_code(value.into())),
        Float64 => Codes::of_numbers(chunks, float_code),
        Decimal128(precision, _) if *precision <= 18 => {
            Codes::of_numbers(chunks, |value: i128| signed_code(value as i64))
        }
        Decimal128(..) => wide_decimals(chunks, order),
        Boolean => booleans(chunks),
        Utf8 => offset_strings::<Utf8Type>(chunks, order),
        LargeUtf8 => offset_strings::<LargeUtf8Type>(chunks, order),
        Binary => offset_strings::<BinaryType>(chunks, order),
        LargeBinary => offset_strings::<LargeBinaryType>(chunks, order),
        Utf8View => view_strings::<StringViewType>(chunks, order),
        BinaryView => view_strings::<BinaryViewType>(chunks, order),
        Dictionary(..) | RunEndEncoded(..) => encoded(chunks, order)?,
        _ => serialized(chunks, order)?,
    })
}

fn rows(chunks: &[ArrayRef]) -> usize {
    chunks.iter().map(|chunk| chunk.len()).sum()
}

fn signed<T: arrow_buffer::ArrowNativeType + Into<i64>>(chunks: &[ArrayRef]) -> Codes {
    Codes::of_numbers(chunks, |value: T| signed_code(value.into()))
}

fn booleans(chunks: &[ArrayRef]) -> Codes {
    let bytes = |chunk: &ArrayRef| Arc::new(UInt8Array::from_unary(chunk.as_boolean(), u8::from)) as ArrayRef;
    Codes::of_numbers::<u8>(&chunks.iter().map(bytes).collect::<Vec<_>>(), u64::from)
}

fn wide_decimals(chunks: &[ArrayRef], order: Order) -> Codes {
    let mut interner = Interner::new(rows(chunks));
    for chunk in chunks {
        let values = native_values::<i128>(chunk);
        interner.extend(values.len(), |row| values[row].cast_unsigned() ^ (1 << 127));
    }
    interner.finish(order).with_nulls_of(chunks)
}

fn offset_strings<T: ByteArrayType>(chunks: &[ArrayRef], order: Order) -> Codes {
    let longest = |chunk: &ArrayRef| chunk.as_bytes::<T>().offsets().lengths().max();
    let longest = map(rows(chunks), chunks, longest).into_iter().max().flatten();
    strings(chunks, longest.unwrap_or(0), order, |chunk| {
        let array = chunk.as_bytes::<T>();
        move |row| array.value(row).as_ref()
    })
}

fn view_strings<T: ByteViewType>(chunks: &[ArrayRef], order: Order) -> Codes {
    let longest = chunks.iter().filter_map(|chunk| chunk.as_byte_view::<T>().lengths().max()).max();
    strings(chunks, longest.unwrap_or(0) as usize, order, |chunk| {
        let array = chunk.as_byte_view::<T>();
        // The view of a null row may point anywhere.
        move |row| if array.is_valid(row) { array.value(row).as_ref() } else { &[] }
    })
}

fn strings<'a, F: Fn(usize) -> &'a [u8] + Sync>(
    chunks: &'a [ArrayRef],
    longest: usize,
    order: Order,
    reader: impl Fn(&'a ArrayRef) -> F,
) -> Codes {
    let codes = if longest < size_of::<u128>() {
        let mut interner = Interner::new(rows(chunks));
        for chunk in chunks {
            let value = reader(chunk);
            interner.extend(chunk.len(), |row| pack(value(row)));
        }
        interner.finish(order)
    } else {
        let mut interner = Interner::new(rows(chunks));
        chunks.iter().for_each(|chunk| interner.extend(chunk.len(), reader(chunk)));
        interner.finish(order)
    };
    codes.with_nulls_of(chunks)
}

/// Up to 15 bytes as a number that orders as they do: the bytes from the top down, and the length at the bottom.
#[inline(always)]
fn pack(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    // Two loads that overlap cover any length without a loop.
    let (high, low) = if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from_be_bytes(*head), u64::from_be_bytes(*tail).unbounded_shl(8 * (16 - length as u32)))
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from(u32::from_be_bytes(*head)) << 32 | u64::from(u32::from_be_bytes(*tail)) << (8 * (8 - length)), 0)
    } else {
        (bytes.iter().enumerate().fold(0, |high, (index, &byte)| high | u64::from(byte) << (56 - 8 * index)), 0)
    };
    u128::from(high) << 64 | u128::from(low | length as u64)
}

/// Dictionary and run-end columns: the codes of their values, looked up for each row.
fn encoded(chunks: &[ArrayRef], order: Order) -> Result<Codes> {
    let rows = rows(chunks);
    let decoded: Vec<_> = map(rows, chunks, |chunk| encoded_values(chunk)).into_iter().flatten().collect();
    let mut dictionaries: Vec<ArrayRef> = Vec::new();
    let mut bases = Vec::new();
    let (mut base, mut total) = (0, 0);
    for (values, _) in &decoded {
        if !dictionaries.last().is_some_and(|last| last.to_data().ptr_eq(&values.to_data())) {
            (base, total) = (total, total + values.len());
            dictionaries.push(values.clone());
        }
        bases.push(base);
    }
    let entries = column_codes(&dictionaries, order)?;
    let mut values = vec![0; rows];
    let outputs = split(&mut values, chunks.iter().map(|chunk| chunk.len()));
    let pieces = outputs.into_iter().zip(&decoded).zip(bases).flat_map(|((output, (_, positions)), base)| {
        output.chunks_mut(PIECE_ROWS).zip(positions.chunks(PIECE_ROWS)).map(move |piece| (piece, base))
    });
    map(rows, pieces, |((output, positions), base)| {
        for (value, position) in output.iter_mut().zip(positions) {
            // A chunk of nulls may have an empty dictionary.
            *value = entries.values.get(base + position).copied().unwrap_or(0);
        }
    });
    Ok(Codes { values, max: entries.max }.with_nulls_of(chunks))
}

/// Nested and rare types.
fn serialized(chunks: &[ArrayRef], order: Order) -> Result<Codes> {
    let keys = map(rows(chunks), chunks, |chunk| KeyBytes::new(std::slice::from_ref(chunk), chunk.len()));
    let keys = keys.into_iter().collect::<Result<Vec<_>>>()?;
    let mut interner = Interner::new(rows(chunks));
    keys.iter().for_each(|keys| interner.extend(keys.len(), |row| keys.get(row)));
    Ok(interner.finish(order).with_nulls_of(chunks))
}
