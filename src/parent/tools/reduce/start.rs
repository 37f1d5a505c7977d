//! Makes the first specimen of a failing case, and finds the sides that pass it.

use super::Refusal;
use super::specimen::{Accepted, Program, Specimen};
use super::text::Frame;
use crate::common::model::transcript::{FlatProgram, Flattened, ProgramCode, Transcript};
use crate::common::model::{Expected, Finding, Instrumenting};
use crate::common::parallel;
use crate::common::sys::files;
use crate::parent::client::{Answer, Care, Client, NoReply, Order, StopFlag};
use crate::parent::judge::{self, Observation, TestText};
use crate::parent::settings::Settings;
use crate::parent::tools::sides::{self, Side};
use crate::parent::tools::symptom::Symptom;
use clc::options::Options;
use itertools::Itertools;
use kernlit_parser::{HeaderKey, HeaderWriter};
use kernlit_reducer::Code;
use kernlit_reports::{Status, TestId};
use std::time::Duration;

/// A case whose loops come to more launches is refused.
const MAX_LAUNCHES: usize = 10_000;
/// Where a case hangs, the other sides get no longer than this.
const TIME_FOR_OTHERS: Duration = Duration::from_secs(10);

/// The case as the user has written it.
pub struct Original<'a> {
    pub order: &'a Order<'a>,
    pub id: &'a TestId,
    pub settings: &'a Settings,
    pub stop: &'a StopFlag,
}

/// What another side makes of the original.
pub struct Opinion {
    pub side: Side,
    pub status: Status,
}

