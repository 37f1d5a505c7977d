//! Finds slips: text that is valid, but tests less than its writer meant it to.
//!
//! A slip that nobody can mean is a mistake. Any other draws a warning, which `allow` can accept.

pub(crate) mod meaning;
mod powers;
pub(crate) mod text;
pub(crate) mod thousands;
pub(crate) mod unread;
