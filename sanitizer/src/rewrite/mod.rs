//! Writes a parsed program out again, with a check before each access.
//!
//! Three rules hold. An operand is evaluated once, whether its access is carried out or not. An
//! access keeps the form in which it was written, so that the compiler still knows its alignment
//! and its address space. And what gets no check is noted, so that its user is told.

mod access;
mod built_ins;
mod calls;
mod copies;
mod functions;
mod hoisting;
mod images;
mod lockstep;
mod origins;
mod paths;
mod polling;
mod statements;
mod survey;
mod values;

use crate::Switches;
use crate::findings::{Access, GapReason};
use crate::map::{CheckSite, ProgramMap, TokenLines, Unchecked, VariableMap};
use clc::tree::{Expr, ExprKind, Tokens, Unit};
use clc::types::TypeKind;
use clc::{Printer, Token};
use kernlit_parser::{Check, Checks};
use lockstep::Lockstep;
use origins::{Traced, veiled};
use polling::Polls;
use std::collections::{BTreeSet, HashMap};
use survey::Survey;

struct Rewriter<'a> {
    unit: &'a Unit,
    tokens: &'a [Token],
    survey: &'a Survey<'a>,
    printer: Printer<'a>,
    map: ProgramMap,
    /// What is known of the function that is being written.
    body: BodyState,
}

#[derive(Default)]
struct BodyState {
    /// Whether it has a context. One without has nothing to check.
    has_context: bool,
    polls: Polls,
    /// The variables that hold origins. They are declared at its start.
    origins: BTreeSet<String>,
    /// How many names have been made up.
    names: usize,
    /// The expressions that have been evaluated ahead of their statement, by their tokens.
    hoisted: HashMap<Tokens, Traced>,
    /// The expression whose value the current statement drops.
    dropped: Tokens,
    /// `None` unless its barriers are checked.
    lockstep: Option<Lockstep>,
    notes: Notes,
}

/// What a function adds to each kernel that reaches it.
#[derive(Clone, Default)]
struct Notes {
    checked: usize,
    unchecked: Vec<Unchecked>,
    /// The size of the smallest scalar in each of its local variables.
    local_scalars: Vec<u8>,
}

/// The names of the kernels that reach a barrier, directly or not.
pub fn kernels_with_barriers(unit: &Unit) -> Vec<String> {
    let survey = Survey::new(unit, Checks::default());
    let kernels = unit.functions.iter().filter(|function| function.is_kernel);
    let found = kernels.filter(|kernel| survey.has_barrier(&kernel.tokens));
    found.map(|kernel| kernel.name.to_string()).collect()
}

/// The tokens of all calls that lead to a barrier, or to another function that all items of a group
/// must reach.
pub fn barrier_calls(unit: &Unit) -> BTreeSet<usize> {
    Survey::new(unit, Checks::default()).barrier_calls
}

/// The rewritten program, which needs the runtime before it.
pub fn rewrite(unit: &Unit, checks: Checks, switches: Option<Switches>) -> (String, ProgramMap) {
    let tokens = &unit.tokens;
    let mut survey = Survey::new(unit, checks);
    if switches.is_some() {
        survey.give_all_a_context();
    }
    let variables = unit.variables.iter().map(|variable| VariableMap {
        name: variable.name.to_string(),
        dimensions: variable.ty.innermost().1 + usize::from(variable.ty.is_pointer()),
        is_image: matches!(variable.ty.kind, TypeKind::Image(_)),
        position: (&tokens[variable.at]).into(),
    });
    let mut rewriter = Rewriter {
        unit,
        tokens,
        survey: &survey,
        printer: Printer::new(unit),
        map: ProgramMap {
            checks,
            switches,
            files: unit.files.clone(),
            variables: variables.collect(),
            ..Default::default()
        },
        body: BodyState::default(),
    };
    let text = rewriter.program();
    (indented(&text), rewriter.map)
}

