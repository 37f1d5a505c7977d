//! Parses statements.

use super::{Parser, ReadResult};
use crate::token::TokenKind;
use crate::tree::{Expr, Loop, Stmt, StmtKind};

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> ReadResult<Stmt> {
        let before = self.at;
        self.attributes()?;
        let is_declaration = self.starts_declaration();
        let start = if is_declaration { before } else { self.at };
        let kind = self.nested(|parser| match is_declaration {
            true => parser.declaration().map(StmtKind::Declaration),
            false => parser.other_statement(),
        })?;
        Ok(self.finish_statement(before, start, kind))
    }

    /// What an `if`, a loop or a `switch` governs. The compiler would pass over a pragma here, and
    /// the tree has no place for it.
    fn body(&mut self) -> ReadResult<Stmt> {
        match self.kind_ahead(0) {
            Some(TokenKind::Pragma) => Err(self.expected("a statement")),
            _ => self.statement(),
        }
    }

    fn finish_statement(&self, first_attribute: usize, start: usize, kind: StmtKind) -> Stmt {
        Stmt {
            kind,
            tokens: self.since(start),
            first_attribute,
        }
    }

    /// Reads a declaration or a function's definition outside any function.
    pub(super) fn outer_declaration(&mut self) -> ReadResult<()> {
        let start = self.at;
        let kind = StmtKind::Declaration(self.declaration()?);
        if self.tokens[self.at - 1].is(";") {
            let declaration = self.finish_statement(start, start, kind);
            self.unit.declarations.push(declaration);
        }
        Ok(())
    }

    fn starts_declaration(&self) -> bool {
        let word = self.peek();
        let is_keyword = matches!(
            word.trim_matches('_'),
            "return" | "goto" | "case" | "do" | "else" | "asm"
        );
        word == "_Static_assert" || (!is_keyword && self.ahead(1) != ":" && self.starts_type(0))
    }

    /// Reads from an opening brace to the closing one.
    pub(super) fn block(&mut self) -> ReadResult<Vec<Stmt>> {
        self.expect("{")?;
        self.scoped(|parser| {
            let mut statements = Vec::new();
            while !parser.accept("}") {
                statements.push(parser.statement()?);
            }
            Ok(statements)
        })
    }

    fn other_statement(&mut self) -> ReadResult<StmtKind> {
        if self.accept_pragma() {
            return Ok(StmtKind::Pragma);
        }
        let kind = match self.peek() {
            "{" => return self.block().map(StmtKind::Block),
            "if" => return self.if_statement(),
            "for" | "while" | "do" => return self.scoped(Self::loop_statement),
            "switch" => {
                self.at += 1;
                let value = self.in_parentheses()?;
                let body = self.body()?.into();
                return Ok(StmtKind::Switch { value, body });
            }
            word if word == "case" || self.ahead(1) == ":" => return self.labelled(),
            ";" => StmtKind::Empty,
            _ if self.accept("break") => StmtKind::Break,
            _ if self.accept("continue") => StmtKind::Continue,
            _ if self.accept("return") => StmtKind::Return(self.expression_before(";")?),
            _ if self.accept("goto") => {
                self.accept_word();
                StmtKind::Goto
            }
            "asm" | "__asm" | "__asm__" => {
                while self.accept_word().is_some() {}
                self.skip_brackets()?;
                self.touches_memory = true;
                StmtKind::Assembly
            }
            _ => StmtKind::Expression(self.expression()?),
        };
        self.expect(";")?;
        Ok(kind)
    }

    fn labelled(&mut self) -> ReadResult<StmtKind> {
        let start = self.at;
        if self.accept("case") {
            self.conditional()?;
            if self.accept("...") {
                self.conditional()?;
            }
        } else if self.kind_ahead(0) == Some(TokenKind::Word) {
            self.at += 1;
        }
        self.expect(":")?;
        let label = self.since(start);
        let then = match self.peek() {
            "}" => self.finish_statement(self.at, self.at, StmtKind::Empty),
            _ => self.statement()?,
        };
        let then = then.into();
        Ok(StmtKind::Labelled { label, then })
    }

    fn if_statement(&mut self) -> ReadResult<StmtKind> {
        self.expect("if")?;
        Ok(StmtKind::If {
            condition: self.in_parentheses()?,
            then: self.body()?.into(),
            otherwise: match self.accept("else") {
                true => Some(self.body()?.into()),
                false => None,
            },
        })
    }

    fn loop_statement(&mut self) -> ReadResult<StmtKind> {
        let (mut start, mut condition, mut step) = (None, None, None);
        let tests_last = self.accept("do");
        if !tests_last && self.accept("while") {
            condition = Some(self.in_parentheses()?);
        } else if !tests_last {
            self.expect("for")?;
            self.expect("(")?;
            start = Some(self.statement()?);
            condition = self.expression_before(";")?;
            self.expect(";")?;
            step = self.expression_before(")")?;
            self.expect(")")?;
        }
        let body = self.body()?;
        if tests_last {
            self.expect("while")?;
            condition = Some(self.in_parentheses()?);
            self.expect(";")?;
        }
        Ok(StmtKind::Loop(Box::new(Loop {
            start,
            condition,
            step,
            body,
            tests_last,
        })))
    }

    fn in_parentheses(&mut self) -> ReadResult<Expr> {
        self.expect("(")?;
        let inside = self.expression()?;
        self.expect(")")?;
        Ok(inside)
    }

    fn expression_before(&mut self, end: &str) -> ReadResult<Option<Expr>> {
        (self.peek() != end).then(|| self.expression()).transpose()
    }
}
