//! Sizes past which input is refused, so that a few bytes cannot demand unbounded time or memory.

use crate::{Error, Result};

/// Levels of arrays and objects in one written value.
pub const MAX_NESTING: usize = 128;
/// Levels of a stored column tree. One level of a value takes up to four: union, wrapper, array and entry.
pub const MAX_TREE_DEPTH: usize = 4 * MAX_NESTING + 8;
/// Columns in one block, nested ones included.
pub const MAX_COLUMNS: usize = 100_000;
/// Rows in one spread.
pub const MAX_SPREAD_ROWS: usize = 1 << 24;
/// Rows at the end of a spread from Java in which no column has a value.
pub const MAX_TRAILING_EMPTY_ROWS: usize = 1 << 20;
/// Array elements of one column in one spread.
pub const MAX_ELEMENTS: usize = 1 << 26;
/// Null elements at the end of one array column in a spread from Java.
pub const MAX_TRAILING_NULL_ELEMENTS: usize = 1 << 22;
/// Bytes in one chunk before compression, and in one column of one batch.
pub const MAX_BUFFER_BYTES: usize = i32::MAX as usize;
/// Bytes in one column tree before compression.
pub const MAX_TREE_BYTES: usize = 256 << 20;
/// Bytes in one JSON record.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
/// Distinct keys under one map or nested object that each get a column. Further keys are stored as entries.
pub const MAX_KEY_COLUMNS: usize = 2048;
/// Columns under one map or nested object, at all depths, past which it is stored as entries.
pub const MAX_KEY_SUBTREE: usize = 16_384;

/// An empty buffer with room for `bytes`, or an error where a plain allocation would abort the process.
pub(crate) fn buffer_for(bytes: usize) -> Result<Vec<u8>> {
    check_buffer(bytes)?;
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(bytes).map_err(|_| Error::too_large(format!("no memory for {bytes} bytes")))?;
    Ok(buffer)
}

/// As [`buffer_for`], filled with zeros.
pub(crate) fn zeroed(bytes: usize) -> Result<Vec<u8>> {
    let mut buffer = buffer_for(bytes)?;
    buffer.resize(bytes, 0);
    Ok(buffer)
}

pub(crate) fn check_buffer(bytes: usize) -> Result<()> {
    if bytes > MAX_BUFFER_BYTES {
        return Err(Error::too_large(format!("{bytes} bytes in one column are over the limit of 2 GiB")));
    }
    Ok(())
}

pub(crate) fn check_nesting(depth: usize) -> Result<()> {
    if depth > MAX_NESTING {
        return Err(Error::limit(format!("values are nested deeper than the limit of {MAX_NESTING} levels")));
    }
    Ok(())
}

pub(crate) fn check_columns(columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(Error::limit(format!("there are more columns than the limit of {MAX_COLUMNS}")));
    }
    Ok(())
}
