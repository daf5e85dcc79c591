//! Bytes to values and back. Nothing here knows of blocks or of the column tree.

pub(crate) mod bounds;
pub(crate) mod bytes;
pub(crate) mod compress;
mod constant;
pub(crate) mod encoding;
mod integers;
mod legacy;
pub(crate) mod mask;
mod masked;
pub(crate) mod packed;
pub(crate) mod payload;
pub(crate) mod shape;
