//! The C preprocessor, for a source whose driver has macros of its own.
//!
//! A driver's macro is left as it is in the code, for the driver to expand. Where a conditional
//! needs one, the driver is asked. Every token keeps the place where the user wrote it.

mod conditions;
mod directives;
pub mod driver;
mod expansion;
mod macros;
#[cfg(test)]
mod tests;

use crate::options;
use crate::program::{Obstacle, Program, SourceFile};
use crate::token::{Place, Token, tokenize, tokenize_file};
use conditions::Conditional;
use driver::{Answers, Question};
use expansion::Pending;
use macros::Macro;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

/// A mistake in a source, or something in it that this crate cannot read.
#[derive(Debug)]
pub struct Unreadable {
    pub place: Place,
    pub message: String,
}

impl Unreadable {
    pub fn at(token: &Token, message: impl Into<String>) -> Self {
        Unreadable {
            place: token.place,
            message: message.into(),
        }
    }

    pub fn among(self, files: &[SourceFile]) -> Obstacle {
        Obstacle::Unreadable {
            file: files[self.place.file as usize].name.clone(),
            line: self.place.line,
            message: self.message,
        }
    }
}

type Read<T> = Result<T, Unreadable>;

pub struct Preprocessed {
    pub tokens: Vec<Token>,
    pub files: Vec<SourceFile>,
    /// The macros that the build options define.
    pub option_macros: Vec<String>,
}

/// A file that is being read.
struct OpenFile {
    tokens: Rc<[Token]>,
    /// The index of the next token.
    at: usize,
    /// Where a quoted `#include` is looked for first.
    folder: PathBuf,
    conditionals: Vec<Conditional>,
}

struct Preprocessor<'a> {
    program: &'a Program<'a>,
    include_folders: Vec<PathBuf>,
    files: Vec<SourceFile>,
    /// The tokens of each included file, which is read only once.
    included: HashMap<PathBuf, Rc<[Token]>>,
    /// The files that have said `#pragma once`, by their numbers.
    only_once: HashSet<u32>,
    /// The innermost comes last.
    open: Vec<OpenFile>,
    /// What comes before the next token of a file. The next comes last.
    pending: Vec<Pending>,
    /// `None` stands for a name that the source has undefined, whatever the driver says of it.
    macros: HashMap<Rc<str>, Option<Rc<Macro>>>,
    answers: &'a Answers,
    /// What had to be guessed, so that the result does not count.
    unanswered: BTreeSet<Question>,
    /// What may be needed once that is answered. Asking it now saves a build.
    foreseen: BTreeSet<Question>,
    is_in_condition: bool,
    /// How many arguments are being expanded, one within another.
    depth: usize,
    tokens_read: usize,
    counter: usize,
}

pub fn preprocess(program: &Program, answers: &Answers) -> Result<Preprocessed, Obstacle> {
    let options = options::read(program.options)?;
    let mut preprocessor = Preprocessor {
        program,
        include_folders: options.include_folders,
        files: vec![SourceFile::new(program.name, program.source)],
        included: HashMap::new(),
        only_once: HashSet::new(),
        open: Vec::new(),
        pending: Vec::new(),
        macros: HashMap::new(),
        answers,
        unanswered: BTreeSet::new(),
        foreseen: BTreeSet::new(),
        is_in_condition: false,
        depth: 0,
        tokens_read: 0,
        counter: 0,
    };
    let tokens = preprocessor.run(&options.macros);
    if !preprocessor.unanswered.is_empty() {
        let questions = preprocessor.unanswered.union(&preprocessor.foreseen);
        return Err(Obstacle::Unanswered(questions.cloned().collect()));
    }
    let files = preprocessor.files;
    Ok(Preprocessed {
        tokens: tokens.map_err(|problem| problem.among(&files))?,
        files,
        option_macros: options.macros.iter().map(|it| it.name().into()).collect(),
    })
}

impl Preprocessor<'_> {
    fn run(&mut self, option_macros: &[options::OptionMacro]) -> Read<Vec<Token>> {
        for option in option_macros {
            self.define_from_option(option)?;
        }
        self.enter(tokenize(self.program.source).into(), PathBuf::new());
        // The file that is entered last is read first.
        for file in self.program.preceding.iter().rev() {
            let tokens = tokenize_file(&file.text, self.files.len() as u32);
            self.files.push(file.clone());
            self.enter(tokens.into(), PathBuf::new());
        }
        let mut tokens = Vec::new();
        while let Some(token) = self.next_expanded()? {
            tokens.push(token);
        }
        Ok(tokens)
    }

    fn enter(&mut self, tokens: Rc<[Token]>, folder: PathBuf) {
        self.foresee_questions(&tokens);
        self.open.push(OpenFile {
            tokens,
            at: 0,
            folder,
            conditionals: Vec::new(),
        });
    }

    /// The next token of the files that no conditional leaves out. Directives are obeyed on the
    /// way.
    fn next_of_files(&mut self) -> Read<Option<Token>> {
        while let Some(file) = self.open.last_mut() {
            let (tokens, start) = (file.tokens.clone(), file.at);
            let Some(token) = tokens.get(start) else {
                self.open.pop();
                continue;
            };
            file.at += 1;
            let is_left_out = file.conditionals.last().is_some_and(|it| !it.is_taken());
            if token.starts_line && token.is("#") {
                let line = rest_of_line(&tokens[start + 1..]);
                file.at += line.len();
                self.count_tokens(token, line.len())?;
                if !self.obey_conditional(line)?
                    && !is_left_out
                    && let Some(pragma) = self.obey(line)?
                {
                    return Ok(Some(pragma));
                }
            } else if is_left_out {
                self.count_tokens(token, 1)?;
            } else {
                return Ok(Some(token.clone()));
            }
        }
        Ok(None)
    }
}

fn rest_of_line(tokens: &[Token]) -> &[Token] {
    let length = tokens.iter().position(|it| it.starts_line);
    &tokens[..length.unwrap_or(tokens.len())]
}
