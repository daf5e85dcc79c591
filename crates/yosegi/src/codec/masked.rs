//! Today's scalar encodings. They differ in their header fields, and all have the same sections in the same order:
//! null mask, ids, runs, lengths, values.

use arrow_array::{Array, BinaryArray};
use arrow_buffer::Buffer;

use super::{
    bounds::Bounds,
    bytes::{Cursor, Put},
    encoding::{Family, HeaderField, Shape},
    integers::IntegerLayout,
    mask,
    packed::{self, LITTLE_ENDIAN, Order},
    shape::Shaped,
};
use crate::{
    Error, Result,
    column::{Leaf, Presence, Values, blobs_from, gather_numbers, running_totals},
    types::{ColumnType, Logical},
};

use HeaderField::{
    DictionarySize, IdBytes, LengthBytes, MaskBytes, MaxLength, MaxRun, MinLength, RunBytes, RunCount, Start,
};

#[derive(Default)]
struct Header([usize; 12]);

impl std::ops::Index<HeaderField> for Header {
    type Output = usize;

    fn index(&self, field: HeaderField) -> &usize {
        &self.0[field as usize]
    }
}

impl std::ops::IndexMut<HeaderField> for Header {
    fn index_mut(&mut self, field: HeaderField) -> &mut usize {
        &mut self.0[field as usize]
    }
}

/// What the descriptor and the prefix say about a body.
pub(crate) struct Form<'a> {
    pub family: Family,
    pub shape: Shape,
    pub fields: &'a [HeaderField],
    pub column_type: ColumnType,
    pub bounds: Option<&'a Bounds>,
}

impl Form<'_> {
    fn integer_layout(&self) -> IntegerLayout {
        match self.bounds {
            Some(&Bounds::Integer(min, max)) => IntegerLayout::for_bounds(min, max),
            _ => IntegerLayout::Packed(8),
        }
    }

    pub fn decode(&self, body: &Buffer, slots: usize) -> Result<(Presence, Leaf)> {
        let mut cursor = Cursor(body);
        let (mut header, mut order) = (Header::default(), Order::Little);
        for &field in self.fields {
            match field {
                HeaderField::Order => order = Order::read(&mut cursor)?,
                // Java writes a negative length for a chunk with no values.
                MinLength | MaxLength => header[field] = cursor.i32()?.max(0) as usize,
                _ => header[field] = cursor.size()?,
            }
        }
        let present = mask::read_nulls(cursor.take(header[MaskBytes])?, header[Start], slots)?;
        let count = present.count();
        if self.fields.contains(&HeaderField::Count) && header[HeaderField::Count] != count {
            return Err(Error::corrupt("the null mask disagrees with the number of values"));
        }
        let (id_section, run_section) = (cursor.take(header[IdBytes])?, cursor.take(header[RunBytes])?);
        let stored = match (self.shape, self.family) {
            (Shape::Plain, _) => count,
            (Shape::Runs, _) => header[RunCount],
            (_, Family::Float) => cursor.0.len() / 4,
            (_, Family::Double) => cursor.0.len() / 8,
            _ => header[DictionarySize],
        };
        if stored.max(header[RunCount]) > slots.max(body.len()) {
            return Err(Error::corrupt("there are more runs or dictionary entries than rows"));
        }
        let ids = match self.shape {
            Shape::Plain => None,
            Shape::Dictionary => Some(check_ids(packed::unpack_u32(id_section, count)?, stored)?.into()),
            Shape::Runs => Some(expand_runs(run_section, header[RunCount], count)?.into()),
            Shape::DictionaryRuns => {
                let run_ids = check_ids(packed::unpack_u32(id_section, header[RunCount])?, stored)?;
                Some(gather_numbers(&run_ids, &expand_runs(run_section, header[RunCount], count)?))
            }
        };
        let values = match self.family {
            Family::Boolean | Family::FlaggedBoolean => Values::Boolean(mask::read_set(cursor.0, stored)?.to_bits()),
            Family::Integer => self.integer_layout().read(&mut cursor, stored, order, self.column_type)?,
            Family::Double if let Some(shared) = shared_doubles(body, cursor.0, stored, order) => shared,
            Family::Float | Family::Double => read_floats(&mut cursor, stored, order, self.family)?,
            Family::String | Family::Bytes => {
                let length_section = cursor.take(header[LengthBytes])?;
                let lengths = match header[MinLength] == header[MaxLength] || stored == 0 {
                    true => vec![header[MinLength] as u32; stored],
                    false => packed::unpack_u32(length_section, stored)?,
                };
                let blobs = slice_blobs(body, cursor, &lengths)?;
                if self.family == Family::String { Values::String(blobs) } else { Values::Bytes(blobs) }
            }
        };
        Ok((present, Leaf { values, logical: Logical::Plain, ids }))
    }

    /// Returns the body and the descriptor's row count.
    pub fn encode(&self, present: &Presence, shaped: &Shaped) -> (Vec<u8>, usize) {
        let header_length = self.fields.iter().map(|&field| if field == HeaderField::Order { 1 } else { 4 }).sum();
        let mut body = vec![0; header_length];
        let mut header = Header::default();
        let rows = mask::write_nulls(present, &mut body);
        header[MaskBytes] = body.len() - header_length;
        header[Start] = rows.start;
        header[HeaderField::Count] = present.count();
        header[DictionarySize] = shaped.values.len();
        if let Some(ids) = &shaped.ids {
            header[IdBytes] = put_section(ids, shaped.values.len(), &mut body);
        }
        if let Some(runs) = &shaped.runs {
            header[RunCount] = runs.len();
            header[MaxRun] = runs.iter().max().map_or(0, |&longest| longest as usize);
            header[RunBytes] = put_section(runs, header[MaxRun], &mut body);
        }
        match &shaped.values {
            Values::Boolean(bits) => mask::write_set(&Presence::from_bits(bits.clone()), &mut body),
            Values::Byte(numbers) => self.integer_layout().write(numbers, &mut body),
            Values::Short(numbers) => self.integer_layout().write(numbers, &mut body),
            Values::Integer(numbers) => self.integer_layout().write(numbers, &mut body),
            Values::Long(numbers) => self.integer_layout().write(numbers, &mut body),
            Values::Float(numbers) => packed::put_plane(numbers, f32::to_le_bytes, &mut body),
            Values::Double(numbers) => packed::put_plane(numbers, f64::to_le_bytes, &mut body),
            Values::String(blobs) | Values::Bytes(blobs) => {
                let offsets = blobs.value_offsets();
                let lengths: Vec<u32> =
                    offsets.iter().zip(&offsets[1..]).map(|(start, end)| (end - start) as u32).collect();
                header[MinLength] = lengths.iter().copied().min().unwrap_or(0) as usize;
                header[MaxLength] = lengths.iter().copied().max().unwrap_or(0) as usize;
                if header[MinLength] != header[MaxLength] {
                    header[LengthBytes] = put_section(&lengths, header[MaxLength], &mut body);
                }
                body.extend_from_slice(&blobs.value_data()[offsets[0] as usize..offsets[blobs.len()] as usize]);
            }
        }
        let mut head = Vec::with_capacity(header_length);
        for &field in self.fields {
            match field {
                HeaderField::Order => head.push(LITTLE_ENDIAN),
                _ => head.put_size(header[field]),
            }
        }
        body[..header_length].copy_from_slice(&head);
        (body, rows.end)
    }
}

