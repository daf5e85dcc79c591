//! Columns as Variant values that share one dictionary of field names.

use std::cmp::Ordering;

use arrow_array::{Array, BinaryArray};
use arrow_buffer::Buffer;
use indexmap::IndexSet;

use super::{Pieces, Rendered, put, variant_scalar::write_scalar};
use crate::{
    Dialect, Result,
    codec::{bounds::utf16_order, packed::width_of},
    column::{
        BlobBuilder, Body, Column, ENTRY_KEY, ENTRY_VALUE, Leaf, List, Object, Part, Presence, Values, blobs_from,
    },
    limits,
    variant::{Container, METADATA_VERSION, basic, primitive},
};

const NULL: &[u8] = &[primitive::NULL << 2];

/// The slots that are not SQL NULL, with their metadata and their values.
pub(crate) fn render(column: &Column, dialect: Dialect) -> Result<(Presence, Leaf, Leaf)> {
    let mut renderer = Renderer { names: IndexSet::default(), dialect };
    let (present, values) = renderer.column(column, true)?.into_dense()?;
    let mut shared = BlobBuilder::default();
    write_metadata(renderer.names.iter().map(|name| &**name), &mut shared);
    // Hosts copy the metadata into each row, so a large dictionary costs more than one per row would.
    let affordable = if dialect == Dialect::Spark { 1024 } else { 128 };
    let leaf = |blobs| Leaf::plain(Values::Bytes(blobs));
    if shared.data.len() <= affordable.max(values.value_data().len() / values.len().max(1)) {
        let metadata = Leaf { ids: Some(vec![0; values.len()].into()), ..leaf(shared.finish()?) };
        return Ok((present, metadata, leaf(values)));
    }
    let (metadata, values) = with_own_dictionaries(&values, &renderer.names)?;
    Ok((present, leaf(metadata), leaf(values)))
}

type Names = IndexSet<Box<[u8]>, foldhash::fast::RandomState>;

struct Renderer {
    names: Names,
    dialect: Dialect,
}

/// Where the next id, offset and value of one object or array go.
#[derive(Clone, Copy, Default)]
struct Frame {
    id_at: usize,
    offset_at: usize,
    value_at: usize,
    values_start: usize,
    offset_width: usize,
}

/// The size and shape of one object or array. An array has ids of no width.
#[derive(Clone, Copy, Default)]
struct Outline {
    count: usize,
    value_bytes: usize,
}

impl Outline {
    fn count_width(self) -> usize {
        if self.count > 0xFF { 4 } else { 1 }
    }

    fn size(self, id_width: usize) -> usize {
        1 + self.count_width()
            + self.count * id_width
            + (self.count + 1) * size_width(self.value_bytes)
            + self.value_bytes
    }

    /// Writes the header at `start`. The first offset is zero already.
    #[inline]
    fn open(self, id_width: usize, start: usize, out: &mut [u8]) -> Frame {
        let (offset_width, is_large) = (size_width(self.value_bytes), u8::from(self.count > 0xFF));
        out[start] = match id_width {
            0 => (is_large << 2 | (offset_width as u8 - 1)) << 2 | basic::ARRAY,
            _ => (is_large << 4 | (id_width as u8 - 1) << 2 | (offset_width as u8 - 1)) << 2 | basic::OBJECT,
        };
        let mut id_at = start + 1;
        put_size(out, &mut id_at, self.count, self.count_width());
        let offset_at = id_at + self.count * id_width + offset_width;
        let values_start = offset_at + self.count * offset_width;
        Frame { id_at, offset_at, value_at: values_start, values_start, offset_width }
    }
}

impl Frame {
    #[inline]
    fn add(&mut self, id: usize, id_width: usize, value: &[u8], out: &mut [u8]) {
        put_size(out, &mut self.id_at, id, id_width);
        put(out, &mut self.value_at, value);
        put_size(out, &mut self.offset_at, self.value_at - self.values_start, self.offset_width);
    }
}

