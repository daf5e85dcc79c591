//! One input: a file, a pipe or standard input. It is open only while it is read, so there can be any number.

use std::{
    fs::{self, File},
    io::{self, Read, Seek},
    os::fd::AsFd,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::Result;
use arrow_buffer::Buffer;
use flate2::read::MultiGzDecoder;
use yosegi::{FileSource, ReadOptions, SchemaSummary, Source, YosegiFile};

use crate::{progress, terminal};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub struct Input {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub name: String,
    /// A nameless temporary file with what a pipe gave.
    copy: OnceLock<File>,
}

impl Input {
    pub fn new(path: PathBuf) -> Self {
        let path = Some(path).filter(|path| path != Path::new("-"));
        let name = path.as_ref().map_or_else(|| "standard input".into(), |path| path.display().to_string());
        Self { path, name, copy: OnceLock::new() }
    }

    /// A temporary file that errors call `name`.
    pub fn of_file(name: String, file: File) -> Self {
        Self { path: None, name, copy: file.into() }
    }

    /// `None` for a pipe.
    pub fn size(&self) -> Option<u64> {
        let metadata = self.copy.get().map(File::metadata).or_else(|| self.path.as_ref().map(fs::metadata))?.ok()?;
        metadata.is_file().then_some(metadata.len())
    }

    /// For reading once, from start to end.
    pub fn stream(&self) -> io::Result<File> {
        let stdin = || io::stdin().as_fd().try_clone_to_owned().map(File::from);
        self.path.as_ref().map_or_else(stdin, File::open)
    }

    /// As [`stream`](Self::stream), and decompressed if it starts as gzip does.
    pub fn unzipped(&self) -> yosegi::Result<Box<dyn Read>> {
        let (mut stream, mut start) = (Counted(self.named(self.stream())?), Vec::new());
        self.named(stream.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start))?;
        let (is_gzipped, bytes) = (start == GZIP_MAGIC, io::Cursor::new(start).chain(stream));
        Ok(if is_gzipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) })
    }

    /// For reading in any order, and again.
    pub fn seekable(&self) -> yosegi::Result<File> {
        if self.size().is_none() {
            let mut stream = self.named(self.stream())?;
            let copy = tempfile::tempfile().and_then(|mut copy| io::copy(&mut stream, &mut copy).map(|_| copy));
            let explain = |error| io::Error::other(format!("cannot copy it to the temporary directory: {error}"));
            let copy = self.named(copy.map_err(explain))?;
            self.copy.get_or_init(|| copy);
        }
        let rewound = |copy: &File| copy.try_clone().and_then(|mut copy| copy.rewind().map(|()| copy));
        self.named(self.copy.get().map_or_else(|| self.stream(), rewound))
    }

    pub fn yosegi(&self, options: &Arc<ReadOptions>) -> yosegi::Result<YosegiFile> {
        let source = Counted(self.named(FileSource::new(self.name.clone(), self.seekable()?))?);
        Ok(YosegiFile::new(Arc::new(source)).with_options(options.clone()))
    }

    fn named<T>(&self, result: io::Result<T>) -> yosegi::Result<T> {
        result.map_err(|error| yosegi::Error::from(error).in_file(&self.name))
    }
}

/// The types in all of `inputs`.
pub fn summary_of(inputs: &[Input], options: &Arc<ReadOptions>) -> Result<SchemaSummary> {
    let mut summary = SchemaSummary::default();
    for input in inputs {
        summary.merge(input.yosegi(options)?.summary()?);
    }
    Ok(summary)
}

/// Names the columns that the file's rows will lack.
pub fn warn_of_hidden_columns(file: &YosegiFile) -> Result<()> {
    if file.is_encrypted()? {
        for hidden in file.summary()?.hidden() {
            terminal::message(format!("warning: {}: left out {hidden}; give the key with --keys", file.name()));
        }
    }
    Ok(())
}

/// Moves the progress bar.
pub struct Counted<R>(pub R);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| progress::advance(length as u64))
    }
}

impl<R: Seek> Seek for Counted<R> {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

impl Source for Counted<FileSource> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        self.0.read(offset, length).inspect(|_| progress::advance(length as u64))
    }
}
