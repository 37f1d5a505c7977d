//! Writes what kernels produced into their tests.
//!
//! Blessing replaces only expectations that were read and found wrong. When in doubt, it leaves a
//! file as it is and says why.

mod counting;
mod decision;
mod editor;
mod leftovers;
mod protected;
mod sharers;
mod weak;

use crate::common::model::Change;
use crate::common::sys::{drafts, files};
use crate::parent::client::{Device, StopFlag};
use crate::parent::session::{Finished, Proposed};
use crate::parent::settings::Settings;
use crate::parent::suite::{self, Suite, UsedFile};
use decision::{Decision, Doubts};
use editor::Editor;
use kernlit_parser::{Source, Span};
use protected::Protected;
use sharers::Sharers;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// What was done about one expectation.
pub struct Note {
    pub is_written: bool,
    pub text: String,
    /// Further lines, such as what to do about a refusal.
    pub details: Vec<String>,
    /// Why what was written makes a weak test.
    pub warnings: Vec<String>,
}

/// Words about a place in a test file, whose line is known only once the file has been written.
pub struct Remark {
    span: Span,
    text: String,
}

/// The tests that have run, with what it takes to run one of them again.
pub struct Tests<'a> {
    pub suite: &'a Suite,
    pub devices: &'a [Device],
    pub settings: &'a Settings,
    pub stop: &'a StopFlag,
}

pub fn apply(finished: &Finished, tests: &Tests) -> Vec<Note> {
    let (suite, settings) = (tests.suite, tests.settings);
    let on_device = |device: &Device| settings.expectations.on(&device.facts);
    let on_devices: Vec<_> = tests.devices.iter().map(on_device).collect();
    let doubts = Doubts::of(&finished.run, suite, &on_devices);
    let mut decisions = decision::decide_all(&finished.proposals, &doubts);

    let used = files_in_use(&decisions, suite, settings);
    let sharers = Sharers::among(&used, suite, &finished.proposals);
    for decision in decisions.iter_mut().filter(|it| it.refusal.is_none()) {
        decision.refusal = sharers.objection(decision.proposed, &doubts);
    }
    weak::review(&mut decisions, tests);
    let protected = Protected::among(used);

    remove_abandoned_drafts(&finished.proposals);
    let mut notes = Vec::new();
    for of_file in decisions.chunk_by(|a, b| a.proposed.test.name == b.proposed.test.name) {
        notes.extend(apply_to_file(of_file, &protected));
    }
    leftovers::remove(&decisions, settings);
    notes
}

/// Clears up after an earlier blessing of these expectations that was killed.
fn remove_abandoned_drafts(proposals: &[Proposed]) {
    let mut written = BTreeSet::new();
    for Proposed { test, proposal, .. } in proposals {
        written.extend(proposal.file.as_ref().map(|file| test.folder().join(file)));
        if proposal.file_to_change().is_none() {
            written.insert(test.path().to_owned());
        }
        if let Change::NewFile(bytes) = &proposal.change {
            written.insert(test.folder().join(editor::new_path(proposal, bytes)));
        }
    }
    let folder = |path: &PathBuf| files::folder_of(&files::target_of(path)).to_owned();
    for folder in BTreeSet::from_iter(written.iter().map(folder)) {
        drafts::remove_abandoned(&folder);
    }
}

/// What tests depend on. If a data file is to change, that includes the tests outside this run.
fn files_in_use(decisions: &[Decision], suite: &Suite, settings: &Settings) -> Vec<UsedFile> {
    let all = decisions.iter().map(|decision| decision.proposed);
    let of_data = all.filter(|proposed| proposed.proposal.file_to_change().is_some());
    let folders = of_data.map(|proposed| proposed.test.folder().to_owned());
    let folders = Vec::from_iter(BTreeSet::from_iter(folders));
    let mut used = suite::used_by(&suite.mentions);
    if !folders.is_empty() {
        let tests = suite::all_tests(settings, &folders);
        used.extend(suite::used_by_found(tests, settings));
    }
    used
}

fn apply_to_file(decisions: &[Decision], protected: &Protected) -> Vec<Note> {
    let test = &decisions[0].proposed.test;
    let Ok(source) = Source::decode(&test.bytes) else {
        return Vec::new();
    };
    let mut editor = Editor::new(test, &source, protected);
    let mut outcomes = Vec::new();
    for decision in decisions {
        outcomes.push(match &decision.refusal {
            Some(reason) => (false, reason.clone()),
            None => match editor.make(&decision.proposed.proposal) {
                Ok(done) => (true, done),
                Err(error) => (false, error.to_string()),
            },
        });
    }
    let mut added_lines = editor.added_lines();
    let saved = editor.save().inspect_err(|_| added_lines.clear());

    let at = |span: Span, words: &str| {
        let above = added_lines
            .iter()
            .filter(|(edit, _)| edit.start < span.start);
        let moved_by = above.map(|(_, count)| count).sum();
        let line = source
            .line(span.start as usize)
            .saturating_add_signed(moved_by);
        format!("{}:{line}: {words}", test.name)
    };
    let mut notes = Vec::new();
    for (decision, (mut is_written, mut words)) in decisions.iter().zip(outcomes) {
        let proposal = &decision.proposed.proposal;
        if is_written
            && proposal.file_to_change().is_none()
            && let Err(error) = &saved
        {
            (is_written, words) = (false, error.to_string());
        }
        let warnings = decision.warnings.iter().filter(|_| is_written);
        notes.push(Note {
            is_written,
            text: at(proposal.span, &words),
            details: decision.details.clone(),
            warnings: Vec::from_iter(warnings.map(|remark| at(remark.span, &remark.text))),
        });
    }
    notes
}
