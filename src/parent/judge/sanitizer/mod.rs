//! The words for what the sanitizer found, and for what it could not check.
//!
//! A fault's detail quotes its source line, since that may lie in an included file or a macro.

mod faults;
mod meetings;
mod memory;
mod names;
mod races;
mod values;

pub(super) use faults::fault;

use super::{TestText, Words, build, words};
use crate::common::model::NotSanitized;
use kernlit_sanitizer::{Gap, GapReason};

pub fn why_not_instrumented(reason: &NotSanitized, text: &TestText) -> String {
    match reason {
        NotSanitized::NoSource => "the program is a binary or SPIR-V, and not source".into(),
        NotSanitized::Simulator => "Oclgrind has its own checks; leave --sanitize out".into(),
        NotSanitized::MustRepeat => "its checks did not fit the kernel".into(),
        NotSanitized::Obstacle(obstacle) => obstacle.clone(),
        NotSanitized::Unguarded(reason) => why_unchecked(reason),
        NotSanitized::Rejected(log) => format!(
            "the driver does not build the instrumented program ({})",
            build::first_error(log).unwrap_or("its log names no error")
        ),
        NotSanitized::Stopped(finding) => {
            format!("in the instrumented run, {}", words(finding, text).message)
        }
    }
}

pub(super) fn not_sanitized(reason: &NotSanitized, text: &TestText) -> Words {
    let why = why_not_instrumented(reason, text);
    let words = Words::new(format!("it passes as it is, but was not sanitized: {why}"));
    match reason {
        NotSanitized::Rejected(log) => words
            .with_detail(log)
            .with_detail("--keep-source FOLDER saves the source that these lines count in"),
        _ => words,
    }
}

pub(super) fn gap(Gap { at, reason }: &Gap) -> String {
    format!(
        "{}:{}: {}",
        at.line.file,
        at.line.number,
        why_unchecked(reason)
    )
}

fn why_unchecked(reason: &GapReason) -> String {
    match reason {
        GapReason::UnknownFunction(name) => {
            format!("what `{name}` does with its pointer or its image is not checked")
        }
        GapReason::Assembly => "inline assembly is not checked".into(),
        GapReason::UnknownSubscript => {
            "this subscript is not checked, since its vector's length is not known".into()
        }
        GapReason::Untraced => "this access is not checked, since its pointer came from memory or \
            from an integer, and its object was not found"
            .into(),
        GapReason::IrregularFlow => "this jump or barrier keeps its function from being checked \
            for barriers that only some work-items reach"
            .into(),
        GapReason::LostTaint => {
            "an unset value goes into an object here, and what becomes of it is not checked".into()
        }
        GapReason::TooManyEvents => "an earlier copy is taken to have ended, since 64 more events \
            were made before anything waited for it"
            .into(),
        GapReason::ProgramVariable(name) => {
            format!("races on the program's variable `{name}` are not checked")
        }
        GapReason::MayRace(name) => format!(
            "this access to `{name}` races with another, unless atomic operations order the two, \
             which is not checked"
        ),
        GapReason::TooManyBarriers => {
            "races are not checked after this barrier, since there is no room to count it".into()
        }
        GapReason::TooManyItems => {
            "races are not checked, since there is no room to tell so many work-items apart".into()
        }
        GapReason::NoRoomForBuffer(name) => {
            format!("races on `{name}` are not checked, since its shadow does not fit the device")
        }
        GapReason::NoRoomForGroups(groups) => format!(
            "races and unset values in local memory are checked in only the first {groups} \
             work-groups, since a larger shadow does not fit the device"
        ),
        GapReason::TooManyFaults => {
            "so many accesses were faulty that some of the rest may not have been checked".into()
        }
    }
}
