//! Where a file's bytes come from. The host supplies them, so that its own file systems and credentials apply.

use std::{fs::File, io, path::Path};

use arrow_buffer::Buffer;

/// Random access to the bytes of one file.
pub trait Source: Send + Sync {
    /// The name that errors give the file.
    fn name(&self) -> &str;

    /// The length of the file in bytes.
    fn size(&self) -> u64;

    /// Exactly `length` bytes from `offset`. The range lies within the file.
    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer>;

    /// `None` when requests are cheap, so that each chunk is read as it is needed. Otherwise the ranges that a block
    /// needs are fetched ahead, and two become one request when at most this many bytes lie between them.
    fn merge_gap(&self) -> Option<u64> {
        None
    }
}

/// A file on a local disk.
#[derive(Debug)]
pub struct FileSource {
    name: String,
    file: File,
    size: u64,
}

impl FileSource {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::new(path.as_ref().display().to_string(), File::open(path)?)
    }

    /// A file that is already open, which errors call `name`.
    pub fn new(name: String, file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            // A pipe reports a length of zero, which would read as a file with no rows.
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
        }
        Ok(Self { name, file, size: metadata.len() })
    }
}

impl Source for FileSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        let mut bytes = vec![0; length];
        std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, offset)?;
        Ok(Buffer::from_vec(bytes))
    }
}

/// A file that is already in memory.
#[derive(Debug)]
pub struct MemorySource {
    name: String,
    bytes: Buffer,
}

impl MemorySource {
    /// A source that errors call `name`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Buffer>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }
}

impl Source for MemorySource {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        if offset.saturating_add(length as u64) > self.size() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(self.bytes.slice_with_length(offset as usize, length))
    }
}
