//! The scalar encodings of the releases before 1.0.0, by family. They are only read.

use arrow_buffer::{BooleanBuffer, Buffer};

use super::{
    bounds::Bounds,
    bytes::Cursor,
    encoding::{Family, Generation, LegacyForm},
    integers::{IntegerLayout, fits},
    mask,
    masked::{check_ids, read_floats, slice_blobs},
    packed::{self, Order},
    payload::Descriptor,
};
use crate::{
    Error, Result,
    column::{BlobBuilder, Leaf, Presence, Values},
    limits::MAX_BUFFER_BYTES,
    types::Logical,
};

/// Non-null rows, values, and positions in the values where they are not one per non-null row.
type Decoded = (Presence, Values, Option<Vec<u32>>);

pub(super) struct Decoder<'a> {
    pub descriptor: &'a Descriptor,
    pub family: Family,
    pub form: LegacyForm,
    pub generation: Generation,
    pub slots: usize,
}

impl Decoder<'_> {
    pub fn decode(&self, payload: &Buffer) -> Result<(Presence, Leaf)> {
        let mut prefix = Cursor(payload);
        let bounds = if self.form == LegacyForm::Unbounded { None } else { Bounds::read(self.family, &mut prefix)? };
        let body = |prefix: Cursor<'_>| {
            self.descriptor.compressor.decompress(&payload.slice(payload.len() - prefix.0.len()), MAX_BUFFER_BYTES)
        };
        let (present, values, ids) = match (self.family, self.form, self.generation) {
            (Family::Boolean, ..) => self.booleans(&body(prefix)?)?,
            (Family::Bytes, ..) => self.bytes(Cursor(&body(prefix)?))?,
            (Family::String, ..) => self.strings(&body(prefix)?)?,
            (_, LegacyForm::Dictionary, _) => {
                let order = self.order(&mut prefix)?;
                let body = body(prefix)?;
                let mut cursor = Cursor(&body);
                let (present, ids) = self.codes(&mut cursor, order)?;
                (present, self.numbers(&mut cursor, self.dictionary_size()?, order, bounds)?, Some(ids))
            }
            (Family::Integer, _, Generation::First) => {
                let body = body(prefix)?;
                self.with_fillers(&mut Cursor(&body), self.descriptor.rows, bounds)?
            }
            (Family::Integer, _, Generation::Second) => {
                let (has_null, order, _count) = (prefix.u8()? != 0, Order::read(&mut prefix)?, prefix.i32()?);
                let body = body(prefix)?;
                let mut cursor = Cursor(&body);
                let present = self.flags_if(has_null, &mut cursor)?;
                let values = self.numbers(&mut cursor, present.count(), order, bounds)?;
                (present, values, None)
            }
            (_, _, Generation::First) => {
                let dense = self.form == LegacyForm::Plain && prefix.i32()? == 1;
                let body = body(prefix)?;
                let mut cursor = Cursor(&body);
                if dense {
                    let rows = self.checked(self.descriptor.rows)?;
                    (Presence::all(rows), self.numbers(&mut cursor, rows, Order::Big, None)?, None)
                } else {
                    let (rows, _value_bytes) = (cursor.size()?, cursor.i32()?);
                    self.with_fillers(&mut cursor, rows, None)?
                }
            }
            (_, _, Generation::Second) => {
                let has_null = prefix.u8()? != 0;
                let body = body(prefix)?;
                let mut cursor = Cursor(&body);
                let present = self.flags_if(has_null, &mut cursor)?;
                let order = Order::read(&mut cursor)?;
                let values = self.numbers(&mut cursor, present.count(), order, None)?;
                (present, values, None)
            }
        };
        Ok((mask::pad(present, 0, self.slots), Leaf { values, logical: Logical::Plain, ids: ids.map(Into::into) }))
    }

    fn checked(&self, rows: usize) -> Result<usize> {
        if rows > self.slots {
            return Err(Error::corrupt(format!("a chunk has {rows} rows where its parent has {}", self.slots)));
        }
        Ok(rows)
    }

    fn dictionary_size(&self) -> Result<usize> {
        let size = usize::try_from(self.descriptor.cardinality).ok().filter(|size| (1..=self.slots + 1).contains(size));
        size.ok_or_else(|| Error::corrupt("the dictionary size does not suit the number of rows"))
    }

    /// The largest span that 1, 2 and 4 bytes take: the first generation uses no sign bit.
    fn spans(&self) -> [i64; 3] {
        match self.generation {
            Generation::First => [i8::MAX.into(), i16::MAX.into(), i32::MAX.into()],
            Generation::Second => [u8::MAX.into(), u16::MAX.into(), u32::MAX.into()],
        }
    }

    fn order(&self, cursor: &mut Cursor<'_>) -> Result<Order> {
        if self.generation == Generation::Second { Order::read(cursor) } else { Ok(Order::Big) }
    }

    fn flags(&self, cursor: &mut Cursor<'_>, rows: usize) -> Result<Presence> {
        let flags = cursor.take(self.checked(rows)?)?;
        Ok(Presence::from_fn(rows, |row| flags[row] == 0))
    }

    fn flags_if(&self, has_null: bool, cursor: &mut Cursor<'_>) -> Result<Presence> {
        if has_null {
            self.flags(cursor, self.descriptor.rows)
        } else {
            self.checked(self.descriptor.rows).map(Presence::all)
        }
    }

    /// Flags, then a number for every row, the null ones too.
    fn with_fillers(&self, cursor: &mut Cursor<'_>, rows: usize, bounds: Option<Bounds>) -> Result<Decoded> {
        let present = self.flags(cursor, rows)?;
        let values = self.numbers(cursor, rows, Order::Big, bounds)?.gather(&present.slots())?;
        Ok((present, values, None))
    }

    fn numbers(&self, cursor: &mut Cursor<'_>, count: usize, order: Order, bounds: Option<Bounds>) -> Result<Values> {
        let Some(Bounds::Integer(min, max)) = bounds else { return read_floats(cursor, count, order, self.family) };
        let span = max.saturating_sub(min);
        let [one, two, four] = self.spans();
        let layout = match self.generation {
            _ if fits::<i8>(min, max) => IntegerLayout::Signed(1),
            _ if span <= one => IntegerLayout::Above(min, 1),
            _ if fits::<i16>(min, max) => IntegerLayout::Signed(2),
            _ if span <= two => IntegerLayout::Above(min, 2),
            Generation::First if fits::<i32>(min, max) => IntegerLayout::Signed(4),
            Generation::First if span <= four => IntegerLayout::Above(min, 4),
            Generation::First => IntegerLayout::Signed(8),
            Generation::Second if fits::<i32>(min, max) => IntegerLayout::Packed(4),
            Generation::Second if span <= four => IntegerLayout::PackedAbove(min, packed::width_of(span as u64)),
            Generation::Second => IntegerLayout::Packed(8),
        };
        layout.read(cursor, count, order, self.descriptor.column_type)
    }

    /// One dictionary position per row, where 0 is null.
    fn codes(&self, cursor: &mut Cursor<'_>, order: Order) -> Result<(Presence, Vec<u32>)> {
        let rows = self.checked(self.descriptor.rows)?;
        let [one, two, _] = self.spans();
        let needed = rows as i64 + i64::from(self.generation == Generation::First);
        let layout = match (self.generation, self.family) {
            _ if needed <= one => IntegerLayout::Above(0, 1),
            _ if needed <= two => IntegerLayout::Above(0, 2),
            (Generation::Second, Family::Integer | Family::String) => IntegerLayout::Packed(4),
            _ => IntegerLayout::Signed(4),
        };
        let mut codes = check_ids(layout.read_as(cursor, rows, order, |code| code as u32)?, self.dictionary_size()?)?;
        let present = Presence::from_fn(rows, |row| codes[row] != 0);
        if !present.is_all() {
            codes.retain(|&code| code != 0);
        }
        Ok((present, codes))
    }

    fn booleans(&self, body: &[u8]) -> Result<Decoded> {
        let present = Presence::from_fn(self.checked(body.len())?, |row| body[row] < 2);
        let rows = present.slots();
        let values = BooleanBuffer::collect_bool(rows.len(), |rank| body[rows[rank] as usize] == 1);
        Ok((present, Values::Boolean(values), None))
    }

    fn bytes(&self, mut cursor: Cursor<'_>) -> Result<Decoded> {
        let (rows, item_bytes) = (self.checked(cursor.size()?)?, cursor.size()?);
        let mut numbers = IntegerLayout::Signed(4).read_as(&mut cursor, rows, Order::Big, |number| number as u32)?;
        let (mut rest, mut items) = (Cursor(cursor.take(item_bytes)?), BlobBuilder::default());
        while !rest.0.is_empty() {
            items.push(rest.blob()?);
        }
        let present = Presence::from_fn(rows, |row| numbers[row] != 0);
        numbers.retain(|&number| number != 0);
        let values = Values::Bytes(items.finish()?);
        let ids = check_ids(numbers, values.len())?;
        Ok((present, values, Some(ids)))
    }

    fn strings(&self, body: &Buffer) -> Result<Decoded> {
        let mut cursor = Cursor(body);
        let order = self.order(&mut cursor)?;
        let (shortest, longest) = (i64::from(cursor.i32()?), i64::from(cursor.i32()?));
        let read_lengths = |cursor: &mut Cursor<'_>, count, may_omit: bool| {
            if may_omit && shortest == longest {
                return Ok(vec![shortest as u32; count]);
            }
            let [one, two, _] = self.spans();
            narrowest(longest, shortest, longest - shortest, [one, two])
                .read_as(cursor, count, order, |length| length as u32)
        };
        let (present, lengths, ids) = match self.form {
            LegacyForm::Dictionary => {
                let (present, ids) = self.codes(&mut cursor, order)?;
                let mut lengths = read_lengths(&mut cursor, self.dictionary_size()?, true)?;
                lengths[0] = 0;
                (present, lengths, Some(ids))
            }
            LegacyForm::Sparse => {
                let present = self.listed_rows(&mut cursor)?;
                let lengths = read_lengths(&mut cursor, present.count(), true)?;
                (present, lengths, None)
            }
            _ => {
                let has_null = cursor.i32()? != 0;
                let present = self.flags_if(has_null, &mut cursor)?;
                let lengths = read_lengths(&mut cursor, present.len(), !has_null)?;
                let lengths = present.slots().iter().map(|&row| lengths[row as usize]).collect();
                (present, lengths, None)
            }
        };
        Ok((present, Values::String(slice_blobs(body, cursor, &lengths)?), ids))
    }

    fn listed_rows(&self, cursor: &mut Cursor<'_>) -> Result<Presence> {
        let (first, last, count) = (i64::from(cursor.i32()?), i64::from(cursor.i32()?), self.checked(cursor.size()?)?);
        let layout = narrowest(last + 1, first, last - first, [i8::MAX.into(), i16::MAX.into()]);
        let rows = check_ids(layout.read_as(cursor, count, Order::Big, |row| row as u32)?, self.slots)?;
        if !rows.is_sorted_by(|left, right| left < right) {
            return Err(Error::corrupt("the listed rows are out of order"));
        }
        Ok(Presence::from_slots(&rows, self.slots))
    }
}

/// The layout of lengths and row numbers: as they are if `largest` allows, else above `base` if their `span` does.
fn narrowest(largest: i64, base: i64, span: i64, [one, two]: [i64; 2]) -> IntegerLayout {
    match () {
        () if largest <= i8::MAX.into() => IntegerLayout::Above(0, 1),
        () if span <= one => IntegerLayout::Above(base, 1),
        () if largest <= i16::MAX.into() => IntegerLayout::Above(0, 2),
        () if span <= two => IntegerLayout::Above(base, 2),
        () => IntegerLayout::Signed(4),
    }
}
