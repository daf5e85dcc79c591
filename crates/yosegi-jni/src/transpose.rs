//! Spark's `UnsafeRow`s as Arrow columns.
//!
//! A row or a struct is a bitmap of nulls in 8-byte words, an 8-byte slot per field, and then the values that do not
//! fit a slot. Their slots hold `offset << 32 | size`, counted from the start of the row. An array has its length
//! first, and slots as narrow as its elements. Numbers are in the machine's byte order, which is little-endian.

use std::{mem, sync::Arc};

use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, StructArray, make_array,
};
use arrow_buffer::{ArrowNativeType, BooleanBufferBuilder, Buffer, NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, FieldRef, Fields};

use crate::guard::{Failure, Result};

/// The slot of a value that is not null.
#[derive(Clone, Copy)]
struct Slot<'a> {
    container: &'a [u8],
    at: usize,
}

impl<'a> Slot<'a> {
    #[inline]
    fn fixed<const WIDTH: usize>(self) -> [u8; WIDTH] {
        let mut bytes = [0; WIDTH];
        bytes.copy_from_slice(&self.container[self.at..self.at + WIDTH]);
        bytes
    }

    #[inline]
    fn word(self) -> usize {
        u64::from_le_bytes(self.fixed()) as usize
    }

    #[inline]
    fn variable(self) -> &'a [u8] {
        let word = self.word();
        &self.container[word >> 32..][..word & 0xffff_ffff]
    }
}

fn bitmap_bytes(bits: usize) -> usize {
    bits.div_ceil(64) * 8
}

/// The slots of an array's elements.
fn elements(array: &[u8], width: usize) -> impl ExactSizeIterator<Item = Option<Slot<'_>>> {
    let length = Slot { container: array, at: 0 }.word();
    let first = 8 + bitmap_bytes(length);
    (0..length).map(move |index| {
        (array[8 + index / 8] >> (index % 8) & 1 == 0).then_some(Slot { container: array, at: first + index * width })
    })
}

/// Takes a vector's items, and leaves room for as many again.
fn take_items<T>(items: &mut Vec<T>) -> Vec<T> {
    mem::replace(items, Vec::with_capacity(items.len()))
}

struct Offsets(Vec<i32>);

impl Offsets {
    fn new() -> Self {
        Self(vec![0])
    }

    fn take(&mut self) -> OffsetBuffer<i32> {
        let offsets = take_items(&mut self.0);
        self.0.push(0);
        OffsetBuffer::new(offsets.into())
    }
}

struct Bytes {
    offsets: Offsets,
    data: Vec<u8>,
}

impl Bytes {
    fn new() -> Self {
        Self { offsets: Offsets::new(), data: Vec::new() }
    }

    #[inline]
    fn push(&mut self, value: &[u8]) {
        self.data.extend_from_slice(value);
        self.offsets.0.push(self.data.len() as i32);
    }

    fn take(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        Ok(Arc::new(BinaryArray::try_new(self.offsets.take(), take_items(&mut self.data).into(), nulls)?))
    }
}

enum Values {
    Null,
    Boolean(BooleanBufferBuilder),
    Width1(Vec<u8>),
    Width2(Vec<u16>),
    Width4(Vec<u32>),
    Width8(Vec<u64>),
    /// Up to 18 digits, which Spark holds in the slot.
    ShortDecimal(Vec<i128>),
    LongDecimal(Vec<i128>),
    Bytes(Bytes),
    Variant {
        fields: Fields,
        metadata: Bytes,
        value: Bytes,
    },
    Struct(RowColumns),
    List {
        offsets: Offsets,
        element: Box<Column>,
    },
    Map {
        entries: FieldRef,
        offsets: Offsets,
        parts: RowColumns,
    },
}

struct Column {
    field: FieldRef,
    length: usize,
    /// Bit `i` is set if value `i` is null.
    null_words: Vec<u64>,
    values: Values,
}

