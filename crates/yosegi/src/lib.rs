//! Read and write Yosegi, a columnar file format that needs no schema at write time.
//!
//! ```no_run
//! let reader = yosegi::YosegiFile::open("events.yosegi")?.scan().batches()?;
//! for batch in reader {
//!     println!("{} rows", batch?.num_rows());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`YosegiFile`] reads from any [`Source`] of bytes. [`Writer`] takes Arrow batches and [`SchemalessWriter`] takes
//! JSON, to any [`std::io::Write`]. Everything is synchronous, and uses all cores unless told not to.

mod atomic_file;
mod codec;
mod column;
mod error;
mod json;
mod layout;
pub mod limits;
mod maintain;
mod options;
mod pipeline;
mod read;
mod render;
mod schema;
mod source;
mod types;
mod variant;
mod write;

pub use atomic_file::AtomicFile;
pub use column::{Scalar, Step};
pub use error::{Error, ErrorKind, Result};
pub use json::{json_lines, json_text};
pub use maintain::{
    BlockFacts, ColumnFacts, Damage, Inspection, Salvage, Verification, WrongBounds, inspect, merge, salvage, verify,
};
pub use options::{read::ReadOptions, write::WriteOptions};
pub use read::{
    Aggregate, EXTRACTION_PATH_KEY, Filter, Literal, Operand, Reader, Rows, Scan, ScanMetrics, Test, VARIANT_PATHS_KEY,
    YosegiFile,
};
pub use schema::{
    ipc::{schema_from_bytes, schema_to_bytes},
    summary::{HiddenColumns, SchemaSummary},
};
pub use source::{FileSource, MemorySource, Source};
pub use variant::{is_variant, variant_field};
pub use write::{ArrayPlace, ObjectPlace, Place, SchemalessWriter, ValueBuilder, Writer, check_writable};

/// The conventions of the host that a scan's arrays go to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Arrays have exactly the requested types.
    #[default]
    Arrow,
    /// Strings and binary values come as `Binary` or `Dictionary<UInt32, Binary>` and are not checked for UTF-8, lists
    /// come as `List`, and Variant keys are in UTF-16 order.
    Spark,
}
