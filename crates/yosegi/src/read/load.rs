//! The stored columns of one spread, decoded.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use arrow_buffer::{Buffer, OffsetBuffer};

use super::block_reader::{BlockReader, address_of, lock};
use crate::{
    Error, ErrorKind, Result, Source,
    column::{Body, Column, Leaf, List, Member, Object, Part, Presence, Values, offsets_from},
    layout::{
        extension::Role,
        side::Side,
        tree::{Chunk, ELEMENT_NAME, Node},
    },
    limits::MAX_TRAILING_NULL_ELEMENTS,
    options::projection::{Case, Projection},
    types::{ColumnType, Logical},
};

/// What to read below a node: both the request and the projection option must keep a column.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    request: &'a Projection,
    option: &'a Projection,
}

const EVERYTHING: Wanted<'static> = Wanted { request: &Projection::All, option: &Projection::All };

/// One chunk, decoded apart from its children.
struct Decoded {
    content: Content,
    side: Side,
}

enum Content {
    Nothing,
    Scalars(Vec<Part>),
    Offsets(OffsetBuffer<i32>),
    Tags(Buffer),
}

pub(crate) struct SpreadLoader {
    pub reader: Arc<BlockReader>,
    pub spread: usize,
    /// By the address of the chunk. A filter or a lazy host asks for some chunks more than once.
    decoded: Mutex<foldhash::HashMap<usize, Arc<Decoded>>>,
}

impl SpreadLoader {
    pub fn new(reader: Arc<BlockReader>, spread: usize) -> Self {
        Self { reader, spread, decoded: Mutex::default() }
    }

    pub fn rows(&self) -> usize {
        self.reader.block.spread_rows[self.spread]
    }

    /// The spread's rows as one column of objects, with the stored columns that `request` names.
    pub fn load(&self, request: &Projection) -> Result<Column> {
        self.fetch_ahead(request)?;
        let (block, wanted) = (&self.reader.block, Wanted { request, option: &self.reader.file.options.columns });
        let fields = self.fields(&block.root, None, self.rows(), wanted)?;
        Ok(Column::rows(self.rows(), fields, block.schema_of(self.spread).is_some()))
    }

    pub fn has_decoded(&self) -> bool {
        !lock(&self.decoded).is_empty()
    }

    /// The values of a chunk of scalars, once it has been loaded.
    pub fn loaded_scalars(&self, chunk: &Chunk) -> Option<Vec<Part>> {
        match &lock(&self.decoded).get(&address_of(chunk))?.content {
            Content::Scalars(parts) => Some(parts.clone()),
            _ => None,
        }
    }

    /// Where requests are dear, gets these columns for the rest of the block at once.
    pub fn fetch_ahead(&self, request: &Projection) -> Result<()> {
        let Some(gap) = self.reader.file.merge_gap() else { return Ok(()) };
        let (root, wanted) = (&self.reader.block.root, Wanted { request, option: &self.reader.file.options.columns });
        let mut ranges = Vec::new();
        self.collect_ranges(root, None, self.spread, wanted, &mut ranges)?;
        if ranges.iter().all(|range| self.reader.has(range)) {
            return Ok(());
        }
        // Holding the lock keeps other threads from fetching the same ranges.
        let upcoming = self.reader.upcoming();
        for &spread in upcoming.iter().filter(|&&spread| spread != self.spread) {
            self.collect_ranges(root, None, spread, wanted, &mut ranges)?;
        }
        self.reader.fetch(ranges, gap as usize)
    }

    fn collect_ranges(
        &self,
        node: &Node,
        chunk: Option<&Chunk>,
        spread: usize,
        wanted: Wanted<'_>,
        ranges: &mut Vec<Range<usize>>,
    ) -> Result<()> {
        ranges.extend(chunk.iter().flat_map(|chunk| [Some(chunk.payload_range()), chunk.side_range()]).flatten());
        self.for_each_child(node, chunk, spread, wanted, &mut |child, chunk, wanted| {
            self.collect_ranges(child, Some(chunk), spread, wanted, ranges)
        })
    }

