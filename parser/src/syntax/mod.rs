//! Turns text into the model.

mod argument;
mod case;
mod config;
mod cursor;
mod data;
mod expr;
mod file;
mod image;
mod keys;
mod lines;
mod literal;
mod locate;
mod matrix;
mod patterns;
mod sizes;
mod structs;
mod targets;
mod values;

pub use file::parse;
pub use keys::key_names;
pub use sizes::{parse_global_size, parse_local_size};
