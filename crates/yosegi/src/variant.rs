//! The Variant binary format and its Arrow extension type: what reading and writing it share.

use std::{ops::Range, sync::Arc};

use arrow_schema::{
    DataType, Field, Fields, extension::EXTENSION_TYPE_METADATA_KEY, extension::EXTENSION_TYPE_NAME_KEY,
};

use crate::{Error, Result};

const EXTENSION_NAME: &str = "arrow.parquet.variant";
pub(crate) const METADATA_FIELD: &str = "metadata";
pub(crate) const VALUE_FIELD: &str = "value";

/// A nullable field of Arrow's Variant extension type.
pub fn variant_field(name: impl Into<String>) -> Field {
    let storage: Fields =
        [METADATA_FIELD, VALUE_FIELD].map(|part| Arc::new(Field::new(part, DataType::Binary, false))).into();
    let metadata = [(EXTENSION_TYPE_NAME_KEY, EXTENSION_NAME), (EXTENSION_TYPE_METADATA_KEY, "")];
    let metadata: std::collections::HashMap<_, _> =
        metadata.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
    Field::new(name, DataType::Struct(storage), true).with_metadata(metadata)
}

/// Whether `field` has Arrow's Variant extension type.
pub fn is_variant(field: &Field) -> bool {
    field.extension_type_name() == Some(EXTENSION_NAME)
}

/// The two low bits of a value's first byte.
pub(crate) mod basic {
    pub const PRIMITIVE: u8 = 0;
    pub const SHORT_STRING: u8 = 1;
    pub const OBJECT: u8 = 2;
    pub const ARRAY: u8 = 3;
}

/// The six high bits of a primitive's first byte.
pub(crate) mod primitive {
    pub const NULL: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const INT8: u8 = 3;
    pub const INT16: u8 = 4;
    pub const INT32: u8 = 5;
    pub const INT64: u8 = 6;
    pub const DOUBLE: u8 = 7;
    pub const DECIMAL4: u8 = 8;
    pub const DECIMAL8: u8 = 9;
    pub const DECIMAL16: u8 = 10;
    pub const DATE: u8 = 11;
    pub const TIMESTAMP: u8 = 12;
    pub const LOCAL_TIMESTAMP: u8 = 13;
    pub const FLOAT: u8 = 14;
    pub const BINARY: u8 = 15;
    pub const STRING: u8 = 16;
    pub const TIME: u8 = 17;
    pub const TIMESTAMP_NANOS: u8 = 18;
    pub const LOCAL_TIMESTAMP_NANOS: u8 = 19;
    pub const UUID: u8 = 20;
}

pub(crate) const METADATA_VERSION: u8 = 1;

pub(crate) fn malformed() -> Error {
    Error::input("a Variant value is malformed")
}

/// The little-endian number of `width` bytes at `at`.
#[inline]
pub(crate) fn read_size(bytes: &[u8], at: usize, width: usize) -> Result<usize> {
    let bytes = bytes.get(at..at + width).ok_or_else(malformed)?;
    Ok(bytes.iter().rfold(0, |size, &byte| size << 8 | usize::from(byte)))
}

/// The names in a Variant's metadata.
#[derive(Clone, Copy)]
pub(crate) struct Dictionary<'a> {
    bytes: &'a [u8],
    width: usize,
    len: usize,
}

impl<'a> Dictionary<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let header = bytes.first().filter(|&header| header & 0x0F == METADATA_VERSION).ok_or_else(malformed)?;
        let width = usize::from(header >> 6) + 1;
        Ok(Self { bytes, width, len: read_size(bytes, 1, width)? })
    }

    #[inline]
    pub fn name(&self, id: usize) -> Result<&'a [u8]> {
        let names = 1 + (self.len + 2) * self.width;
        let offset =
            |index| read_size(self.bytes, 1 + (index + 1) * self.width, self.width).map(|offset| names + offset);
        self.bytes.get(offset(id)?..offset(id + 1)?).filter(|_| id < self.len).ok_or_else(malformed)
    }
}

/// Where the parts of an object or an array lie in its bytes.
///
/// Fields are walked rather than searched, because Spark and Arrow sort them differently.
pub(crate) struct Container {
    pub len: usize,
    ids: usize,
    id_width: usize,
    offset_width: usize,
}

impl Container {
    #[inline]
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let first = *bytes.first().ok_or_else(malformed)?;
        let header = usize::from(first >> 2);
        let (is_large, id_width) = match first & 3 {
            basic::OBJECT => (header & 0x10 != 0, (header >> 2 & 3) + 1),
            _ => (header & 0x04 != 0, 0),
        };
        let count_width = if is_large { 4 } else { 1 };
        Ok(Self {
            len: read_size(bytes, 1, count_width)?,
            ids: 1 + count_width,
            id_width,
            offset_width: (header & 3) + 1,
        })
    }

    /// The bytes of the id of field `index`.
    #[inline]
    pub fn id_range(&self, index: usize) -> Range<usize> {
        self.ids + index * self.id_width..self.ids + (index + 1) * self.id_width
    }

    #[inline]
    pub fn id(&self, bytes: &[u8], index: usize) -> Result<usize> {
        read_size(bytes, self.id_range(index).start, self.id_width)
    }

    /// Where the value of field or element `index` starts.
    #[inline]
    pub fn value_start(&self, bytes: &[u8], index: usize) -> Result<usize> {
        let offsets = self.ids + self.len * self.id_width;
        let start = offsets
            + (self.len + 1) * self.offset_width
            + read_size(bytes, offsets + index * self.offset_width, self.offset_width)?;
        if start < bytes.len() { Ok(start) } else { Err(malformed()) }
    }
}
