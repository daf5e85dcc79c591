//! Dedup, resample, fill and upsert on Arrow record batches.
//!
//! A table is a slice of batches with one schema, and columns are named by position. How the input is cut into
//! batches never changes the rows that come back. Keys compare by logical value: null equals null, every NaN equals
//! every other, and the two zeros are equal. Sorting is stable and ascending, with NaN and then null last.
//!
//! ```
//! use std::sync::Arc;
//! use arrow_array::{ArrayRef, Int64Array, RecordBatch};
//!
//! let ids: ArrayRef = Arc::new(Int64Array::from(vec![3, 1, 3]));
//! let unique = yosegi_ops::dedup(&[RecordBatch::try_from_iter([("id", ids)])?], &[0])?;
//! assert_eq!(unique[0].column(0).as_ref(), &Int64Array::from(vec![3, 1]));
//! # Ok::<(), arrow_schema::ArrowError>(())
//! ```

mod dedup;
mod fill;
mod keys;
mod resample;
mod scatter;
mod select;
mod sort;
mod table;

pub use dedup::dedup;
pub use fill::{Direction, Fill, fill};
pub use keys::KeySet;
pub use resample::resample;

/// The result of an operation.
pub type Result<T> = std::result::Result<T, arrow_schema::ArrowError>;
