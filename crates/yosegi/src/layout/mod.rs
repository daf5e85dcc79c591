//! The container: header, block heads, column trees, block indexes and our extension, read and written side by side.

pub(crate) mod assemble;
pub(crate) mod block;
mod encrypted;
pub(crate) mod extension;
pub(crate) mod header;
pub(crate) mod index;
pub(crate) mod keys;
pub(crate) mod side;
pub(crate) mod tree;