fn size_width(size: usize) -> usize {
    width_of(size as u64).max(1)
}

#[inline]
fn put_size(out: &mut [u8], at: &mut usize, size: usize, width: usize) {
    if width == 1 {
        out[*at] = size as u8;
        *at += 1;
    } else {
        put(out, at, &size.to_le_bytes()[..width]);
    }
}

/// Room for containers with these outlines, and their offsets.
fn allocate(outlines: impl Iterator<Item = Outline>, id_width: usize) -> Result<(Vec<i32>, Vec<u8>)> {
    let (mut offsets, mut total) = (vec![0], 0);
    offsets.extend(outlines.map(|outline| {
        total += outline.size(id_width);
        total as i32
    }));
    Ok((offsets, limits::zeroed(total)?))
}

impl Renderer {
    fn column(&mut self, column: &Column, is_top: bool) -> Result<Rendered> {
        let (mut parts, extended) = (Vec::new(), self.dialect == Dialect::Arrow);
        for Part { present, body, lossy } in &column.parts {
            parts.push(match body {
                // Java tags an absent field as null too.
                Body::Null if *lossy && !is_top => continue,
                Body::Null => Pieces::repeated(present, NULL),
                Body::Leaf(leaf) => Pieces::of_leaf(present, leaf, |scalar, out| write_scalar(scalar, extended, out))?,
                Body::List(list) => Pieces::new(present, self.lists(present.count(), list)?),
                Body::Object(object) => Pieces::new(present, self.objects(present, object)?),
            });
        }
        Ok(Rendered { len: column.len, parts })
    }

    fn id(&mut self, name: &[u8]) -> usize {
        self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.into()).0)
    }

    fn key_order(&self, left: &[u8], right: &[u8]) -> Ordering {
        if self.dialect == Dialect::Spark { utf16_order(left, right) } else { left.cmp(right) }
    }

    fn lists(&mut self, count: usize, list: &List) -> Result<BinaryArray> {
        if list.entries
            && let Some(keys) = list.items.field(ENTRY_KEY)?.texts()
        {
            return self.entries(count, list, &keys);
        }
        let items = self.column(&list.items, false)?;
        let items = items.by_slot(NULL);
        write_containers(count, 0, |rank| items[list.range(rank)].iter().map(|&item| (0, item)))
    }

    fn entries(&mut self, count: usize, list: &List, keys: &[&[u8]]) -> Result<BinaryArray> {
        let values = self.column(&list.items.field(ENTRY_VALUE)?, false)?;
        let values = values.by_slot(NULL);
        let (mut fields, mut ends, mut row) = (Vec::with_capacity(keys.len()), vec![0], Vec::new());
        for rank in 0..count {
            row.clear();
            // A map can repeat a key and an object cannot: the last one stays.
            row.extend(list.range(rank).rev());
            row.sort_by(|&left, &right| self.key_order(keys[left], keys[right]));
            row.dedup_by_key(|item| keys[*item]);
            fields.extend(row.iter().map(|&item| (self.id(keys[item]), values[item])));
            ends.push(fields.len());
        }
        write_containers(count, size_width(self.names.len()), |rank| fields[ends[rank]..ends[rank + 1]].iter().copied())
    }

    fn objects(&mut self, present: &Presence, object: &Object) -> Result<BinaryArray> {
        let mut members: Vec<_> = object.fields.iter().collect();
        members.sort_by(|left, right| self.key_order(left.name.as_bytes(), right.name.as_bytes()));
        let (mut fields, mut outlines) = (Vec::new(), vec![Outline::default(); present.len()]);
        for member in members {
            let values =
                self.column(&member.column.restrict(present)?, false).map_err(|error| error.in_column(&member.name))?;
            values.for_each(|slot, bytes| {
                outlines[slot].count += 1;
                outlines[slot].value_bytes += bytes.len();
            });
            fields.push((self.id(member.name.as_bytes()), values));
        }
        let id_width = size_width(self.names.len());
        let slots = present.slots();
        let (offsets, mut out) = allocate(slots.iter().map(|&slot| outlines[slot as usize]), id_width)?;
        let mut frames = vec![Frame::default(); present.len()];
        present.for_each(|rank, slot| frames[slot] = outlines[slot].open(id_width, offsets[rank] as usize, &mut out));
        for (id, values) in &fields {
            values.for_each(|slot, bytes| frames[slot].add(*id, id_width, bytes, &mut out));
        }
        Ok(blobs_from(offsets, Buffer::from_vec(out)))
    }
}

