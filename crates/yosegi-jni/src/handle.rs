//! Native objects that the JVM holds by address.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::{
    guard::{Failure, Result},
    scan::SplitScan,
    writer::RowWriter,
};

static LIVE: AtomicI64 = AtomicI64::new(0);

pub fn live_handles() -> i64 {
    LIVE.load(Relaxed)
}

pub enum Handle {
    Scan(Box<SplitScan>),
    Writer(Box<RowWriter>),
}

impl Handle {
    pub fn into_address(self) -> i64 {
        LIVE.fetch_add(1, Relaxed);
        Box::into_raw(Box::new(self)) as i64
    }

    /// # Safety
    /// `address` comes from [`Self::into_address`] and is not freed, and nothing else uses it while the result lives.
    pub unsafe fn borrow<'a>(address: i64) -> &'a mut Self {
        // SAFETY: the caller vouches for a live box and for sole access.
        unsafe { &mut *(address as *mut Self) }
    }

    /// # Safety
    /// As for [`Self::borrow`], and the address is never used again.
    pub unsafe fn free(address: i64) {
        LIVE.fetch_sub(1, Relaxed);
        // SAFETY: the caller gives up the only reference to the box.
        drop(unsafe { Box::from_raw(address as *mut Self) });
    }

    pub fn scan(&mut self) -> Result<&mut SplitScan> {
        let Self::Scan(scan) = self else { return Err(Failure::internal("the handle is not a scan")) };
        Ok(scan)
    }

    pub fn writer(&mut self) -> Result<&mut RowWriter> {
        let Self::Writer(writer) = self else { return Err(Failure::internal("the handle is not a writer")) };
        Ok(writer)
    }
}
