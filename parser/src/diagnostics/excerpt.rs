//! Shows a diagnostic over its source line.

use super::{Diagnostic, Position, Source, Span};
use miette::{LabeledSpan, MietteSpanContents, SourceSpan};

/// A source line is cut to this many characters on each side of the place.
const CONTEXT_CHARS: usize = 70;

/// One line of source, which is all that miette gets to see: it would scan the whole file each time.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Excerpt {
    message: String,
    help: Option<String>,
    file: String,
    position: Position,
    text: String,
    marked: SourceSpan,
}

impl Excerpt {
    pub fn new(diagnostic: &Diagnostic, file: &str, source: &Source) -> Self {
        let position = source.position(diagnostic.span.start as usize);
        let line = source.line_span(position.line);
        let [start, end] =
            [diagnostic.span.start, diagnostic.span.end].map(|at| at.clamp(line.start, line.end));
        let part = |start, end| {
            source
                .text()
                .get(Span { start, end }.range())
                .unwrap_or_default()
        };
        let visible = |c: char| if c.is_control() { ' ' } else { c };
        let head = |text: &str| {
            text.chars()
                .take(CONTEXT_CHARS)
                .map(visible)
                .collect::<String>()
        };
        let before = part(line.start, start);
        let cut = before
            .char_indices()
            .nth_back(CONTEXT_CHARS - 1)
            .map_or(0, |(at, _)| at);
        let before = format!(
            "{}{}",
            if cut > 0 { "..." } else { "" },
            head(&before[cut..])
        );
        let marked = head(part(start, end));
        let whole = part(start, end).chars().nth(CONTEXT_CHARS).is_none();
        let after = if whole {
            head(part(end, line.end))
        } else {
            "...".into()
        };
        Excerpt {
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            file: file.into(),
            position,
            marked: (before.len(), marked.len().max(1)).into(),
            text: format!(
                "{before}{marked}{after}{}",
                if marked.is_empty() { " " } else { "" }
            ),
        }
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
        Some(Box::new(std::iter::once(LabeledSpan::underline(
            self.marked,
        ))))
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
        let (bytes, whole) = (self.text.as_bytes(), (0, self.text.len()).into());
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
