//! Reads one `[test]` and the `[launch]` sections that follow it.
//!
//! Every case comes out with at least one launch, and with all that it inherits filled in, so the
//! runner never has to look at the section above.

use super::argument::{ArgumentReader, Buffers};
use super::keys::{self, Handler};
use super::lines::{Entry, Section};
use super::section_line::SectionKind;
use super::targets::{CaseKeys, LaunchKeys};
use super::{exploration, expr, inherit, loops, sizes, slips};
use crate::diagnostics::{Collector, Diagnostic, Span, WarningKind};
use crate::model::{Argument, Case, CaseSettings, Direction, Exploration, Expr, Launch};
use std::collections::HashMap;
use std::sync::Arc;

/// What every case inherits from `[config]`.
pub(crate) struct Defaults<'a> {
    pub settings: &'a CaseSettings,
    pub launch: &'a LaunchKeys,
    /// Its `arg_in` and `arg_out` lines.
    pub arguments: Vec<&'a Entry<'a>>,
    /// What the file has left of [`COPY_BUDGET`](super::inherit::COPY_BUDGET).
    pub copy_budget: &'a mut usize,
}

/// What a `[test]` or a `[launch]` says of a launch.
struct LaunchSection {
    span: Span,
    keys: LaunchKeys,
    arguments: Vec<Argument>,
    checks: Vec<Expr>,
}

impl LaunchSection {
    fn into_launch(self, shared: &Arc<[Argument]>, inherited: &Arc<[Argument]>) -> Launch {
        Launch {
            span: self.span,
            kernel: self.keys.kernel,
            work: self.keys.work,
            inherited: inherited.clone(),
            arguments: self.arguments,
            shared: shared.clone(),
            other_args: self.keys.other_args,
            definitions: self.keys.definitions,
            checks: self.checks,
            build_options: self.keys.build_options,
        }
    }
}

/// Reads case `number`. `sections` is its `[test]` and the launches and loops after it.
pub(crate) fn read<'a>(
    sections: &'a [Section<'a>],
    number: u32,
    defaults: &mut Defaults,
    reader: &mut ArgumentReader<'_, 'a>,
) -> Case {
    let (section, later) = (&sections[0], &sections[1..]);
    let span = section.span;
    let mut all_entries = sections.iter().flat_map(|section| &section.entries);
    reader.has_check = all_entries.any(|entry| entry.is("check"));
    reader.sections.push(section);
    let entries = keys::checked(section, reader.data.collector);
    let buffers = read_declarations(&entries, reader);
    let shared = read_shared(defaults, span, &buffers, reader);
    let mut case_keys = CaseKeys::inheriting(defaults.settings);
    let mut explored = Exploration::default();
    for (handler, entry) in &entries {
        let outcome = match handler {
            Handler::Case(handle) => entry.read(|cursor| handle(&mut case_keys, cursor)),
            Handler::Exploration(handle) => entry.read(|cursor| handle(&mut explored, cursor)),
            _ => continue,
        };
        reader.data.collector.keep(outcome);
    }
    let test = read_launch(span, &entries, defaults.launch, &buffers, reader);
    let work = test.keys.work.clone();
    let launches = read_launches(test, later, &shared, &buffers, reader);
    reader.sections.pop();

    let collector = &mut *reader.data.collector;
    let (name, mut settings) = case_keys.finish();
    let added = inherit::add_lists(&mut settings, defaults.settings, defaults.copy_budget, span);
    collector.keep(added);
    let name = name.filter(|name| !name.is_empty());
    let mut case = Case {
        number,
        name: name.unwrap_or_else(|| format!("case {number}")),
        span,
        settings,
        work,
        loops: loops::read(later, &buffers, collector),
        buffers: buffers.list,
        launches,
        exploration: explored.into(),
        late_mistake: None,
        warnings: Vec::new(),
    };
    for launch in &case.launches {
        sizes::validate(&launch.work, collector);
    }
    report_if_nothing_is_checked(&case, collector);
    exploration::refuse_clashes(&case, collector);
    // A name may seem unused only because the line or the list that has it could not be read.
    if collector.is_clean() && !reader.is_provisional {
        exploration::warn_if_nothing_varies(&case, collector);
    }
    slips::meaning::check_replaced_outputs(&case, collector);
    case.warnings = std::mem::take(&mut collector.warnings);
    // Launches that inherit the same size each warn about it.
    case.warnings.sort_by_key(|warning| warning.span);
    case.warnings.dedup();
    case
}

/// Reads the named buffers ahead of the other keys, so that a use may stand above its declaration.
fn read_declarations(entries: &[(Handler, &Entry)], reader: &mut ArgumentReader) -> Buffers {
    let mut buffers = Buffers::default();
    for (handler, entry) in entries {
        if let Handler::Declaration = handler {
            let outcome = entry.read(|cursor| reader.declare(cursor, &mut buffers));
            reader.data.collector.keep(outcome);
        }
    }
    buffers
}

