//! Saves what `--dump` and `--keep-binary` ask for.
//!
//! Each is an order of its own after a task has its verdict, so neither can change one. That
//! matters, since some drivers compile a program again when they are asked for its binary.

use super::task::Task;
use super::trials::{self, Clients};
use crate::common::model::{Binaries, Finding, ProgramChoice};
use crate::common::sys::files;
use crate::parent::client::{Answer, Care, Client, NoReply};
use crate::parent::config::Goal;
use crate::parent::error::Error;
use crate::parent::judge::{self, Observation};
use crate::parent::locking::locked;
use crate::parent::settings::Settings;
use itertools::Itertools;
use kernlit_reports::Status;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

/// A case that fails only now and then gets this many runs to do so again.
const MAX_DUMPING_RUNS: u32 = 5;
const MAX_NAME_CHARS: usize = 60;

/// Finds out before a run whether its folders can be written.
pub fn check_folders(settings: &Settings) -> Result<(), Error> {
    for folder in settings.dump.iter().chain(&settings.keep_binary) {
        let checked = files::check_writable(&folder.join(".kernlit"));
        checked.map_err(|error| Error::cannot("write to", folder, error))?;
    }
    Ok(())
}

/// Runs a task that has `failed` again, to write its arrays. It gives a line for the result.
pub fn dump(
    clients: &mut Clients,
    task: Task,
    failed: &Observation,
) -> Result<Option<String>, NoReply> {
    let (settings, status) = (task.run.settings, judge::status(&failed.outcome));
    let Some(parent) = &settings.dump else {
        return Ok(None);
    };
    let explored = failed.explored.as_ref();
    let trial = explored.and_then(|it| Some(&it.failure.as_ref()?.trial));
    let has_launches = status.is_failure() && status != Status::Error && !failed.whole_file;
    let is_reported = matches!(settings.terms.goal, Goal::Check | Goal::Compare(_));
    if !has_launches || !is_reported || trial.is_some() != task.case.has_trials() {
        return Ok(None);
    }
    let folder = match new_folder(parent, &folder_name(task)) {
        Ok(folder) => folder,
        Err(error) => return Ok(Some(format!("--dump cannot make a folder: {error}"))),
    };
    let task = Task {
        dump: Some(&folder),
        care: Care::Hasty(task.order().timeout),
        ..task
    };
    let mut again = Observation::default();
    for _ in 0..MAX_DUMPING_RUNS {
        again = match trial {
            Some(trial) => trials::run_one(clients, task, trial, task.care)?,
            None => clients.own.run(&task.order())?,
        };
        if judge::status(&again.outcome).is_failure() {
            break;
        }
    }
    // This removes only a folder that is empty.
    let is_empty = fs::remove_dir(&folder).is_ok();
    let shown = files::relative(&folder, &settings.working_folder);
    let shown = shown.display();
    Ok(Some(match judge::leading_finding(&again.outcome) {
        Some(Finding::Mistake(mistake)) => format!("--dump did not finish: {mistake}"),
        _ if is_empty => "--dump had no arrays to write".into(),
        None => format!("the arrays in {shown} are of a run that passed, since none failed again"),
        Some(_) => format!("the arrays are in {shown}"),
    }))
}

/// The task's id, in characters that every system takes.
fn folder_name(task: Task) -> String {
    let id = task.id.to_string();
    let words = id.split(|c: char| !c.is_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).join("-");
    // The end has the case and its labels.
    let cut = name.chars().count().saturating_sub(MAX_NAME_CHARS);
    let mut name: String = name.chars().skip(cut).skip_while(|c| *c == '-').collect();
    if task.run.index > 0 {
        name += &format!(".device-{}", task.run.index + 1);
    }
    name
}

/// A folder that exists may hold files that the user needs, so a new one gets a number.
fn new_folder(parent: &Path, name: &str) -> io::Result<PathBuf> {
    let (mut folder, mut number) = (parent.join(name), 1);
    loop {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            made => return made.map(|()| folder),
        }
        folder = parent.join(format!("{name}.{number}"));
    }
}

/// The binaries of one device's programs.
#[derive(Default)]
pub struct KeptBinaries {
    /// Each program that has been tried, with the number of its file.
    tried: Mutex<HashSet<(usize, ProgramChoice)>>,
    warnings: Mutex<Vec<String>>,
}

impl KeptBinaries {
    /// Saves those of a task that has been `observed`, unless an earlier task had the same.
    pub fn keep(
        &self,
        client: &mut Client,
        task: Task,
        observed: &Observation,
    ) -> Result<(), NoReply> {
        let Some(folder) = &task.run.settings.keep_binary else {
            return Ok(());
        };
        let mut order = task.order();
        order.care = Care::Hasty(order.build_timeout);
        let program = order.point.program;
        if observed.whole_file || !locked(&self.tried).insert((order.job.file_number, program)) {
            return Ok(());
        }
        let name = task.kept_name(program);
        let warn = |why: &str| {
            let warning = format!("{name}{} is not saved: {why}", ending(task, 0));
            locked(&self.warnings).push(warning);
        };
        match client.ask(&order)? {
            Answer::Told(Binaries(all)) => {
                for (number, bytes) in all.iter().enumerate() {
                    let path = folder.join(format!("{name}{}", ending(task, number)));
                    if bytes.is_empty() {
                        warn("the driver gives no binary");
                    } else if let Err(error) = files::write(&path, bytes) {
                        warn(&format!("cannot write {}: {error}", path.display()));
                    }
                }
            }
            Answer::Observed(lost) => warn(&judge::verdict(&lost, &task.active.text).words.message),
        }
        Ok(())
    }

    pub fn take_warnings(&self) -> Vec<String> {
        locked(&self.warnings).drain(..).sorted().collect()
    }
}

fn ending(task: Task, program_number: usize) -> String {
    let mut ending = String::new();
    if program_number > 0 {
        ending += &format!(".program-{}", program_number + 1);
    }
    if task.run.settings.terms.goal.is_saving() {
        ending += ".against";
    }
    ending + ".binary"
}
