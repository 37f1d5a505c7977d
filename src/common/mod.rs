//! What runs in both kinds of process: the parent and its workers.
//!
//! Nothing here imports `parent` or `worker`, and nothing here calls OpenCL.

pub mod content_name;
pub mod dependencies;
pub mod digest;
pub mod model;
pub mod parallel;
pub mod primes;
pub mod quirks;
pub mod raw_strings;
pub mod sys;
