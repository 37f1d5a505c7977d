//! Says what a recording holds, what it lacks, and why.

use super::install::MadeTests;
use super::recording::{Recording, Remark};
use crate::common::sys;
use itertools::Itertools;
use kernlit_recorder::quota::Wishes;
use kernlit_reports::text::{self, counted};
use std::collections::BTreeSet;
use std::path::Path;

/// `folder` is as the user gave it.
pub fn of(recording: &Recording, made: &MadeTests, folder: &Path) -> String {
    let omissions = [&recording.omissions[..], &made.omissions].concat();
    let mut said = listed("not recorded", &omissions) + &listed("note", &made.notes);
    if made.cases.is_empty() {
        return said;
    }
    let kernels = BTreeSet::from_iter(&made.cases).len();
    let sizes = made.files.iter().flat_map(|it| folder.join(it).metadata());
    let size = bytesize::ByteSize(sizes.map(|data| data.len()).sum());
    let folder = folder.to_string_lossy();
    said += &format!(
        "recorded {} of {}, and {kernels} of {}, in {}\n\
         {} holds {size} of the application's own data and source; look at it before you share it\n\
         to run the tests: kernlit run {}\n",
        made.cases.len(),
        launches(recording.launch_count()),
        counted(recording.kernels.len(), "kernel"),
        counted(made.tests.len(), "test file"),
        text::line(&folder),
        sys::shell_quoted(&folder)
    );
    said
}

fn launches(count: u64) -> String {
    format!("{count} launch{}", if count == 1 { "" } else { "es" })
}

/// A line for each remark. One that was made several times says how often.
fn listed(label: &str, remarks: &[Remark]) -> String {
    let line = |(count, Remark { kernel, text }): (usize, &Remark)| {
        let times = match count {
            1 => String::new(),
            _ => format!(" ({})", launches(count as u64)),
        };
        let remark = format!("`{kernel}`{times}: {text}");
        format!("{label}: {}\n", text::line(&remark))
    };
    let counted = remarks.iter().sorted().dedup_with_count();
    counted.map(line).collect()
}

/// For an application that has crashed, the launches that may be to blame but have no test.
pub fn after_crash(recording: &Recording) -> String {
    let line = |(kernel, number): (&str, u64)| {
        let kernel = text::line(kernel);
        format!(
            "note: a process's last launch was not recorded; to get it, record again with \
             --kernel '^{kernel}$' --launch {number}\n"
        )
    };
    recording.unrecorded_last_launches().map(line).collect()
}

/// The likeliest reason why there is no test.
pub fn cause_of_nothing(recording: &Recording, made: &MadeTests, wishes: &Wishes) -> String {
    let names = Vec::from_iter(&recording.kernels);
    if !recording.omissions.is_empty() || !made.omissions.is_empty() {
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