impl Column {
    fn new(field: &FieldRef) -> Result<Self> {
        let unsupported = || Failure::internal(format!("Spark has no type {}", field.data_type()));
        let values = match field.data_type() {
            DataType::Null => Values::Null,
            DataType::Boolean => Values::Boolean(BooleanBufferBuilder::new(0)),
            DataType::Decimal128(..=18, _) => Values::ShortDecimal(Vec::new()),
            DataType::Decimal128(..) => Values::LongDecimal(Vec::new()),
            DataType::Utf8 | DataType::Binary => Values::Bytes(Bytes::new()),
            DataType::Struct(fields) if yosegi::is_variant(field) => {
                Values::Variant { fields: fields.clone(), metadata: Bytes::new(), value: Bytes::new() }
            }
            DataType::Struct(fields) => Values::Struct(RowColumns::new(fields)?),
            DataType::List(element) => Values::List { offsets: Offsets::new(), element: Box::new(Self::new(element)?) },
            DataType::Map(entries, _) => {
                let DataType::Struct(parts) = entries.data_type() else { return Err(unsupported()) };
                Values::Map { entries: entries.clone(), offsets: Offsets::new(), parts: RowColumns::new(parts)? }
            }
            other => match other.primitive_width() {
                Some(1) => Values::Width1(Vec::new()),
                Some(2) => Values::Width2(Vec::new()),
                Some(4) => Values::Width4(Vec::new()),
                Some(8) => Values::Width8(Vec::new()),
                _ => return Err(unsupported()),
            },
        };
        Ok(Self { field: field.clone(), length: 0, null_words: Vec::new(), values })
    }

    /// The bytes of this column's slot in an array.
    fn element_width(&self) -> usize {
        match self.values {
            Values::Boolean(_) | Values::Width1(_) => 1,
            Values::Width2(_) => 2,
            Values::Width4(_) => 4,
            _ => 8,
        }
    }

    fn append<'a>(&mut self, slots: impl ExactSizeIterator<Item = Option<Slot<'a>>>) {
        let (first, null_words) = (self.length, &mut self.null_words);
        self.length += slots.len();
        null_words.resize(self.length.div_ceil(64), 0);
        let slots = slots.enumerate().map(|(index, slot)| {
            if slot.is_none() {
                null_words[(first + index) / 64] |= 1 << ((first + index) % 64);
            }
            slot
        });
        match &mut self.values {
            Values::Null => slots.for_each(drop),
            Values::Boolean(bits) => slots.for_each(|slot| bits.append(slot.is_some_and(|slot| slot.fixed() != [0]))),
            Values::Width1(values) => extend(values, slots, |slot| u8::from_le_bytes(slot.fixed())),
            Values::Width2(values) => extend(values, slots, |slot| u16::from_le_bytes(slot.fixed())),
            Values::Width4(values) => extend(values, slots, |slot| u32::from_le_bytes(slot.fixed())),
            Values::Width8(values) => extend(values, slots, |slot| u64::from_le_bytes(slot.fixed())),
            Values::ShortDecimal(values) => extend(values, slots, |slot| i64::from_le_bytes(slot.fixed()).into()),
            Values::LongDecimal(values) => extend(values, slots, |slot| signed_big_endian(slot.variable())),
            Values::Bytes(bytes) => slots.for_each(|slot| bytes.push(slot.map_or(&[], Slot::variable))),
            Values::Variant { metadata, value, .. } => slots.for_each(|slot| {
                let (value_bytes, metadata_bytes) = slot.map_or((&[][..], &[][..]), |slot| {
                    let both = slot.variable();
                    both[4..].split_at(u32::from_le_bytes(Slot { container: both, at: 0 }.fixed()) as usize)
                });
                value.push(value_bytes);
                metadata.push(metadata_bytes);
            }),
            Values::Struct(columns) => {
                columns.append(&slots.map(|slot| slot.map_or(&[][..], Slot::variable)).collect::<Vec<_>>());
            }
            Values::List { offsets, element } => {
                element.append_arrays(slots.map(|slot| slot.map(Slot::variable)), Some(offsets));
            }
            Values::Map { offsets, parts, .. } => {
                let split = |map: &'a [u8]| map[8..].split_at(Slot { container: map, at: 0 }.word());
                let maps: Vec<_> = slots.map(|slot| slot.map(|slot| split(slot.variable()))).collect();
                parts.0[0].append_arrays(maps.iter().map(|map| map.map(|(keys, _)| keys)), Some(offsets));
                parts.0[1].append_arrays(maps.iter().map(|map| map.map(|(_, values)| values)), None);
            }
        }
    }

    /// Appends the elements of all `arrays`, and notes in `offsets` where each array ends.
    fn append_arrays<'a>(&mut self, arrays: impl Iterator<Item = Option<&'a [u8]>>, mut offsets: Option<&mut Offsets>) {
        let (width, mut slots) = (self.element_width(), Vec::new());
        for array in arrays {
            if let Some(array) = array {
                slots.extend(elements(array, width));
            }
            if let Some(offsets) = &mut offsets {
                offsets.0.push((self.length + slots.len()) as i32);
            }
        }
        self.append(slots.into_iter());
    }

    /// The values so far. Strings come as binary, since Spark's need not be UTF-8.
    fn take(&mut self) -> Result<ArrayRef> {
        let length = mem::take(&mut self.length);
        let valid: Vec<u64> = self.null_words.drain(..).map(|word| !word).collect();
        let nulls = NullBuffer::from_unsliced_buffer(Buffer::from_vec(valid), length);
        let fixed = |values: Buffer| -> Result<ArrayRef> {
            let data = ArrayData::builder(self.field.data_type().clone()).len(length).nulls(nulls.clone());
            Ok(make_array(data.add_buffer(values).build()?))
        };
        Ok(match &mut self.values {
            Values::Null => Arc::new(NullArray::new(length)),
            Values::Boolean(bits) => Arc::new(BooleanArray::new(bits.finish(), nulls)),
            Values::Width1(values) => fixed(take_items(values).into())?,
            Values::Width2(values) => fixed(take_items(values).into())?,
            Values::Width4(values) => fixed(take_items(values).into())?,
            Values::Width8(values) => fixed(take_items(values).into())?,
            Values::ShortDecimal(values) | Values::LongDecimal(values) => fixed(take_items(values).into())?,
            Values::Bytes(bytes) => bytes.take(nulls)?,
            Values::Variant { fields, metadata, value } => {
                Arc::new(StructArray::try_new(fields.clone(), vec![metadata.take(None)?, value.take(None)?], nulls)?)
            }
            Values::Struct(columns) => Arc::new(columns.take_struct(nulls, length)?),
            Values::List { offsets, element } => {
                let values = element.take()?;
                Arc::new(ListArray::try_new(retyped(&element.field, &values), offsets.take(), values, nulls)?)
            }
            Values::Map { entries, offsets, parts } => {
                let pairs = parts.take_struct(None, parts.0[0].length)?;
                Arc::new(MapArray::try_new(retyped(entries, &pairs), offsets.take(), pairs, nulls, false)?)
            }
        })
    }
}

