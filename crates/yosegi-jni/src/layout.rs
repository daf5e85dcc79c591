//! Arrow arrays as the addresses that the JVM's `NativeVector` reads.

use arrow_array::{Array, ArrayRef, RecordBatch, cast::AsArray, types::UInt32Type};
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_schema::{DataType, Field, Schema};

use crate::guard::{Failure, Result};

/// The addresses of one vector; zero stands for a buffer that it lacks.
#[derive(Default)]
struct Addresses {
    values: i64,
    offsets: i64,
    keys: i64,
}

/// Owns the buffers whose addresses it has given out.
#[derive(Default)]
pub struct Layout {
    buffers: Vec<Buffer>,
}

impl Layout {
    /// Six slots for each vector, parents before children: rows, nulls, validity, values, offsets and keys.
    ///
    /// The JVM reads the buffers unchecked as the types of `schema`, so an array of any other type is an error here.
    pub fn describe(&mut self, schema: &Schema, batch: &RecordBatch) -> Result<Vec<i64>> {
        let mut slots = Vec::new();
        for (index, field) in schema.fields().iter().enumerate() {
            self.vector(field, batch.column(index), &mut slots)?;
        }
        Ok(slots)
    }

    fn vector(&mut self, field: &Field, array: &ArrayRef, slots: &mut Vec<i64>) -> Result<()> {
        let unexpected = || Failure::internal(format!("{} was decoded as {}", field.data_type(), array.data_type()));
        let mut children: Vec<(&Field, &ArrayRef)> = Vec::new();
        let mut addresses = Addresses::default();
        match field.data_type() {
            DataType::Null => {}
            DataType::Boolean => addresses.values = self.bits(array.as_boolean_opt().ok_or_else(unexpected)?.values()),
            DataType::Utf8 | DataType::Binary => {
                let dictionary = array.as_dictionary_opt::<UInt32Type>();
                let entries = dictionary.map_or(array, |coded| coded.values()).as_binary_opt::<i32>();
                let entries = entries.ok_or_else(unexpected)?;
                addresses.values = self.lend(entries.values());
                addresses.offsets = self.lend(entries.offsets().inner().inner());
                addresses.keys = dictionary.map_or(0, |coded| self.lend(coded.keys().values().inner()));
            }
            DataType::List(element) => {
                let list = array.as_list_opt::<i32>().ok_or_else(unexpected)?;
                addresses.offsets = self.lend(list.offsets().inner().inner());
                children.push((element, list.values()));
            }
            DataType::Map(entries, _) => {
                let (DataType::Struct(parts), Some(map)) = (entries.data_type(), array.as_map_opt()) else {
                    return Err(unexpected());
                };
                addresses.offsets = self.lend(map.offsets().inner().inner());
                children.extend(parts.iter().map(AsRef::as_ref).zip([map.keys(), map.values()]));
            }
            DataType::Struct(fields) => {
                let columns = array.as_struct_opt().filter(|actual| actual.num_columns() == fields.len());
                children.extend(fields.iter().map(AsRef::as_ref).zip(columns.ok_or_else(unexpected)?.columns()));
                if yosegi::is_variant(field) {
                    // Spark has the value first, and Arrow the metadata.
                    children.reverse();
                }
            }
            fixed if fixed.is_primitive() && fixed == array.data_type() => {
                addresses.values = self.lend(&array.to_data().buffers()[0]);
            }
            _ => return Err(unexpected()),
        }
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        let (null_count, validity) = nulls.map_or((0, 0), |nulls| (nulls.null_count(), self.bits(nulls.inner())));
        slots.extend([array.len() as i64, null_count as i64, validity]);
        slots.extend([addresses.values, addresses.offsets, addresses.keys]);
        children.into_iter().try_for_each(|(field, array)| self.vector(field, array, slots))
    }

    fn lend(&mut self, buffer: &Buffer) -> i64 {
        self.buffers.push(buffer.clone());
        buffer.as_ptr() as i64
    }

    /// The address of a bitmap that starts on a byte.
    fn bits(&mut self, bits: &BooleanBuffer) -> i64 {
        self.lend(&bits.sliced())
    }
}
