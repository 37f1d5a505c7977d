//! Concludes whose fault it is that a compiler has refused a program.

use super::conclusion::Conclusion;
use super::experiment::{OWN, UNOPTIMISED};
use super::inquiry::Inquiry;
use super::run_end::RunEnd;
use crate::common::model::Finding;
use crate::parent::judge;
use kernlit_reports::Suspect;
use kernlit_sanitizer::LibertyKind;
use regex::Regex;
use std::sync::LazyLock;

impl Inquiry<'_> {
    /// It is `None` if nothing in the program explains the refusal, so that it is like a crash.
    pub fn of_rejection(&self) -> Option<Conclusion> {
        let builds = |end: RunEnd| !end.is_of_compiler() && end != RunEnd::Inconclusive;
        let Some(built) = self.others().find(|run| builds(run.end)) else {
            return Some(self.of_rejection_everywhere());
        };
        if built.plan.side == UNOPTIMISED {
            return None;
        }
        let side = &self.sides[built.plan.side].name;
        let offered = &self.sides[OWN].side.device.facts;
        let is_offered = |name: &String| {
            let feature = name.replace("cl_khr_", "__opencl_c_");
            offered.extensions.contains(name) || offered.features.contains(&feature)
        };
        let mut needed = self.programs().iter().flat_map(|own| &own.extensions);
        if let Some(name) = needed.find(|name| !is_offered(name)) {
            return Some(Conclusion::new(
                Suspect::Kernel,
                format!(
                    "it builds {side}, but uses {name}, which this device lacks; \
                     `require_device_extensions: {name}` skips the case here"
                ),
            ));
        }
        let unlinked = self.programs().iter().flat_map(|own| &own.unlinked).next();
        let doubt = match unlinked {
            Some(name) => format!("`{name}` has no body or is only `inline`, so it need not link"),
            None if self.has_error_in_source() => {
                "that compiler may accept more than OpenCL C has; try the same -cl-std on both"
                    .into()
            }
            None if self.programs().is_empty() => "its source was not read".into(),
            None if self.has_liberty(LibertyKind::Vendor) => {
                "it uses a name or a pragma of one compiler".into()
            }
            None => return None,
        };
        Some(Conclusion::unknown(format!(
            "it builds {side}, but {doubt}"
        )))
    }

    fn of_rejection_everywhere(&self) -> Conclusion {
        let mut others = self.others().filter(|run| !self.is_on_own_device(run));
        if others.any(|run| run.end == RunEnd::Rejected) {
            return Conclusion::new(Suspect::Kernel, "no compiler builds it");
        }
        match self.has_error_in_source() {
            true => Conclusion::new(
                Suspect::Kernel,
                "the compiler names a mistake in its source, and no other device was there to ask",
            ),
            false => Conclusion::unknown("the build of another device's compiler is missing"),
        }
    }

    /// Whether the log has an error with a line and a column, as only a front end gives.
    fn has_error_in_source(&self) -> bool {
        static PLACE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"error: .*:\d+:\d+|:\d+:\d+: (fatal )?error").unwrap());
        let lead = judge::leading_finding(self.outcome);
        matches!(lead, Some(Finding::Build { log, .. }) if PLACE.is_match(log))
    }
}
