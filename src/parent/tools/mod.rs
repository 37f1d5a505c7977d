//! What kernlit does with tests besides running them once. A tool reads no flags and prints nothing.

pub mod bless;
pub mod chosen;
pub mod crew;
pub mod export;
pub mod fuzz;
pub mod mutate;
pub mod record;
pub mod reduce;
pub mod selftest;
pub mod sides;
pub mod skeleton;
mod symptom;
#[cfg(test)]
mod tests;
pub mod triage;
