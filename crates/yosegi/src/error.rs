//! The one error type of the crate.

use std::{fmt, io};

use arrow_schema::ArrowError;

/// The result of a fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a caller that has to decide what to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The source or the sink failed.
    Io,
    /// The file is not Yosegi, is cut short or is damaged.
    Corrupt,
    /// The file or the type is sound, but this version cannot handle it.
    Unsupported,
    /// The input is past one of the [limits](crate::limits).
    Limit,
    /// Two files give one column types that have no common type.
    SchemaConflict,
    /// A stored value does not fit the requested type.
    Mismatch,
    /// Encrypted data was asked for without its key.
    MissingKey,
    /// An option has a bad value.
    InvalidOption,
    /// The data to be written is malformed.
    InvalidInput,
}

/// A failure, with the file, column and byte offset where they are known.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    column: Option<String>,
    offset: Option<u64>,
    cause: Option<io::Error>,
    fewer_rows_would_fit: bool,
}

impl Error {
    /// An error of `kind` that has no location yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        let details =
            Details { kind, message, file: None, column: None, offset: None, cause: None, fewer_rows_would_fit: false };
        Self(Box::new(details))
    }

    pub(crate) fn corrupt(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn option(key: &str, problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidOption, format!("bad value for option {key}: {problem}"))
    }

    /// A limit that depends on how many rows are handled at once; the caller retries with half of them.
    pub(crate) fn too_large(message: impl Into<String>) -> Self {
        let mut error = Self::limit(message);
        error.0.fewer_rows_would_fit = true;
        error
    }

    pub(crate) fn fewer_rows_would_fit(&self) -> bool {
        self.0.fewer_rows_would_fit
    }

    /// The category of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the file.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The dotted path of the column.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// The offset in the file of the block or chunk at fault.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The failure of the source or sink, for [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.cause.as_ref()
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, name: &str) -> Self {
        self.0.file.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Puts `name` in front of the column path, as the error travels up the tree.
    pub(crate) fn in_column(mut self, name: &str) -> Self {
        self.0.column = Some(self.0.column.take().map_or_else(|| name.to_owned(), |inner| format!("{name}.{inner}")));
        self
    }

    pub(crate) fn at(mut self, offset: u64) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    pub(crate) fn on_line(mut self, line: usize) -> Self {
        self.0.message = format!("line {line}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = self.file() {
            write!(f, "{file}: ")?;
        }
        f.write_str(self.message())?;
        match (self.column(), self.offset()) {
            (Some(column), Some(offset)) => write!(f, " (column '{column}', byte {offset})"),
            (Some(column), None) => write!(f, " (column '{column}')"),
            (None, Some(offset)) => write!(f, " (byte {offset})"),
            (None, None) => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, cause.to_string());
        error.0.cause = Some(cause);
        error
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        match error {
            ArrowError::IoError(_, cause) => cause.into(),
            ArrowError::DictionaryKeyOverflowError
            | ArrowError::RunEndIndexOverflowError
            | ArrowError::OffsetOverflowError(_) => Self::too_large(error.to_string()),
            ArrowError::ExternalError(cause) => match cause.downcast::<Self>() {
                Ok(ours) => *ours,
                Err(other) => Self::input(other.to_string()),
            },
            other => Self::new(ErrorKind::Mismatch, other.to_string()),
        }
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}
