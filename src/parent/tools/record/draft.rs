//! Puts what has come of the launches of one program together as the *draft* of its test.

use super::case::RecordedCase;
use super::obstacle::Obstacle;
use super::program::{ProgramWriter, StoredProgram};
use super::recording::{RecordedLaunch, Remark};
use super::store::Store;
use super::text::{self, WrittenTest};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io;

/// A file's name is cut to this many bytes.
const MAX_NAME: usize = 80;

/// What has come of one program. [`super::saved_draft`] stores it, so its fields are a format.
#[derive(Default, Serialize, Deserialize)]
pub struct Draft {
    /// What its test should be called, without an extension.
    pub name: String,
    /// The test. It is empty if there are no cases.
    pub text: String,
    /// The paths of the files that the test needs.
    pub files: BTreeSet<String>,
    /// The kernel of each case.
    pub cases: Vec<String>,
    pub notes: Vec<Remark>,
    pub omissions: Vec<Remark>,
    /// Whether a launch that has no test might get one at another try, or on another device.
    pub is_worth_retrying: bool,
}

/// What has come of one launch.
pub struct MadeCase {
    /// The case, or why it is omitted.
    pub case: Result<RecordedCase, Remark>,
    pub is_worth_retrying: bool,
}

/// A program whose files are written, and its launches.
pub struct RecordedProgram<'a> {
    /// Its place in the recording.
    pub index: usize,
    /// They have one device, and there is at least one.
    pub launches: &'a [RecordedLaunch],
    pub name: String,
    pub stored: StoredProgram,
    store: &'a Store,
}

impl<'a> RecordedProgram<'a> {
    pub fn write(
        index: usize,
        launches: &'a [RecordedLaunch],
        writer: &ProgramWriter,
        store: &'a Store,
    ) -> io::Result<Self> {
        let first = &launches[0].launch;
        let plain = |c: char| if c.is_alphanumeric() { c } else { '_' };
        let mut name = String::from_iter(first.kernel.chars().map(plain));
        while name.len() > MAX_NAME {
            name.pop();
        }
        Ok(RecordedProgram {
            index,
            launches,
            stored: writer.write(&first.program, &name, store)?,
            name,
            store,
        })
    }

    /// The one that was launched first, by which the user knows the program.
    pub fn kernel(&self) -> &str {
        &self.launches[0].launch.kernel
    }

    /// The one on which the application ran.
    pub fn device(&self) -> &'a str {
        &self.launches[0].launch.device
    }

    pub fn test_of(&self, cases: &[RecordedCase]) -> Result<WrittenTest, Obstacle> {
        text::write(&self.stored, self.device(), cases, self.store)
    }

    /// `made` is in the order of the launches.
    pub fn draft_of(&self, made: Vec<MadeCase>) -> Result<Draft, Obstacle> {
        let (mut draft, mut cases) = (Draft::default(), Vec::new());
        for made in made {
            draft.is_worth_retrying |= made.is_worth_retrying;
            match made.case {
                Ok(case) => cases.push(case),
                Err(omission) => draft.omissions.push(omission),
            }
        }
        if cases.is_empty() {
            return Ok(draft);
        }
        cases.sort_by_key(|case| (case.unfinished.is_some(), case.kernel.clone(), case.number));
        let test = self.test_of(&cases)?;
        (draft.name, draft.text, draft.files) = (self.name.clone(), test.text, test.files);
        for case in cases {
            let notes = case.notes.iter().map(String::as_str);
            let notes = notes.chain(self.stored.caveat);
            (draft.notes).extend(notes.map(|note| Remark::new(&case.kernel, note)));
            draft.cases.push(case.kernel);
        }
        Ok(draft)
    }
}

impl Draft {
    /// For a program none of whose `launches` can have a case now.
    pub fn of_obstacle(launches: &[RecordedLaunch], obstacle: &Obstacle) -> Self {
        let omission = |recorded: &RecordedLaunch| Remark::new(&recorded.launch.kernel, obstacle);
        Draft {
            omissions: launches.iter().map(omission).collect(),
            is_worth_retrying: true,
            ..Default::default()
        }
    }
}
