//! Finds and reads `kernlit.toml`.

use super::RunOptions;
use crate::common::sys::files;
use crate::parent::config::DeviceLists;
use crate::parent::config::expectations::Override;
use crate::parent::error::Error;
use kernlit_parser::{Diagnostic, Source, Span};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ConfigFile {
    pub run: RunOptions,
    pub devices: DeviceLists,
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
    /// The file's folder, or else the working directory. Ids count from here.
    #[serde(skip)]
    pub root: PathBuf,
}

impl ConfigFile {
    /// Reads `named`, or else the nearest file upwards, if there is one.
    pub fn load(named: Option<&Path>, working_folder: &Path) -> Result<Self, Error> {
        let nearest = || {
            working_folder
                .ancestors()
                .map(|folder| folder.join("kernlit.toml"))
                .find(|path| path.symlink_metadata().is_ok())
        };
        let Some(path) = named
            .map(Path::to_owned)
            .or_else(|| Some(files::relative(&nearest()?, working_folder)))
        else {
            return Ok(ConfigFile {
                root: working_folder.into(),
                ..Default::default()
            });
        };
        let unreadable = |error| Error::cannot("read", &path, error);
        let source = Source::new(files::read_text(&path).map_err(unreadable)?);
        let mut config = ConfigFile::parse(source.text()).map_err(|mistake| {
            Error::usage(
                mistake
                    .render(&path.to_string_lossy(), &source)
                    .trim_start_matches("error: "),
            )
        })?;
        config.root = files::folder_of(&path).canonicalize().map_err(unreadable)?;
        config.run.anchor(path.parent().unwrap_or(&path));
        Ok(config)
    }

    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        toml::from_str(text).map_err(|error: toml::de::Error| {
            let span = error
                .span()
                .map_or(Span::default(), |span| Span::new(span.start, span.end));
            explain(span, error.message().trim())
        })
    }
}

/// serde speaks of Rust's types.
fn plainly(message: &str) -> String {
    let words = [
        (
            "map, expected a sequence",
            "a table, expected a list; a list of tables is written `[[name]]`",
        ),
        (
            "expected a string",
            "expected a text in quotes, such as \"30s\"",
        ),
        ("a nonzero usize", "a number from 1"),
        ("a nonzero u64", "a number from 1"),
    ];
    words
        .iter()
        .fold(message.into(), |text: String, (theirs, ours)| {
            text.replace(theirs, ours)
        })
}

/// serde lists every name that it knows, where one suggestion serves better.
fn explain(span: Span, message: &str) -> Diagnostic {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let what = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    let (Some((_, what)), Some(word)) = (what, quoted.next()) else {
        return Diagnostic::new(span, plainly(message));
    };
    let known: Vec<&str> = quoted.collect();
    Diagnostic::new(span, format!("unknown {what} `{word}`"))
        .help(format!("the {what}s here are {}", known.join(", ")))
        .suggest(word, known)
}

/// The folder that the user is in, from which the search for the file starts.
pub fn working_folder() -> Result<PathBuf, Error> {
    std::env::current_dir()
        .map_err(|error| Error::usage(format!("there is no working directory: {error}")))
}
