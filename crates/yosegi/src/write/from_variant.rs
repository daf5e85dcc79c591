//! Variant values taken apart into ordinary columns.

use arrow_array::{Array, ArrayRef, BinaryArray, StructArray, cast::AsArray};
use arrow_schema::{DataType, TimeUnit};

use super::{
    builder::{Place, ValueBuilder},
    key_census::{ColumnPath, KeyCensus},
};
use crate::{
    Error, Result,
    column::{Column, Presence, Scalar},
    variant::{Container, Dictionary, METADATA_FIELD, VALUE_FIELD, basic, malformed, primitive, read_size},
};

pub(super) fn shred(
    array: &StructArray,
    present: &Presence,
    path: ColumnPath,
    census: &mut KeyCensus,
) -> Result<Column> {
    let (metadata, values) = (binary_child(array, METADATA_FIELD)?, binary_child(array, VALUE_FIELD)?);
    let mut builder = ValueBuilder::new(census, Some(path));
    for slot in 0..array.len() {
        let place = builder.next_row();
        if present.contains(slot) {
            let value = values.value(slot);
            let mut shredder = Shredder {
                builder: &mut builder,
                names: Dictionary::parse(metadata.value(slot))?,
                bytes_left: value.len(),
            };
            shredder.add(place, value)?;
        }
    }
    builder.finish()
}

fn binary_child(array: &StructArray, name: &str) -> Result<BinaryArray> {
    let child: &ArrayRef =
        array.column_by_name(name).ok_or_else(|| Error::input(format!("a Variant has no {name} field")))?;
    Ok(arrow_cast::cast(child, &DataType::Binary)?.as_binary().clone())
}

struct Shredder<'a, 'b> {
    builder: &'a mut ValueBuilder<'b>,
    names: Dictionary<'a>,
    /// Offsets that point at one value many times could make a few bytes stand for any amount of work.
    bytes_left: usize,
}

impl Shredder<'_, '_> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(malformed)?;
        Ok(())
    }

    fn add(&mut self, place: Place, value: &[u8]) -> Result<()> {
        let (&first, content) = value.split_first().ok_or_else(malformed)?;
        self.spend(1)?;
        match first & 3 {
            basic::PRIMITIVE if first >> 2 == primitive::NULL => self.builder.null(place),
            basic::PRIMITIVE => {
                let scalar = read_primitive(first >> 2, content)?;
                if let Scalar::Text(bytes) | Scalar::Bytes(bytes) = scalar {
                    self.spend(bytes.len())?;
                }
                self.builder.scalar(place, scalar)
            }
            basic::SHORT_STRING => {
                self.builder.scalar(place, Scalar::Text(content.get(..usize::from(first >> 2)).ok_or_else(malformed)?))
            }
            basic::OBJECT => {
                let (container, mut object) = (Container::parse(value)?, self.builder.object(place)?);
                (0..container.len).try_for_each(|index| {
                    let name = simdutf8::basic::from_utf8(self.names.name(container.id(value, index)?)?)
                        .map_err(|_| malformed())?;
                    let place = self.builder.field(&mut object, name)?;
                    self.add(place, &value[container.value_start(value, index)?..])
                })
            }
            _ => {
                let (container, array) = (Container::parse(value)?, self.builder.array(place)?);
                (0..container.len).try_for_each(|index| {
                    let place = self.builder.element(&array);
                    self.add(place, &value[container.value_start(value, index)?..])
                })
            }
        }
    }
}

fn read_primitive(type_id: u8, content: &[u8]) -> Result<Scalar<'_>> {
    fn fixed<const N: usize>(bytes: &[u8]) -> Result<[u8; N]> {
        bytes.first_chunk().copied().ok_or_else(malformed)
    }
    let long = || fixed(content).map(i64::from_le_bytes);
    let timestamp = |unit, utc| Ok(Scalar::Timestamp { ticks: long()?, unit, utc });
    let sized = || content.get(4..4 + read_size(content, 0, 4)?).ok_or_else(malformed);
    let digits = content.get(1..).unwrap_or_default();
    let decimal = |unscaled: i128| match content[0] {
        scale @ 0..=38 => Ok(Scalar::Decimal(arrow_buffer::i256::from_i128(unscaled), scale as i8)),
        _ => Err(malformed()),
    };
    match type_id {
        primitive::TRUE | primitive::FALSE => Ok(Scalar::Boolean(type_id == primitive::TRUE)),
        primitive::INT8 => Ok(Scalar::Integer(i8::from_le_bytes(fixed(content)?).into())),
        primitive::INT16 => Ok(Scalar::Integer(i16::from_le_bytes(fixed(content)?).into())),
        primitive::INT32 => Ok(Scalar::Integer(i32::from_le_bytes(fixed(content)?).into())),
        primitive::INT64 => long().map(Scalar::Integer),
        primitive::FLOAT => Ok(Scalar::Float(f32::from_le_bytes(fixed(content)?))),
        primitive::DOUBLE => Ok(Scalar::Double(f64::from_le_bytes(fixed(content)?))),
        primitive::DECIMAL4 => decimal(i32::from_le_bytes(fixed(digits)?).into()),
        primitive::DECIMAL8 => decimal(i64::from_le_bytes(fixed(digits)?).into()),
        primitive::DECIMAL16 => decimal(i128::from_le_bytes(fixed(digits)?)),
        primitive::DATE => Ok(Scalar::Date(i32::from_le_bytes(fixed(content)?))),
        primitive::TIMESTAMP => timestamp(TimeUnit::Microsecond, true),
        primitive::LOCAL_TIMESTAMP => timestamp(TimeUnit::Microsecond, false),
        primitive::TIMESTAMP_NANOS => timestamp(TimeUnit::Nanosecond, true),
        primitive::LOCAL_TIMESTAMP_NANOS => timestamp(TimeUnit::Nanosecond, false),
        primitive::TIME => Ok(Scalar::Time(long()?, TimeUnit::Microsecond)),
        primitive::BINARY => sized().map(Scalar::Bytes),
        primitive::STRING => sized().map(Scalar::Text),
        primitive::UUID => content.first_chunk().map(Scalar::Uuid).ok_or_else(malformed),
        _ => Err(Error::input(format!("a Variant holds the unknown primitive type {type_id}"))),
    }
}
