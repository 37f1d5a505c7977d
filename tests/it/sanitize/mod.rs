//! `--sanitize`: what it finds on each driver, and how it fits the rest of a run.

mod gaps;
mod generated;
mod images;
mod planted;
mod runs;
