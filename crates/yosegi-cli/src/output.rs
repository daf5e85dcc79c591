//! The output: standard output, or a file that appears whole or not at all.

use std::{
    fs::{self, File, Metadata},
    io::{self, IsTerminal, Write},
    os::{fd::AsFd, unix::fs::MetadataExt},
    path::{Path, PathBuf},
    process,
    sync::{Mutex, PoisonError},
    thread,
};

use anyhow::{Context, Result, bail};
use signal_hook::{
    consts::{SIGINT, SIGTERM, SIGXFSZ},
    iterator::Signals,
    low_level::emulate_default_handler,
};
use yosegi::AtomicFile;

use crate::{args::Writing, input::Input, progress, usage};

/// The file to remove when the process is interrupted.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

pub struct Output {
    pub name: String,
    sink: Sink,
}

enum Sink {
    /// Standard output, a named pipe or a device.
    Stream(File),
    File(AtomicFile),
}

impl Writing {
    pub fn inputs_and_output(&self) -> Result<(&[PathBuf], &Path)> {
        match self.paths.split_last() {
            Some((output, inputs)) if !inputs.is_empty() => Ok((inputs, output)),
            _ => Err(usage("name the inputs and then the output; - is standard output")),
        }
    }
}

impl Output {
    pub fn stdout() -> Result<Self> {
        // Rust's own handle would look for line ends in everything written.
        let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        Ok(Self { name: "standard output".into(), sink: Sink::Stream(file) })
    }

    pub fn create(path: &Path, overwrite: bool, inputs: &[Input]) -> Result<Self> {
        if path == Path::new("-") {
            return Self::stdout();
        }
        if let Ok(existing) = fs::metadata(path) {
            if inputs.iter().any(|input| is_same_file(input, &existing)) {
                bail!("{}: the output is one of the inputs", path.display());
            } else if existing.is_file() && !overwrite {
                bail!("{}: the file already exists; --overwrite replaces it", path.display());
            } else if !existing.is_file() {
                let stream = File::options().write(true).open(path).with_context(|| path.display().to_string())?;
                return Ok(Self { name: path.display().to_string(), sink: Sink::Stream(stream) });
            }
        }
        // A signal that comes while the file is being created waits for its name.
        let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
        clean_up_on_signals()?;
        let file = AtomicFile::create(path, overwrite)?;
        *unfinished = Some(file.temporary_path().into());
        Ok(Self { name: path.display().to_string(), sink: Sink::File(file) })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(&self.sink, Sink::Stream(file) if file.is_terminal())
    }

    /// For a format whose bytes are not text.
    pub fn refuse_terminal(self) -> Result<Self> {
        if self.is_terminal() {
            Err(usage("binary output is not written to a terminal; redirect it"))
        } else {
            Ok(self)
        }
    }

    /// A nameless file on the output's disk, since the temporary directory is often small or in memory.
    pub fn scratch_file(&self) -> io::Result<File> {
        match &self.sink {
            Sink::File(file) => tempfile::tempfile_in(file.temporary_path().parent().unwrap_or(Path::new("."))),
            Sink::Stream(_) => tempfile::tempfile(),
        }
    }

    pub fn commit(self) -> Result<()> {
        if let Sink::File(file) = self.sink { Ok(file.commit()?) } else { Ok(()) }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match &mut self.sink {
            Sink::Stream(file) => file.write(bytes),
            Sink::File(file) => file.write(bytes),
        };
        written.map_err(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe {
                // The reader, such as `head`, has all that it wants.
                progress::clear();
                process::exit(0);
            }
            io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn is_same_file(input: &Input, other: &Metadata) -> bool {
    let own = input.path.as_ref().map_or_else(|| input.stream().ok()?.metadata().ok(), |path| path.metadata().ok());
    own.is_some_and(|own| (own.dev(), own.ino()) == (other.dev(), other.ino()))
}

fn clean_up_on_signals() -> io::Result<()> {
    // With SIGXFSZ caught, a write past the limit on file size fails as on a full disk.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    thread::spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
            unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
            progress::clear();
            drop(emulate_default_handler(signal));
        }
    });
    Ok(())
}
