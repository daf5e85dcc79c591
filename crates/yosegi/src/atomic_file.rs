//! A local output file that appears whole or not at all.

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Writes under a hidden temporary name, which [`commit`](Self::commit) renames. Dropping it removes what was written.
#[derive(Debug)]
pub struct AtomicFile {
    temporary: NamedTempFile,
    path: PathBuf,
    overwrite: bool,
}

impl AtomicFile {
    /// Starts a file for `path`. A file that is already there is an error unless `overwrite` is set.
    pub fn create(path: impl AsRef<Path>, overwrite: bool) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path, overwrite).map_err(|error| Error::from(error).in_file(&path.display().to_string()))
    }

    fn start(path: &Path, overwrite: bool) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        match &existing {
            Some(found) if !found.is_file() => return Err(io::Error::other("it exists and is not a regular file")),
            Some(_) if !overwrite => {
                return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the file already exists"));
            }
            _ => {}
        }
        // Replace the file that a link points to, and keep its permissions, as writing in place would.
        let path = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let permissions = existing.map_or_else(|| Permissions::from_mode(0o666), |found| found.permissions());
        let directory = path.parent().unwrap_or(&path);
        let temporary = tempfile::Builder::new()
            .prefix(".yosegi-")
            .suffix(".tmp")
            .permissions(permissions)
            .tempfile_in(directory)?;
        Ok(Self { temporary, path, overwrite })
    }

    /// The name under which the file is being written, for a signal handler to remove.
    pub fn temporary_path(&self) -> &Path {
        self.temporary.path()
    }

    /// Gives the file its name.
    pub fn commit(self) -> Result<()> {
        let Self { temporary, path, overwrite } = self;
        let named = |error: io::Error| Error::from(error).in_file(&path.display().to_string());
        if overwrite && path.exists() {
            // After a power failure the rename must not have replaced a sound file with one that is not yet on disk.
            temporary.as_file().sync_data().map_err(named)?;
        }
        let renamed = if overwrite { temporary.persist(&path) } else { temporary.persist_noclobber(&path) };
        renamed.map(drop).map_err(|failure| named(failure.error))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.temporary.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.as_file_mut().flush()
    }
}
