//! Reads the `[loop]` and `[end]` sections of one case.
//!
//! Loops do not nest, so `iteration` always has one meaning.

use super::argument::{Buffers, unknown_buffer};
use super::cursor::{Cursor, Parsed};
use super::keys::{self, Handler};
use super::lines::Section;
use super::section_line::SectionKind;
use crate::diagnostics::{Collector, Diagnostic, Span, Spanned};
use crate::model::{Expr, Loop};

/// What the keys of one `[loop]` have set.
pub(crate) struct LoopKeys<'a> {
    pub times: Option<Expr>,
    pub until: Option<Expr>,
    pub max: Option<Expr>,
    swaps: Vec<Spanned<[usize; 2]>>,
    buffers: &'a Buffers,
}

/// The loops among `sections`, which are those that follow one `[test]`.
pub(crate) fn read(
    sections: &[Section],
    buffers: &Buffers,
    collector: &mut Collector,
) -> Vec<Loop> {
    let mut loops = Vec::new();
    let mut open: Option<Loop> = None;
    let mut launches = 0;
    for section in sections {
        let mut problem = None;
        match section.kind {
            SectionKind::Loop => {
                let started = read_start(section, launches, buffers, collector);
                if open.replace(started).is_some() {
                    problem = Some("a loop cannot stand within another; is an [end] missing?");
                }
            }
            SectionKind::End => {
                // It has no keys, so this reports each of its entries.
                keys::checked(section, collector);
                match open.take() {
                    None => problem = Some("this [end] has no [loop] above it"),
                    Some(ended) if ended.launches.start == launches => {
                        problem = Some("this loop has no [launch] to repeat");
                    }
                    Some(mut ended) => {
                        ended.launches.end = launches;
                        loops.push(ended);
                    }
                }
            }
            _ => launches += 1,
        }
        if let Some(message) = problem {
            collector.refuse(section.span, message);
        }
    }
    if let Some(unended) = open {
        let mistake = Diagnostic::new(unended.span, "this [loop] has no [end]");
        collector.error(mistake.help("write `[end]` after its last [launch]"));
    }
    loops
}

/// Reads a `[loop]` whose first launch has the index `first`.
fn read_start(
    section: &Section,
    first: usize,
    buffers: &Buffers,
    collector: &mut Collector,
) -> Loop {
    let mut keys = LoopKeys {
        times: None,
        until: None,
        max: None,
        swaps: Vec::new(),
        buffers,
    };
    let mut is_read = true;
    for (handler, entry) in keys::checked(section, collector) {
        let Handler::Loop(handle) = handler else {
            unreachable!("`keys::checked` leaves out the keys of other sections")
        };
        let outcome = entry.read(|cursor| handle(&mut keys, cursor));
        is_read &= collector.keep(outcome).is_some();
    }
    if is_read {
        collector.keep(check_ending(&keys, section.span));
    }
    Loop {
        span: section.span,
        launches: first..first,
        count: keys.times.or(keys.max),
        until: keys.until,
        swaps: keys.swaps,
    }
}

fn check_ending(keys: &LoopKeys, span: Span) -> Parsed<()> {
    let count = keys.times.as_ref().or(keys.max.as_ref());
    let (span, message) = match (&keys.times, &keys.until, &keys.max) {
        (None, None, _) => (span, "a loop needs `times` or `until`"),
        (Some(times), Some(_), _) => (times.span, "with `until`, write `max` in place of `times`"),
        (Some(_), None, Some(max)) => (max.span, "`max` goes with `until`, and not with `times`"),
        _ => match count {
            Some(count) if count.as_integer().is_some_and(|count| count < 1) => {
                (count.span, "a loop runs at least once")
            }
            _ => return Ok(()),
        },
    };
    Err(Diagnostic::new(span, message))
}

/// The handler of `swap`, whose value is the names of two named buffers.
pub(crate) fn add_swap(keys: &mut LoopKeys, cursor: &mut Cursor) -> Parsed<()> {
    let start = *cursor;
    let mut read_one = || {
        cursor.symbol("@");
        let name = cursor.identifier("the name of a buffer")?;
        cursor.symbol(",");
        let found = keys.buffers.by_name.get(name).copied();
        found.ok_or_else(|| unknown_buffer(name, cursor.span_of(name), keys.buffers))
    };
    // A buffer without an index has a mistake on its own line.
    let (Some(first), Some(second)) = (read_one()?, read_one()?) else {
        return Ok(());
    };
    let (value, span) = ([first, second], cursor.span_since(&start));
    if first == second {
        return Err(Diagnostic::new(span, "`swap` takes two different buffers"));
    }
    keys.swaps.push(Spanned { value, span });
    Ok(())
}
