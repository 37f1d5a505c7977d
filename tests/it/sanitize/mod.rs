//! `--sanitize`: what it finds on each driver, and how it fits the rest of a run.

mod accepting;
mod aliases;
mod data;
mod gaps;
mod generated;
mod images;
mod order;
mod planted;
mod portable;
mod runs;
mod trouble;
