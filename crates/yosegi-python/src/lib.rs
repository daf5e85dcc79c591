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

/// By default the allocator returns a freed table's pages just as the next read needs them again.
fn keep_freed_memory() {
    const MILLISECONDS: std::ffi::c_long = 5000;
    if std::env::var_os("MIMALLOC_PURGE_DELAY").is_none() {
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, MILLISECONDS);
    }
}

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
        crate::keep_freed_memory();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
