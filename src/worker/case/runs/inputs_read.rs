//! Shows a failed case's wrong values with the inputs that their formulas read.

use super::DeviceRuns;
use crate::common::model::Finding;

impl DeviceRuns<'_, '_> {
    pub fn add_inputs_read(&self, findings: &mut [Finding]) {
        if !self.context.point.expected.follows_header() {
            return;
        }
        // The named buffers are those of the last run, which need not be the one that is reported.
        let is_steady = !matches!(findings.first(), Some(Finding::Unsteady(_)));
        for finding in findings {
            let Finding::WrongValues(wrong) = finding else {
                continue;
            };
            let history = &self.launches[wrong.launch];
            let read = |buffer: usize| {
                let bytes = history.named_in_search.get(&buffer).filter(|_| is_steady);
                bytes.cloned().ok_or(Finding::NotLaunched)
            };
            if let Some(turn) = history.last_checked {
                self.plan.add_inputs_read(wrong, turn, &read);
            }
        }
    }
}
