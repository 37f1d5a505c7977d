//! Gathers the coverage of a run.
//!
//! A case is counted only after it has passed, by a request of its own. So nothing that goes wrong
//! here can change a verdict, and what a failing case ran is never taken for tested.

use super::task::Task;
use crate::common::model::{
    CaseCounts, CodeOutline, Finding, NotCounted, ProgramChoice, TestSource, Trial, WorkerFailure,
    protocol::Phase,
};
use crate::common::sys::files;
use crate::parent::client::{Answer, Care, Client, Fact, NoReply, Order};
use crate::parent::judge;
use crate::parent::locking::locked;
use kernlit_reports::coverage::{Coverage, LeftOut, RunCoverage};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// What one task adds to the coverage. Its files have the names that its test knows them by.
#[derive(Debug, Default)]
pub struct TaskCounts {
    pub counts: Coverage,
    /// Why some or all of its runs were not counted.
    pub left_out: Option<String>,
}

/// All supervisors of a run add to this one sum, so memory does not grow with the cases.
pub struct Collector {
    /// The project's root, without links.
    root: PathBuf,
    sum: Mutex<RunCoverage>,
    programs: Mutex<HashMap<ProgramKey, ProgramState>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ProgramKey {
    device: usize,
    file: usize,
    choice: ProgramChoice,
}

#[derive(Default)]
struct ProgramState {
    /// Why it cannot be counted. A compiler that hangs then costs one timeout, and not one for each
    /// case.
    obstacle: Option<String>,
}

impl ProgramKey {
    fn of(task: Task) -> Self {
        ProgramKey {
            device: task.run.index,
            file: task.active.job.file_number,
            choice: task.order().point.program,
        }
    }
}

impl Collector {
    pub fn new(root: &Path) -> Self {
        Collector {
            root: root.into(),
            sum: Mutex::default(),
            programs: Mutex::default(),
        }
    }

    pub fn finish(&self) -> RunCoverage {
        std::mem::take(&mut locked(&self.sum))
    }

    /// Adds all code of the task's programs as not run, unless another task has done so.
    pub fn add_outline(&self, client: &mut Client, task: Task) -> Result<(), NoReply> {
        match locked(&self.programs).entry(ProgramKey::of(task)) {
            Entry::Vacant(new) if task.active.job.broken.is_none() => {
                new.insert(Default::default())
            }
            _ => return Ok(()),
        };
        match ask(client, task.order(), |CodeOutline(code)| code)? {
            Ok(code) => self.add_counts(&task.active.job.test, &code),
            Err(reason) => {
                let reason = judge::not_counted(&reason, task.id, &task.active.text);
                self.leave_out(task, reason, true);
            }
        }
        Ok(())
    }

    /// Counts a task that has passed: each of its `trials`, or else its one run.
    pub fn count(
        &self,
        client: &mut Client,
        task: Task,
        trials: Vec<Option<Trial>>,
    ) -> Result<TaskCounts, NoReply> {
        let mut counted = TaskCounts::default();
        if task.case.number == 0 || task.case.settings.expect_test_fail {
            return Ok(counted);
        }
        let key = ProgramKey::of(task);
        let known = locked(&self.programs)
            .get(&key)
            .map(|program| program.obstacle.clone());
        counted.left_out = known.flatten();
        for trial in trials {
            if counted.left_out.is_some() {
                break;
            }
            if task.run.stop.is_raised() {
                return Err(NoReply::Stopped);
            }
            let mut order = task.order();
            order.point.trial = trial;
            match ask(client, order, |CaseCounts(counts)| counts)? {
                Ok(counts) => counted.counts.add(&counts),
                Err(reason) => {
                    counted.left_out =
                        Some(judge::not_counted(&reason, task.id, &task.active.text));
                    if is_of_program(&reason)
                        && let Some(program) = locked(&self.programs).get_mut(&key)
                    {
                        program.obstacle.clone_from(&counted.left_out);
                    }
                }
            }
        }
        Ok(counted)
    }

    pub fn add(&self, task: Task, counted: TaskCounts) {
        self.add_counts(&task.active.job.test, &counted.counts);
        if let Some(reason) = counted.left_out {
            self.leave_out(task, reason, false);
        }
    }

    fn leave_out(&self, task: Task, reason: String, is_unread: bool) {
        locked(&self.sum).left_out.insert(LeftOut {
            file: task.active.job.test.name.clone(),
            reason,
            is_unread,
        });
    }

    /// Each file is named by where it really is, so that two ways to it make one file.
    fn add_counts(&self, test: &TestSource, counts: &Coverage) {
        for (name, file) in &counts.files {
            let path = test.path_of_source(name);
            let name = files::name_from(&self.root, &path);
            let mut sum = locked(&self.sum);
            if !sum.counts.files.contains_key(&name)
                && let Some(Ok(text)) = path.is_file().then(|| files::read_text(&path))
            {
                sum.texts.insert(name.clone(), text);
            }
            sum.counts.files.entry(name).or_default().add(file);
        }
    }
}

/// A crash or a hang counts at once. A retry that went well would mark the case as flaky.
fn ask<T: Fact>(
    client: &mut Client,
    mut order: Order,
    unpack: impl Fn(T) -> Result<Coverage, NotCounted>,
) -> Result<Result<Coverage, NotCounted>, NoReply> {
    // The request may include a build.
    order.timeout = order.timeout.max(order.build_timeout);
    order.care = Care::Hasty(order.timeout);
    let told = match client.ask(&order)? {
        Answer::Told(fact) => unpack(fact),
        Answer::Observed(observation) => Err(match judge::leading_finding(&observation.outcome) {
            Some(finding) => NotCounted::Stopped(finding.clone().into()),
            None => NotCounted::Differs,
        }),
    };
    // What went wrong with counters must not reach the next case.
    if matches!(told, Err(NotCounted::Stopped(_) | NotCounted::Differs)) {
        drop(client.hand_back_worker());
    }
    Ok(told)
}

fn is_of_program(reason: &NotCounted) -> bool {
    use WorkerFailure::{Died, TimedOut};
    match reason {
        NotCounted::Program(_) => true,
        NotCounted::Stopped(finding) => matches!(
            &**finding,
            Finding::WorkerFailed(Died { phase, .. } | TimedOut { phase, .. })
                if matches!(phase, Phase::Instrumenting)
        ),
        NotCounted::Differs => false,
    }
}
