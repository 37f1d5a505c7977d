//! Makes a case of each launch of one program.
//!
//! A case is kept only if its final text has passed a replay, or if the replay shows a fault of the
//! kernel's own. A launch that never ended is the exception, since it may take the machine down.

use super::body::Body;
use super::case::RecordedCase;
use super::draft::{Draft, MadeCase, RecordedProgram};
use super::obstacle::Obstacle;
use super::proving::{Fate, Prover};
use super::recording::{RecordedLaunch, Remark};
use super::replay::Replayer;
use super::store::Store;
use super::types::{Types, Typing};
use super::unset;
use crate::common::model::Description;
use kernlit_parser::{HeaderSection, HeaderWriter};
use kernlit_recorder::spool::Spool;

const CHANGES_NOTHING: &str = "this launch changed no output by more than its tolerance, so a \
    kernel that does nothing passes too";
const MAY_VARY: &str = "it uses the result of an atomic operation, so its outputs may vary \
    although its replays did not; if they do, add `unordered` or `_`";

const READS_PADDING: &str = "the kernel reads bytes that its parameters' types leave as padding, \
    so this test holds them";
const WRITES_PARTS: &str = "the kernel writes only a part of some values, so this test has its \
    new buffers as bytes";

/// One worker's hold on one program.
pub struct Maker<'a> {
    spool: &'a Spool,
    program: &'a RecordedProgram<'a>,
    replayer: &'a mut Replayer,
    is_exact: bool,
    /// The tokens of the program's text.
    source: Body,
    description: Description,
}

impl<'a> Maker<'a> {
    /// Has the worker build the program, whose files are in `store`.
    pub fn new(
        spool: &'a Spool,
        program: &'a RecordedProgram,
        store: &Store,
        replayer: &'a mut Replayer,
        is_exact: bool,
    ) -> Result<Self, Obstacle> {
        let mut header = HeaderWriter::default();
        header.section(HeaderSection::Config);
        header.append(&program.stored.config);
        header.section(HeaderSection::Test);
        let path = store.folder.join(format!("program-{}.cl", program.index));
        Ok(Maker {
            description: replayer.build(path, &header.finish()?)?,
            source: Body::whole(&program.stored.text),
            spool,
            program,
            replayer,
            is_exact,
        })
    }

    pub fn make(&mut self, recorded: &RecordedLaunch) -> MadeCase {
        let made = self.proven(recorded);
        // What another driver makes of a launch says nothing of the application's own.
        let is_abroad = !self.replayer.is_device_of(&recorded.launch);
        let is_worth_retrying = match &made {
            Ok((_, has_bug)) => *has_bug && is_abroad,
            Err(obstacle) => obstacle.may_pass() || is_abroad,
        };
        let omission = |obstacle| Remark::new(&recorded.launch.kernel, obstacle);
        MadeCase {
            case: made.map(|(case, _)| case).map_err(omission),
            is_worth_retrying,
        }
    }

    /// Each case was replayed in a test of its own, so the parser has yet to see them together.
    pub fn checked(&mut self, draft: Draft) -> Result<Draft, Obstacle> {
        if !draft.cases.is_empty() {
            self.replayer.load(&draft.text)?;
        }
        Ok(draft)
    }

    /// The case with its notes, and whether it fails for a bug of the kernel.
    fn proven(&mut self, recorded: &RecordedLaunch) -> Result<(RecordedCase, bool), Obstacle> {
        let mut case = self.case_of(recorded, Typing::Declared)?;
        if case.unfinished.is_some() {
            let case = not_replayed(case);
            self.prover().load(&case)?;
            return Ok((case, false));
        }
        if case.outputs().next().is_none() {
            return Err(Obstacle::NoOutput);
        }
        let fate = self.prover().prove(&mut case)?;
        let retyped = match fate {
            Fate::Differs(_) if case.has_lost_padding => {
                self.retyped(recorded, Typing::WithoutPadding, READS_PADDING)?
            }
            Fate::ReadsUnset(_) => self.retyped(recorded, Typing::UnsetAsBytes, WRITES_PARTS)?,
            _ => None,
        };
        match (retyped, fate) {
            (Some(case), _) => Ok((self.noted(case)?, false)),
            (None, Fate::Passes) => Ok((self.noted(case)?, false)),
            (None, Fate::Faulty(words) | Fate::BreaksFlag(words) | Fate::ReadsUnset(words)) => {
                let note =
                    format!("as recorded, this test fails, since the replay found a bug: {words}");
                case.notes.insert(0, note);
                Ok((case, true))
            }
            (None, Fate::Differs(words) | Fate::Varies(words)) => Err(Obstacle::Differs { words }),
            (None, Fate::Undecided(words)) => Err(Obstacle::NoReplay { words }),
        }
    }

    fn case_of(&self, recorded: &RecordedLaunch, typing: Typing) -> Result<RecordedCase, Obstacle> {
        let name = &recorded.launch.kernel;
        let mut kernels = self.description.kernels.iter();
        let kernel = (kernels.find(|own| own.name == *name)).ok_or(Obstacle::NoKernel)?;
        let types = Types {
            description: &self.description,
            body: self.source.of(name),
            source: &self.source,
            options: &self.program.stored.options,
            typing,
        };
        let data = recorded.data(self.spool).map_err(Obstacle::Unreadable)?;
        RecordedCase::new(recorded, data, kernel, &types, self.is_exact)
    }

    /// The launch's case with other types and this note, if that one passes.
    fn retyped(
        &mut self,
        recorded: &RecordedLaunch,
        typing: Typing,
        note: &str,
    ) -> Result<Option<RecordedCase>, Obstacle> {
        let proven = self.case_of(recorded, typing).and_then(|mut case| {
            let fate = self.prover().prove(&mut case)?;
            case.notes.push(note.into());
            Ok(matches!(fate, Fate::Passes).then_some(case))
        });
        match proven {
            Err(obstacle) if !obstacle.may_pass() => Ok(None),
            proven => proven,
        }
    }

    /// Adds the notes on a case that passes. It is an error if that pass would mean nothing.
    fn noted(&self, mut case: RecordedCase) -> Result<RecordedCase, Obstacle> {
        let varying = case.notes_on_varying();
        if !case.outputs().any(|output| output.checks_a_change()) {
            if !varying.is_empty() {
                return Err(Obstacle::AllVaries);
            }
            case.notes.push(CHANGES_NOTHING.into());
        }
        if varying.is_empty() && self.source.of(&case.kernel).uses_result_of_atomic() {
            case.notes.push(MAY_VARY.into());
        }
        case.notes.extend(varying);
        Ok(case)
    }

    fn prover(&mut self) -> Prover<'_> {
        Prover {
            replayer: self.replayer,
            program: self.program,
        }
    }
}

/// For a launch that never ended.
fn not_replayed(mut case: RecordedCase) -> RecordedCase {
    unset::take_zeros_away(&mut case);
    let note =
        |why| format!("this launch has `?` for its outputs and was not replayed, since {why}");
    case.notes.extend(case.unfinished.as_ref().map(note));
    case
}
