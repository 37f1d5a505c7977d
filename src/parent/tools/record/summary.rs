//! Says what a recording holds, what it lacks, and why.

use super::plan::Installed;
use super::program::Origin;
use super::recording::{Recording, Remark};
use super::sources::Twins;
use super::{MadeTests, RecordJob};
use crate::common::sys::{self, files};
use itertools::Itertools;
use kernlit_recorder::quota::Wishes;
use kernlit_reports::text::{self, counted};
use std::path::Path;

/// `folder` is as the user gave it.
pub fn of(job: &RecordJob, made: &MadeTests, folder: &Path) -> String {
    let (recording, installed) = (job.recording, &made.installed);
    let notes = made.drafts.iter().flat_map(|draft| &draft.notes);
    let mut said = listed("not recorded", omissions(recording, made)) + &listed("note", notes);
    if made.cases().next().is_none() {
        return said;
    }
    for Twins { taken, other } in &installed.twins {
        let [taken, other] =
            [taken, other].map(|path| files::name_from(&job.settings.working_folder, path));
        let note = format!(
            "the tests use {taken}, but {other} has the same code; if that is the one that you \
             edit, remove the copy, or give a --source-root that leaves it out"
        );
        said += &format!("note: {}\n", text::line(&note));
    }
    said += &format!(
        "recorded {} of {}, and {} of {}, in {}\n",
        made.cases().count(),
        launches(recording.launch_count()),
        made.cases().unique().count(),
        counted(recording.kernels.len(), "kernel"),
        counted(installed.tests.len(), "test file"),
    );
    said += &origins(installed, !job.intent.source_roots.is_empty());
    if job.intent.is_update {
        said += &installed.changes.summary();
    }
    let sizes = installed
        .files
        .iter()
        .flat_map(|path| folder.join(path).metadata());
    let size = bytesize::ByteSize(sizes.map(|data| data.len()).sum());
    let folder = folder.to_string_lossy();
    said += &format!(
        "{} holds {size} of the application's own data and source; look at it before you share it\n\
         to run the tests: kernlit run {}\n",
        text::line(&folder),
        sys::shell_quoted(&folder)
    );
    said
}

/// Says which tests will not notice a change to the application's source.
fn origins(installed: &Installed, has_roots: bool) -> String {
    let with = |origin: Origin| {
        let tests = installed.tests.iter().filter(|(_, own)| **own == origin);
        Vec::from_iter(tests.map(|(file, _)| text::line(file)))
    };
    let (frozen, partly_frozen) = (with(Origin::Frozen), with(Origin::PartlyFrozen));
    if !has_roots && frozen.len() == installed.tests.len() {
        return "all programs are frozen copies; to test your own files as they change, pass --source-root FOLDER\n".into();
    }
    if frozen.is_empty() && partly_frozen.is_empty() {
        return "all programs are built from your own files\n".into();
    }
    let cause = if has_roots {
        "no file under --source-root has their code"
    } else {
        "there is no --source-root"
    };
    let labelled = [
        (format!("frozen copies, since {cause}"), frozen),
        (
            "partly frozen, since some of their code is stored in sources/".into(),
            partly_frozen,
        ),
    ];
    let lines = labelled.iter().filter(|(_, tests)| !tests.is_empty());
    lines
        .map(|(label, tests)| {
            format!(
                "{label} ({} of {}): {}\n",
                tests.len(),
                installed.tests.len(),
                tests.join(", ")
            )
        })
        .collect()
}

fn omissions<'a>(
    recording: &'a Recording,
    made: &'a MadeTests,
) -> impl Iterator<Item = &'a Remark> {
    let of_drafts = made.drafts.iter().flat_map(|draft| &draft.omissions);
    recording.omissions.iter().chain(of_drafts)
}

fn launches(count: u64) -> String {
    format!("{count} launch{}", if count == 1 { "" } else { "es" })
}

/// A line for each remark. One that was made several times says how often.
fn listed<'a>(label: &str, remarks: impl Iterator<Item = &'a Remark>) -> String {
    let line = |(count, Remark { kernel, text }): (usize, &Remark)| {
        let times = match count {
            1 => String::new(),
            _ => format!(" ({})", launches(count as u64)),
        };
        let remark = format!("`{kernel}`{times}: {text}");
        format!("{label}: {}\n", text::line(&remark))
    };
    let counted = remarks.sorted().dedup_with_count();
    counted.map(line).collect()
}

/// For an application that has crashed, the launches that may be to blame but have no test.
pub fn after_crash(recording: &Recording) -> String {
    let line = |(kernel, number): (&str, u64)| {
        let kernel = text::line(kernel);
        format!(
            "note: a process's last launch was not recorded; to get it, record into another \
             folder with --kernel '^{kernel}$' --launch {number}\n"
        )
    };
    recording.unrecorded_last_launches().map(line).collect()
}

/// The likeliest reason why there is no test.
pub fn cause_of_nothing(recording: &Recording, made: &MadeTests, wishes: &Wishes) -> String {
    let names = Vec::from_iter(&recording.kernels);
    if omissions(recording, made).next().is_some() {
        "the lines above say why".into()
    } else if !recording.was_loaded {
        "no process loaded the recorder. The application may not use OpenCL unless it is told \
         to. It also cannot be recorded if it clears its environment, runs in a container, or \
         calls a driver without the loader, or if no library can be loaded from TMPDIR"
            .into()
    } else if let Some(library) = &recording.driver_needing_layer
        && names.is_empty()
        && !recording.was_layer
    {
        format!(
            "the recorder saw no launch. The application's OpenCL loader did not take it as a \
             layer, and may keep the calls to {} to itself. Try a loader that has layers, such as \
             ocl-icd",
            text::line(library)
        )
    } else if names.is_empty() {
        "the application loaded OpenCL, but launched no kernel. It may have found no device \
         that it accepts, or have failed first"
            .into()
    } else {
        let flags = if wishes.launches.is_empty() {
            "--kernel"
        } else {
            "--kernel or --launch"
        };
        format!(
            "{flags} takes none of its launches. Its kernels are {}",
            text::first_few(&names, 30)
        )
    }
}