fn extend<'a, T: ArrowNativeType>(
    values: &mut Vec<T>,
    slots: impl Iterator<Item = Option<Slot<'a>>>,
    read: impl Fn(Slot<'a>) -> T,
) {
    values.extend(slots.map(|slot| slot.map_or_else(T::default, &read)));
}

fn signed_big_endian(bytes: &[u8]) -> i128 {
    let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
    bytes.iter().fold(sign, |number, &byte| number << 8 | i128::from(byte))
}

fn retyped(field: &Field, values: &dyn Array) -> FieldRef {
    Arc::new(field.clone().with_data_type(values.data_type().clone()))
}

/// The columns of rows, or of the structs in one column.
pub struct RowColumns(Vec<Column>);

impl RowColumns {
    pub fn new(fields: &Fields) -> Result<Self> {
        fields.iter().map(Column::new).collect::<Result<_>>().map(Self)
    }

    /// An empty slice stands for a null struct.
    pub fn append(&mut self, rows: &[&[u8]]) {
        let first_slot = bitmap_bytes(self.0.len());
        for (index, column) in self.0.iter_mut().enumerate() {
            let (byte, mask, at) = (index / 8, 1 << (index % 8), first_slot + 8 * index);
            column.append(rows.iter().map(|&container| {
                container.get(byte).is_some_and(|nulls| nulls & mask == 0).then_some(Slot { container, at })
            }));
        }
    }

    pub fn take(&mut self) -> Result<Vec<ArrayRef>> {
        self.0.iter_mut().map(Column::take).collect()
    }

    fn take_struct(&mut self, nulls: Option<NullBuffer>, length: usize) -> Result<StructArray> {
        let arrays = self.take()?;
        let fields = self.0.iter().zip(&arrays).map(|(column, array)| retyped(&column.field, array)).collect();
        Ok(StructArray::try_new_with_length(fields, arrays, nulls, length)?)
    }
}