fn put_section(values: &[u32], bound: usize, body: &mut Vec<u8>) -> usize {
    let start = body.len();
    packed::pack_u32(values, bound, body);
    body.len() - start
}

pub(super) fn check_ids(ids: Vec<u32>, dictionary_size: usize) -> Result<Vec<u32>> {
    let size = dictionary_size as u32;
    if ids.iter().fold(false, |found, &id| found | (id >= size)) {
        return Err(Error::corrupt("an id lies outside its dictionary"));
    }
    Ok(ids)
}

/// The number of its run for each of `count` values.
fn expand_runs(section: &[u8], run_count: usize, count: usize) -> Result<Vec<u32>> {
    let runs = packed::unpack_u32(section, run_count)?;
    if runs.iter().map(|&run| run as usize).sum::<usize>() != count {
        return Err(Error::corrupt("the runs do not add up to the number of values"));
    }
    // Marking the ends and summing them has no branch to mispredict, however short the runs are.
    let mut ids = vec![0u32; count + 1];
    let mut end = 0;
    for &run in &runs {
        end += run as usize;
        ids[end] += 1;
    }
    ids.pop();
    let mut run = 0;
    for id in &mut ids {
        run += *id;
        *id = run;
    }
    Ok(ids)
}

/// Doubles that share `body`, if its unread end `rest` holds just them as this machine would.
fn shared_doubles(body: &Buffer, rest: &[u8], count: usize, order: Order) -> Option<Values> {
    let is_native =
        cfg!(target_endian = "little") && order == Order::Little && rest.as_ptr().cast::<f64>().is_aligned();
    (is_native && rest.len() == count * size_of::<f64>())
        .then(|| Values::Double(body.slice(body.len() - rest.len()).into()))
}

pub(super) fn read_floats(cursor: &mut Cursor<'_>, count: usize, order: Order, family: Family) -> Result<Values> {
    Ok(match family {
        Family::Float => Values::Float(
            packed::plane(cursor, count, order)?
                .iter()
                .map(|&bytes| f32::from_le_bytes(bytes))
                .collect::<Vec<_>>()
                .into(),
        ),
        _ => Values::Double(
            packed::plane(cursor, count, order)?
                .iter()
                .map(|&bytes| f64::from_le_bytes(bytes))
                .collect::<Vec<_>>()
                .into(),
        ),
    })
}

/// Blobs that share `body`, of which `rest` is the unread end.
pub(super) fn slice_blobs(body: &Buffer, mut rest: Cursor<'_>, lengths: &[u32]) -> Result<BinaryArray> {
    let start = body.len() - rest.0.len();
    let (offsets, total) = running_totals(lengths.iter().copied());
    rest.take(total)?;
    Ok(blobs_from(offsets, body.slice_with_length(start, total)))
}
