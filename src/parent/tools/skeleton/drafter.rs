//! Finds the cases for the kernels of one program.
//!
//! All cases that wait for the device stand in one header, so each turn costs one set of builds.
//! Most programs need one turn.

use super::case::PlannedCase;
use super::confirming::Confirmer;
use super::draft::{Draft, search};
use super::{Build, add_start, header_name};
use crate::common::model::{Broken, Description, Expanded, TestSource, without_tag};
use crate::parent::client::{Answer, Client, Fact, NoReply, Order};
use crate::parent::config::Terms;
use crate::parent::judge::{self, TestText, Words};
use crate::parent::settings::Settings;
use crate::parent::suite::{self, Job};
use kernlit_parser::{HeaderWriter, WriteError, did_you_mean};
use kernlit_reports::text;
use std::mem::take;
use std::path::Path;

const MAX_TURNS: usize = 4;

const HIDDEN_KERNELS: &str =
    "if an #if hides it, give what the application defines, as in --build-options -DNAME";

/// Why there are no kernels to write cases for.
#[derive(Debug, thiserror::Error)]
pub enum NoKernels {
    #[error(transparent)]
    NoWorker(#[from] NoReply),
    #[error("{}", format!("{}\n{}", .0.message, .0.detail).trim_end())]
    NotBuilt(Words),
    #[error("there is no kernel in it; {HIDDEN_KERNELS}")]
    NoneAtAll,
    #[error("there is no kernel `{name}`; did you mean `{close}`?")]
    Misspelt { name: String, close: String },
    #[error("there is no kernel `{name}`; it has {known}; {HIDDEN_KERNELS}")]
    Unknown { name: String, known: String },
    #[error("no header can hold its test: {0}")]
    Unwritable(#[from] WriteError),
    #[error("no header can hold its test: {}", .0.message)]
    Unreadable(Broken),
    #[error("cannot make a temporary folder: {0}")]
    NoScratch(#[from] std::io::Error),
}

pub struct Drafter<'a> {
    pub build: &'a Build,
    /// Where a test would lie for which `build` holds. Nothing is written there.
    pub path: &'a Path,
    pub settings: &'a Settings,
}

impl Drafter<'_> {
    /// Gives one draft for each of the `wanted` kernels, or for all if none is.
    pub fn draft(
        &self,
        client: &mut Client,
        wanted: &[String],
    ) -> Result<(Description, Vec<Draft>), NoKernels> {
        let empty = self.job(self.test(self.build.empty_test()?))?;
        let mut description = with_only(self.ask(client, &empty)?, wanted)?;
        description
            .structs
            .retain(|name, _| header_name(name) == without_tag(name));
        let Expanded(source) = self.ask(client, &empty)?;
        let mut drafts = Vec::from_iter(
            description
                .kernels
                .iter()
                .map(|kernel| Draft::new(kernel, &description)),
        );
        for _ in 0..MAX_TURNS {
            search(&source, &description, &mut drafts);
            if drafts.iter().all(|draft| draft.waiting.is_empty()) {
                break;
            }
            self.try_waiting(client, &description, &mut drafts)?;
            self.probe_clean(client, &description, &mut drafts)?;
        }
        Ok((description, drafts))
    }

    fn try_waiting(
        &self,
        client: &mut Client,
        description: &Description,
        drafts: &mut [Draft],
    ) -> Result<(), NoKernels> {
        let waiting = taken_from(drafts, |draft| take(&mut draft.waiting));
        let cases = Vec::from_iter(waiting.iter().map(|(_, contender)| &contender.case));
        let job = self.job_of(&cases, description)?;
        let orders = self.orders(&job, client);
        let mut confirmer = Confirmer::new(client)?;
        for ((index, mut contender), mut order) in waiting.into_iter().zip(orders) {
            order.point.is_suspect = contender.suspicion.is_some();
            let reception = confirmer.confirm(order, &mut contender.case)?;
            drafts[index].receive(contender, reception);
        }
        Ok(())
    }

    /// This takes a header of its own, since the tolerances are known only now.
    fn probe_clean(
        &self,
        client: &mut Client,
        description: &Description,
        drafts: &mut [Draft],
    ) -> Result<(), NoKernels> {
        let clean = taken_from(drafts, |draft| take(&mut draft.clean));
        if clean.is_empty() {
            return Ok(());
        }
        let cases = Vec::from_iter(clean.iter().map(|(_, (contender, _))| &contender.case));
        let job = self.job_of(&cases, description)?;
        let orders = self.orders(&job, client);
        let mut confirmer = Confirmer::new(client)?;
        for ((index, (contender, seen)), order) in clean.into_iter().zip(orders) {
            match confirmer.unfollowed_inputs(order, &contender.case)? {
                Ok(unfollowed) => drafts[index].confirm(contender, seen, unfollowed),
                Err(objection) => drafts[index].refuse(contender, objection),
            }
        }
        Ok(())
    }

    /// One for each case of `job`.
    fn orders<'j>(&self, job: &'j Job, client: &Client) -> Vec<Order<'j>> {
        let order = |case| Order::new(job, case, &client.device, &self.terms());
        job.cases.iter().map(order).collect()
    }

    fn terms(&self) -> Terms {
        Terms::with_timeout(self.settings.terms.timeout)
    }

    /// Has these `cases`, and shares the program of the test before it.
    fn job_of(&self, cases: &[&PlannedCase], description: &Description) -> Result<Job, NoKernels> {
        let mut header = HeaderWriter::default();
        add_start(&mut header, self.build, description, cases);
        for case in cases {
            case.add_to(&mut header, 0, &[], description);
        }
        self.job(TestSource {
            keeps_program: true,
            ..self.test(header.finish()?)
        })
    }

    fn test(&self, text: String) -> TestSource {
        let (name, path) = (
            self.path.to_string_lossy(),
            self.settings.working_folder.join(self.path),
        );
        TestSource {
            run_options: self.settings.terms.build_options(),
            ..TestSource::of_text(&name, &path, text)
        }
    }

    fn job(&self, test: TestSource) -> Result<Job, NoKernels> {
        let mut jobs = suite::jobs_of(test, &Terms::default()).map_err(NoKernels::Unreadable)?;
        Ok(jobs.swap_remove(0))
    }

    fn ask<T: Fact>(&self, client: &mut Client, job: &Job) -> Result<T, NoKernels> {
        let orders = self.orders(job, client);
        match client.ask(&orders[0])? {
            Answer::Told(fact) => Ok(fact),
            Answer::Observed(obstacle) => {
                let verdict = judge::verdict(&obstacle, &TestText::new(&job.test));
                Err(NoKernels::NotBuilt(verdict.words))
            }
        }
    }
}

/// All that `take_list` takes from the drafts, each with the index of its own.
fn taken_from<T>(drafts: &mut [Draft], take_list: fn(&mut Draft) -> Vec<T>) -> Vec<(usize, T)> {
    let mut all = Vec::new();
    for (index, draft) in drafts.iter_mut().enumerate() {
        all.extend(take_list(draft).into_iter().map(|one| (index, one)));
    }
    all
}

/// Keeps the kernels that are `wanted`, or all if none is. There is then at least one.
fn with_only(mut description: Description, wanted: &[String]) -> Result<Description, NoKernels> {
    let names = Vec::from_iter(
        description
            .kernels
            .iter()
            .map(|kernel| kernel.name.as_str()),
    );
    if names.is_empty() {
        return Err(NoKernels::NoneAtAll);
    } else if let Some(missing) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        let name = missing.clone();
        return Err(match did_you_mean(missing, names.iter().copied()) {
            Some(close) => NoKernels::Misspelt {
                name,
                close: close.into(),
            },
            None => NoKernels::Unknown {
                name,
                known: text::first_few(&names, 20),
            },
        });
    }
    description
        .kernels
        .retain(|kernel| wanted.is_empty() || wanted.contains(&kernel.name));
    Ok(description)
}