impl Rewriter<'_> {
    fn checks(&self, check: Check) -> bool {
        self.map.checks.contains(check)
    }

    fn has_shadows(&self) -> bool {
        self.checks(Check::Races) || self.checks(Check::Uninit)
    }

    fn position(&self, token: usize) -> TokenLines {
        (&self.tokens[token]).into()
    }

    /// The name of the function that `expr` calls.
    fn callee_name(&self, expr: &Expr) -> &str {
        &self.tokens[expr.at].text
    }

    /// The number of a new site at this token.
    fn site(&mut self, token: usize, access: Access) -> usize {
        self.map.sites.push(CheckSite {
            position: self.position(token),
            access,
            array: String::new(),
        });
        self.map.sites.len() - 1
    }

    /// Notes that something at this token has no check, if a chosen one would have seen to it.
    fn leave_unchecked(&mut self, token: usize, reason: GapReason) {
        if self.map.checks.iter().any(|check| reason.concerns(check)) {
            let position = self.position(token);
            let unchecked = Unchecked { position, reason };
            self.body.notes.unchecked.push(unchecked);
        }
    }

    /// A name that the function has no other use for.
    fn new_name(&mut self, kind: &str) -> String {
        self.body.names += 1;
        format!("kernlit_{kind}{}", self.body.names)
    }

    /// An expression without checks. It is for places where nothing is evaluated.
    fn plain(&self, expr: &Expr) -> String {
        self.printer.text(expr.tokens.clone())
    }

    /// The type of an expression's value.
    fn type_of(&self, expr: &Expr) -> String {
        format!("KERNLIT_TYPE(({}))", self.plain(expr))
    }

    /// Adds to `setup` what evaluates `code`, which stands for `expr`, and gives a name for its
    /// value. A literal or a private variable is its own name.
    fn kept(&mut self, setup: &mut String, expr: &Expr, code: String) -> String {
        let is_name = match &expr.without_parentheses().kind {
            kind if kind.is_constant_leaf() => true,
            ExprKind::Variable(_) => [self.plain(expr), veiled(&self.plain(expr))].contains(&code),
            _ => false,
        };
        if is_name {
            return code;
        }
        let name = self.new_name("kept");
        *setup += &format!("{} {name} = {code}; ", self.type_of(expr));
        name
    }

    /// Statements that end in the value of `code` if `condition` holds, and else in zero. That has
    /// the type of `expr`, which the compiler is to take from the code `sample`. Where mutants are
    /// only contained, a number is the fill in place of zero.
    fn or_zero(&mut self, expr: &Expr, sample: &str, condition: &str, code: &str) -> String {
        let (name, ty) = (self.new_name("value"), format!("KERNLIT_TYPE(({sample}))"));
        let is_number = expr.ty.scalar().is_some() || sample.starts_with("vload");
        let other = match is_number && self.map.only_contains() {
            true => "kernlit->fill",
            false => "0",
        };
        // A struct with a `const` field cannot be assigned, and an event cannot stand in `?:`.
        match expr.ty.is_record() {
            true => format!("{ty} {name} = {{}}; {condition} ? ({code}) : {name};"),
            false => format!("{ty} {name} = {other}; if ({condition}) {name} = ({code}); {name};"),
        }
    }
}

/// An expression that runs `statements`, and has the value of the last.
fn in_expression(statements: &str) -> String {
    // Within one more pair of parentheses, it cannot be taken for the values of a vector literal.
    format!("(({{ {statements} }}))")
}

/// Indents each line by the braces that end and start the lines before it.
fn indented(text: &str) -> String {
    const MOST_LEVELS: usize = 20;
    let mut result = String::with_capacity(text.len());
    let mut depth = 0usize;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth = depth.saturating_sub(line.starts_with('}').into());
        result.extend(std::iter::repeat_n("    ", depth.min(MOST_LEVELS)));
        result += line;
        result.push('\n');
        depth += usize::from(line.ends_with('{'));
    }
    result
}
