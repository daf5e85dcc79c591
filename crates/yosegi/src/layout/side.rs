//! Side data: the row-sized facts about a chunk for which the format has no place.

use arrow_buffer::Buffer;

use crate::{
    Error, Result,
    codec::{
        bytes::{Cursor, Put},
        compress::{Compressor, Content},
        mask, packed,
        payload::Descriptor,
    },
    column::Presence,
    limits::MAX_BUFFER_BYTES,
    types::Logical,
};

const EXPLICIT_NULLS: u8 = 1;
const EXCEPTIONS: u8 = 2;
const LOGICAL_TYPES: u8 = 3;
const PLACES: u8 = 4;

#[derive(Debug, Default)]
pub(crate) struct Side {
    /// Slots that are null rather than absent.
    pub explicit_nulls: Option<Presence>,
    /// Of a SPREAD, the slots without an object. Of an ARRAY, the slots with an empty array.
    pub exceptions: Option<Presence>,
    /// One per value.
    pub logical_types: Option<Vec<Logical>>,
    /// For each slot that has this key of a map, its place among the row's keys.
    pub places: Option<Vec<u32>>,
}

impl Side {
    /// Without `slots`, only the logical types are decoded.
    pub fn decode(stored: &Buffer, descriptor: &Descriptor, slots: Option<usize>) -> Result<Self> {
        let bytes = descriptor.compressor.decompress(stored, MAX_BUFFER_BYTES)?;
        let (mut cursor, mut side) = (Cursor(&bytes), Self::default());
        while !cursor.0.is_empty() {
            match (cursor.u8()?, cursor.blob()?, slots) {
                (EXPLICIT_NULLS, section, Some(slots)) => side.explicit_nulls = Some(mask::read_set(section, slots)?),
                (EXCEPTIONS, section, Some(slots)) => side.exceptions = Some(mask::read_set(section, slots)?),
                (LOGICAL_TYPES, section, _) => {
                    let types =
                        section.as_chunks().0.iter().map(|&bytes| Logical::from_bytes(bytes, descriptor.column_type));
                    side.logical_types = Some(types.collect::<Result<_>>()?);
                }
                (PLACES, section, Some(slots)) => {
                    let mut section = Cursor(section);
                    let count = section.size()?.min(slots);
                    side.places = Some(packed::unpack_u32(section.0, count)?);
                }
                (EXPLICIT_NULLS | EXCEPTIONS | PLACES, _, None) => {}
                (kind, ..) => return Err(Error::corrupt(format!("unknown kind of side data {kind}"))),
            }
        }
        Ok(side)
    }

    /// Empty when there is nothing to say.
    pub fn encode(&self, compressor: &Compressor) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (kind, set) in [(EXPLICIT_NULLS, &self.explicit_nulls), (EXCEPTIONS, &self.exceptions)] {
            if let Some(set) = set.as_ref().filter(|set| set.count() > 0) {
                bytes.push(kind);
                bytes.put_sized(|out| mask::write_set(set, out));
            }
        }
        if let Some(types) = &self.logical_types {
            bytes.push(LOGICAL_TYPES);
            bytes.put_sized(|out| out.extend(types.iter().flat_map(|logical| logical.to_bytes())));
        }
        if let Some(places) = &self.places {
            bytes.push(PLACES);
            bytes.put_sized(|out| {
                out.put_size(places.len());
                packed::pack_u32(places, places.iter().max().map_or(0, |&last| last as usize), out);
            });
        }
        let mut stored = Vec::new();
        if !bytes.is_empty() {
            compressor.compress(&bytes, Content::Ids, &mut stored)?;
        }
        Ok(stored)
    }
}
