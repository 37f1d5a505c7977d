//! Runs a case that has passed once more, only to count what it runs.

use super::CaseRunner;
use super::runs::DeviceRuns;
use crate::common::model::{CaseTimes, Finding, NotCounted};
use crate::worker::launch::resolve::CasePlan;
use crate::worker::program::InstrumentedProgram;
use kernlit_reports::coverage::Coverage;

impl CaseRunner<'_> {
    /// `counting` has the program of each launch as the counting pass has made it.
    pub fn count(&self, counting: &[&InstrumentedProgram]) -> Result<Coverage, NotCounted> {
        let stopped = |finding: Finding| NotCounted::Stopped(finding.into());
        let programs = self.program_facts();
        let context = self.context(&programs);
        let plan = CasePlan::new(context).map_err(stopped)?;
        let times = &mut CaseTimes::default();
        let runs = DeviceRuns::new(self, context, &plan, None, times);
        let (ran, sighting) = runs.run_instrumented(counting);
        if ran.map_err(stopped)?.has_failed(self.case) {
            return Err(NotCounted::Differs);
        }
        Ok(sighting.coverage.unwrap_or_default())
    }
}
