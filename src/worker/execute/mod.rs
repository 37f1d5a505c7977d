//! Builds a program and runs its cases, inside a worker.

mod arguments;
mod build;
mod call;
mod case;
mod check;
mod describe;
mod launch;
mod memory;
mod options;
mod outcome;
mod proposal;
mod reference;
mod scope;
mod shapes;
mod signature;
mod sizing;

pub use describe::{Description, KernelDescription, TypeFacts};
pub use outcome::{CaseTimes, Health, Outcome};
pub use proposal::{Change, Edit, Proposal};
pub use signature::{Parameter, ParameterKind};
pub use sizing::SweptSize;

use crate::common::model::{DeviceFacts, Parsed, TestSource};
use crate::worker::opencl::Context;
use build::Built;
use kernlit_parser::{Case, Span};
use kernlit_reports::Status;
use memory::Spares;
use outcome::Stop;
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

/// The settings of a run that bear on one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CaseOptions {
    pub no_guards: bool,
    pub sweep: bool,
    pub bless: bool,
    /// Only finds out whether a case would skip. Any other outcome means nothing.
    pub is_dry: bool,
    /// In the header's syntax, as is `global_size`.
    pub local_size: Option<String>,
    pub global_size: Option<String>,
    pub max_local_size: Option<u64>,
}

/// Which of a file's programs is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildChoice {
    pub variant: usize,
    pub non_uniform: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BuildReport {
    pub outcome: Outcome,
    pub log: String,
}

/// What a case is doing, for the message if it never ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    Running { kernel: String },
    Preparing,
    Comparing,
}

struct Loaded {
    test: Arc<TestSource>,
    parsed: Parsed,
}

impl Loaded {
    fn line(&self, span: Span) -> u32 {
        self.parsed.source.line(span.start as usize) as u32
    }

    fn outcome(&self, stop: Stop) -> Outcome {
        match stop {
            Stop::Skip(reason) => Outcome::new(Status::Skip, reason),
            Stop::Mistake(mistake) => {
                let detail = mistake.render(&self.test.name, &self.parsed.source);
                Outcome {
                    line: self.line(mistake.span),
                    detail,
                    ..Outcome::new(Status::Error, mistake)
                }
            }
            Stop::Failure {
                span,
                message,
                detail,
                health,
            } => Outcome {
                line: self.line(span),
                detail,
                health,
                ..Outcome::new(Status::Fail, message)
            },
        }
    }
}

/// One device, and the program that was last built for it.
pub struct Executor {
    pub context: Context,
    pub facts: DeviceFacts,
    /// The user's working directory. A build leaves it for the test's folder.
    home: PathBuf,
    loaded: Option<Loaded>,
    built: Option<Built>,
    spares: Spares,
}

/// All that one case works with.
struct Bench<'a> {
    context: &'a Context,
    facts: &'a DeviceFacts,
    loaded: &'a Loaded,
    built: &'a Built,
    spares: &'a Spares,
    case: &'a Case,
    options: &'a CaseOptions,
    announce: &'a dyn Fn(Step),
    times: Cell<CaseTimes>,
}

impl Executor {
    pub fn new(context: Context, facts: DeviceFacts) -> Self {
        Executor {
            context,
            facts,
            home: std::env::current_dir().unwrap_or_default(),
            loaded: None,
            built: None,
            spares: Spares::default(),
        }
    }

    /// `test` is `None` for the file of the last build.
    pub fn build(&mut self, test: Option<Arc<TestSource>>, choice: BuildChoice) -> BuildReport {
        self.built = None;
        if let Some(test) = test {
            self.loaded = test.parse().ok().map(|parsed| Loaded { test, parsed });
        }
        let Some(loaded) = &self.loaded else {
            return BuildReport {
                outcome: out_of_turn(),
                log: String::new(),
            };
        };
        let (report, built) = build::build(self, loaded, choice);
        self.built = built;
        report
    }

    fn bench<'a>(
        &'a self,
        case: usize,
        options: &'a CaseOptions,
        announce: &'a dyn Fn(Step),
    ) -> Option<Bench<'a>> {
        let (loaded, built) = (self.loaded.as_ref()?, self.built.as_ref()?);
        let case = loaded.parsed.file.variants[built.variant].cases.get(case)?;
        Some(Bench {
            context: &self.context,
            facts: &self.facts,
            loaded,
            built,
            case,
            options,
            announce,
            spares: &self.spares,
            times: Cell::default(),
        })
    }

    /// The sizes of a case's sweep, or else the one outcome of the whole case.
    pub fn sweep_sizes(
        &self,
        case: usize,
        options: &CaseOptions,
    ) -> Result<Vec<SweptSize>, Box<Outcome>> {
        let bench = self.bench(case, options, &drop).ok_or_else(out_of_turn)?;
        sizing::sweep(&bench).map_err(|stop| bench.loaded.outcome(stop).into())
    }

    pub fn run(
        &self,
        case: usize,
        size: Option<&SweptSize>,
        options: &CaseOptions,
        announce: &dyn Fn(Step),
    ) -> Outcome {
        self.bench(case, options, announce)
            .map_or_else(out_of_turn, |bench| case::run(&bench, size))
    }

    /// The kernels of the last build.
    pub fn describe(&self) -> Option<Description> {
        Some(describe::describe(self, self.built.as_ref()?))
    }
}

fn out_of_turn() -> Outcome {
    Outcome::new(
        Status::Error,
        "the worker has no program for this case, which is a bug in kernlit",
    )
}
