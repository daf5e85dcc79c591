//! A chunk's payload to and from its values, by the encoding that its descriptor names.

use arrow_array::Array;
use arrow_buffer::{Buffer, OffsetBuffer};

use super::{
    bounds::Bounds,
    bytes::{Cursor, Put},
    compress::{Compressor, Content, UNCOMPRESSED},
    constant,
    encoding::{self, Encoding, Layout, LegacyForm, Shape},
    integers::IntegerLayout,
    legacy,
    masked::Form,
    packed::{self, Order},
    shape::Shaped,
};
use crate::{
    Error, ErrorKind, Result,
    column::{Leaf, Presence, Values, match_values, offsets_from, running_totals},
    limits::{MAX_BUFFER_BYTES, MAX_ELEMENTS},
    types::{ColumnType, Logical},
};

/// What the column tree says about a payload.
#[derive(Clone, Debug)]
pub(crate) struct Descriptor {
    pub encoding: &'static Encoding,
    pub compressor: &'static Compressor,
    pub column_type: ColumnType,
    pub rows: usize,
    pub raw_size: i32,
    pub logical_size: i32,
    pub cardinality: i32,
}

/// A longer constant is worth compressing.
const MAX_CONSTANT_BYTES: usize = 64;

impl Descriptor {
    fn new(
        encoding: &'static Encoding,
        compressor: &'static Compressor,
        column_type: ColumnType,
        rows: usize,
        raw_size: usize,
    ) -> Self {
        let raw_size = raw_size as i32;
        Self { encoding, compressor, column_type, rows, raw_size, logical_size: raw_size, cardinality: -1 }
    }

    /// The stored bounds, and the length of the payload's prefix that holds them.
    pub fn bounds(&self, payload: &[u8]) -> Result<(Option<Bounds>, usize)> {
        let mut cursor = Cursor(payload);
        let bounds = match self.encoding.layout {
            Layout::Constant => return Ok((Bounds::of(&constant::decode(payload, self.column_type)?), payload.len())),
            Layout::Legacy(_, LegacyForm::Unbounded, _) => None,
            Layout::Masked(family, ..) | Layout::Legacy(family, ..) => Bounds::read(family, &mut cursor)?,
            _ => None,
        };
        Ok((bounds, payload.len() - cursor.0.len()))
    }

    pub fn decode_scalars(&self, payload: &Buffer, slots: usize) -> Result<(Presence, Leaf)> {
        match self.encoding.layout {
            Layout::Masked(family, shape, fields) => {
                let (bounds, prefix) = self.bounds(payload)?;
                let body = self.compressor.decompress(&payload.slice(prefix), MAX_BUFFER_BYTES)?;
                Form { family, shape, fields, column_type: self.column_type, bounds: bounds.as_ref() }
                    .decode(&body, slots)
            }
            Layout::Legacy(family, form, generation) => {
                legacy::Decoder { descriptor: self, family, form, generation, slots }.decode(payload)
            }
            _ => {
                let rows = self.rows_within(slots)?;
                let values = constant::decode(payload, self.column_type)?;
                Ok((
                    Presence::first(rows, slots),
                    Leaf { values, logical: Logical::Plain, ids: Some(vec![0; rows].into()) },
                ))
            }
        }
    }

    /// An array's offsets, one range per slot.
    pub fn decode_offsets(&self, payload: &Buffer, slots: usize) -> Result<OffsetBuffer<i32>> {
        let rows = self.rows_within(slots)?;
        let body = self.compressor.decompress(payload, MAX_BUFFER_BYTES)?;
        let mut cursor = Cursor(&body);
        let mut lengths = if self.encoding.layout == Layout::LegacyArray {
            IntegerLayout::Signed(4).read_as(&mut cursor, rows, Order::Big, |length| length as u32)?
        } else {
            let longest = cursor.u32()?;
            let lengths = packed::unpack_u32(cursor.0, rows)?;
            if lengths.iter().max() > Some(&longest) {
                return Err(Error::corrupt("an array is longer than its chunk's longest"));
            }
            lengths
        };
        lengths.resize(slots, 0);
        let (offsets, total) = running_totals(lengths.into_iter());
        if total > MAX_ELEMENTS {
            return Err(Error::limit(format!(
                "{total} array elements in a spread are over the limit of {MAX_ELEMENTS}"
            )));
        }
        Ok(offsets_from(offsets))
    }

    /// A union's tags, which may stop short of `slots`.
    pub fn decode_tags(&self, payload: &Buffer, slots: usize) -> Result<Buffer> {
        let rows = self.rows_within(slots)?;
        let body = self.compressor.decompress(payload, MAX_BUFFER_BYTES)?;
        let largest = Cursor(&body).take(rows)?.iter().copied().max();
        ColumnType::from_byte(largest.unwrap_or(0))?;
        Ok(body.slice_with_length(0, rows))
    }

    fn rows_within(&self, slots: usize) -> Result<usize> {
        if self.rows > slots {
            return Err(Error::corrupt(format!("a chunk has {} rows where its parent has {slots}", self.rows)));
        }
        Ok(self.rows)
    }
}

/// A payload with its descriptor.
pub(crate) type Encoded = (Descriptor, Vec<u8>);

