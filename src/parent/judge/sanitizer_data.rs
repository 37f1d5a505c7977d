//! Gives the sanitizer's findings as the data that a result holds.

use super::{TestText, portable, sanitizer, shared_image, warnings};
use crate::common::model::{Excess, Finding, SanitizerFault, SharedImage, Unportable, Warning};
use kernlit_parser::{Check, Span};
use kernlit_reports::{FindingPlace, ItemIds, PlaceRole, QuotedLine, SanitizerFinding};
use kernlit_sanitizer::{Location, SourceLine, WorkItem};

/// Those of `findings` that are the sanitizer's.
pub(super) fn of(findings: &[Finding], text: &TestText) -> Vec<SanitizerFinding> {
    let as_data = |finding: &Finding| match finding {
        Finding::Sanitizer(found) => Some(of_fault(found, sanitizer::fault(found, text).message)),
        Finding::SharedImage(shared) => Some(of_shared_image(shared, text)),
        Finding::Unportable(found) => Some(of_unportable(found, text)),
        _ => None,
    };
    findings.iter().filter_map(as_data).collect()
}

/// It is `None` unless the warning is about a fault that the sanitizer has found.
pub fn warning_as_data(warning: &Warning) -> Option<SanitizerFinding> {
    let Warning::SameValueRace(found) = warning else {
        return None;
    };
    Some(SanitizerFinding {
        warning: Some(warning.kind().name().into()),
        ..of_fault(found, warnings::same_value_race(found))
    })
}

fn of_fault(found: &SanitizerFault, message: String) -> SanitizerFinding {
    let (fault, problem) = (&found.fault, &found.fault.problem);
    let mut places = vec![in_source(PlaceRole::Place, &fault.at)];
    places.extend(
        problem
            .other_place()
            .map(|at| in_source(PlaceRole::Other, at)),
    );
    places.extend(fault.calls.iter().map(|at| in_source(PlaceRole::Call, at)));
    let ids = |item: &WorkItem| ItemIds {
        global: item.global.clone(),
        local: item.local.clone(),
        group: item.group.clone(),
    };
    let items = [&fault.item].into_iter().chain(problem.other_item());
    SanitizerFinding {
        check: problem.check().name().into(),
        message,
        warning: None,
        kernel: found.kernel.clone(),
        function: fault.function.clone(),
        object: problem.object().map(String::from),
        places,
        items: items.map(ids).collect(),
        count: Some(fault.count),
    }
}

fn of_shared_image(shared: &SharedImage, text: &TestText) -> SanitizerFinding {
    SanitizerFinding {
        check: Check::Races.name().into(),
        message: shared_image::words(shared).message,
        kernel: shared.kernel.clone(),
        function: shared.kernel.clone(),
        object: Some(shared.writer.clone()),
        places: vec![
            in_header(PlaceRole::Place, shared.span, text),
            in_header(PlaceRole::Other, shared.readers_span, text),
        ],
        ..Default::default()
    }
}

fn of_unportable(found: &Unportable, text: &TestText) -> SanitizerFinding {
    SanitizerFinding {
        check: Check::Portable.name().into(),
        message: portable::words(found, text).message,
        kernel: found.kernel.clone(),
        function: found.function().into(),
        object: match &found.excess {
            Excess::ConstantBytes { name, .. } => Some(name.clone()),
            _ => None,
        },
        places: vec![match found.location() {
            Some(at) => in_source(PlaceRole::Place, at),
            None => in_header(PlaceRole::Place, found.span, text),
        }],
        ..Default::default()
    }
}

fn in_source(role: PlaceRole, at: &Location) -> FindingPlace {
    let quoted = |line: &SourceLine| QuotedLine {
        file: line.file.clone(),
        line: line.number,
        text: line.text.clone(),
    };
    FindingPlace {
        role,
        at: quoted(&at.line),
        in_macro: at.in_macro.as_ref().map(quoted),
    }
}

fn in_header(role: PlaceRole, span: Span, text: &TestText) -> FindingPlace {
    let line = SourceLine::of(text.name(), text.source().text(), text.line(span));
    let in_macro = None;
    in_source(role, &Location { line, in_macro })
}
