//! What the parent knows of a test file: enough to select, skip and schedule its cases.
//!
//! Nothing here grows with the size of a test's data.

use crate::common::model::{Broken, TestSource};
use crate::common::quirks::nvidia::WarningMode;
use crate::parent::config::Naming;
use crate::parent::judge::warnings::WordedWarning;
use kernlit_parser::{CaseSettings, DeviceNeeds, NonUniform};
use kernlit_reports::TestId;
use std::sync::Arc;

/// A *job* is one variant of one file: a program, and the selected cases that run on it.
#[derive(Clone)]
pub struct Job {
    pub test: Arc<TestSource>,
    /// The file's place in the order of results.
    pub file_number: usize,
    pub naming: Arc<Naming>,
    /// Which combination of the file's matrix values this is, from 0.
    pub variant: usize,
    /// How many the file has, selected or not.
    pub variant_count: usize,
    pub needs: DeviceNeeds,
    pub build_options: String,
    pub is_spirv: bool,
    pub warning_mode: WarningMode,
    /// What `[config]` sets.
    pub defaults: CaseSettings,
    /// Why the file is no test. It then has one case, which stands for it.
    pub broken: Option<Broken>,
    pub cases: Vec<CaseOutline>,
}

/// The *outline* of a case is the case without its sizes and arguments.
#[derive(Clone)]
pub struct CaseOutline {
    pub id: TestId,
    /// Without the matrix values. A build test has a name too, though its id has none.
    pub name: Arc<str>,
    /// Counts `[test]` sections from 1. 0 is a build test.
    pub number: u32,
    /// The line of its `[test]`, or 0.
    pub line: u32,
    pub settings: CaseSettings,
    /// The strictest that any of its launches asks for.
    pub non_uniform: Option<NonUniform>,
    pub swept: Swept,
    /// `None` unless the case has `vary` or `trials`.
    pub varied_names: Option<Arc<[String]>>,
    /// What its launches add to the build options, unless they add nothing.
    pub added_options: Option<Arc<AddedOptions>>,
    /// The parser's warnings, apart from those that the header or the run accepts.
    pub warnings: Vec<WordedWarning>,
}

impl CaseOutline {
    /// The one case of a file that has no `[test]`.
    pub(super) fn of_whole_file(id: TestId, name: &str) -> Self {
        CaseOutline {
            id,
            name: name.into(),
            number: 0,
            line: 0,
            settings: CaseSettings::default(),
            non_uniform: None,
            swept: Swept::None,
            varied_names: None,
            added_options: None,
            warnings: Vec::new(),
        }
    }

    pub fn has_trials(&self) -> bool {
        self.varied_names.is_some()
    }

    pub fn is_swept(&self) -> bool {
        self.swept != Swept::None
    }
}

/// The build options that the launches of some cases add. Those cases share their programs.
pub struct AddedOptions {
    /// The index of the first such case in its variant.
    pub first_case: usize,
    /// One text for each program.
    pub texts: Vec<String>,
}

impl Job {
    /// The build options of each of the programs that `case` needs.
    pub fn options_for(&self, case: &CaseOutline) -> Vec<String> {
        let with = |added: &String| clc::options::joined(&self.build_options, added);
        match &case.added_options {
            Some(added) => added.texts.iter().map(with).collect(),
            None => vec![self.build_options.clone()],
        }
    }
}

/// Which of a case's launches are swept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Swept {
    None,
    Some,
    All,
}
