//! Work without the GIL, on threads that exist in this process.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

static IMPORTING_PROCESS: OnceLock<u32> = OnceLock::new();
static FORKED_POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

pub fn remember_process() {
    IMPORTING_PROCESS.get_or_init(std::process::id);
}

/// Releases the GIL for `work`. A child of `fork` has none of the global pool's threads, so it gets a pool of its own.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let process = std::process::id();
    if IMPORTING_PROCESS.get() == Some(&process) {
        return Ok(py.detach(work));
    }
    let pool = forked_pool(process)?;
    Ok(py.detach(|| pool.install(work)))
}

fn forked_pool(process: u32) -> PyResult<Arc<ThreadPool>> {
    let mut current = FORKED_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = current.as_ref().filter(|(owner, _)| *owner == process) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(ThreadPoolBuilder::new().build().map_err(|error| PyOSError::new_err(error.to_string()))?);
    // Dropping a parent's pool would signal threads that are not here.
    std::mem::forget(current.replace((process, pool.clone())));
    Ok(pool)
}
