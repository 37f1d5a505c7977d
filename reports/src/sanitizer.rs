//! What the sanitizer has found, as a result gives it.
//!
//! These types are a part of the JSON format, so an existing field never changes.

use crate::model::is_default;
use serde::{Deserialize, Serialize};

/// One finding of one of the sanitizer's checks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SanitizerFinding {
    /// The name of the check, such as `races`.
    pub check: String,
    /// What is wrong, in one line.
    pub message: String,
    /// The kind of the warning, if it is one and so fails nothing by itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warning: Option<String>,
    /// The kernel that was launched.
    pub kernel: String,
    /// The function that has its place.
    pub function: String,
    /// The buffer, the variable or the image that it is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub object: Option<String>,
    /// Its own place comes first, and the calls last.
    pub places: Vec<FindingPlace>,
    /// The work-item that met it, and then any other that it is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub items: Vec<ItemIds>,
    /// How often it was met at least, if it is found while the kernel runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub count: Option<u64>,
}

/// One line that a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingPlace {
    /// What the line has to do with the finding.
    pub role: PlaceRole,
    /// For code that comes from a macro, this is where the macro is used.
    #[serde(flatten)]
    pub at: QuotedLine,
    /// Where a macro's definition has that code.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_macro: Option<QuotedLine>,
}

/// What a line has to do with a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlaceRole {
    /// The finding is there.
    Place,
    /// It has the second part, such as the other access of a race.
    Other,
    /// It has a call that led to the finding. The innermost comes first.
    Call,
}

/// One line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuotedLine {
    /// The file's name, as the finding's message gives it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// Without its indentation. A long line is cut.
    pub text: String,
}

/// A work-item's ids, with one number for each dimension of the launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ItemIds {
    /// With the launch's offset.
    pub global: Vec<u64>,
    /// Within its group.
    pub local: Vec<u64>,
    /// Its group's.
    pub group: Vec<u64>,
}
