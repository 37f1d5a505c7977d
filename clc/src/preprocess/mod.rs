//! The C preprocessor, for a source whose driver has macros of its own.
//!
//! A driver's macro is left as it is in the code, for the driver to expand. Where a conditional
//! needs one, or `#` or `##` does, the driver is asked. Every token keeps the span where the user
//! wrote it.

mod conditions;
mod directives;
pub mod driver;
mod expansion;
mod macros;
mod substitution;
#[cfg(test)]
mod tests;

use crate::options::{OptionMacro, Options};
use crate::program::{Obstacle, Program, Snag, SourceFile};
use crate::span::Span;
use crate::token::{self, Token, tokenize};
use conditions::Conditional;
use driver::{Answers, Question};
use expansion::Pending;
use macros::Macro;
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

/// A snag, and where it is.
#[derive(Debug)]
pub struct Unreadable {
    pub span: Span,
    pub snag: Snag,
}

impl Snag {
    pub(crate) fn at(self, token: &Token) -> Unreadable {
        let span = token.used;
        Unreadable { span, snag: self }
    }
}

impl Unreadable {
    pub fn among(self, files: &[SourceFile]) -> Obstacle {
        Obstacle::Unreadable {
            file: files[self.span.file as usize].name.clone(),
            line: self.span.line,
            snag: self.snag,
        }
    }
}

pub type ReadResult<T> = Result<T, Unreadable>;

/// A program whose directives are obeyed, and whose macros are expanded.
#[derive(Default)]
pub struct Preprocessed {
    pub tokens: Vec<Token>,
    /// For each token, the whole call of the outermost macro that it came from, or its own span.
    pub(crate) outermost: Vec<Span>,
    /// The main file comes first.
    pub files: Vec<SourceFile>,
    /// The macros that the build options define.
    pub option_macros: Vec<String>,
    pub(crate) dropped_pragmas: Vec<Token>,
    pub(crate) lines: LinesOfCode,
}

/// The lines that hold code or a directive other than a conditional, each with its file's index. A
/// file that is included twice may have a line in both lists.
#[derive(Default)]
pub struct LinesOfCode {
    pub taken: Vec<(u32, u32)>,
    pub left_out: Vec<(u32, u32)>,
}

impl LinesOfCode {
    fn note(&mut self, tokens: &[Token], is_left_out: bool) {
        let list = if is_left_out {
            &mut self.left_out
        } else {
            &mut self.taken
        };
        for Token { written, .. } in tokens {
            let line = (written.file, written.line);
            if list.last() != Some(&line) {
                list.push(line);
            }
        }
    }
}

/// A file that is being read.
#[derive(Default)]
struct OpenFile {
    tokens: Rc<[Token]>,
    /// The index of the next token.
    at: usize,
    /// Where a quoted `#include` is looked for first.
    folder: PathBuf,
    conditionals: Vec<Conditional>,
    /// What `#line` adds to a line's number, with wrapping. Only `__LINE__` heeds it, so that a
    /// message names the line that the user sees.
    line_shift: u32,
    /// What `#line` makes of `__FILE__`, with its quotes.
    presumed_name: Option<Rc<str>>,
}

impl OpenFile {
    fn is_left_out(&self) -> bool {
        !matches!(self.conditionals.last(), None | Some(Conditional::Taken))
    }
}

struct Preprocessor<'a> {
    program: &'a Program<'a>,
    include_folders: Vec<PathBuf>,
    files: Vec<SourceFile>,
    /// The tokens of each included file, which is read only once.
    included: FxHashMap<PathBuf, Rc<[Token]>>,
    /// The files that have said `#pragma once`, by their numbers.
    only_once: HashSet<u32>,
    dropped_pragmas: Vec<Token>,
    /// The innermost comes last.
    open: Vec<OpenFile>,
    /// What comes before the next token of a file. The next comes last.
    pending: Vec<Pending>,
    /// `None` stands for a name that the source has undefined, whatever the driver says of it.
    macros: FxHashMap<Rc<str>, Option<Rc<Macro>>>,
    answers: &'a Answers,
    /// What had to be guessed, so that the result does not count.
    unanswered: BTreeSet<Question>,
    /// What may be needed once that is answered. Asking it now saves a build.
    foreseen: BTreeSet<Question>,
    is_in_condition: bool,
    /// How many arguments are being expanded, one within another.
    depth: usize,
    tokens_read: usize,
    counter: u32,
    /// The last call of a macro that was met outside any other.
    outermost_call: Span,
    lines: LinesOfCode,
}

