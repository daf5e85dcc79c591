//! `pyyosegi._native`: the boundary between Python and the Rust crates. `_native.pyi` describes it.

mod arrow;
mod ops;
mod threads;

use pyo3::prelude::*;

/// Large buffers come and go quickly, and the system allocator would fault each of them in afresh.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::ops::{KeySet, dedup, fill, resample};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::threads::remember_process();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
