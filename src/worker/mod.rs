//! What runs in a *worker*: a child process that loads a driver, so that a crash or a hang costs
//! only one case.
//!
//! A worker reports what it finds and gives no status. It imports nothing from `parent`.

mod case;
mod launch;
mod opencl;
mod passes;
mod program;
mod score;
mod serve;
mod transcribe;
pub mod values;

use crate::common::sys;

ctor::declarative::ctor! {
    /// A worker is the parent's own executable, started again. This runs before its `main` and
    /// takes the process over, so any program that links kernlit can start workers without an
    /// installed `kernlit` or a call of its own.
    #[ctor(unsafe)]
    fn serve_if_worker() {
        if sys::is_worker() {
            if let Ok(link) = sys::link_to_parent() {
                serve::serve(link);
            }
            sys::exit_at_once();
        }
    }
}
