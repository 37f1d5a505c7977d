//! Runs a case without the sanitizer, once its instrumented program has crashed.
//!
//! Such a crash may well be the compiler's, so it never fails a case. The plain run can do that, and
//! otherwise the case is skipped.

use super::{Answer, Client, Fact, NoReply, Order};
use crate::common::model::protocol::Phase;
use crate::common::model::{
    Finding, NotSanitized, PassChoice, ProgramChoice, TestSource, WorkerFailure,
};
use crate::parent::judge::Observation;
use log::debug;
use std::sync::Arc;

pub(super) struct CrashedBuild {
    test: Arc<TestSource>,
    program: ProgramChoice,
    crash: Crash,
}

#[derive(Clone)]
struct Crash {
    finding: Finding,
    /// The start of what the driver printed.
    stderr: String,
}

impl Crash {
    fn of_instrumented(observation: &Observation) -> Option<Self> {
        let finding = observation.outcome.findings.first()?;
        let has_died = matches!(
            finding,
            Finding::WorkerFailed(WorkerFailure::Died {
                phase: Phase::Instrumenting | Phase::RunningInstrumented(_),
                is_from_outside: false,
                ..
            })
        );
        (has_died || observation.outcome.has_instrumented_fault).then(|| Crash {
            finding: finding.clone(),
            stderr: observation.stderr.clone(),
        })
    }
}

impl Client {
    pub(super) fn ask_despite_sanitizer<T: Fact>(
        &mut self,
        order: &Order,
    ) -> Result<Answer<T>, NoReply> {
        let is_sanitizer = |pass: &PassChoice| matches!(pass, PassChoice::Sanitize(_));
        let must_be_guarded = order.point.is_untrusted || order.point.is_suspect;
        if must_be_guarded
            || !T::NEEDS_BUILD
            || !order.instrumenting.passes.iter().any(is_sanitizer)
        {
            return self.ask_until_sure(order);
        }
        let (test, program) = (&order.job.test, order.point.program);
        let crash = match &self.crashed_build {
            Some(known) if Arc::ptr_eq(&known.test, test) && known.program == program => {
                known.crash.clone()
            }
            _ => {
                let observation = match self.ask_until_sure(order)? {
                    Answer::Observed(observation) => observation,
                    told => return Ok(told),
                };
                let Some(crash) = Crash::of_instrumented(&observation) else {
                    return Ok(Answer::Observed(observation));
                };
                if observation.whole_file {
                    let (test, crash) = (test.clone(), crash.clone());
                    self.crashed_build = Some(CrashedBuild {
                        test,
                        program,
                        crash,
                    });
                }
                crash
            }
        };
        debug!(
            "{}: runs plainly, since the instrumented program has crashed",
            order.case.id
        );
        let mut plain = order.clone();
        plain
            .instrumenting
            .passes
            .retain(|pass| !is_sanitizer(pass));
        let mut answer = self.ask_until_sure(&plain)?;
        if let Answer::Observed(observation) = &mut answer
            && observation.outcome.findings.is_empty()
        {
            let reason = NotSanitized::Stopped(crash.finding.into());
            observation.outcome.findings = vec![Finding::NotSanitized(reason)];
            observation.stderr = crash.stderr;
        }
        Ok(answer)
    }
}
