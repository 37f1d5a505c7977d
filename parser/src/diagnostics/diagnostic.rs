//! A mistake or a warning with its place, and how it is shown.

use super::excerpt::Excerpt;
use super::{MAX_KEPT, Position, Source, Span};
use miette::{GraphicalReportHandler, GraphicalTheme};

const MAX_MESSAGE_CHARS: usize = 400;

#[derive(
    Clone, Debug, PartialEq, Eq, Hash, thiserror::Error, serde::Serialize, serde::Deserialize,
)]
#[error("{message}")]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        let mut message = message.into();
        // A message may quote a word, and a word may be as long as the file.
        if let Some((cut, _)) = message.char_indices().nth(MAX_MESSAGE_CHARS) {
            message = format!("{}...", &message[..cut]);
        }
        Diagnostic {
            span,
            message,
            help: None,
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `word`.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(word, known) {
            Some(close) => self.help(format!("did you mean `{close}`?")),
            None => self,
        }
    }

    /// `FILE:LINE:COLUMN: message`, with the help if that is one line too.
    pub fn one_line(&self, file: &str, source: &Source) -> String {
        let Position { line, column } = source.position(self.span.start as usize);
        let help = self
            .help
            .iter()
            .filter(|help| !help.contains('\n'))
            .map(|help| format!("; {help}"));
        format!(
            "{file}:{line}:{column}: {}{}",
            self.message,
            help.collect::<String>()
        )
    }

    /// The message over its source line, with the place underlined.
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

/// The name among `known` that `word` is most likely a slip for.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (word.len() / 3).clamp(1, 4);
    let word = word.get(..word.len().min(100))?.to_lowercase();
    let near = known
        .into_iter()
        .take(MAX_KEPT)
        .filter(|name| name.len().abs_diff(word.len()) <= allowed);
    near.map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}
