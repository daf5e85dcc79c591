//! Reading: plan, byte ranges, stored columns, then the requested types.

mod aggregate;
pub(crate) mod block_reader;
mod conform;
mod conform_map;
mod convert;
mod file;
mod filter;
pub(crate) mod load;
mod metrics;
mod output;
mod parse;
mod predicate;
mod prune;
mod request;
mod reshape;
mod rows;
mod scan;
mod sift;
mod spreads;
mod to_arrow;

pub use aggregate::Aggregate;
pub use file::YosegiFile;
pub use filter::{Filter, Literal, Operand, Test};
pub use metrics::ScanMetrics;
pub use output::Reader;
pub use request::{EXTRACTION_PATH_KEY, VARIANT_PATHS_KEY};
pub use rows::Rows;
pub use scan::Scan;
