//! Says what a header key is, and checks a section's entries against the table of keys.
//!
//! A key is declared once, as a row in `table.rs`. The row's [`Handler`] decides both where the key
//! may stand and what it may write to, so the two cannot disagree.

mod allow;
mod handlers;
mod table;

use super::cursor::{Cursor, Parsed, identifier};
use super::lines::{Entry, Section};
use super::loops::LoopKeys;
use super::section_line::SectionKind;
use super::targets::{CaseKeys, FileKeys, LaunchKeys};
use crate::diagnostics::{Collector, Diagnostic};
use crate::model::{Direction, Exploration};
use itertools::Itertools;
use table::KEYS;

/// One row of the table of keys.
struct Key {
    /// The name in lower case. A header may write it in any case.
    name: &'static str,
    times: Times,
    handler: Handler,
}

/// How often a key may stand in one section.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Times {
    Once,
    Many,
}

/// A handler is the function that reads a key's value and stores it.
///
/// Each variant stands for a set of sections, and its function is given only what all of those
/// sections have. A handler may stop before the end of the value; what it leaves is a mistake.
/// A variant without a function stands for one key, which the reader of its section knows.
#[derive(Clone, Copy)]
pub(crate) enum Handler {
    /// A key of `[config]`, which holds for the whole file.
    File(FileHandler),
    /// A key of `[config]` or `[test]`, which holds for a case.
    Case(CaseHandler),
    /// A key of `[config]`, `[test]` or `[launch]`, which holds for a launch.
    Launch(LaunchHandler),
    /// The same, but its value is neither a kernel nor a size, and may matter without a case.
    Inherited(LaunchHandler),
    /// A key of `[config]`, `[test]` or `[launch]`, which gives a kernel's argument.
    Argument(Direction),
    /// A key of `[test]` or `[launch]`, which states a property of the outputs.
    Check,
    /// A key of `[loop]`.
    Loop(LoopHandler),
    /// A key of `[test]` that is read before the others, because they may refer to it.
    Declaration,
    /// A key of `[test]`, which says what differs from one trial to the next.
    Exploration(ExplorationHandler),
    /// A key of `[config]` that is read once, before any `${NAME}` is replaced.
    Matrix,
    /// A key of `[struct]`.
    Struct,
}

type FileHandler = fn(&mut FileKeys, &mut Cursor) -> Parsed<()>;
type CaseHandler = fn(&mut CaseKeys, &mut Cursor) -> Parsed<()>;
type LaunchHandler = fn(&mut LaunchKeys, &mut Cursor) -> Parsed<()>;
type LoopHandler = fn(&mut LoopKeys, &mut Cursor) -> Parsed<()>;
type ExplorationHandler = fn(&mut Exploration, &mut Cursor) -> Parsed<()>;

impl Handler {
    /// The sections that a key with this handler may stand in.
    fn sections(self) -> &'static [SectionKind] {
        use SectionKind::{Config, Launch, Loop, Struct, Test};
        match self {
            Handler::File(_) | Handler::Matrix => &[Config],
            Handler::Case(_) => &[Config, Test],
            Handler::Launch(_) | Handler::Inherited(_) | Handler::Argument(_) => {
                &[Config, Test, Launch]
            }
            Handler::Check => &[Test, Launch],
            Handler::Loop(_) => &[Loop],
            Handler::Declaration | Handler::Exploration(_) => &[Test],
            Handler::Struct => &[Struct],
        }
    }
}

/// These make the rows of the table.
impl Key {
    const fn config(name: &'static str, times: Times, handler: FileHandler) -> Key {
        Key::new(name, times, Handler::File(handler))
    }

    const fn config_or_test(name: &'static str, times: Times, handler: CaseHandler) -> Key {
        Key::new(name, times, Handler::Case(handler))
    }

    const fn config_test_or_launch(
        name: &'static str,
        times: Times,
        handler: LaunchHandler,
    ) -> Key {
        Key::new(name, times, Handler::Launch(handler))
    }

    const fn inherited(name: &'static str, times: Times, handler: LaunchHandler) -> Key {
        Key::new(name, times, Handler::Inherited(handler))
    }

