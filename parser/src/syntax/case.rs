//! Reads one `[test]` and the `[launch]` sections that follow it.
//!
//! Every case comes out with at least one launch, and with all that it inherits filled in, so the
//! runner never has to look at the section above.

use super::argument::{ArgumentReader, Buffers};
use super::inherit;
use super::keys::{self, Handler};
use super::lines::{Entry, Section};
use super::sizes;
use super::slips;
use super::targets::{ArgumentKeys, CaseKeys, LaunchKeys};
use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::model::{Argument, Case, CaseSettings, Direction, Launch};
use std::collections::HashMap;
use std::sync::Arc;

/// What every case inherits from `[config]`.
pub(crate) struct Defaults<'a> {
    pub settings: &'a CaseSettings,
    pub launch: &'a LaunchKeys,
    /// What the file has left of [`COPY_BUDGET`](super::inherit::COPY_BUDGET).
    pub copy_budget: &'a mut usize,
}

/// What a `[test]` section says by itself, without its `[launch]` sections.
struct TestSection {
    case: CaseKeys,
    launch: LaunchKeys,
    arguments: Vec<Argument>,
    buffers: Buffers,
}

/// Reads case `number`. `sections` is its `[test]` and the launches after it.
pub(crate) fn read(
    sections: &[Section],
    number: u32,
    defaults: &mut Defaults,
    reader: &mut ArgumentReader,
) -> Case {
    let span = sections[0].span;
    let launch_sections = &sections[1..];
    let test = read_test(&sections[0], defaults, reader);
    let launches = if launch_sections.is_empty() {
        vec![Launch {
            span,
            kernel: test.launch.kernel,
            work: test.launch.work.clone(),
            inherited: Arc::default(),
            arguments: test.arguments,
        }]
    } else {
        let shared: Arc<[Argument]> = test.arguments.into();
        let mut launches = Vec::with_capacity(launch_sections.len());
        for section in launch_sections {
            let launch = read_launch(section, &test.launch, &shared, &test.buffers, reader);
            launches.push(launch);
        }
        launches
    };
    let (name, mut settings) = test.case.finish();
    let added = inherit::add_lists(&mut settings, defaults.settings, defaults.copy_budget, span);
    reader.data.collector.keep(added);
    let name = match name {
        Some(name) if !name.is_empty() => name,
        _ => format!("case {number}"),
    };
    let mut case = Case {
        number,
        name,
        span,
        settings,
        work: test.launch.work,
        buffers: test.buffers.list,
        launches,
        warnings: Vec::new(),
    };

    let collector = &mut *reader.data.collector;
    for launch in &case.launches {
        sizes::validate(&launch.work, collector);
    }
    report_if_nothing_is_checked(&case, collector);
    slips::meaning::check_replaced_outputs(&case, collector);
    case.warnings = std::mem::take(&mut collector.warnings);
    // Launches that inherit the same size each warn about it.
    case.warnings.sort_by_key(|warning| warning.span);
    case.warnings.dedup();
    case
}

fn read_test(section: &Section, defaults: &Defaults, reader: &mut ArgumentReader) -> TestSection {
    let entries = keys::checked(section, reader.data.collector);
    let buffers = read_declarations(&entries, reader);
    let mut case = CaseKeys::inheriting(defaults.settings);
    let mut launch = defaults.launch.clone();
    let mut given = ArgumentKeys::new(&buffers);
    for (handler, entry) in entries {
        let outcome = match handler {
            Handler::Case(handle) => entry.read(|cursor| handle(&mut case, cursor)),
            Handler::Launch(handle) => entry.read(|cursor| handle(&mut launch, cursor)),
            Handler::Argument(handle) => entry.read(|cursor| handle(&mut given, reader, cursor)),
            Handler::Declaration(_) => continue,
            Handler::File(_) | Handler::Matrix(_) | Handler::Struct(_) => {
                unreachable!("`keys::checked` leaves out the keys of other sections")
            }
        };
        reader.data.collector.keep(outcome);
    }
    let arguments = checked_arguments(given.arguments, reader.data.collector);
    TestSection {
        case,
        launch,
        arguments,
        buffers,
    }
}

/// Reads the named buffers ahead of the other keys, so that a use may stand above its declaration.
fn read_declarations(entries: &[(Handler, &Entry)], reader: &mut ArgumentReader) -> Buffers {
    let mut buffers = Buffers::default();
    for (handler, entry) in entries {
        if let Handler::Declaration(handle) = handler {
            let outcome = entry.read(|cursor| handle(&mut buffers, reader, cursor));
            reader.data.collector.keep(outcome);
        }
    }
    buffers
}

fn read_launch(
    section: &Section,
    test_keys: &LaunchKeys,
    test_arguments: &Arc<[Argument]>,
    buffers: &Buffers,
    reader: &mut ArgumentReader,
) -> Launch {
    let mut launch = test_keys.clone();
    let mut given = ArgumentKeys::new(buffers);
    for (handler, entry) in keys::checked(section, reader.data.collector) {
        let outcome = match handler {
            Handler::Launch(handle) => entry.read(|cursor| handle(&mut launch, cursor)),
            Handler::Argument(handle) => entry.read(|cursor| handle(&mut given, reader, cursor)),
            Handler::File(_)
            | Handler::Case(_)
            | Handler::Declaration(_)
            | Handler::Matrix(_)
            | Handler::Struct(_) => {
                unreachable!("`keys::checked` leaves out the keys of other sections")
            }
        };
        reader.data.collector.keep(outcome);
    }
    Launch {
        span: section.span,
        kernel: launch.kernel,
        work: launch.work,
        inherited: Arc::clone(test_arguments),
        arguments: checked_arguments(given.arguments, reader.data.collector),
    }
}

/// Reports a parameter that one section gives twice, or whose input and output cannot be one thing.
fn checked_arguments(mut arguments: Vec<Argument>, collector: &mut Collector) -> Vec<Argument> {
    let mut seen = HashMap::new();
    for argument in &arguments {
        let target = &argument.target;
        let earlier = seen.insert((target, argument.direction), argument);
        if earlier.is_some() {
            let message = format!("argument {target} is given twice");
            collector.error(Diagnostic::new(argument.span, message));
        } else if let Some(input) = seen.get(&(target, Direction::In))
            && let Some(output) = seen.get(&(target, Direction::Out))
        {
            collector.keep(input.check_same_memory(output));
        }
    }
    // A file may have 100,000 cases, so spare capacity adds up.
    arguments.shrink_to_fit();
    arguments
}

fn report_if_nothing_is_checked(case: &Case, collector: &mut Collector) {
    let has_expectation = case.contents(Direction::Out).next().is_some();
    // After a mistake, an `arg_out` may be missing only because its line could not be read.
    if has_expectation || !collector.is_clean() {
        return;
    }
    if case.settings.expect_test_fail {
        let message = "`expect_test_fail` needs an `arg_out` that can mismatch";
        collector.error(Diagnostic::new(case.span, message));
    } else if case.settings.expect_stdout.is_empty() {
        let message = "this case checks nothing: it has no `arg_out` or `expect_stdout`";
        collector.warn_of(
            WarningKind::ChecksNothing,
            Diagnostic::new(case.span, message),
        );
    }
}