/// One container per rank, from its ids and values.
fn write_containers<'a, I>(count: usize, id_width: usize, content: impl Fn(usize) -> I) -> Result<BinaryArray>
where
    I: ExactSizeIterator<Item = (usize, &'a [u8])>,
{
    let outline =
        |rank| Outline { count: content(rank).len(), value_bytes: content(rank).map(|(_, value)| value.len()).sum() };
    let (offsets, mut out) = allocate((0..count).map(outline), id_width)?;
    for (rank, &start) in offsets[..count].iter().enumerate() {
        let mut frame = outline(rank).open(id_width, start as usize, &mut out);
        content(rank).for_each(|(id, value)| frame.add(id, id_width, value, &mut out));
    }
    Ok(blobs_from(offsets, Buffer::from_vec(out)))
}

fn write_metadata<'a>(names: impl ExactSizeIterator<Item = &'a [u8]> + Clone, out: &mut BlobBuilder) {
    let (count, name_bytes) = (names.len(), names.clone().map(<[u8]>::len).sum::<usize>());
    let (width, mut at) = (size_width(count.max(name_bytes)), out.data.len());
    out.data.resize(at + 1 + (count + 2) * width + name_bytes, 0);
    put(&mut out.data, &mut at, &[(width as u8 - 1) << 6 | METADATA_VERSION]);
    put_size(&mut out.data, &mut at, count, width);
    at += width;
    let names_start = at + count * width;
    let mut name_at = names_start;
    for name in names {
        put(&mut out.data, &mut name_at, name);
        put_size(&mut out.data, &mut at, name_at - names_start, width);
    }
    out.end_value();
}

/// Gives each row a dictionary of only its own names, and renumbers its fields in place.
///
/// The names keep their order, so a new id is never larger than the old one and fits its bytes.
fn with_own_dictionaries(values: &BinaryArray, names: &Names) -> Result<(BinaryArray, BinaryArray)> {
    let (mut bytes, mut metadata) = (values.value_data().to_vec(), BlobBuilder::default());
    let (mut fields, mut used, mut new_ids) = (Vec::new(), Vec::new(), vec![0; names.len()]);
    for &start in &values.value_offsets()[..values.len()] {
        fields.clear();
        find_fields(&bytes, start as usize, &mut fields)?;
        used.clear();
        used.extend(fields.iter().map(|field| field.0));
        used.sort_unstable();
        used.dedup();
        used.iter().enumerate().for_each(|(new_id, &id)| new_ids[id] = new_id);
        fields.iter().for_each(|&(id, mut at, width)| put_size(&mut bytes, &mut at, new_ids[id], width));
        write_metadata(used.iter().map(|&id| &*names[id]), &mut metadata);
    }
    Ok((metadata.finish()?, BinaryArray::new(values.offsets().clone(), Buffer::from_vec(bytes), None)))
}

/// The id, position and width of each field id in the value at `start`.
fn find_fields(bytes: &[u8], start: usize, fields: &mut Vec<(usize, usize, usize)>) -> Result<()> {
    let value = &bytes[start..];
    if value[0] & 3 < basic::OBJECT {
        return Ok(());
    }
    let container = Container::parse(value)?;
    for index in 0..container.len {
        let id_bytes = container.id_range(index);
        if !id_bytes.is_empty() {
            fields.push((container.id(value, index)?, start + id_bytes.start, id_bytes.len()));
        }
        find_fields(bytes, start + container.value_start(value, index)?, fields)?;
    }
    Ok(())
}
