//! Checked reading and plain writing of the format's big-endian fields.

use crate::{Error, Result};

/// The unread rest of a byte string.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let available = self.0.len();
        let taken = self.0.split_off(..length);
        taken.ok_or_else(|| Error::corrupt(format!("a field of {length} bytes has only {available} left")))
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        bytes.copy_from_slice(self.take(N)?);
        Ok(bytes)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn i64(&mut self) -> Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    /// An `i32` that cannot be negative.
    #[inline]
    pub fn size(&mut self) -> Result<usize> {
        let size = self.i32()?;
        usize::try_from(size).map_err(|_| Error::corrupt(format!("a length or count is negative ({size})")))
    }

    /// A length and that many bytes.
    #[inline]
    pub fn blob(&mut self) -> Result<&'a [u8]> {
        let length = self.size()?;
        self.take(length)
    }

    pub fn utf8(&mut self) -> Result<&'a str> {
        str::from_utf8(self.blob()?).map_err(|_| Error::corrupt("a name is not UTF-8"))
    }
}

pub(crate) fn utf16_units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().map(|&unit| u16::from_be_bytes(unit))
}

/// The writing counterpart of [`Cursor`].
pub(crate) trait Put {
    fn put_size(&mut self, size: usize);
    fn put_blob(&mut self, bytes: &[u8]);
    fn put_utf16(&mut self, units: impl Iterator<Item = u16>);
    /// Writes whatever `fill` appends, preceded by its length.
    fn put_sized(&mut self, fill: impl FnOnce(&mut Self));
}

impl Put for Vec<u8> {
    fn put_size(&mut self, size: usize) {
        self.extend_from_slice(&(size as u32).to_be_bytes());
    }

    fn put_blob(&mut self, bytes: &[u8]) {
        self.put_size(bytes.len());
        self.extend_from_slice(bytes);
    }

    fn put_utf16(&mut self, units: impl Iterator<Item = u16>) {
        self.put_sized(|out| out.extend(units.flat_map(u16::to_be_bytes)));
    }

    fn put_sized(&mut self, fill: impl FnOnce(&mut Self)) {
        let at = self.len();
        self.put_size(0);
        fill(self);
        let length = (self.len() - at - 4) as u32;
        self[at..at + 4].copy_from_slice(&length.to_be_bytes());
    }
}

/// CRC-32C, the checksum of the extension.
pub(crate) fn checksum(pieces: &[&[u8]]) -> u32 {
    let mut digest = crc_fast::Digest::new(crc_fast::CrcAlgorithm::Crc32Iscsi);
    pieces.iter().for_each(|piece| digest.update(piece));
    digest.finalize() as u32
}
