//! Writes a parsed program out again, with a check before each access.
//!
//! Three rules hold. An operand is evaluated once, whether its access is carried out or not. An
//! access keeps the form in which it was written, so that the compiler still knows its alignment
//! and its address space. And what gets no check is noted, so that its user is told.

mod access;
mod arithmetic;
mod built_ins;
mod calls;
mod conversions;
mod copies;
mod declarations;
mod flow;
mod functions;
mod guards;
mod hoisting;
mod holders;
mod images;
mod lockstep;
mod meetings;
mod origins;
mod paths;
mod pointer_calls;
mod polling;
mod statements;
mod survey;
mod taints;
mod values;

use crate::Switches;
use crate::findings::Access;
use crate::gaps::GapReason;
use crate::map::{CheckSite, ProgramMap, Scope, Subject, TokenLines, Unchecked, Uses, VariableMap};
use clc::tree::{Expr, ExprKind, Tokens, Unit};
use clc::types::{Type, TypeKind};
use clc::{Printer, Token};
use flow::Flow;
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
    flow: &'a Flow<'a>,
    printer: Printer<'a>,
    map: ProgramMap,
    /// What is known of the function that is being written.
    body: BodyState,
}

#[derive(Default)]
struct BodyState {
    function: String,
    result: Option<Type>,
    /// Whether another function calls it, and not the host.
    is_called: bool,
    /// Whether it has a context. One without has nothing to check.
    has_context: bool,
    polls: Polls,
    /// The variables that hold origins. They are declared at its start.
    origins: BTreeSet<String>,
    /// The same for taints and their notes.
    taints: BTreeSet<String>,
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
    has_narrow_barriers: bool,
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
    let of_values = [Check::Uninit, Check::Arith, Check::Overflow];
    if switches.is_some() || of_values.into_iter().any(|check| checks.contains(check)) {
        survey.give_all_a_context();
    }
    let flow = match checks.contains(Check::Uninit) {
        true => Flow::through(unit, &survey, &survey.kernels_and_callees()),
        false => Flow::none(unit, &survey),
    };
    let variables = unit.variables.iter().map(|variable| VariableMap {
        name: variable.name.to_string(),
        dimensions: variable.ty.innermost().1 + usize::from(variable.ty.is_pointer()),
        is_image: matches!(variable.ty.kind, TypeKind::Image(_)),
        position: (&tokens[variable.at]).into(),
    });
    let rewritten = |is_large| {
        let mut rewriter = Rewriter {
            unit,
            tokens,
            survey: &survey,
            flow: &flow,
            printer: Printer::new(unit),
            map: ProgramMap {
                checks,
                switches,
                is_large,
                files: unit.files.clone(),
                variables: variables.clone().collect(),
                uses: first_uses(unit, &survey, &flow),
                ..Default::default()
            },
            body: BodyState::default(),
        };
        let text = rewriter.program();
        (indented(&text), rewriter.map)
    };
    match rewritten(false) {
        (_, map) if has_too_much_to_inline(&map) => rewritten(true),
        small => small,
    }
}

/// Inlined checks run faster, but many of them take too long to build.
fn has_too_much_to_inline(map: &ProgramMap) -> bool {
    const MOST_ACCESSES: usize = 200;
    /// So many checks of a value are about as much code as that of one access.
    const VALUES_PER_ACCESS: usize = 4;
    let is_access = |site: &&CheckSite| site.access != Access::None;
    let accesses = map.sites.iter().filter(is_access).count();
    let weight = accesses + (map.sites.len() - accesses) / VALUES_PER_ACCESS;
    weight > MOST_ACCESSES && !map.only_contains()
}

/// What the program's words tell of its needs. Rewriting adds the rest.
fn first_uses(unit: &Unit, survey: &Survey, flow: &Flow) -> Uses {
    let has_part = |part: &str| survey.words().any(|word| word.contains(part));
    let has_long_literal = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit()) && word.to_lowercase().contains("ll")
    };
    let mut pairs = unit.tokens.windows(2);
    let sub_group_order =
        has_part("sub_group_barrier") || survey.mentions("memory_scope_sub_group");
    Uses {
        narrowest_scope: if survey.mentions("memory_scope_sub_group") {
            Scope::SubGroup
        } else if survey.mentions("memory_scope_work_group") {
            Scope::Group
        } else {
            Scope::Device
        },
        loops: survey.mentions("for") || survey.mentions("while"),
        async_copies: has_part("async_work_group_") || has_part("wait_group_events"),
        sub_groups: sub_group_order,
        sub_group_order,
        private_taints: flow.has_private_shadows(),
        half: has_part("cl_khr_fp16"),
        long_long: survey.words().any(has_long_literal)
            || pairs.any(|pair| pair[0].is("long") && pair[1].is("long")),
        global_variables: unit.has_program_variables(),
        ..Uses::default()
    }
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

    /// Code for a new site at this token.
    fn site(&mut self, token: usize, access: Access) -> String {
        self.site_about(token, access, Subject::Access)
    }

    fn site_about(&mut self, token: usize, access: Access, subject: Subject) -> String {
        let number = self.map.sites.len();
        self.map.sites.push(CheckSite {
            position: self.position(token),
            function: self.body.function.clone(),
            access,
            subject,
        });
        match self.body.is_called {
            true => format!("(kernlit_calls | {number})"),
            false => number.to_string(),
        }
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
        type_of_sample(expr, &self.plain(expr))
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
        let (name, ty) = (self.new_name("value"), type_of_sample(expr, sample));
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

/// The type of `expr`, for which `sample` stands. A swizzle such as `xxy` is no lvalue, so nothing
/// would take its qualifiers and its address space away.
fn type_of_sample(expr: &Expr, sample: &str) -> String {
    let is_of_vector = |part: &Expr| match &part.without_parentheses().kind {
        ExprKind::Member(base) | ExprKind::Subscript { base, .. } => base.ty.lanes().is_some(),
        _ => false,
    };
    match (expr.ty.scalar(), expr.ty.lanes()) {
        (Some(scalar), Some(lanes)) if expr.contains(&is_of_vector) => {
            format!("{}{lanes}", scalar.name())
        }
        (Some(scalar), None) if is_of_vector(expr) => scalar.name().into(),
        _ => format!("KERNLIT_TYPE(({sample}))"),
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
