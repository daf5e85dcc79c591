//! What our files hold beyond Java's, in bytes that Java skips. `docs/format.md` gives the layout.

use std::sync::Arc;

use arrow_buffer::Buffer;

use crate::{
    Error, ErrorKind, Result,
    codec::bytes::{Cursor, Put},
    types::{ColumnType, Logical},
};

/// Starts the block's extension and ends its column tree, so that damage to either one cannot hide the extension.
pub(crate) const MAGIC: &[u8] = b"YSGX";
const VERSION: u16 = 1;
/// Where the checksum lies in the block's extension: after the magic, the version and the length.
pub(crate) const CHECKSUM_OFFSET: usize = 10;
const LAST_BLOCK: u8 = 1;

/// Follows the block index.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockExtension {
    pub is_last: bool,
    pub ordinal: u32,
    /// Arrow IPC schema messages.
    pub schemas: Vec<Arc<[u8]>>,
    /// For each spread, the schema that it was written with.
    pub spread_schemas: Vec<Option<usize>>,
}

impl BlockExtension {
    /// The stored checksum, and the bytes to [`parse`](Self::parse) once it is verified.
    pub fn open(bytes: &[u8]) -> Result<(u32, Cursor<'_>)> {
        let mut cursor = Cursor(&bytes[MAGIC.len()..]);
        let version = u16::from_be_bytes(cursor.array()?);
        if version != VERSION {
            let message = format!(
                "the file has format version {version}, and this release reads version {VERSION}: upgrade to read it"
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let mut content = Cursor(cursor.blob()?);
        Ok((content.u32()?, content))
    }

    pub fn parse(mut cursor: Cursor<'_>, spreads: usize) -> Result<Self> {
        let (flags, ordinal) = (cursor.u8()?, cursor.u32()?);
        let schemas: Vec<_> = (0..cursor.size()?).map(|_| cursor.blob().map(Arc::from)).collect::<Result<_>>()?;
        let schema_of_spread = |_| match usize::try_from(cursor.i32()?) {
            Ok(index) if index >= schemas.len() => Err(Error::corrupt("a spread names a schema that the block lacks")),
            index => Ok(index.ok()),
        };
        let spread_schemas = (0..spreads).map(schema_of_spread).collect::<Result<_>>()?;
        Ok(Self { is_last: flags & LAST_BLOCK != 0, ordinal, schemas, spread_schemas })
    }

    /// Leaves the checksum zero.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(MAGIC);
        out.extend(VERSION.to_be_bytes());
        out.put_sized(|out| {
            out.put_size(0);
            out.push(if self.is_last { LAST_BLOCK } else { 0 });
            out.extend(self.ordinal.to_be_bytes());
            out.put_size(self.schemas.len());
            self.schemas.iter().for_each(|schema| out.put_blob(schema));
            out.extend(
                self.spread_schemas.iter().flat_map(|index| index.map_or(-1, |index| index as i32).to_be_bytes()),
            );
        });
    }
}

/// What a chunk stands for, where its type alone would mislead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Role {
    #[default]
    Ordinary,
    /// Copied from a file without the extension, so empty and absent are not told apart.
    Lossy,
    /// Has no value and no type; its type is there for Java.
    Void,
    /// Stands in a spread without columns, whose rows Java would drop.
    Filler,
    /// A SPREAD written from a struct type.
    Typed,
    /// An ARRAY of the entries of a map or an object.
    Entries,
    /// A SPREAD around such an ARRAY, in a union that has an ARRAY already.
    Wrapper,
    /// Scalars whose logical types differ, and are in the side data.
    Mixed,
}

const ROLES: [Role; 8] =
    [Role::Ordinary, Role::Lossy, Role::Void, Role::Filler, Role::Typed, Role::Entries, Role::Wrapper, Role::Mixed];

/// Follows a descriptor.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChunkExtension {
    pub role: Role,
    pub logical: Logical,
    pub checksum: u32,
    /// Slots that are null or absent, if known.
    pub nulls: Option<usize>,
    pub side: Option<SidePointer>,
    /// A copy of the payload's bounds, so that pruning reads no data. Empty when they are long or missing.
    pub bounds: Buffer,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SidePointer {
    /// From the start of the data area.
    pub offset: usize,
    pub length: usize,
    pub checksum: u32,
}

impl ChunkExtension {
    /// From the part of `tree` that `cursor` covers.
    pub fn parse(mut cursor: Cursor<'_>, tree: &Buffer, column_type: ColumnType) -> Result<Self> {
        let role =
            *ROLES.get(usize::from(cursor.u8()?)).ok_or_else(|| Error::corrupt("a chunk has an unknown role"))?;
        let logical = Logical::from_bytes(cursor.array()?, column_type)?;
        let (checksum, nulls) = (cursor.u32()?, usize::try_from(cursor.i32()?).ok());
        let side = match cursor.size()? {
            0 => None,
            length => Some(SidePointer { length, offset: cursor.size()?, checksum: cursor.u32()? }),
        };
        let bounds = cursor.blob()?;
        let bounds = tree.slice_with_length(bounds.as_ptr().addr() - tree.as_ptr().addr(), bounds.len());
        Ok(Self { role, logical, checksum, nulls, side, bounds })
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(self.role as u8);
        out.extend(self.logical.to_bytes());
        out.extend(self.checksum.to_be_bytes());
        out.extend(self.nulls.map_or(-1, |nulls| nulls as i32).to_be_bytes());
        out.put_size(self.side.map_or(0, |side| side.length));
        if let Some(side) = self.side {
            out.put_size(side.offset);
            out.extend(side.checksum.to_be_bytes());
        }
        out.put_blob(&self.bounds);
    }
}
