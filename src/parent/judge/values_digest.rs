//! Sums up the values with which a case failed, so that a report can compare two devices.

use super::{TestText, words};
use crate::common::digest::Digest;
use crate::common::model::Finding;

/// `None` if no finding is about values. The others may be in a driver's own words.
pub(super) fn of(findings: &[Finding], text: &TestText) -> Option<String> {
    let of_finding = |finding: &Finding| match finding {
        Finding::WrongValues(wrong) => Some(wrong.fingerprint),
        Finding::Overwritten(_)
        | Finding::CheckFailed(_)
        | Finding::LoopUnfinished { .. }
        | Finding::Pending(_) => {
            let said = words(finding, text);
            let digest = Digest::default().with(said.message).with(said.detail);
            Some(digest.value())
        }
        _ => None,
    };
    let mut all = None;
    for part in findings.iter().filter_map(of_finding) {
        all = Some(all.unwrap_or(Digest::default()).with(part.to_le_bytes()));
    }
    all.map(|digest| digest.to_string())
}