/// Reads the arguments of `[config]` for the case at `span`.
fn read_shared(
    defaults: &mut Defaults,
    span: Span,
    buffers: &Buffers,
    reader: &mut ArgumentReader,
) -> Arc<[Argument]> {
    let mut arguments = Vec::new();
    for entry in &defaults.arguments {
        // A value of two bytes of text takes eight in the model, and eight more for its place.
        let bytes = size_of::<Argument>() + 8 * entry.value.len();
        let spent = inherit::spend(defaults.copy_budget, bytes, span);
        if reader.data.collector.keep(spent).is_none() {
            break;
        }
        if let Some(Handler::Argument(direction)) = keys::find(entry.key) {
            let outcome = reader.argument(&mut entry.cursor(), direction, buffers);
            arguments.extend(reader.data.collector.keep(outcome).flatten());
        }
    }
    checked_arguments(arguments, reader.data.collector).into()
}

/// The launches of `test`, which is one itself unless `later` has any.
fn read_launches<'a>(
    mut test: LaunchSection,
    later: &'a [Section<'a>],
    shared: &Arc<[Argument]>,
    buffers: &Buffers,
    reader: &mut ArgumentReader<'_, 'a>,
) -> Vec<Launch> {
    if !later.iter().any(|it| it.kind == SectionKind::Launch) {
        return vec![test.into_launch(shared, &Arc::default())];
    }
    let inherited: Arc<[Argument]> = std::mem::take(&mut test.arguments).into();
    let mut launches = Vec::with_capacity(later.len());
    for section in later.iter().filter(|it| it.kind == SectionKind::Launch) {
        let entries = keys::checked(section, reader.data.collector);
        reader.sections.push(section);
        let own = read_launch(section.span, &entries, &test.keys, buffers, reader);
        reader.sections.pop();
        launches.push(own.into_launch(shared, &inherited));
    }
    if let Some(last) = launches.last_mut() {
        refuse_hidden_definitions(&test, last, reader.data.collector);
        last.checks.append(&mut test.checks);
    }
    launches
}

/// The `checks` of a `[test]` see the names of its `last` launch, which must not mean anything
/// else.
fn refuse_hidden_definitions(test: &LaunchSection, last: &Launch, collector: &mut Collector) {
    let of_test = &test.keys.definitions;
    let is_hidden = |name: &str| {
        let both = of_test.get(name).zip(last.definitions.get(name));
        both.is_some_and(|(outer, inner)| outer.span != inner.span)
    };
    let is_used = |name: &str| of_test.get(name).is_some();
    let is_hidden_within = of_test.expressions().any(|it| it.mentions(&is_hidden));
    for check in &test.checks {
        if check.mentions(&is_hidden) || (is_hidden_within && check.mentions(&is_used)) {
            let message = "the last [launch] has a `let` that would change what this check means";
            collector
                .error(Diagnostic::new(check.span, message).help("give that `let` another name"));
        }
    }
}

/// Reads those of a section's `entries` that are about a launch. `outer` is what it inherits.
fn read_launch(
    span: Span,
    entries: &[(Handler, &Entry)],
    outer: &LaunchKeys,
    buffers: &Buffers,
    reader: &mut ArgumentReader,
) -> LaunchSection {
    let mut keys = outer.clone();
    let mut arguments = Vec::new();
    let mut checks = Vec::new();
    for (handler, entry) in entries {
        let outcome = match handler {
            Handler::Launch(handle) | Handler::Inherited(handle) => {
                entry.read(|cursor| handle(&mut keys, cursor))
            }
            Handler::Argument(direction) => {
                let argument = reader.argument(&mut entry.cursor(), *direction, buffers);
                argument.map(|argument| arguments.extend(argument))
            }
            Handler::Check => {
                entry.read(|cursor| expr::without_chains(cursor).map(|check| checks.push(check)))
            }
            // The others hold for the case as a whole.
            _ => continue,
        };
        reader.data.collector.keep(outcome);
    }
    keys.finish();
    LaunchSection {
        span,
        keys,
        arguments: checked_arguments(arguments, reader.data.collector),
        checks,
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
            collector.refuse(argument.span, message);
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
    let check = case
        .launches
        .iter()
        .find_map(|launch| launch.checks.first());
    if let Some(check) = check.filter(|_| case.settings.expect_test_fail) {
        let mistake = Diagnostic::new(check.span, "a `check` cannot go with `expect_test_fail`");
        collector.error(mistake.help("state what must hold, with `!` if need be"));
    }
    let has_expectation = case.contents(Direction::Out).next().is_some() || check.is_some();
    // After a mistake, an `arg_out` may be missing only because its line could not be read.
    if has_expectation || !collector.is_clean() {
        return;
    }
    if case.settings.expect_test_fail {
        let message = "`expect_test_fail` needs an `arg_out` that can mismatch";
        collector.refuse(case.span, message);
    } else if case.settings.expect_stdout.is_empty() {
        let message = "this case checks nothing: it has no `arg_out`, `check` or `expect_stdout`";
        collector.warn(WarningKind::ChecksNothing, case.span, message);
    }
}
