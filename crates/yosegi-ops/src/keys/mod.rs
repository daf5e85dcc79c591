//! Key columns reduced to something cheap to compare: one integer per row for tables, bytes for streams.

mod bytes;
mod codes;
mod columns;
mod intern;
mod set;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, downcast_run_array};
use arrow_buffer::{ArrowNativeType, ScalarBuffer};

pub(crate) use codes::{Codes, Order};
pub use set::KeySet;

/// An unsigned number that orders as `value` does.
pub(crate) fn signed_code(value: i64) -> u64 {
    value.cast_unsigned() ^ (1 << 63)
}

/// An unsigned number that orders as `value` does, with one zero and one NaN, which comes last.
fn float_code(value: f64) -> u64 {
    let bits = if value.is_nan() { f64::INFINITY.to_bits() + 1 } else { (value + 0.0).to_bits() };
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

/// The values of a fixed-width array, whatever its logical type.
fn native_values<T: ArrowNativeType>(array: &dyn Array) -> ScalarBuffer<T> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

/// The values of a dictionary or run-end array, and the position among them of each row.
fn encoded_values(array: &dyn Array) -> Option<(ArrayRef, Vec<usize>)> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        let values = dictionary.values().clone();
        let positions = if values.is_empty() { vec![0; array.len()] } else { dictionary.normalized_keys() };
        return Some((values, positions));
    }
    downcast_run_array!(
        array => {
            let (first, rows) = (array.run_ends().offset(), array.len());
            let mut positions = Vec::with_capacity(rows);
            for (run, end) in array.run_ends().values().iter().enumerate().skip(array.get_start_physical_index()) {
                positions.resize((end.as_usize() - first).min(rows), run);
                if positions.len() == rows {
                    break;
                }
            }
            Some((array.values().clone(), positions))
        },
        _ => None
    )
}
