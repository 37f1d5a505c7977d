//! Spreads independent pieces of work over the cores.
//!
//! kernlit is also a library, so it keeps a thread pool of its own and leaves rayon's global one
//! to the program that links it.

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::resume_unwind;
use std::sync::LazyLock;

/// The threads need large stacks, because parsing and evaluating recurse as deep as a test's
/// expressions nest.
const STACK_BYTES: usize = 8 << 20;

/// This is `None` if the system has no threads to spare, which only makes the work slower.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads(cores());
    builder.stack_size(STACK_BYTES).build().ok()
});

/// How many threads this process can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Does `work` for each piece, and returns the results in the pieces' order. A single piece is
/// worked on in the calling thread, so small jobs never start the pool.
pub fn map<P: Send, T: Send>(
    pieces: impl ExactSizeIterator<Item = P>,
    work: impl Fn(P) -> T + Sync,
) -> Vec<T> {
    if pieces.len() > 1
        && let Some(pool) = &*POOL
    {
        let pieces: Vec<P> = pieces.collect();
        return pool.install(|| pieces.into_par_iter().map(&work).collect());
    }
    pieces.map(work).collect()
}

/// The same, but each piece has a thread of its own, for work that mostly waits on a worker.
pub fn on_own_threads<P: Send, T: Send>(
    pieces: impl IntoIterator<Item = P>,
    work: impl Fn(P) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let start = |piece| scope.spawn(|| work(piece));
        let threads = Vec::from_iter(pieces.into_iter().map(start));
        let ended = threads.into_iter().map(|thread| thread.join());
        Vec::from_iter(ended.map(|own| own.unwrap_or_else(|panic| resume_unwind(panic))))
    })
}
