//! Finds the slips that show in the text of an entry, before its value is read.
//!
//! Keys such as `name` take any text, so they would swallow a whole check without complaint.

use super::{powers, thousands};
use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::syntax::cursor::offset_in;
use crate::syntax::header::JOINT;
use crate::syntax::keys::{self, Handler};
use crate::syntax::lines::{Entry, Section};
use crate::syntax::section_line::{SectionKind, section_line};

/// Reports the slips of all entries. An entry with a mistake is removed, since reading it would
/// only add a less helpful mistake.
pub(crate) fn check(sections: &mut [Section], collector: &mut Collector) {
    for section in sections {
        section.entries.retain(|entry| {
            let outcome = check_continued_lines(entry, collector)
                .and_then(|()| thousands::check(entry, collector));
            collector.keep(outcome).is_some()
        });
        for entry in &section.entries {
            match keys::find(entry.key) {
                Some(Handler::Argument(_) | Handler::Declaration | Handler::Launch(_)) => {}
                _ => warn_of_check_within(entry, collector),
            }
            warn_of_impossible_name(entry, collector);
            powers::check(entry, collector);
        }
    }
}

/// Reports a section or a key that a `\` has joined to the line above it.
fn check_continued_lines(entry: &Entry, collector: &mut Collector) -> Result<(), Diagnostic> {
    for line in entry.value.split(JOINT).skip(1).map(str::trim) {
        let is_section = section_line(line).is_some_and(|start| start.kind != SectionKind::Unknown);
        let key = keys::starting(line);
        if !is_section && key.is_none() {
            continue;
        }
        // A line may start in the middle of `?:`, with a name such as `max`.
        let above = &entry.value[..offset_in(&entry.value, line)];
        let is_in_choice = above.matches('?').count() > above.matches(':').count();
        let takes_formulas = match keys::find(entry.key) {
            Some(Handler::Argument(_) | Handler::Declaration | Handler::Launch(_)) => true,
            Some(Handler::Check | Handler::Exploration(_)) => true,
            _ => entry.is("let"),
        };
        if is_in_choice && takes_formulas && key.is_some_and(|key| !key.contains('_')) {
            continue;
        }
        let message = format!("the `\\` above makes this line a part of `{}`", entry.key);
        let slip = Diagnostic::new(entry.cursor().span_of(line), message);
        let slip = slip.help("remove the `\\`");
        // A key that is a plain word, such as `timeout`, may be meant as text.
        if key.is_some_and(|key| !key.contains('_')) {
            collector.warn_of(WarningKind::SwallowedKey, slip);
            return Ok(());
        }
        return Err(slip);
    }
    Ok(())
}

/// Warns of a check that stands on the line of another key.
fn warn_of_check_within(entry: &Entry, collector: &mut Collector) {
    // In quotes, the words are surely meant as text.
    if entry.value.trim_start().starts_with('"') && entry.value.ends_with('"') {
        return;
    }
    for word in entry.value.split_whitespace() {
        if let Some(key) = keys::starting(word)
            && keys::is_check(key, &entry.value)
        {
            let message = format!("this `{key}` is read as a part of `{}`", entry.key);
            let warning = Diagnostic::new(entry.cursor().span_of(word), message);
            collector.warn_of(
                WarningKind::SwallowedKey,
                warning.help("give it a line of its own"),
            );
            return;
        }
    }
}

/// Warns of a requirement that no device can meet, since no extension or feature has such a name.
fn warn_of_impossible_name(entry: &Entry, collector: &mut Collector) {
    let is_feature = entry.is("require_device_features");
    if !is_feature
        && !entry.is("require_device_extensions")
        && !entry.is("require_platform_extensions")
    {
        return;
    }
    let cursor = entry.cursor();
    // A matrix has yet to fill in its names, and a swallowed key has its own warning.
    let words = cursor.peek_words();
    let words = words.take_while(|word| keys::starting(word).is_none());
    for name in words.filter(|word| !word.contains("${")) {
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let (is_possible, what) = if is_feature {
            let is_extension = name.to_ascii_lowercase().starts_with("cl_");
            (!is_extension, "feature, such as `int64`,")
        } else {
            let has_vendor = name.contains('_') && !name.starts_with('_');
            (has_vendor, "extension, such as `cl_khr_fp64`,")
        };
        if !is_name || !is_possible {
            let message = format!("`{name}` is not the name of any {what} so every device skips");
            collector.warn(WarningKind::AlwaysSkipped, cursor.span_of(name), message);
            return;
        }
    }
}
