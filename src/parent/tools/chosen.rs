//! Chooses the one case, and the one point of it, that a tool works on.

use crate::common::model::Point;
use crate::parent::client::{Order, StopFlag};
use crate::parent::error::Error;
use crate::parent::session::{CaseSlot, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::{CaseOutline, Job, Suite};
use itertools::Itertools;
use kernlit_reports::text::{self, counted};
use kernlit_reports::{TestId, TestResult};

const HOW_TO_CHOOSE: &str = "give a test's id in place of the path, or use --filter";

pub struct ChosenCase<'s> {
    /// It has the size and the trial, if the case has several.
    pub order: Order<'s>,
    /// The index of its device among the session's.
    pub device: usize,
    /// With the size, if the case is swept.
    pub id: TestId,
    /// `None` if there was nothing to choose, so that nothing ran.
    pub result: Option<TestResult>,
    /// What the user should know of the choice, if there was one.
    pub note: Option<String>,
}

/// The suite's only case, or else the first that fails, at its failing size and its shrunk trial.
/// An only case that passes is taken at its last size and its first trial. The session keeps its
/// workers.
pub fn choose_case<'s>(
    session: &mut Session,
    suite: &'s Suite,
    settings: &Settings,
    stop: &StopFlag,
) -> Result<ChosenCase<'s>, Error> {
    let only = suite.cases_with_jobs().exactly_one().ok();
    let as_written = |session: &Session, (job, case): (&'s Job, &'s CaseOutline), device| {
        let order = Order::new(job, case, &session.devices[device], &settings.terms);
        ChosenCase {
            order,
            device,
            id: case.id.clone(),
            result: None,
            note: None,
        }
    };
    if let Some(only) = only.filter(|(_, case)| !case.is_swept() && !case.has_trials()) {
        return Ok(as_written(session, only, 0));
    }
    session.keep_workers();
    session.keep_points();
    let finished = session.run(suite, settings, stop, &mut |_| {})?;
    if stop.is_raised() {
        return Err(Error::interrupted_at("before a case was chosen"));
    }
    let at = |slot: CaseSlot, id: &TestId, point: &Point| {
        let mut all = suite.cases_with_jobs();
        let found = all.find(|(job, case)| CaseSlot::of(job, case, slot.device) == slot);
        let mut chosen = as_written(session, found.expect("it has run"), slot.device);
        let (name, device) = (id.to_string(), &session.devices[slot.device].report.name);
        let mut results = finished.run.results.iter();
        chosen.result = (results.find(|it| it.id == name && it.device == *device)).cloned();
        (chosen.id, chosen.order.point) = (id.clone(), point.clone());
        chosen
    };
    if let Some(first) = finished.failed.first() {
        let mut chosen = at(first.slot, &first.id, &first.point);
        let which = match finished.failed.len() {
            1 => "the only result that fails".into(),
            count => format!("the first of {count} results that fail"),
        };
        let mut note = format!("took {}, {which}", text::line(&first.id.to_string()));
        if finished.run.results.len() > 1 {
            note += &format!("; for another, {HOW_TO_CHOOSE}");
        }
        chosen.note = Some(note);
        return Ok(chosen);
    }
    let Some(only) = only else {
        let cases = counted(suite.cases().count(), "case");
        return Err(Error::usage(format!(
            "{cases} are selected, and none fails; to choose one, {HOW_TO_CHOOSE}"
        )));
    };
    let of_last_size = finished.passed.chunk_by(|a, b| a.id == b.id).next_back();
    let Some([passed, ..]) = of_last_size else {
        let reason = finished.run.results.first().map(|it| it.message.as_str());
        let (id, reason) = (&only.1.id, reason.unwrap_or_default());
        return Err(Error::no_device(format!(
            "{id} does not run here: {reason}"
        )));
    };
    let mut chosen = at(passed.slot, &passed.id, &passed.point);
    let mut note = format!(
        "nothing fails, so took {}",
        text::line(&passed.id.to_string())
    );
    if only.1.has_trials() {
        note += " at its first trial";
    }
    chosen.note = Some(note);
    Ok(chosen)
}
