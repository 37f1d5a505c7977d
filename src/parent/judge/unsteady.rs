//! The words for a case whose runs do not all come out the same.
//!
//! The message names the cause. The wrong values follow it as findings of their own.

use super::{Scrutiny, Words, flags};
use crate::common::model::{Fill, StrayRead, Unsteady, UnsteadyCause};
use kernlit_parser::{Check, MemoryFlag};

pub(super) fn words(found: &Unsteady, scrutiny: Scrutiny) -> Words {
    let mut words = match &found.cause {
        UnsteadyCause::Fill { reads, fill } => following_the_fill(reads, *fill, found, scrutiny),
        UnsteadyCause::Chance { uses_local_memory } => {
            Words::new("the result varies from run to run, although nothing was changed")
                .with_detail(&what_may_vary(*uses_local_memory, scrutiny))
        }
        UnsteadyCause::Unknown => {
            let suspect = match scrutiny.is_free_of_races {
                true => "depends on the order of its atomic operations",
                false => "races",
            };
            Words::new(format!(
                "the result differs between rounds, so the kernel {suspect} or reads memory that \
                 the test does not give"
            ))
            .with_detail("the case is too slow to tell which; a smaller one would name the cause")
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
    let mut advice = String::from(match scrutiny.is_free_of_races {
        true => "the sanitizer found no race; look for atomic operations whose order matters",
        false => "look for a race, such as a missing barrier or atomic",
    });
    if uses_local_memory {
        advice += ", or for local memory that it reads without setting it";
    }
    let (check, would_do) = match scrutiny.is_free_of_races {
        true => (Check::Uninit, "finds a value that was never set"),
        false => (Check::Races, "names the places of such a fault"),
    };
    advice + &scrutiny.advice("\n", check, would_do)
}

fn following_the_fill(
    reads: &[StrayRead],
    fill: Fill,
    found: &Unsteady,
    scrutiny: Scrutiny,
) -> Words {
    let mut causes: Vec<String> = reads.iter().map(read).collect();
    if causes.is_empty() {
        causes.push("reads memory that the test does not give".into());
    }
    // A launch whose own output is not checked may be the one at fault.
    let subject = if found.launches > 1 {
        "one of the launches"
    } else {
        "the kernel"
    };
    let mut words = Words::new(format!("{subject} {}", causes.join(", and ")));
    let mut detail = String::from("the result changes with what that memory holds");
    if !found.is_in_expectation {
        detail += &format!("; the values below came with {}", name_of(fill));
    }
    if reads.iter().any(|it| matches!(it, StrayRead::Unwritten(_))) {
        detail += "\nif the application sets it before the launch, give it those values here too";
        if found.launches > 1 {
            detail += "; otherwise an earlier launch has left a part of it unwritten";
        }
    }
    let is_local = |read: &StrayRead| matches!(read, StrayRead::LocalMemory);
    if reads.iter().any(is_local) && !scrutiny.is_free_of_races {
        detail += "\nif another work-item sets it, a barrier may be missing";
        detail += &scrutiny.advice("; ", Check::Races, "finds that");
    }
    words.add_detail(&detail);
    words
}

fn read(read: &StrayRead) -> String {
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
        Fill::Poison | Fill::OtherPoison => "arbitrary large values in it",
        Fill::Highest => "infinity or the highest integer in it",
        Fill::LowestOrNan => "NaN or the lowest integer in it",
        Fill::Zero => "zeros in it",
        Fill::Random(_) => "random bits in it",
    }
}
