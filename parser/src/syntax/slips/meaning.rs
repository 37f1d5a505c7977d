//! Finds the slips that show once values have been read: checks that are never made, and checks
//! that cannot fail.

use crate::diagnostics::{Collector, WarningKind};
use crate::model::{Argument, Case, Config, Direction, Target};
use crate::syntax::keys::{self, Handler};
use crate::syntax::lines::Section;
use crate::syntax::section_line::SectionKind;
use std::collections::HashMap;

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
        collector.warn(WarningKind::ReplacedCheck, argument.span, message);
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

/// Warns of a struct in a file without cases. Only an argument is compared with the kernel's.
pub(crate) fn check_unused_struct(sections: &[Section], collector: &mut Collector) {
    if let Some(section) = sections.iter().find(|it| it.kind == SectionKind::Struct) {
        let message = "this struct is never checked: without a [test], only the build is tested";
        collector.warn(WarningKind::NothingRuns, section.span, message);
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
        collector.warn(WarningKind::ChecksNothing, pattern.span, message);
    }
    if has_cases || config.expect_build_fail {
        return;
    }
    for entry in &section.entries {
        let needs_a_case = match keys::find(entry.key) {
            Some(Handler::Launch(_) | Handler::Argument(_)) => true,
            _ => config.defaults.expect_test_fail && entry.is("expect_test_fail"),
        };
        if needs_a_case {
            let message = format!(
                "`{}` has no effect: without a [test], only the build is tested",
                entry.key
            );
            collector.warn(WarningKind::NothingRuns, entry.key_span, message);
            return;
        }
    }
}
