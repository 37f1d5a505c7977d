//! The handlers and value readers that are too long to stand in the table of keys.
//!
//! Each reads only the value. Its caller checks the key's section, its repeats and any words left
//! over.

use crate::diagnostics::{Diagnostic, Spanned};
use crate::model::{Argument, ArgumentKind, Direction, JoinedSource, Program, Target, Version};
use crate::syntax::cursor::{Cursor, Parsed};
use crate::syntax::expr;
use crate::syntax::quoted::quoted;
use crate::syntax::targets::{FileKeys, LaunchKeys};
use nom::combinator::all_consuming;
use std::sync::Arc;
use std::time::Duration;

/// Adds options for the compiler.
pub(super) fn build_options(launch: &mut LaunchKeys, cursor: &mut Cursor) -> Parsed<()> {
    let options = wholly_quoted(cursor)?.unwrap_or_else(|| cursor.text());
    launch.build_options.push(options.value.into());
    Ok(())
}

/// Reads the value if it is all one string between double quotes, with C's escapes.
fn wholly_quoted(cursor: &mut Cursor) -> Parsed<Option<Spanned<String>>> {
    let span = cursor.span_of(cursor.rest());
    let Some(bytes) = cursor.read(all_consuming(quoted)) else {
        return Ok(None);
    };
    match String::from_utf8(bytes) {
        Ok(value) if !value.contains('\0') => Ok(Some(Spanned { value, span })),
        _ => Err(Diagnostic::new(
            span,
            "this must be UTF-8 text without a NUL",
        )),
    }
}

/// Sets the kernel. `NULL` takes back a name that the section inherited, unless it is in quotes.
pub(super) fn kernel_name(launch: &mut LaunchKeys, cursor: &mut Cursor) -> Parsed<()> {
    if let Some(name) = wholly_quoted(cursor)? {
        launch.kernel = Some(Arc::new(name));
        return Ok(());
    }
    launch.kernel = match cursor.identifier("a kernel's name")? {
        "NULL" | "null" => None,
        name => Some(Arc::new(cursor.spanned(name))),
    };
    Ok(())
}

/// Adds folders, which are separated by white space and perhaps commas.
pub(super) fn include_dirs(file: &mut FileKeys, cursor: &mut Cursor) -> Parsed<()> {
    while !cursor.is_done() {
        file.config.include_dirs.push(listed_path(cursor)?);
        cursor.symbol(",");
    }
    Ok(())
}

/// Adds files in the same way. Each may end in `::NAME`, within its quotes or after them.
pub(super) fn sources(file: &mut FileKeys, cursor: &mut Cursor) -> Parsed<()> {
    loop {
        let mut path = listed_path(cursor)?;
        let mut string_name = None;
        if let Some((before, name)) = path.value.rsplit_once("::") {
            string_name = Some(name.to_owned());
            path.value.truncate(before.len());
        } else if cursor.symbol("::") {
            string_name = Some(cursor.identifier("the name of a string")?.into());
        }
        file.config.sources.push(JoinedSource { path, string_name });
        cursor.symbol(",");
        if cursor.is_done() {
            return Ok(());
        }
    }
}

fn listed_path(cursor: &mut Cursor) -> Parsed<Spanned<String>> {
    let mut path = cursor.path()?;
    // A path without quotes runs to the next white space, so it takes the comma with it.
    let length = path.value.trim_end_matches(',').len();
    path.value.truncate(length);
    Ok(path)
}

/// Adds the names of types. `struct` may stand before each, as it does in the source.
pub(super) fn source_types(file: &mut FileKeys, cursor: &mut Cursor) -> Parsed<()> {
    loop {
        cursor.keyword("struct");
        let name = cursor.identifier("the name of one of the source's types")?;
        file.config.source_types.push(cursor.spanned(name));
        cursor.symbol(",");
        if cursor.is_done() {
            return Ok(());
        }
    }
}

/// Says what the parameters get that have no argument. `none` takes an inherited `zero` back.
pub(super) fn other_args(launch: &mut LaunchKeys, cursor: &mut Cursor) -> Parsed<()> {
    let start = *cursor;
    let choices = [("zero", true), ("none", false)];
    let is_zero = cursor.choice("a value of `other_args`", &choices)?;
    launch.other_args = is_zero.then(|| {
        Arc::new(Argument {
            span: cursor.span_since(&start),
            direction: Direction::In,
            target: Target::Index(0),
            flag: None,
            kind: ArgumentKind::Zero,
        })
    });
    Ok(())
}

/// Defines a name: `NAME = EXPRESSION`.
pub(super) fn definition(launch: &mut LaunchKeys, cursor: &mut Cursor) -> Parsed<()> {
    let with_usage = |mistake: Diagnostic| mistake.help("write `let: NAME = EXPRESSION`");
    let name = cursor.identifier("a name").map_err(with_usage)?;
    cursor.expect("=").map_err(with_usage)?;
    let meaning = expr::without_chains(cursor)?;
    let message = if name == "i" {
        "`i` is the component's index, so it cannot be defined".into()
    } else if launch
        .own_definitions
        .insert(name.into(), meaning)
        .is_some()
    {
        format!("`{name}` is defined twice in this section")
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(cursor.span_of(name), message))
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
