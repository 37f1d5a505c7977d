//! Makes the transcript of one case, by resolving its launches as a run would.
//!
//! A kernel is launched only where a formula or an `until` needs what it leaves.

mod alone;
mod declared;
mod launch;
mod named;
mod walk;

pub use alone::alone;

use super::case::CaseRunner;
use super::launch::resolve::{CaseContext, CasePlan};
use super::launch::{check, run};
use super::program;
use super::values::fill;
use crate::common::model::transcript::{
    Omission, Premise, TranscribedProgram, TranscribedStage, Transcript, marks,
};
use crate::common::model::{Fill, Finding, Rounds, protocol};
use kernlit_parser::{Case, Launch, Layout, Scalar};
use std::path::Path;
use walk::Walk;

/// `home` is the user's working directory.
pub fn on_device(runner: &CaseRunner, home: &Path) -> Result<Transcript, Finding> {
    let mut programs = program::transcribed(runner.test, runner.point.program, home)?;
    for ready in &runner.programs {
        programs[ready.number].has_variables = ready.built.has_variables;
    }
    let facts = runner.program_facts();
    of_case(runner.context(&facts), programs, Some(runner))
}

fn of_case(
    context: CaseContext,
    programs: Vec<TranscribedProgram>,
    runner: Option<&CaseRunner>,
) -> Result<Transcript, Finding> {
    let plan = CasePlan::new(context)?;
    let walk = |fill| Walk::through(context, &plan, &programs, runner, fill);
    let (mut transcript, has_read_device) = walk(Fill::Poison)?;
    if context.case.settings.expect_test_fail
        && transcript.launches().all(|it| it.outputs.is_empty())
    {
        return Err(check::nothing_to_differ(context.case));
    }
    if has_read_device {
        let (other, _) = walk(Fill::OtherPoison)?;
        keep_what_is_steady(&mut transcript, other);
    }
    let fills_of = |scalar| usual_fills().map(move |fill| fill::bits(fill, 0, scalar));
    transcript.fills = Vec::from_iter(Scalar::ALL.map(|ty| (ty, fills_of(ty).collect())));
    transcript.local_filler = run::LOCAL_FILLER.into();
    transcript.programs = programs;
    Ok(transcript)
}

/// Which of the case's programs the launch has.
fn program_number(case: &Case, launch: &Launch) -> usize {
    let added = launch.added_options();
    let number = case.added_options().iter().position(|own| *own == added);
    number.expect("a case has the options of each of its launches")
}

fn usual_fills() -> impl Iterator<Item = Fill> {
    (0..Rounds::default().count()).map(Fill::of_round)
}

/// `other` was made with another fill. If it gives and expects the same, then no formula depends
/// on a component that differs between the two. Otherwise its values need just these bytes.
fn keep_what_is_steady(transcript: &mut Transcript, mut other: Transcript) {
    let (mut ours, theirs) = (
        take_premises(&mut transcript.stages),
        take_premises(&mut other.stages),
    );
    let is_steady = protocol::frame(&transcript.stages) == protocol::frame(&other.stages);
    if !is_steady {
        transcript.omissions.push(Omission::Unsteady);
    }
    for (premise, other) in ours.iter_mut().flatten().zip(theirs.iter().flatten()) {
        if is_steady && premise.buffer == other.buffer && premise.bytes != other.bytes {
            let layout = Layout::new(&transcript.buffers[premise.buffer].memory.ty);
            let count = premise.bytes.len() / layout.size * layout.width();
            let places = (0..count).map(|index| layout.place(index));
            let differ = places.map(|at| at.bits_in(&premise.bytes) != at.bits_in(&other.bytes));
            premise.marks = Vec::from_iter(differ.map(|is| u8::from(is) * marks::ANY)).into();
        }
    }
    for (place, premises) in premises_in(&mut transcript.stages).zip(ours) {
        *place = premises;
    }
}

fn take_premises(stages: &mut [TranscribedStage]) -> Vec<Vec<Premise>> {
    premises_in(stages).map(std::mem::take).collect()
}

fn premises_in(stages: &mut [TranscribedStage]) -> impl Iterator<Item = &mut Vec<Premise>> {
    let iterations = stages.iter_mut().flat_map(|stage| &mut stage.iterations);
    let launches = iterations.flat_map(|iteration| &mut iteration.launches);
    launches.map(|launch| &mut launch.premises)
}
