//! Prepares a diagnostic and its source line for miette, which draws them.
//!
//! miette is given one shortened line and never the file, which it would scan for each diagnostic.

use super::{Diagnostic, Position, Source, Span};
use miette::{LabeledSpan, MietteSpanContents, SourceSpan};

/// A source line is cut to this many characters on each side of the place.
const CONTEXT_CHARS: usize = 70;

/// An excerpt is a diagnostic together with the part of its source line that is shown.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Excerpt {
    message: String,
    help: Option<String>,
    file: String,
    position: Position,
    text: String,
    /// The part of `text` that is underlined.
    marked: SourceSpan,
}

impl Excerpt {
    pub fn new(diagnostic: &Diagnostic, file: &str, source: &Source) -> Self {
        let position = source.position(diagnostic.span.start as usize);
        let line = source.line_span(position.line);
        // A span may run over several lines, but only its first line is shown.
        let start = diagnostic.span.start.clamp(line.start, line.end);
        let end = diagnostic.span.end.clamp(line.start, line.end);
        let part = |start, end| {
            let span = Span { start, end };
            source.text().get(span.range()).unwrap_or_default()
        };

        let before = visible_end(part(line.start, start));
        let marked = visible_start(part(start, end));
        let marked_is_cut = part(start, end).chars().nth(CONTEXT_CHARS).is_some();
        let mut after = if marked_is_cut {
            "...".into()
        } else {
            visible_start(part(end, line.end))
        };
        // An empty span is drawn one character wide, and the line may have none left there.
        if marked.is_empty() {
            after.push(' ');
        }
        Excerpt {
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            file: file.into(),
            position,
            marked: (before.len(), marked.len().max(1)).into(),
            text: format!("{before}{marked}{after}"),
        }
    }
}

/// The start of `text`, with spaces for control characters, which would disturb a terminal.
fn visible_start(text: &str) -> String {
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    text.chars().take(CONTEXT_CHARS).map(visible).collect()
}

/// The end of `text`, after `...` if anything was left out.
fn visible_end(text: &str) -> String {
    match text.char_indices().nth_back(CONTEXT_CHARS - 1) {
        Some((cut, _)) if cut > 0 => format!("...{}", visible_start(&text[cut..])),
        _ => visible_start(text),
    }
}

impl miette::Diagnostic for Excerpt {
    fn help(&self) -> Option<Box<dyn std::fmt::Display + '_>> {
        self.help.as_ref().map(|help| Box::new(help) as _)
    }

    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::underline(self.marked);
        Some(Box::new(std::iter::once(label)))
    }
}

impl miette::SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn miette::SpanContents<'a> + 'a>, miette::MietteError> {
        let Position { line, column } = self.position;
        let bytes = self.text.as_bytes();
        let whole = (0, bytes.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(
            self.file.clone(),
            bytes,
            whole,
            line - 1,
            column - 1,
            1,
        )))
    }
}
