//! A mistake or a warning with its place, and the ways to show it.
//!
//! A message may quote a word, and a word may be as long as the file. So the length of a message is
//! limited, and so is the work spent on a suggestion.

use super::excerpt::Excerpt;
use super::{Position, Source, Span, WarningKind};
use miette::{GraphicalReportHandler, GraphicalTheme};
use serde::{Deserialize, Serialize};

const MAX_MESSAGE_CHARS: usize = 400;
/// A suggestion compares at most this many bytes of the word.
const MAX_WORD_BYTES: usize = 100;
/// A suggestion compares at most this many names, since a file may declare any number of them.
const MAX_CANDIDATES: usize = 1000;

/// A mistake or a warning about one place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    /// Advice on how to correct it, which may have several lines.
    pub help: Option<String>,
    /// The kind of a warning. A mistake has none.
    #[serde(default)]
    pub kind: Option<WarningKind>,
}

impl Diagnostic {
    /// Makes a diagnostic without help. A message of more than 400 characters is cut short.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        let mut message = message.into();
        if let Some((cut, _)) = message.char_indices().nth(MAX_MESSAGE_CHARS) {
            message = format!("{}...", &message[..cut]);
        }
        Diagnostic {
            span,
            message,
            help: None,
            kind: None,
        }
    }

    /// Sets the help, in place of any earlier help.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Sets the help to "did you mean ...?" if one of `known` is close to `word`.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(word, known) {
            Some(close) => self.help(format!("did you mean `{close}`?")),
            None => self,
        }
    }

    /// Formats this as `FILE:LINE:COLUMN: message`, followed by the help if that is one line.
    pub fn one_line(&self, file: &str, source: &Source) -> String {
        let Position { line, column } = source.position(self.span.start as usize);
        let mut text = format!("{file}:{line}:{column}: {}", self.message);
        if let Some(help) = &self.help
            && !help.contains('\n')
        {
            text += "; ";
            text += help;
        }
        text
    }

    /// Draws the message above its source line, with the place underlined.
    pub fn render(&self, file: &str, source: &Source) -> String {
        let mut theme = GraphicalTheme::none();
        theme.characters.error = "error:".into();
        let handler = GraphicalReportHandler::new_themed(theme)
            .with_wrap_lines(false)
            .with_context_lines(0);
        let mut text = String::new();
        match handler.render_report(&mut text, &Excerpt::new(self, file, source)) {
            Ok(()) => text.trim().to_owned(),
            Err(_) => self.one_line(file, source),
        }
    }
}

/// Finds the name among `known` that `word` most likely misspells, if any is close enough.
///
/// Letter case is ignored. Of several names that are equally close, the first is chosen.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // A longer word may hold more typing errors and still be recognised.
    let allowed_edits = (word.len() / 3).clamp(1, 4);
    let word = word.get(..word.len().min(MAX_WORD_BYTES))?.to_lowercase();
    let candidates = known.into_iter().take(MAX_CANDIDATES);
    let (closest, edits) = candidates
        .filter(|name| name.len().abs_diff(word.len()) <= allowed_edits)
        .map(|name| (name, strsim::osa_distance(&word, &name.to_lowercase())))
        .min_by_key(|&(_, edits)| edits)?;
    (edits <= allowed_edits).then_some(closest)
}
