//! From arguments to input files: globs are expanded and directories walked, both in name order.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::{format::Format, input::Input, terminal, usage};

const YOSEGI_MAGIC: [u8; 4] = *b"$CLM";

pub struct Listing {
    files: Vec<Listed>,
    /// A directory named `column=value` below one that was given.
    partition: Option<PathBuf>,
}

struct Listed {
    path: PathBuf,
    is_from_directory: bool,
}

impl Listing {
    pub fn new(arguments: &[PathBuf]) -> Result<Self> {
        if arguments.iter().filter(|argument| *argument == Path::new("-")).count() > 1 {
            return Err(usage("standard input can be read only once"));
        }
        let mut listing = Self { files: Vec::new(), partition: None };
        for argument in arguments {
            for path in expand(argument)? {
                if path != Path::new("-") && path.is_dir() {
                    listing.add_directory(&path)?;
                } else {
                    listing.files.push(Listed { path, is_from_directory: false });
                }
            }
        }
        Ok(listing)
    }

    fn add_directory(&mut self, directory: &Path) -> Result<()> {
        let walk = WalkDir::new(directory).min_depth(1).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| is_partition(entry) || !is_hidden(entry)) {
            let entry = entry.map_err(|error| anyhow::anyhow!("{error}"))?;
            if is_partition(&entry) {
                self.partition.get_or_insert(entry.into_path());
            } else if entry.file_type().is_file() {
                self.files.push(Listed { path: entry.into_path(), is_from_directory: true });
            }
        }
        Ok(())
    }

    /// For a command that shows rows, which lack the columns that only directory names hold.
    pub fn warn_of_partitions(&self) {
        if let Some(partition) = &self.partition {
            let partition = partition.display();
            terminal::message(format!("warning: columns in directory names, such as {partition}, are left out"));
        }
    }

    /// For a command whose output would lose those columns.
    pub fn refuse_partitions(&self) -> Result<()> {
        let Some(partition) = &self.partition else { return Ok(()) };
        bail!(
            "{}: the output would lose the column in this directory's name; \
             write one output per partition, or name the partitions themselves to go without it",
            partition.display()
        )
    }

    /// The one format that the files' names show.
    pub fn format(&self) -> Result<Format> {
        let mut found: Option<(Format, &Path)> = None;
        for Listed { path, is_from_directory } in &self.files {
            let format = match Format::of(path) {
                Some(format) => format.reader(),
                None if path == Path::new("-") => Format::Jsonl,
                None if starts_like_yosegi(path) => Format::Yosegi,
                None if *is_from_directory => continue,
                None => return Err(usage(format!("{}: name its format with --from", path.display()))),
            };
            let (first_format, first) = *found.get_or_insert((format, path));
            if format != first_format {
                let (first, path) = (first.display(), path.display());
                return Err(usage(format!("{first} and {path} have different formats; convert one kind at a time")));
            }
        }
        ensure!(!self.files.is_empty(), "found no files to read");
        found.map(|(format, _)| format).ok_or_else(|| usage("name the format of the inputs with --from"))
    }

    /// Leaves out the files in directories that are plainly not of `format`, and says so.
    pub fn inputs(self, format: Format) -> Result<Vec<Input>> {
        let (kept, skipped): (Vec<_>, Vec<_>) =
            self.files.into_iter().partition(|file| !file.is_from_directory || may_be(format, &file.path));
        if let Some(first) = skipped.first() {
            let count = terminal::counted(skipped.len() as u64, "file");
            terminal::message(format!("note: skipped {count} of another format, such as {}", first.path.display()));
        }
        ensure!(!kept.is_empty(), "found no files to read");
        Ok(kept.into_iter().map(|file| Input::new(file.path)).collect())
    }
}

/// A name that exists is never a pattern.
fn expand(argument: &Path) -> Result<Vec<PathBuf>> {
    let missing = match argument.metadata() {
        Err(error) if argument != Path::new("-") => error,
        _ => return Ok(vec![argument.into()]),
    };
    let Some(pattern) = argument.to_str().filter(|text| text.contains(['*', '?', '['])) else {
        return Err(missing).with_context(|| argument.display().to_string());
    };
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches = glob::glob_with(pattern, options).map_err(|error| usage(format!("{pattern}: {error}")))?;
    let paths: Vec<_> = matches.collect::<Result<_, _>>()?;
    ensure!(!paths.is_empty(), "{pattern}: no file matches");
    Ok(paths)
}

/// Markers, checksums and unfinished work, as Hadoop names them.
fn is_hidden(entry: &DirEntry) -> bool {
    matches!(entry.file_name().as_encoded_bytes().first(), Some(b'.' | b'_'))
}

fn is_partition(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    entry.file_type().is_dir() && name.contains(&b'=') && !name.starts_with(b".")
}

fn may_be(format: Format, path: &Path) -> bool {
    match Format::of(path) {
        Some(named) => named.reader() == format.reader(),
        None => format != Format::Yosegi || path.extension().is_none() || starts_like_yosegi(path),
    }
}

/// Hive and older jobs give their files any extension, or none.
fn starts_like_yosegi(path: &Path) -> bool {
    let mut start = [0; YOSEGI_MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == YOSEGI_MAGIC
}
