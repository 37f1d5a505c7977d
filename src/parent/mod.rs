//! What runs in the process that the user started: the *parent*.
//!
//! The parent never loads a driver, because drivers crash and hang. So nothing here imports
//! `worker`, and whatever needs a device is a request to a worker process.

pub mod cli;
mod client;
pub mod config;
mod debug_log;
mod devices;
pub mod error;
pub mod explore;
pub mod judge;
pub mod library;
mod locking;
pub mod session;
mod settings;
mod suite;
mod tools;
