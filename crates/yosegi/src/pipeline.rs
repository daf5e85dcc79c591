//! Jobs that run on all cores while their results are taken in order.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{OnceLock, mpsc},
    thread,
};

/// A bounded queue of jobs. Without threads, each job runs as it is pushed.
pub(crate) struct Pipeline<T> {
    pending: VecDeque<mpsc::Receiver<thread::Result<T>>>,
    threaded: bool,
}

/// Whether work may go to rayon's pool.
///
/// A thread of the pool must not block on it, and a forked child has the pool's state but none of its threads.
pub(crate) fn can_use_threads() -> bool {
    static POOL_OWNER: OnceLock<u32> = OnceLock::new();
    *POOL_OWNER.get_or_init(std::process::id) == std::process::id() && rayon::current_thread_index().is_none()
}

impl<T: Send + 'static> Pipeline<T> {
    pub fn new(threads: bool) -> Self {
        Self { pending: VecDeque::new(), threaded: threads && can_use_threads() }
    }

    /// How many jobs may be unfinished at once: enough to keep every core busy while the oldest is awaited.
    pub fn capacity(&self) -> usize {
        if self.threaded { rayon::current_num_threads() + 2 } else { 1 }
    }

    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn is_full(&self) -> bool {
        self.pending.len() >= self.capacity()
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        if !self.threaded {
            return self.push_done(job());
        }
        let (sender, receiver) = mpsc::sync_channel(1);
        // A failed send means that the consumer stopped early and wants no result.
        rayon::spawn_fifo(move || drop(sender.send(catch_unwind(AssertUnwindSafe(job)))));
        self.pending.push_back(receiver);
    }

    /// Queues a result that is already known.
    pub fn push_done(&mut self, result: T) {
        let (sender, receiver) = mpsc::sync_channel(1);
        drop(sender.send(Ok(result)));
        self.pending.push_back(receiver);
    }

    /// Waits for the oldest job. Its panic continues on this thread.
    pub fn pop(&mut self) -> Option<T> {
        let outcome = self.pending.pop_front()?.recv().ok()?;
        Some(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
