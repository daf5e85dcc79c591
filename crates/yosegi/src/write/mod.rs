//! Writing: Arrow, Variant or JSON to columns, columns to chunks, chunks to blocks.

mod builder;
pub(crate) mod encode;
pub(crate) mod from_arrow;
mod from_json;
mod from_variant;
mod json_pieces;
mod json_value;
mod key_census;
mod map_columns;
mod schemaless;
mod sink;
mod writable;
mod writer;

pub use builder::{ArrayPlace, ObjectPlace, Place, ValueBuilder};
pub use schemaless::SchemalessWriter;
pub use writable::check_writable;
pub use writer::Writer;
