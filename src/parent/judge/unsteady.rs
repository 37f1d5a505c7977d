//! The words for a case whose runs do not all come out the same.
//!
//! The message says what the result follows, which is all that the runs have shown. A wrong
//! compiler can cause any of that, so the detail gives the kernel's bug as only one of two causes.

use super::{Scrutiny, Words, flags};
use crate::common::model::{Fill, StrayRead, Unsteady, UnsteadyCause};
use itertools::Itertools;
use kernlit_parser::{Check, MemoryFlag};

const NOT_GIVEN: &str = "memory that the test does not give";

pub(super) fn words(found: &Unsteady, scrutiny: Scrutiny) -> Words {
    let mut words = match &found.cause {
        UnsteadyCause::Fill { reads, fill } => following_the_fill(reads, *fill, found, scrutiny),
        UnsteadyCause::Chance { uses_local_memory } => {
            Words::new("the result varies from run to run, although nothing was changed")
                .with_detail(&what_may_vary(*uses_local_memory, scrutiny))
        }
        UnsteadyCause::Unknown => {
            Words::new("the result differs between rounds").with_detail(&format!(
                "the case is too slow to tell whether it varies by itself or follows {NOT_GIVEN}; a \
                 smaller one would show that"
            ))
        }
    };
    if found.is_in_expectation {
        words.add_detail(
            "the output matches, but only because its formula or reference reads the same values",
        );
    }
    words
}

fn what_may_vary(uses_local_memory: bool, scrutiny: Scrutiny) -> String {
    let is_free_of_races = scrutiny.has_cleared(Check::Races);
    let mut advice = String::from(match is_free_of_races {
        true => "the sanitizer found no race; look for atomic operations whose order matters",
        false => "look for a race, such as a missing barrier or atomic",
    });
    if uses_local_memory && !scrutiny.has_cleared(Check::Uninit) {
        advice += ", or for local memory that is read before it is set";
    }
    advice += "; a wrong compiler can cause this too";
    let (check, would_do) = match is_free_of_races {
        true => (Check::Uninit, "looks for a value that was never set"),
        false => (Check::Races, "looks for a race"),
    };
    advice + &scrutiny.advice("\n", check, would_do)
}

fn following_the_fill(
    reads: &[StrayRead],
    fill: Fill,
    found: &Unsteady,
    scrutiny: Scrutiny,
) -> Words {
    let followed = match reads {
        [] => NOT_GIVEN.into(),
        _ => reads.iter().map(memory).join(", and on "),
    };
    let mut lines = causes(reads, found.launches, scrutiny);
    if !found.is_in_expectation {
        lines.push(format!(
            "the values below came with {} there",
            name_of(fill)
        ));
    }
    Words::new(format!("the result depends on {followed}")).with_detail(&lines.join("\n"))
}

fn causes(reads: &[StrayRead], launches: usize, scrutiny: Scrutiny) -> Vec<String> {
    let is_cleared = |read: &&StrayRead| {
        check_for(read).is_some_and(|check| scrutiny.has_cleared(check))
            && (**read != StrayRead::LocalMemory || scrutiny.has_cleared(Check::Races))
    };
    let open = Vec::from_iter(reads.iter().filter(|read| !is_cleared(read)));
    if open.is_empty() && !reads.is_empty() {
        return vec![Scrutiny::not_in_source("read")];
    }
    // A launch whose own output is not checked may be the one at fault.
    let subject = match launches {
        1 => "the kernel",
        _ => "one of the launches",
    };
    let deeds = match open[..] {
        [] => "reads such memory".into(),
        _ => open.iter().copied().map(deed).join(", and "),
    };
    let mut either = format!("either {subject} {deeds}, or the driver has compiled it wrongly");
    if let Some(check) = open.iter().find_map(|read| check_for(read)) {
        either += &scrutiny.advice("; ", check, "looks for such a read");
    }
    let mut lines = vec![either];
    if open.iter().any(|it| matches!(it, StrayRead::Unwritten(_))) {
        let mut line = String::from(
            "if the application sets it before the launch, give it those values here too",
        );
        if launches > 1 {
            line += "; or an earlier launch may have left a part of it unwritten";
        }
        lines.push(line);
    }
    if open.contains(&&StrayRead::LocalMemory) && !scrutiny.has_cleared(Check::Races) {
        lines.push("if another work-item sets it, a barrier may be missing".into());
    }
    lines
}

/// The check that finds such a read in the source, if one does.
fn check_for(read: &StrayRead) -> Option<Check> {
    match read {
        StrayRead::Unwritten(_) => None,
        StrayRead::WriteOnly(_) => Some(Check::Flags),
        StrayRead::BeforeStart(_) | StrayRead::PastEnd(_) => Some(Check::Bounds),
        StrayRead::LocalMemory => Some(Check::Uninit),
    }
}

fn memory(read: &StrayRead) -> String {
    match read {
        StrayRead::Unwritten(name) | StrayRead::WriteOnly(name) => {
            format!("what `{name}` held before it was written")
        }
        StrayRead::BeforeStart(name) => format!("memory before the start of `{name}`"),
        StrayRead::PastEnd(name) => format!("memory past the end of `{name}`"),
        StrayRead::LocalMemory => "what local memory held before the launch".into(),
    }
}

fn deed(read: &StrayRead) -> String {
    match read {
        StrayRead::Unwritten(name) => format!("reads `{name}` before writing it"),
        StrayRead::WriteOnly(name) => {
            let flag = flags::name(MemoryFlag::WriteOnly);
            format!("reads `{name}`, which is {flag}, before writing it")
        }
        StrayRead::BeforeStart(name) => format!("reads out of bounds before the start of `{name}`"),
        StrayRead::PastEnd(name) => format!("reads past the end of `{name}`"),
        StrayRead::LocalMemory => "reads local memory that it did not set".into(),
    }
}

fn name_of(fill: Fill) -> &'static str {
    match fill {
        Fill::Poison | Fill::OtherPoison => "arbitrary large values",
        Fill::Highest => "infinity or the highest integer",
        Fill::LowestOrNan => "NaN or the lowest integer",
        Fill::Zero => "zeros",
        Fill::Random(_) => "random bits",
    }
}
