//! Types: what files say about them, and the one schema that reads them all.

pub(crate) mod declared;
pub(crate) mod infer;
pub(crate) mod ipc;
mod resolve;
pub(crate) mod summary;
mod type_tree;
