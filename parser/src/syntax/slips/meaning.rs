//! Finds the slips that show once values have been read: data that is never used, and checks that
//! are never made or cannot fail.

use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::model::{Argument, Case, Config, Contents, Data, Direction, Target, Type};
use crate::syntax::keys::{self, Handler};
use crate::syntax::lines::Section;
use std::collections::HashMap;

/// Warns of data that gives fewer different values than it seems to. `length` is the number of
/// elements, if that is a plain number.
pub(crate) fn check_data(
    contents: &Contents,
    ty: &Type,
    length: Option<u128>,
    collector: &mut Collector,
) {
    // A struct's list is read several times over, and its fields may be of any type.
    if matches!(ty, Type::Struct(_)) {
        return;
    }
    match (&contents.data, length) {
        (Data::Repeat(values), Some(length)) => {
            let room = length.saturating_mul(ty.component_count() as u128);
            let given = values.bits.len();
            if given as u128 > room {
                let message =
                    format!("this list has {given} values, but there is room for only {room}");
                let warning = Diagnostic::new(contents.span, message);
                collector.warn_of(WarningKind::UnusedValues, warning);
            }
        }
        (
            Data::Random {
                range: Some(range), ..
            },
            _,
        ) => {
            if !ty.component(0).scalar.is_float()
                && let Some(low) = range[0].as_integer()
                && let Some(high) = range[1].as_integer()
                && high.checked_sub(low) == Some(1)
            {
                let message =
                    format!("every value is {low}, because a range excludes its high end");
                let warning = Diagnostic::new(contents.span, message);
                collector.warn_of(WarningKind::ConstantRandom, warning);
            }
        }
        _ => {}
    }
}

/// Warns of each `arg_out` of a `[test]` that all of its launches replace with their own.
///
/// Only the kernel's signature tells whether an index and a name are one parameter. So a launch
/// that uses the other of the two forms counts as one that may replace the key.
pub(crate) fn check_replaced_outputs(case: &Case, collector: &mut Collector) {
    let mut by_index = Replacements::default();
    let mut by_name = Replacements::default();
    for launch in &case.launches {
        let targets = outputs(&launch.arguments).map(|argument| &argument.target);
        let (indices, names): (Vec<_>, Vec<_>) =
            targets.partition(|target| matches!(target, Target::Index(_)));
        by_index.add_launch(&indices, !names.is_empty());
        by_name.add_launch(&names, !indices.is_empty());
    }
    for argument in outputs(&case.launches[0].inherited) {
        // A named buffer may be an `arg_out` of which nothing is expected.
        if argument.contents().is_none() {
            continue;
        }
        let replacements = match argument.target {
            Target::Index(_) => &by_index,
            Target::Name(_) => &by_name,
        };
        let (surely, beyond_doubtful) = replacements.of(&argument.target);
        let message = if surely == case.launches.len() {
            "this `arg_out` is never checked, because every [launch] has its own for the parameter"
        } else if beyond_doubtful + replacements.doubtful == case.launches.len() {
            "every [launch] may replace this `arg_out`; give all of them by name, or all by index"
        } else {
            continue;
        };
        let warning = Diagnostic::new(argument.span, message);
        collector.warn_of(WarningKind::ReplacedCheck, warning);
    }
}

fn outputs(arguments: &[Argument]) -> impl Iterator<Item = &Argument> {
    arguments.iter().filter(|it| it.direction == Direction::Out)
}

/// Counts the launches that replace outputs of one form, which is by index or by name.
#[derive(Default)]
struct Replacements<'a> {
    /// How many launches have an output of the other form, which may be any parameter.
    doubtful: usize,
    /// For each target, how many launches have it, and how many of those are not doubtful.
    counts: HashMap<&'a Target, (usize, usize)>,
}

impl<'a> Replacements<'a> {
    fn add_launch(&mut self, targets: &[&'a Target], is_doubtful: bool) {
        self.doubtful += usize::from(is_doubtful);
        for target in targets {
            let (all, beyond_doubtful) = self.counts.entry(target).or_default();
            *all += 1;
            *beyond_doubtful += usize::from(!is_doubtful);
        }
    }

    fn of(&self, target: &Target) -> (usize, usize) {
        self.counts.get(target).copied().unwrap_or_default()
    }
}

/// Warns of the keys of `[config]` that check nothing. `section` is the text of `config`.
pub(crate) fn check_config(
    section: &Section,
    config: &Config,
    has_cases: bool,
    collector: &mut Collector,
) {
    // A pattern that needs no character at all is found in every log.
    if let Some(pattern) = &config.expect_build_log
        && ["", "\u{1}"].iter().all(|log| pattern.value.is_match(log))
    {
        let message = "this pattern checks nothing: it matches any log, even an empty one";
        let warning = Diagnostic::new(pattern.span, message);
        collector.warn_of(WarningKind::ChecksNothing, warning);
    }
    if has_cases || config.expect_build_fail {
        return;
    }
    for entry in &section.entries {
        let needs_a_case = match keys::find(entry.key) {
            Some(Handler::Launch(_)) => true,
            _ => {
                config.defaults.expect_test_fail
                    && entry.key.eq_ignore_ascii_case("expect_test_fail")
            }
        };
        if needs_a_case {
            let message = format!(
                "`{}` has no effect: without a [test], only the build is tested",
                entry.key
            );
            let warning = Diagnostic::new(entry.key_span, message);
            collector.warn_of(WarningKind::NothingRuns, warning);
            return;
        }
    }
}