pub fn preprocess(program: &Program, answers: &Answers) -> Result<Preprocessed, Obstacle> {
    let options = Options::new(program.options);
    if options.values_of("-include").next().is_some() {
        return Err(Obstacle::Option("-include".into()));
    }
    if let Some(language) = options.language().filter(|name| name.starts_with("CLC++")) {
        return Err(Obstacle::Option(format!("-cl-std={language}")));
    }
    let macros = Vec::from_iter(options.macros());
    let mut preprocessor = Preprocessor {
        program,
        include_folders: options.folders().map(PathBuf::from).collect(),
        files: vec![SourceFile::new(program.name, program.source)],
        included: FxHashMap::default(),
        only_once: HashSet::new(),
        dropped_pragmas: Vec::new(),
        open: Vec::new(),
        pending: Vec::new(),
        macros: FxHashMap::default(),
        answers,
        unanswered: BTreeSet::new(),
        foreseen: BTreeSet::new(),
        is_in_condition: false,
        depth: 0,
        tokens_read: 0,
        counter: 0,
        outermost_call: Span::default(),
        lines: LinesOfCode::default(),
    };
    let tokens = preprocessor.run(&macros);
    if !preprocessor.unanswered.is_empty() {
        let questions = preprocessor.unanswered.union(&preprocessor.foreseen);
        return Err(Obstacle::Unanswered(questions.cloned().collect()));
    }
    let files = preprocessor.files;
    let (tokens, outermost) = tokens.map_err(|problem| problem.among(&files))?;
    Ok(Preprocessed {
        tokens,
        outermost,
        files,
        dropped_pragmas: preprocessor.dropped_pragmas,
        option_macros: macros.iter().map(|given| given.name().into()).collect(),
        lines: preprocessor.lines,
    })
}

impl Preprocessor<'_> {
    fn run(&mut self, option_macros: &[OptionMacro]) -> ReadResult<(Vec<Token>, Vec<Span>)> {
        for option in option_macros {
            self.define_from_option(option)?;
        }
        self.enter(tokenize(self.program.source).into(), PathBuf::new());
        // The file that is entered last is read first.
        for file in self.program.preceding.iter().rev() {
            let tokens = token::tokens(&file.text, self.files.len() as u32);
            self.files.push(file.clone());
            self.enter(tokens.collect(), PathBuf::new());
        }
        let (mut tokens, mut outermost) = (Vec::new(), Vec::new());
        while let Some(token) = self.next_expanded()? {
            let is_in_call = self.outermost_call.contains(token.used);
            outermost.push(if is_in_call {
                self.outermost_call
            } else {
                token.used
            });
            tokens.push(token);
        }
        Ok((tokens, outermost))
    }

    fn enter(&mut self, tokens: Rc<[Token]>, folder: PathBuf) {
        self.foresee_questions(&tokens);
        self.open.push(OpenFile {
            tokens,
            folder,
            ..OpenFile::default()
        });
    }

    /// The next token of the files that no conditional leaves out. Directives are obeyed on the
    /// way.
    fn next_of_files(&mut self) -> ReadResult<Option<Token>> {
        while let Some(file) = self.open.last_mut() {
            let (tokens, start) = (file.tokens.clone(), file.at);
            let Some(token) = tokens.get(start) else {
                self.open.pop();
                continue;
            };
            file.at += 1;
            let is_left_out = file.is_left_out();
            if token.starts_line && token.is("#") {
                let rest = &tokens[start + 1..];
                let line = rest.split(|next| next.starts_line).next().unwrap_or(rest);
                file.at += line.len();
                self.count_tokens(token, line.len())?;
                if self.obey_conditional(line)? {
                    continue;
                }
                self.lines.note(line, is_left_out);
                if !is_left_out && let Some(pragma) = self.obey(line)? {
                    return Ok(Some(pragma));
                }
                continue;
            }
            self.lines.note(std::slice::from_ref(token), is_left_out);
            if !is_left_out {
                return Ok(Some(token.clone()));
            }
            self.count_tokens(token, 1)?;
        }
        Ok(None)
    }
}

/// The length of the parenthesis that `tokens` start with, or 0.
fn length_of_arguments(tokens: &[Token]) -> usize {
    let mut open = 0;
    for (at, token) in tokens.iter().enumerate() {
        match &*token.text {
            "(" => open += 1,
            _ if open == 0 => break,
            ")" if open == 1 => return at + 1,
            ")" => open -= 1,
            _ => {}
        }
    }
    0
}
