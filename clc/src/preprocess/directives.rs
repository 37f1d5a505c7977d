//! Obeys the directives other than conditionals.

use super::macros::Macro;
use super::{Preprocessor, ReadResult, Unreadable};
use crate::includes::Include;
use crate::options::OptionMacro;
use crate::program::Snag;
use crate::span::Span;
use crate::token::{self, Spelt, Token, TokenKind, spelling, tokenize};
use std::path::{Component, PathBuf};
use std::rc::Rc;

const MAX_INCLUDE_DEPTH: usize = 200;

/// These change what a program means. Others, such as `unroll`, would only make the build longer.
const KEPT_PRAGMAS: [&str; 3] = ["OPENCL", "STDC", "pack"];

impl Preprocessor<'_> {
    /// `line` is a directive without its `#`. It gives a pragma that the compiler must see.
    pub(super) fn obey(&mut self, line: &[Token]) -> ReadResult<Option<Token>> {
        let Some((directive, rest)) = line.split_first() else {
            return Ok(None);
        };
        match (&*directive.text, rest) {
            ("define", [name, rest @ ..]) => self.define(name, rest)?,
            ("undef", [name, ..]) => drop(self.macros.insert(name.text.clone(), None)),
            ("include", _) => self.include(directive, rest)?,
            ("pragma", [name, ..]) if name.is("push_macro") || name.is("pop_macro") => {
                return Err(unknown(directive, line));
            }
            ("pragma", _) => return Ok(self.pragma(directive, rest)),
            ("line", _) => self.renumber(line, rest)?,
            _ if directive.kind == TokenKind::Number => self.renumber(line, line)?,
            ("warning" | "ident", _) => {}
            // The mistake may come from a guess, and later lines may have more questions.
            ("error", _) if !self.unanswered.is_empty() => {}
            _ => return Err(unknown(directive, line)),
        }
        Ok(None)
    }

    /// `operands` end `line`, and give the next line a number and perhaps the file a name.
    fn renumber(&mut self, line: &[Token], operands: &[Token]) -> ReadResult<()> {
        let operands = self.expanded(operands)?;
        let number: Option<u32> = operands.first().and_then(|first| first.text.parse().ok());
        let (Some(number), [.., last], Some(file)) = (number, line, self.open.last_mut()) else {
            return Err(unknown(&line[0], line));
        };
        file.line_shift = number.wrapping_sub(last.written.line + 1);
        if let Some(name) = operands.get(1) {
            file.presumed_name = Some(name.text.clone());
        }
        Ok(())
    }

    fn define(&mut self, name: &Token, rest: &[Token]) -> ReadResult<()> {
        let defined = Rc::new(Macro::new(name, rest)?);
        self.macros.insert(name.text.clone(), Some(defined));
        Ok(())
    }

    pub(super) fn define_from_option(&mut self, option: &OptionMacro) -> ReadResult<()> {
        let definition = match option {
            OptionMacro::Defined { head, body } => format!("{head} {body}"),
            OptionMacro::Quoted(name) => match self.ask(name, "") {
                Some(body) => format!("{name} {body}"),
                None => return Ok(()),
            },
            OptionMacro::Undefined(name) => {
                self.macros.insert((*name).into(), None);
                return Ok(());
            }
        };
        let mut tokens = tokenize(&definition);
        // These tokens stand on no line of any file.
        for token in &mut tokens {
            (token.written, token.spelt) = (Span::default(), Spelt::Nowhere);
        }
        match tokens.split_first() {
            Some((name, rest)) => self.define(name, rest),
            None => Ok(()),
        }
    }

    pub(super) fn pragma(&mut self, at: &Token, words: &[Token]) -> Option<Token> {
        let first = words.first()?;
        if first.is("once") {
            self.only_once.insert(at.used.file);
        }
        let line = format!("\n#pragma {}\n", spelling(words));
        let pragma = at.replaced(TokenKind::Pragma, &line);
        if KEPT_PRAGMAS.contains(&&*first.text) {
            return Some(pragma);
        }
        self.dropped_pragmas.push(pragma);
        None
    }

    fn include(&mut self, directive: &Token, rest: &[Token]) -> ReadResult<()> {
        let operand = match rest.first() {
            Some(word) if word.kind == TokenKind::Word => self.expanded(rest)?,
            _ => rest.to_vec(),
        };
        let Some(path) = self.find_include(&operand) else {
            return Err(Snag::NotFound(spelling(&operand)).at(directive));
        };
        if self.open.len() == MAX_INCLUDE_DEPTH {
            return Err(Snag::DeepIncludes.at(directive));
        }
        let tokens = self.included[&path].clone();
        let file = tokens.first().map(|first| first.used.file);
        if file.is_some_and(|file| !self.only_once.contains(&file)) {
            self.count_tokens(directive, tokens.len())?;
            self.enter(tokens, path.parent().map(Into::into).unwrap_or_default());
        }
        Ok(())
    }

    /// Reads the file that `"name"` or `<name>` stands for, and gives its key in `included`.
    pub(super) fn find_include(&mut self, operand: &[Token]) -> Option<PathBuf> {
        let include = Include::parse(&spelling(operand))?;
        let folders = include.folders(Some(&self.open.last()?.folder), &self.include_folders);
        let paths = Vec::from_iter(folders.map(|folder| folder.join(&include.name)));
        paths.into_iter().find_map(|path| self.load(path))
    }

    fn load(&mut self, path: PathBuf) -> Option<PathBuf> {
        let parts = path.components().filter(|part| *part != Component::CurDir);
        let path: PathBuf = parts.collect();
        if self.included.contains_key(&path) {
            return Some(path);
        }
        let found = (self.program.read_file)(&path)?;
        // A file that is reached by two paths is one file for `#pragma once`.
        let known = self.files.iter().position(|file| *file == found);
        let number = known.unwrap_or(self.files.len());
        let tokens = token::tokens(&found.text, number as u32).collect();
        if known.is_none() {
            self.files.push(found);
        }
        self.included.insert(path.clone(), tokens);
        Some(path)
    }
}

fn unknown(directive: &Token, line: &[Token]) -> Unreadable {
    Snag::Directive(spelling(line)).at(directive)
}
