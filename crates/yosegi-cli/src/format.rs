//! File formats, and the extensions that name them.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// One JSON object per line
    #[value(alias = "ndjson")]
    Jsonl,
    /// One JSON array of objects
    Json,
    Parquet,
    /// An Arrow IPC file
    #[value(alias = "ipc", alias = "feather")]
    Arrow,
    /// An Arrow IPC stream
    #[value(alias = "arrows")]
    ArrowStream,
    Yosegi,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let inner = if is_gzipped(path) { Path::new(path.file_stem()?) } else { path };
        let format = <Self as clap::ValueEnum>::from_str(inner.extension()?.to_str()?, true).ok()?;
        (!is_gzipped(path) || format.is_json()).then_some(format)
    }

    pub fn is_json(self) -> bool {
        matches!(self, Self::Jsonl | Self::Json)
    }

    /// One reader takes both forms of JSON, and one both forms of Arrow.
    pub fn reader(self) -> Self {
        match self {
            Self::Json => Self::Jsonl,
            Self::ArrowStream => Self::Arrow,
            other => other,
        }
    }
}

pub fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}
