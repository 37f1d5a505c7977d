//! What a Rust program calls: `Runner`, and the harness for `cargo test`.

mod harness;
pub mod runner;
