//! Spreads independent pieces of work over the cores.

use std::sync::{LazyLock, Mutex};

pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// `work` of each piece, in the pieces' order.
pub fn map<P: Send, T: Send>(
    pieces: impl ExactSizeIterator<Item = P> + Send,
    work: impl Fn(P) -> T + Sync,
) -> Vec<T> {
    if pieces.len() < 2 {
        return pieces.map(work).collect();
    }
    let threads = cores().min(pieces.len());
    let (pieces, done) = (Mutex::new(pieces.enumerate()), Mutex::new(Vec::new()));
    let next = || pieces.lock().ok()?.next();
    let drain = || {
        let results: Vec<_> = std::iter::from_fn(next)
            .map(|(index, piece)| (index, work(piece)))
            .collect();
        done.lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
            .extend(results);
    };
    std::thread::scope(|scope| {
        // A thread that cannot be had only makes this slower.
        (1..threads).for_each(|_| {
            drop(
                std::thread::Builder::new()
                    .stack_size(8 << 20)
                    .spawn_scoped(scope, drain),
            )
        });
        drain();
    });
    let mut done = done
        .into_inner()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
