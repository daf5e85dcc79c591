//! Looking after files: inspecting, verifying, merging and salvaging them.

mod copy;
mod extremes;
mod inspect;
mod verify;
mod walk;

pub use copy::{Salvage, merge, salvage};
pub use inspect::{BlockFacts, ColumnFacts, Inspection, inspect};
pub use verify::{Verification, WrongBounds, verify};
pub use walk::Damage;
