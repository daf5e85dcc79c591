//! What a scan read and what it skipped.

use std::sync::atomic::{AtomicU64, Ordering};

/// Counters that one or more scans add to.
#[derive(Debug, Default)]
pub struct ScanMetrics {
    /// Bytes requested from the source.
    pub bytes_read: AtomicU64,
    /// Calls to the source.
    pub requests: AtomicU64,
    /// Blocks of which the filter left no spread.
    pub blocks_skipped: AtomicU64,
    /// Spreads of which the filter left no row.
    pub spreads_skipped: AtomicU64,
    /// Rows that the filter dropped, those of skipped spreads included.
    pub rows_skipped: AtomicU64,
}

impl ScanMetrics {
    pub(crate) fn count_read(&self, bytes: usize) {
        self.bytes_read.fetch_add(bytes as u64, Ordering::Relaxed);
        self.requests.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn count_filtered(&self, rows: usize, kept: usize) {
        self.rows_skipped.fetch_add((rows - kept) as u64, Ordering::Relaxed);
        self.spreads_skipped.fetch_add((kept == 0).into(), Ordering::Relaxed);
    }
}
