//! Turns text into the model.
//!
//! `file` leads the work. `locate` finds the header, `header` blanks its comments, `lines` splits
//! it into sections of entries, `matrix` expands those for each variant, and `keys` gives each
//! entry to its handler. A mistake in one entry does not stop the others from being read, so that a
//! user sees all the mistakes at once. `slips` finds what is valid but unlikely to be meant.
//! `writer` goes the other way, from values to text.

mod argument;
mod case;
mod comments;
mod config;
mod cursor;
mod data;
mod data_slips;
mod exploration;
mod expr;
mod file;
mod file_warnings;
mod header;
mod image;
mod image_forms;
mod image_rules;
mod inherit;
mod initializer;
mod keys;
mod late;
mod lines;
mod literal;
mod locate;
mod loops;
mod matrix;
mod patterns;
mod quoted;
mod section_line;
mod sizes;
mod slips;
mod spelling;
mod structs;
mod targets;
mod thousands;
mod values;
mod writer;
mod written;

pub use comments::without_comment;
pub use data::parse_tolerance;
pub use file::{complete, parse};
pub use keys::key_names;
pub use late::{ImageFile, LateFacts};
pub use literal::{Literal, LiteralError, parse as parse_number, unrounded as parse_unrounded};
pub use patterns::regex_mistake;
pub use section_line::SectionKind;
pub use sizes::{parse_global_size, parse_local_size};
pub use spelling::{DataForm, FormatSpelling, is_name, is_reserved, spell_format, spell_sampler};
pub use thousands::could_be_thousands;
pub use writer::{HeaderKey, HeaderSection, HeaderWriter, WriteError, continued, wrapped};
pub use written::{WrittenCase, WrittenHeader, WrittenLine, written_case, written_header};
