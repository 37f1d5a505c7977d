//! A mistake or a warning with its place, and how it is shown.

use crate::{Position, Source, Span};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteSpanContents, SourceSpan};
use std::collections::HashSet;

/// Past this many, mistakes are counted but not kept.
pub(crate) const MAX_KEPT: usize = 1000;
/// A source line is cut to this many characters on each side of the place.
const CONTEXT_CHARS: usize = 70;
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

/// One line of source, which is all that miette gets to see: it would scan the whole file each time.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Excerpt {
    message: String,
    help: Option<String>,
    file: String,
    position: Position,
    text: String,
    marked: SourceSpan,
}

impl Excerpt {
    fn new(diagnostic: &Diagnostic, file: &str, source: &Source) -> Self {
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

/// Everything that is wrong with a file, in the file's order.
#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{} mistakes", self.count())]
pub struct Mistakes {
    pub listed: Vec<Diagnostic>,
    /// How many more there are than `listed` holds.
    pub unlisted: usize,
}

impl Mistakes {
    pub fn count(&self) -> usize {
        self.listed.len() + self.unlisted
    }

    pub fn render(&self, file: &str, source: &Source) -> String {
        let rest = (self.unlisted > 0).then(|| format!("and {} more mistakes", self.unlisted));
        self.listed
            .iter()
            .map(|mistake| mistake.render(file, source))
            .chain(rest)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

/// Collects what the parser finds, so that it can go on after a mistake.
#[derive(Default)]
pub(crate) struct Findings {
    // A set, because each variant of a matrix meets the same mistakes again.
    errors: HashSet<Diagnostic>,
    unlisted: usize,
    pub warnings: Vec<Diagnostic>,
}

impl Findings {
    pub fn error(&mut self, mistake: Diagnostic) {
        if self.errors.len() < MAX_KEPT {
            self.errors.insert(mistake);
        } else if !self.errors.contains(&mistake) {
            self.unlisted += 1;
        }
    }

    pub fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// The value, or else `None` with the mistake noted.
    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|mistake| self.error(mistake)).ok()
    }

    pub fn is_clean(&self) -> bool {
        self.errors.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= MAX_KEPT
    }

    pub fn into_mistakes(self) -> Mistakes {
        let mut listed: Vec<_> = self.errors.into_iter().collect();
        listed.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
        Mistakes {
            listed,
            unlisted: self.unlisted,
        }
    }
}
