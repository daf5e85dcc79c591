//! The library's allocator: mimalloc, with a count of live bytes so that leaks can be seen from the JVM.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

// A sanitizer cannot see the bounds of mimalloc's blocks.
#[cfg(not(system_allocator))]
use mimalloc::MiMalloc as Inner;
#[cfg(system_allocator)]
use std::alloc::System as Inner;

#[repr(align(128))]
struct Shard(AtomicIsize);

/// Several counters, so that tasks on different cores seldom share one. Only their sum has a meaning.
static SHARDS: [Shard; 64] = [const { Shard(AtomicIsize::new(0)) }; 64];

fn count(bytes: isize) {
    // Thread stacks lie about a megabyte apart, which tells threads apart without thread-local storage.
    let stack = std::ptr::from_ref(&bytes).addr() >> 20;
    SHARDS[stack % SHARDS.len()].0.fetch_add(bytes, Relaxed);
}

fn counted(memory: *mut u8, bytes: isize) -> *mut u8 {
    if !memory.is_null() {
        count(bytes);
    }
    memory
}

pub fn live_bytes() -> i64 {
    SHARDS.iter().map(|shard| shard.0.load(Relaxed) as i64).sum()
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each method passes its arguments to the inner allocator and returns its answer unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds this method's contract.
        counted(unsafe { Inner.alloc(layout) }, layout.size() as isize)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds this method's contract.
        counted(unsafe { Inner.alloc_zeroed(layout) }, layout.size() as isize)
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds this method's contract.
        counted(unsafe { Inner.realloc(memory, layout, size) }, size as isize - layout.size() as isize)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller upholds this method's contract.
        unsafe { Inner.dealloc(memory, layout) }
    }
}
