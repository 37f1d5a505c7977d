//! Finds and reads `kernlit.toml`.
//!
//! An unknown key is a mistake, so that a misspelt one cannot go unnoticed. Each mistake is shown
//! at its place in the file, and in the words of TOML rather than those of Rust.

use super::build::BuildTable;
use super::{DeviceLists, Override, ReportOptions, RunOptions};
use crate::common::sys::files;
use crate::parent::error::Error;
use kernlit_parser::{Diagnostic, Source, Span};
use serde::Deserialize;
use std::path::{Path, PathBuf};

pub const CONFIG_NAME: &str = "kernlit.toml";

/// What `kernlit.toml` says. A project without the file has the defaults.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ConfigFile {
    pub run: RunOptions,
    pub build: BuildTable,
    pub devices: DeviceLists,
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
    /// The folder of the file, or else the working directory. The paths in ids count from here.
    #[serde(skip)]
    pub root: PathBuf,
    /// `None` if the project has no such file.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

impl ConfigFile {
    /// Reads the file that is `named`, or else the nearest one in or above `working_folder`.
    pub fn load(named: Option<&Path>, working_folder: &Path) -> Result<Self, Error> {
        match locate(named, working_folder) {
            Some(path) => ConfigFile::read(&path),
            None => Ok(ConfigFile {
                root: working_folder.into(),
                ..Default::default()
            }),
        }
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |error| Error::cannot("read", path, error);
        let source = Source::new(files::read_text(path).map_err(unreadable)?);
        let mut config = ConfigFile::parse(source.text()).map_err(|mistake| {
            let message = mistake.render(&path.to_string_lossy(), &source);
            // Whoever prints the error puts this word in front of it again.
            Error::usage(message.trim_start_matches("error: "))
        })?;
        config.root = files::canonical(files::folder_of(path)).map_err(unreadable)?;
        config.run.anchor(path.parent().unwrap_or(path));
        config.build.anchor(path.parent().unwrap_or(path));
        config.path = Some(path.into());
        Ok(config)
    }

    /// The reports that the file asks for, as far as that can be told if it has mistakes.
    pub fn reports_despite_mistakes(named: Option<&Path>) -> ReportOptions {
        let path = working_folder().ok().and_then(|here| locate(named, &here));
        // A pipe has been read already, and a second read might never end.
        let Some(path) = path.filter(|path| path.is_file()) else {
            return ReportOptions::default();
        };
        let text = files::read_text(&path).unwrap_or_default();
        let (table, _mistakes) = toml::de::DeTable::parse_recoverable(&text);
        let report = |key: &str| {
            let value = table.get_ref().get("run")?.get_ref().get(key)?;
            Some(PathBuf::from(value.get_ref().as_str()?))
        };
        let mut reports = ReportOptions {
            junit: report("junit"),
            json: report("json"),
            html: report("html"),
            lcov: report("lcov"),
            cobertura: report("cobertura"),
            ..Default::default()
        };
        reports.anchor(files::folder_of(&path));
        reports
    }

    /// Parses the text of a file. It leaves `root` empty, and the paths as they are written.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        toml::from_str(text).map_err(|error| explain(&error))
    }
}

/// The file that is `named`, or else the way to the nearest one in or above `working_folder`.
fn locate(named: Option<&Path>, working_folder: &Path) -> Option<PathBuf> {
    if let Some(path) = named {
        return Some(path.into());
    }
    for folder in working_folder.ancestors() {
        let path = folder.join(CONFIG_NAME);
        // A broken link counts as found, so that it is reported and not passed over.
        if path.symlink_metadata().is_ok() {
            return Some(files::relative(&path, working_folder));
        }
    }
    None
}

fn explain(error: &toml::de::Error) -> Diagnostic {
    let range = error.span().unwrap_or_default();
    let (span, message) = (Span::new(range.start, range.end), error.message().trim());
    unknown_name(span, message).unwrap_or_else(|| Diagnostic::new(span, in_plain_words(message)))
}

/// Rewrites serde's message about an unknown key or value, so that it suggests the nearest known
/// one. It returns `None` for any other message.
fn unknown_name(span: Span, message: &str) -> Option<Diagnostic> {
    let what = if message.starts_with("unknown field") {
        "key"
    } else if message.starts_with("unknown variant") {
        "value"
    } else {
        return None;
    };
    // The message has the unknown name in backticks, and then each name that serde knows.
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next()?;
    let known: Vec<&str> = quoted.collect();
    let mistake = Diagnostic::new(span, format!("unknown {what} `{unknown}`"))
        .help(format!("the {what}s here are {}", known.join(", ")));
    Some(mistake.suggest(unknown, known))
}

/// Replaces the names of Rust's types in a message of serde's.
fn in_plain_words(message: &str) -> String {
    message
        .replace(
            "map, expected a sequence",
            "a table, expected a list; a list of tables is written `[[name]]`",
        )
        .replace(
            "expected a string",
            "expected a text in quotes, such as \"30s\"",
        )
        .replace("a nonzero usize", "a number from 1")
        .replace("a nonzero u64", "a number from 1")
}

/// The folder that the user is in, from which the search for the file starts.
pub fn working_folder() -> Result<PathBuf, Error> {
    // Windows gives it as it was typed, perhaps through a link or in another letter case.
    files::canonical(Path::new("."))
        .map_err(|error| Error::usage(format!("there is no working directory: {error}")))
}