/// Encodes one value per present slot, in `fixed` or else in the encoding that suits the values.
pub(crate) fn encode_scalars(
    present: &Presence,
    leaf: &Leaf,
    fixed: Option<&'static Encoding>,
    compressor: &'static Compressor,
) -> Result<Encoded> {
    let column_type = leaf.values.column_type();
    let (size, (shaped, bounds)) = match (&leaf.values, &leaf.ids, fixed) {
        (Values::String(texts), Some(ids), None) if texts.len() <= ids.len() / 2 => {
            let size = ids.iter().map(|&id| texts.value_length(id as usize) as usize).sum();
            (size, Shaped::choose_by_ids(&leaf.values, ids)?)
        }
        _ => {
            let values = leaf.dense_values()?;
            (byte_size(&values), shape(values, fixed)?)
        }
    };
    let logical_size = size.min(MAX_BUFFER_BYTES) as i32;
    if fixed.is_none() && present.is_all() && is_constant(&shaped.values, bounds.as_ref()) {
        let payload = constant::encode(&shaped.values);
        let descriptor = Descriptor::new(encoding::CONSTANT, UNCOMPRESSED, column_type, present.len(), payload.len());
        return Ok((Descriptor { logical_size, cardinality: 1, ..descriptor }, payload));
    }
    let encoding = fixed.filter(|_| present.count() > 0).or_else(|| Encoding::masked(column_type, shaped.shape));
    let Some((encoding, Layout::Masked(family, shape, fields))) = encoding.map(|encoding| (encoding, encoding.layout))
    else {
        return Err(Error::new(ErrorKind::Unsupported, format!("no encoding writes {} that way", column_type.name())));
    };
    let (body, rows) = Form { family, shape, fields, column_type, bounds: bounds.as_ref() }.encode(present, &shaped);
    let mut payload = Vec::new();
    if let Some(bounds) = &bounds {
        bounds.write(family, &mut payload);
    }
    let content = match column_type {
        _ if shaped.is_mostly_ids() || body.len() <= present.count() * 9 / 8 => Content::Ids,
        ColumnType::Float | ColumnType::Double => Content::Floats,
        ColumnType::String | ColumnType::Bytes => Content::Text,
        _ => Content::Integers,
    };
    compressor.compress(&body, content, &mut payload)?;
    let cardinality = if shape == Shape::Dictionary { shaped.values.len() as i32 } else { -1 };
    let descriptor = Descriptor::new(encoding, compressor, column_type, rows, body.len());
    Ok((Descriptor { logical_size, cardinality, ..descriptor }, payload))
}

fn shape(values: Values, fixed: Option<&Encoding>) -> Result<(Shaped, Option<Bounds>)> {
    let Some(Layout::Masked(_, shape, _)) = fixed.map(|encoding| encoding.layout) else {
        return Shaped::choose(values);
    };
    let shape = if values.len() == 0 { Shape::Plain } else { shape };
    let shaped = Shaped::new(values, shape)?;
    let bounds = Bounds::of(&shaped.values);
    Ok((shaped, bounds))
}

fn byte_size(values: &Values) -> usize {
    match_values!(values, _wrap,
        bits => bits.len(),
        numbers => numbers.inner().len(),
        blobs => (blobs.value_offsets()[blobs.len()] - blobs.value_offsets()[0]) as usize)
}

fn is_constant(values: &Values, bounds: Option<&Bounds>) -> bool {
    match bounds {
        Some(Bounds::Integer(min, max)) => min == max,
        // Java builds a wrong block index from a constant NaN.
        Some(Bounds::Float(_, max)) => values.len() == 1 && !max.is_nan(),
        Some(Bounds::Text(..)) => values.len() == 1 && byte_size(values) <= MAX_CONSTANT_BYTES,
        _ => false,
    }
}

/// Encodes an array's offsets, one range per slot.
pub(crate) fn encode_offsets(offsets: &[i32], compressor: &'static Compressor) -> Result<Encoded> {
    let lengths: Vec<u32> = offsets.iter().zip(&offsets[1..]).map(|(start, end)| (end - start) as u32).collect();
    let longest = lengths.iter().copied().max().unwrap_or(0) as usize;
    let mut body = Vec::new();
    body.put_size(longest);
    packed::pack_u32(&lengths, longest, &mut body);
    compressed(Descriptor::new(encoding::ARRAY, compressor, ColumnType::Array, lengths.len(), body.len()), &body)
}

pub(crate) fn encode_tags(tags: &[u8], compressor: &'static Compressor) -> Result<Encoded> {
    compressed(Descriptor::new(encoding::UNION, compressor, ColumnType::Union, tags.len(), tags.len()), tags)
}

pub(crate) fn encode_struct(slots: usize, compressor: &'static Compressor) -> Encoded {
    (Descriptor::new(encoding::STRUCT, compressor, ColumnType::Spread, slots, 0), Vec::new())
}

fn compressed(descriptor: Descriptor, body: &[u8]) -> Result<Encoded> {
    let mut payload = Vec::new();
    descriptor.compressor.compress(body, Content::Ids, &mut payload)?;
    Ok((descriptor, payload))
}
