//! The handlers and value readers that are too long to stand in the table of keys.
//!
//! Each reads only the value. Its caller checks the key's section, its repeats and any words left
//! over.

use crate::diagnostics::{Diagnostic, Spanned, WarningKind, did_you_mean};
use crate::model::{Check, Direction, Program, Version};
use crate::syntax::argument::{ArgumentReader, Buffers};
use crate::syntax::cursor::{Cursor, Parsed};
use crate::syntax::quoted::quoted;
use crate::syntax::targets::{ArgumentKeys, CaseKeys, FileKeys, LaunchKeys};
use std::sync::Arc;
use std::time::Duration;

pub(super) fn arg_in(
    keys: &mut ArgumentKeys,
    reader: &mut ArgumentReader,
    cursor: &mut Cursor,
) -> Parsed<()> {
    let argument = reader.argument(cursor, Direction::In, keys.buffers)?;
    keys.arguments.extend(argument);
    Ok(())
}

pub(super) fn arg_out(
    keys: &mut ArgumentKeys,
    reader: &mut ArgumentReader,
    cursor: &mut Cursor,
) -> Parsed<()> {
    let argument = reader.argument(cursor, Direction::Out, keys.buffers)?;
    keys.arguments.extend(argument);
    Ok(())
}

/// Declares a named buffer: `NAME TYPE[LENGTH] [DATA]`.
pub(super) fn buffer(
    buffers: &mut Buffers,
    reader: &mut ArgumentReader,
    cursor: &mut Cursor,
) -> Parsed<()> {
    let name = cursor.identifier("the buffer's name")?;
    // The name is entered first, so that a mistake on this line does not make its uses unknown.
    if buffers.by_name.insert(name.into(), None).is_some() {
        let message = format!("buffer `{name}` is declared twice");
        return Err(Diagnostic::new(cursor.span_of(name), message));
    }
    let buffer = reader.named_buffer(cursor, cursor.spanned(name))?;
    let index = buffers.list.len();
    buffers.by_name.insert(name.into(), Some(index));
    buffers.list.push(buffer);
    Ok(())
}

/// Sets the kernel. `NULL` takes back a name that the section inherited.
pub(super) fn kernel_name(launch: &mut LaunchKeys, cursor: &mut Cursor) -> Parsed<()> {
    launch.kernel = match cursor.identifier("a kernel's name")? {
        "NULL" | "null" => None,
        name => Some(Arc::new(cursor.spanned(name))),
    };
    Ok(())
}

/// Reads the names of what a case accepts, which are separated by white space and perhaps commas.
pub(super) fn allow(case: &mut CaseKeys, cursor: &mut Cursor) -> Parsed<()> {
    let (mut kinds, mut checks) = (Vec::new(), Vec::new());
    while (kinds.is_empty() && checks.is_empty()) || !cursor.is_done() {
        let Some(name) = cursor.word() else {
            return Err(cursor.expected("the name of a warning"));
        };
        match (WarningKind::from_name(name), Check::from_name(name)) {
            (Some(kind), _) if kinds.contains(&kind) => {}
            (Some(kind), _) => kinds.push(kind),
            (None, Some(check)) => checks.push(check),
            (None, None) => {
                let mistake =
                    Diagnostic::new(cursor.span_of(name), format!("unknown warning `{name}`"));
                return Err(mistake.help(advice_for_allow(name)));
            }
        }
        cursor.symbol(",");
    }
    case.settings.allowed_warnings = kinds.into();
    case.settings.allowed_checks = checks.into_iter().collect();
    Ok(())
}

fn advice_for_allow(word: &str) -> String {
    match did_you_mean(word, Check::ALL.iter().map(|check| check.name())) {
        Some(close) => format!("did you mean `{close}`?"),
        None => WarningKind::advice_for(word),
    }
}

/// Adds folders, which are separated by white space and perhaps commas.
pub(super) fn include_dirs(file: &mut FileKeys, cursor: &mut Cursor) -> Parsed<()> {
    while !cursor.is_done() {
        let mut folder = cursor.path()?;
        // A path without quotes runs to the next white space, so it takes the comma with it.
        let length = folder.value.trim_end_matches(',').len();
        folder.value.truncate(length);
        file.config.include_dirs.push(folder);
        cursor.symbol(",");
    }
    Ok(())
}

/// Sets the program to a file. `kind` is the variant of [`Program`] that the key stands for.
pub(super) fn program_file(
    file: &mut FileKeys,
    cursor: &mut Cursor,
    kind: fn(Spanned<String>) -> Program,
) -> Parsed<()> {
    // The path is the whole value, so it may hold spaces even without quotes.
    let is_bare = !cursor.is_done() && !cursor.rest().starts_with(['"', '\'']);
    let path = if is_bare {
        cursor.text()
    } else {
        cursor.path()?
    };
    if file.config.program != Program::WholeFile {
        return Err(Diagnostic::new(
            path.span,
            "the header already names a program",
        ));
    }
    file.config.program = kind(path);
    Ok(())
}

/// Reads a time above zero with its unit, such as `500ms`.
pub(super) fn timeout(cursor: &mut Cursor) -> Parsed<Duration> {
    let Spanned { value, span } = cursor.text();
    match humantime::parse_duration(&value.to_lowercase()) {
        Ok(limit) if !limit.is_zero() => Ok(limit),
        _ => Err(Diagnostic::new(span, format!("`{value}` is not a timeout"))
            .help("give a time above zero with its unit: 500ms, 10s, 2m")),
    }
}

/// Reads a line of output: plain text, or a C string if the quotes enclose all of it.
pub(super) fn printed_line(cursor: &mut Cursor) -> Parsed<Spanned<String>> {
    if cursor.is_done() {
        return Err(cursor.expected("the line that the kernel prints"));
    }
    let mut line = cursor.text();
    if let Ok(("", bytes)) = quoted(&line.value) {
        let unescaped = String::from_utf8_lossy(&bytes);
        line.value = unescaped.trim_end_matches('\n').into();
    }
    Ok(line)
}

/// Reads a version such as `12` or `1.2`.
pub(super) fn version(cursor: &mut Cursor) -> Parsed<Version> {
    let start = *cursor;
    cursor
        .word()
        .and_then(Version::parse)
        .ok_or_else(|| start.expected("a version such as 12, 20 or 30"))
}
