//! `pyyosegi._native`: the boundary between Python and the Rust crates. `_native.pyi` describes it.

mod arrow;
mod errors;
mod host;
mod ops;
mod read;
mod records;
mod threads;
mod variant;
mod write;

use pyo3::prelude::*;

/// Large buffers come and go quickly, and the system allocator would fault each of them in afresh.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        arrow::metadata_entries,
        ops::{KeySet, dedup, fill, keep_rows, resample},
        read::{File, Reader, ReaderOptions, Request, Summary},
        variant::{variant_to_json, variant_to_python},
        write::{SchemalessWriter, Writer, WriterOptions},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::threads::remember_process();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