    const fn in_loop(name: &'static str, times: Times, handler: LoopHandler) -> Key {
        Key::new(name, times, Handler::Loop(handler))
    }

    const fn of_trials(name: &'static str, times: Times, handler: ExplorationHandler) -> Key {
        Key::new(name, times, Handler::Exploration(handler))
    }

    const fn new(name: &'static str, times: Times, handler: Handler) -> Key {
        Key {
            name,
            times,
            handler,
        }
    }
}

/// The name of every key that a header may hold, in lower case and in no particular order.
///
/// ```
/// assert!(kernlit_parser::key_names().any(|name| name == "global_size"));
/// ```
pub fn key_names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|key| key.name)
}

/// The handler of the key with this name, in any letter case.
pub(crate) fn find(name: &str) -> Option<Handler> {
    row_of(name).map(|row| KEYS[row].handler)
}

/// The name in lower case of the key that `text` starts with, if a colon follows it.
pub(crate) fn starting(text: &str) -> Option<&'static str> {
    let (rest, word) = identifier(text.trim_start()).ok()?;
    if !rest.trim_start().starts_with(':') {
        return None;
    }
    row_of(word).map(|row| KEYS[row].name)
}

/// Whether the key with this name is `arg_in` or `arg_out`.
pub(crate) fn is_argument(name: &str) -> bool {
    matches!(find(name), Some(Handler::Argument(_)))
}

/// Whether the key with this name, in lower case, states something that can fail a test. `check` is
/// a common word, so it counts only if its `line` reads an output.
pub(crate) fn is_check(name: &str, line: &str) -> bool {
    name == "arg_out" || name.starts_with("expect_") || (name == "check" && line.contains("final("))
}

fn row_of(name: &str) -> Option<usize> {
    KEYS.iter()
        .position(|key| key.name.eq_ignore_ascii_case(name))
}

/// The entries that may stand in this section, each with its handler.
///
/// An entry whose key is unknown, misplaced or repeated is reported and left out.
pub(crate) fn checked<'a>(
    section: &'a Section,
    collector: &mut Collector,
) -> Vec<(Handler, &'a Entry<'a>)> {
    let mut seen = [false; KEYS.len()];
    let mut entries = Vec::new();
    for entry in &section.entries {
        match check(entry, section.kind, &mut seen) {
            Ok(handler) => entries.push((handler, entry)),
            Err(mistake) => collector.error(mistake),
        }
    }
    entries
}

/// The entry's handler, unless its key is unknown, misplaced or repeated. `seen` says for each row
/// of the table whether the section has had that key.
fn check(entry: &Entry, section: SectionKind, seen: &mut [bool]) -> Parsed<Handler> {
    // A struct describes a type and not a test, so neither knows the keys of the other.
    let in_struct = section == SectionKind::Struct;
    let row = match row_of(entry.key) {
        Some(row) if is_struct_key(&KEYS[row]) == in_struct => row,
        _ if in_struct => {
            let message = "a struct holds only `field: NAME TYPE` lines";
            return Err(Diagnostic::new(entry.key_span, message));
        }
        _ => return Err(unknown_key(entry)),
    };
    let key = &KEYS[row];
    let (name, homes) = (key.name, key.handler.sections());
    let message = if !homes.contains(&section) {
        let homes = homes.iter().map(|kind| format!("[{kind:?}]")).join(" or ");
        format!("`{name}` belongs in {}", homes.to_lowercase())
    } else if seen[row] && key.times == Times::Once {
        format!("`{name}` is repeated: it may be set only once in a section")
    } else {
        seen[row] = true;
        return Ok(key.handler);
    };
    Err(Diagnostic::new(entry.key_span, message))
}

fn is_struct_key(key: &Key) -> bool {
    matches!(key.handler, Handler::Struct)
}

fn unknown_key(entry: &Entry) -> Diagnostic {
    let known = KEYS.iter().filter(|key| !is_struct_key(key));
    Diagnostic::new(entry.key_span, format!("unknown key `{}`", entry.key))
        .suggest(entry.key, known.map(|key| key.name))
}
