//! The file header, and the arithmetic of blocks.

use std::ops::Range;

use crate::{
    Error, ErrorKind, Result,
    codec::bytes::{Cursor, Put, utf16_units},
};

const MAGIC: &[u8] = b"$CLM";
const PLAIN_READER: &str = "jp.co.yahoo.yosegi.block.PushdownSupportedBlockReader";
const ENCRYPTED_READER: &str = "jp.co.yahoo.yosegi.block.EncryptionSupportedBlockReader";
/// The fields before the name of the block reader.
const FIXED_BYTES: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub block_size: u64,
    pub encrypted: bool,
    /// As stored, for the checksum of each head.
    pub bytes: Vec<u8>,
}

impl Header {
    pub fn new(block_size: usize) -> Self {
        let mut bytes = MAGIC.to_vec();
        bytes.put_size(block_size);
        bytes.put_utf16(PLAIN_READER.encode_utf16());
        Self { block_size: block_size as u64, encrypted: false, bytes }
    }

    /// From the first bytes of a file.
    pub fn parse(start: &[u8]) -> Result<Self> {
        if !start.starts_with(&MAGIC[..start.len().min(MAGIC.len())]) {
            return Err(Error::corrupt("not a Yosegi file: it does not start with $CLM"));
        }
        let cut = |_| Error::corrupt("the file header is cut short or damaged");
        let mut cursor = Cursor(start.get(MAGIC.len()..).unwrap_or_default());
        let block_size = cursor.size().map_err(cut)?;
        let name = cursor.blob().map_err(cut)?;
        let bytes = start[..FIXED_BYTES + name.len()].to_vec();
        let encrypted = match String::from_utf16_lossy(&utf16_units(name).take(200).collect::<Vec<_>>()).as_str() {
            PLAIN_READER | "B0" => false,
            ENCRYPTED_READER | "B1" => true,
            other => {
                return Err(Error::new(
                    ErrorKind::Corrupt,
                    format!("the header names an unknown block layout {other:?}"),
                ));
            }
        };
        if block_size <= bytes.len() {
            return Err(Error::corrupt(format!("the header gives an impossible block size of {block_size} bytes")));
        }
        Ok(Self { block_size: block_size as u64, encrypted, bytes })
    }

    /// The blocks whose first byte lies in `split`.
    pub fn blocks_in(&self, split: &Range<u64>, file_size: u64) -> Range<u64> {
        split.start.div_ceil(self.block_size)..split.end.min(file_size).div_ceil(self.block_size)
    }

    /// The bytes of a block's head, data and padding.
    pub fn content_of(&self, block: u64, file_size: u64) -> Range<u64> {
        let start = if block == 0 { self.bytes.len() as u64 } else { block * self.block_size };
        start..((block + 1) * self.block_size).min(file_size)
    }
}
