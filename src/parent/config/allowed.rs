//! The kinds of warning that a whole run accepts.

pub type AllowedWarning = String;
