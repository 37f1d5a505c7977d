//! The command that runs one result again.

use crate::common::sys::{self, files};
use crate::parent::config::Settings;
use crate::parent::session::{Choice, Device};
use crate::parent::suite::{CaseOutline, Job, Swept};
use crate::worker::execute::SweptSize;

/// `regex::escape` also escapes characters that are special only in a class, which makes ids hard to read.
fn literally(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            r"\.+*?()|[]{}^$"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}

pub fn command(
    settings: &Settings,
    device: &Device,
    job: &Job,
    case: &CaseOutline,
    size: Option<&SweptSize>,
) -> String {
    let mut words = vec!["kernlit".to_owned()];
    let mut pattern = format!(
        "::{}",
        literally(&format!("{}{}", case.name, case.id.labels()))
    );
    match &settings.own_command {
        Some(command) => {
            words.extend_from_slice(command);
            pattern = format!("^{}", literally(&case.id.to_string()));
        }
        None => {
            let path = files::relative(job.test.path(), &settings.working_folder)
                .to_string_lossy()
                .into_owned();
            words.extend([
                "run".into(),
                if path.starts_with('-') {
                    format!("./{path}")
                } else {
                    path
                },
            ]);
        }
    }
    let mut local_size = settings.case.local_size.as_ref();
    match size {
        Some(size) if case.swept == Swept::All => local_size = Some(&size.name),
        // `--lws` would change the launches that are not swept, too.
        Some(size) => pattern += &literally(&format!(" [local={}]", size.name)),
        None => {}
    }
    let filter = (case.number > 0).then(|| pattern + "$");
    let device = (!matches!(settings.choice, Choice::Usual)).then_some(&device.report.name);
    for (flag, value) in [
        ("--filter", filter.as_ref()),
        ("--lws", local_size),
        ("--gws", settings.case.global_size.as_ref()),
        ("--device", device),
    ] {
        words.extend(
            value
                .into_iter()
                .flat_map(|value| [flag.into(), value.clone()]),
        );
    }
    words.extend((settings.case.sweep && local_size.is_none()).then(|| "--sweep".into()));
    words.extend_from_slice(&settings.repeat_flags);
    words
        .iter()
        .map(|word| sys::shell_quoted(word))
        .collect::<Vec<_>>()
        .join(" ")
}