    /// Visits the children that are wanted, as the parent's type decides. The root has no chunk.
    fn for_each_child(
        &self,
        node: &Node,
        chunk: Option<&Chunk>,
        spread: usize,
        wanted: Wanted<'_>,
        visit: &mut dyn FnMut(&Node, &Chunk, Wanted<'_>) -> Result<()>,
    ) -> Result<()> {
        let (parent_type, role) =
            chunk.map_or((ColumnType::Spread, Role::Ordinary), |chunk| (chunk.column_type(), chunk.role()));
        for (child, own) in node.children_in(spread) {
            let stored_name = if parent_type == ColumnType::Array { ELEMENT_NAME } else { own.column_type().name() };
            let is_nested = matches!(own.column_type(), ColumnType::Array | ColumnType::Spread);
            match parent_type {
                _ if matches!(role, Role::Entries | Role::Wrapper) => visit(child, own, EVERYTHING)?,
                ColumnType::Spread => {
                    let request = wanted.request.field(&self.case().fold(&child.name));
                    if let Some((request, option)) = request.zip(wanted.option.field(&child.name)) {
                        visit(child, own, Wanted { request, option }).map_err(|error| error.in_column(&child.name))?;
                    }
                }
                ColumnType::Union if !is_nested && wanted.option.field(stored_name).is_none() => {}
                ColumnType::Union | ColumnType::Array => {
                    visit(child, own, Wanted { option: &wanted.option.through(stored_name), ..wanted })?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn case(&self) -> Case {
        self.reader.file.options.case
    }

    fn fields(&self, node: &Node, chunk: Option<&Chunk>, slots: usize, wanted: Wanted<'_>) -> Result<Vec<Member>> {
        self.check_keys(node, wanted)?;
        let mut fields = Vec::new();
        self.for_each_child(node, chunk, self.spread, wanted, &mut |child, chunk, wanted| {
            let decoded = self.decode(chunk, slots)?;
            let column = self.column(child, chunk, &decoded, slots, wanted)?;
            let places = decoded.side.places.as_ref().map(|places| places_column(places, &column)).transpose()?;
            fields.push(Member { name: child.name.clone(), column, places });
            Ok(())
        })?;
        Ok(fields)
    }

    /// An encrypted column's name is hidden, so any requested name that is not found may be one.
    #[inline(never)]
    fn check_keys(&self, node: &Node, wanted: Wanted<'_>) -> Result<()> {
        if node.missing_keys.is_empty() {
            return Ok(());
        }
        let is_readable =
            |name: &str| node.children.iter().any(|child| self.case().fold(&child.name) == self.case().fold(name));
        let Some(name) = wanted.request.names().chain(wanted.option.names()).find(|name| !is_readable(name)) else {
            return Ok(());
        };
        let mut keys = node.missing_keys.clone();
        keys.sort();
        keys.dedup();
        let message = format!(
            "the column is not among the readable ones, and others are encrypted with the missing keys {keys:?}"
        );
        Err(Error::new(ErrorKind::MissingKey, message).in_column(name))
    }

    #[inline(never)]
    fn decode(&self, chunk: &Chunk, slots: usize) -> Result<Arc<Decoded>> {
        if let Some(decoded) = lock(&self.decoded).get(&address_of(chunk)) {
            return Ok(decoded.clone());
        }
        let decoded = self
            .decode_afresh(chunk, slots)
            .map_err(|error| error.at(self.reader.block.data.start + chunk.offset as u64));
        Ok(lock(&self.decoded).entry(address_of(chunk)).insert_entry(Arc::new(decoded?)).get().clone())
    }

    fn decode_afresh(&self, chunk: &Chunk, slots: usize) -> Result<Decoded> {
        let (side, descriptor) = (self.reader.side(chunk, slots)?, &chunk.descriptor);
        let content = match chunk.column_type() {
            _ if chunk.is_void() => Content::Nothing,
            ColumnType::Spread => Content::Nothing,
            ColumnType::Array => Content::Offsets(descriptor.decode_offsets(&self.reader.payload(chunk)?, slots)?),
            ColumnType::Union => Content::Tags(descriptor.decode_tags(&self.reader.payload(chunk)?, slots)?),
            _ => {
                let (present, leaf) = descriptor.decode_scalars(&self.reader.payload(chunk)?, slots)?;
                Content::Scalars(match &side.logical_types {
                    Some(types) => split_by_logical_type(&present, &leaf, types)?,
                    None => vec![Part::new(present, Body::Leaf(Leaf { logical: chunk.logical(), ..leaf }))],
                })
            }
        };
        Ok(Decoded { content, side })
    }

    fn column(
        &self,
        node: &Node,
        chunk: &Chunk,
        decoded: &Decoded,
        slots: usize,
        wanted: Wanted<'_>,
    ) -> Result<Column> {
        let (role, exceptions) = (chunk.role(), decoded.side.exceptions.as_ref());
        let lossy = role == Role::Lossy;
        let mut parts = match &decoded.content {
            Content::Nothing if chunk.is_void() => Vec::new(),
            Content::Nothing if role == Role::Wrapper => self.only_child(node, chunk, slots, wanted)?.parts,
            Content::Nothing => {
                let object =
                    Object { fields: self.fields(node, Some(chunk), slots, wanted)?, typed: role == Role::Typed };
                vec![Part {
                    present: exceptions.map_or(Presence::all(slots), Presence::complement),
                    body: Body::Object(object),
                    lossy,
                }]
            }
            Content::Scalars(parts) => parts.clone(),
            Content::Offsets(offsets) => {
                self.check_elements_are_backed(node, chunk, offsets[slots] as usize)?;
                let items = self.only_child(node, chunk, offsets[slots] as usize, wanted)?;
                let list = List { offsets: offsets.clone(), items, entries: role == Role::Entries };
                vec![if lossy {
                    Part { present: Presence::all(slots), body: Body::List(list), lossy }
                } else {
                    exact_lists(list, exceptions)
                }]
            }
            Content::Tags(tags) => self.members(node, chunk, tags, slots, wanted)?,
        };
        if matches!(role, Role::Entries | Role::Wrapper) && *wanted.option != Projection::All {
            parts = parts.into_iter().map(|part| keep_keys(part, wanted.option)).collect::<Result<_>>()?;
        }
        parts.extend(decoded.side.explicit_nulls.clone().map(|nulls| Part::new(nulls, Body::Null)));
        Ok(Column { len: slots, parts })
    }

    /// Without a checksum, one damaged length would read as millions of nulls.
    #[inline(never)]
    fn check_elements_are_backed(&self, node: &Node, chunk: &Chunk, elements: usize) -> Result<()> {
        let stored = node.children_in(self.spread).map(|(_, items)| items.descriptor.rows).max().unwrap_or(0);
        if chunk.extension.is_some() || !node.missing_keys.is_empty() || elements <= stored + MAX_TRAILING_NULL_ELEMENTS
        {
            return Ok(());
        }
        Err(Error::corrupt(format!("arrays claim {elements} elements, far more than the {stored} that are stored")))
    }

    fn only_child(&self, node: &Node, chunk: &Chunk, slots: usize, wanted: Wanted<'_>) -> Result<Column> {
        let mut found = None;
        self.for_each_child(node, Some(chunk), self.spread, wanted, &mut |child, chunk, wanted| match found
            .replace(self.column(child, chunk, &*self.decode(chunk, slots)?, slots, wanted)?)
        {
            Some(_) => Err(Error::corrupt("an array has two columns of elements")),
            None => Ok(()),
        })?;
        Ok(found.unwrap_or(Column::absent(slots)))
    }

    #[inline(never)]
    fn members(&self, node: &Node, chunk: &Chunk, tags: &[u8], slots: usize, wanted: Wanted<'_>) -> Result<Vec<Part>> {
        let tagged = |tag: ColumnType| {
            crate::codec::mask::pad(Presence::from_fn(tags.len(), |slot| tags[slot] == tag as u8), 0, slots)
        };
        let (mut parts, mut seen) = (Vec::new(), Vec::new());
        self.for_each_child(node, Some(chunk), self.spread, wanted, &mut |child, chunk, wanted| {
            if seen.contains(&chunk.column_type()) || chunk.column_type() == ColumnType::Union {
                return Err(Error::corrupt("a union has two members of one type, or another union as a member"));
            }
            seen.push(chunk.column_type());
            let own = self.column(child, chunk, &*self.decode(chunk, slots)?, slots, wanted)?;
            parts.extend(own.restrict(&tagged(chunk.column_type()))?.parts);
            Ok(())
        })?;
        if chunk.role() == Role::Lossy {
            let empty_lists =
                |count| List { offsets: OffsetBuffer::new_zeroed(count), items: Column::absent(0), entries: false };
            for tag in [ColumnType::Null, ColumnType::EmptyArray, ColumnType::EmptySpread] {
                let present = tagged(tag);
                let body = match tag {
                    _ if present.count() == 0 => continue,
                    ColumnType::EmptyArray => Body::List(empty_lists(present.count())),
                    ColumnType::EmptySpread => Body::Object(Object::default()),
                    _ => Body::Null,
                };
                parts.push(Part { present, body, lossy: true });
            }
        }
        Ok(parts)
    }
}

/// From one range per slot to one per array: a length of zero is an array only where `empties` says so.
#[inline(never)]
fn exact_lists(list: List, empties: Option<&Presence>) -> Part {
    let by_slot = &list.offsets;
    let filled = Presence::from_fn(by_slot.len() - 1, |slot| by_slot[slot] != by_slot[slot + 1]);
    let present = empties.map_or_else(|| filled.clone(), |empties| filled.union(empties));
    if present.is_all() {
        return Part::new(present, Body::List(list));
    }
    let mut offsets = Vec::with_capacity(present.count() + 1);
    offsets.push(0);
    present.for_each(|_, slot| offsets.push(by_slot[slot + 1]));
    Part::new(present, Body::List(List { offsets: offsets_from(offsets), ..list }))
}

/// Entries have no column to leave unread, so the projection option picks their keys afterwards.
#[inline(never)]
fn keep_keys(part: Part, option: &Projection) -> Result<Part> {
    let (present, whole) = (part.present.clone(), Column { len: part.present.len(), parts: vec![part] });
    let fields =
        option.names().map(|name| Ok(Member::new(name.as_str(), whole.field(name)?))).collect::<Result<_>>()?;
    Ok(Part::new(present, Body::Object(Object { fields, typed: false })))
}

fn split_by_logical_type(present: &Presence, leaf: &Leaf, types: &[Logical]) -> Result<Vec<Part>> {
    if types.len() != present.count() {
        return Err(Error::corrupt("the logical types are not one per value"));
    }
    let mut ranks: Vec<(Logical, Vec<u32>)> = Vec::new();
    for (rank, &logical) in types.iter().enumerate() {
        match ranks.iter_mut().find(|known| known.0 == logical) {
            Some(known) => known.1.push(rank as u32),
            None => ranks.push((logical, vec![rank as u32])),
        }
    }
    let part = |(logical, ranks): (Logical, Vec<u32>)| {
        let leaf = Leaf { logical, ..leaf.take(&ranks) };
        Part::new(present.keep_ranks(&Presence::from_slots(&ranks, types.len())), Body::Leaf(leaf))
    };
    Ok(ranks.into_iter().map(part).collect())
}

fn places_column(places: &[u32], values: &Column) -> Result<Column> {
    let present = values.occupied();
    if places.len() != present.count() {
        return Err(Error::corrupt("the order of a map's keys does not match its values"));
    }
    Ok(Column::of(
        present,
        Body::Leaf(Leaf::plain(Values::Integer(places.iter().map(|&place| place as i32).collect()))),
    ))
}