impl Original<'_> {
    pub fn message_of(&self, observation: &Observation) -> String {
        judge::verdict(observation, &TestText::new(&self.order.job.test))
            .words
            .message
    }

    /// Calls `work` with the original's order for another side.
    fn on<T>(&self, side: &Side, work: impl FnOnce(&mut Client, &mut Order) -> T) -> T {
        let job = side.job(self.order.job);
        let mut order = Order::new(&job, self.order.case, &side.device, &self.settings.terms);
        order.instrumenting = Instrumenting::default();
        order.point.swept.clone_from(&self.order.point.swept);
        order.point.trial.clone_from(&self.order.point.trial);
        let mut client = Client::new(&side.device, self.settings.worker_memory, self.stop);
        let done = work(&mut client, &mut order);
        client.dismiss_worker();
        done
    }

    /// Asks all other sides at once. One whose worker cannot start has an error.
    pub fn opinions(&self, failing: &Side, symptom: &Symptom) -> Vec<Opinion> {
        let devices = sides::allowed_devices(self.settings, self.stop);
        let ask = |side: Side| {
            let observed = self.on(&side, |client, order| {
                if let Symptom::Hang { .. } = symptom {
                    order.care = Care::Hasty(TIME_FOR_OTHERS);
                }
                client.run(order)
            });
            let status = observed.map_or(Status::Error, |own| judge::status(&own.outcome));
            Opinion { side, status }
        };
        parallel::map(Side::all_but(&failing.device, &devices).into_iter(), ask)
    }

    /// The first has its macros expanded. The second is as it was written, for a failure that
    /// needs them. Neither has a launch if the build is what fails.
    pub fn specimens(
        &self,
        client: &mut Client,
        has_built: bool,
        passing: &[Side],
    ) -> Result<Vec<Specimen>, Refusal> {
        let programs = match client.ask::<Flattened>(self.order)? {
            Answer::Told(Flattened(Ok(programs))) => programs,
            Answer::Told(Flattened(Err(finding))) => return Err(self.unreadable(&finding.into())),
            Answer::Observed(observation) => return Err(self.unreadable(&observation)),
        };
        let mut specimen = Specimen::default();
        if has_built {
            let transcript = self.transcript(client, passing)?;
            let launches = transcript
                .written_out(MAX_LAUNCHES)
                .ok_or(Refusal::TooManyLaunches(MAX_LAUNCHES))?;
            launches
                .into_iter()
                .for_each(|launch| specimen.add_launch(launch));
            specimen.buffers = transcript.buffers;
        }
        let settings = &self.order.case.settings;
        let whole = settings.allowed_checks.iter().map(|check| (check, None));
        let named = settings
            .acceptances
            .iter()
            .map(|own| (own.check, Some(own.name.value.clone())));
        let accepted = whole.chain(named).map(|(check, name)| Accepted {
            check: check.name(),
            name,
        });
        specimen.acceptances = accepted.collect();
        let with = |programs: Option<Vec<Program>>| {
            let mut specimen = Specimen {
                programs: programs?,
                ..specimen.clone()
            };
            specimen.tidy();
            Some(specimen)
        };
        let forms = [
            programs.iter().map(expanded).collect(),
            programs.iter().map(as_written).collect(),
        ];
        let specimens = Vec::from_iter(forms.into_iter().filter_map(with));
        if specimens.is_empty() {
            Err(Refusal::NoSource)
        } else {
            Ok(specimens)
        }
    }

    fn unreadable(&self, observation: &Observation) -> Refusal {
        Refusal::Unreadable(self.message_of(observation))
    }

    /// A formula may need a launch that crashes here. Then a side that passes must run that, or else
    /// the formulas are left out.
    fn transcript(&self, client: &mut Client, passing: &[Side]) -> Result<Transcript, Refusal> {
        let mut order = self.order.clone();
        order.instrumenting = Instrumenting::default();
        let mut answer = client.ask::<Transcript>(&order)?;
        if let (Answer::Observed(_), Some(side)) = (&answer, passing.first()) {
            answer = self.on(side, |client, order| client.ask(order))?;
        }
        if let Answer::Observed(_) = answer {
            order.point.expected = Expected::Nothing;
            answer = client.ask(&order)?;
        }
        match answer {
            Answer::Told(transcript) => Ok(transcript),
            Answer::Observed(observation) => Err(self.unreadable(&observation)),
        }
    }

    /// All of the header that no step changes, but for its introduction.
    pub fn frame(&self, failure: &Observation) -> Frame {
        let (job, settings) = (self.order.job, &self.order.case.settings);
        let (mut needs, mut conditions) = (HeaderWriter::default(), HeaderWriter::default());
        let versions = [
            (HeaderKey::ClcVersionMin, job.needs.clc_version_min),
            (HeaderKey::ClcVersionMax, job.needs.clc_version_max),
        ];
        for (key, version) in versions {
            version
                .into_iter()
                .for_each(|version| needs.entry(key, version.0));
        }
        if job.needs.image_support {
            needs.entry(HeaderKey::NeedImageSupport, true);
        }
        let lists = [
            (
                HeaderKey::RequireDeviceExtensions,
                &settings.device_extensions,
            ),
            (HeaderKey::RequireDeviceFeatures, &settings.device_features),
        ];
        for (key, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            needs.entry(key, names.iter().join(" "));
        }
        if let Some(Finding::NotPrinted { line, .. }) = judge::leading_finding(&failure.outcome) {
            let all = settings
                .expect_stdout
                .iter()
                .filter(|own| own.value == *line);
            all.for_each(|_| conditions.expect_stdout(line));
        }
        let variant = job
            .test
            .parse()
            .ok()
            .map(|mut parsed| parsed.file.variants.swap_remove(job.variant));
        let source_types = variant.into_iter().flat_map(|own| own.config.source_types);
        Frame {
            introduction: Vec::new(),
            needs,
            conditions,
            source_types: source_types.map(|name| name.value).collect(),
        }
    }
}

fn expanded(program: &FlatProgram) -> Option<Program> {
    Some(Program {
        code: Code::new(program.expanded.as_ref()?),
        options: Options::new(&program.written.options).flags().join(" "),
        folders: Vec::new(),
    })
}

fn as_written(program: &FlatProgram) -> Option<Program> {
    let ProgramCode::Source(source) = &program.written.code else {
        return None;
    };
    let folders = program.written.folders.iter();
    Some(Program {
        code: Code::new(source),
        options: program.written.options.clone(),
        folders: folders
            .map(|own| files::with_slashes(&own.to_string_lossy()))
            .collect(),
    })
}

impl From<NoReply> for Refusal {
    fn from(why: NoReply) -> Self {
        Refusal::NoReply(why)
    }
}
