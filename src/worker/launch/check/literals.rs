//! Finds where the values that an `arg_out` expects are written out.
//!
//! That is mostly its own line. But a recorded output of which only a part is compared has a formula
//! that picks its values from a *table*: a named buffer that serves nothing else.

use crate::common::model::{Change, Proposal};
use crate::worker::values::expression::PLAINLY_BUILT_IN;
use itertools::Itertools;
use kernlit_parser::{
    ArgumentKind, Case, Contents, Data, Expr, ExprKind, Launch, Moment, NamedBuffer,
};

/// The values that blessing may replace.
pub struct Literals<'a> {
    /// A list, a `repeat`, a file or `?`.
    pub contents: &'a Contents,
    /// The buffer that has these contents, unless they are the output's own.
    pub table: Option<&'a NamedBuffer>,
}

impl<'a> Literals<'a> {
    /// `None` if what is `expected` is worked out, as by a real formula, and so cannot be blessed.
    pub fn of(case: &'a Case, expected: &'a Contents) -> Option<Self> {
        let (contents, table) = match &expected.data {
            Data::Expr(formula) => {
                let table = table_of(case, formula)?;
                (table.contents.as_ref()?, Some(table))
            }
            _ => (expected, None),
        };
        let is_written_out = match &contents.data {
            Data::File(_) | Data::Pending => true,
            Data::Repeat(values) if values.wildcards.len() == values.bits.len() => false,
            // Only an output's own list is changed value by value, so that its expressions stay.
            Data::List(_) if table.is_none() => true,
            Data::List(values) | Data::Repeat(values) => values.computed.is_empty(),
            _ => false,
        };
        is_written_out.then_some(Literals { contents, table })
    }

    pub fn proposal(&self, change: Change) -> Proposal {
        Proposal::new(self.contents, change)
    }
}

fn table_of<'a>(case: &'a Case, formula: &Expr) -> Option<&'a NamedBuffer> {
    let (mut conditions, mut results) = (Vec::new(), Vec::new());
    take_apart(formula, &mut conditions, &mut results);
    let picks = results.into_iter().filter(|result| !is_mark(result));
    let name = picks.map(picked_from).all_equal_value().ok()??;
    let is_table = |buffer: &&NamedBuffer| buffer.name.value == name;
    let (index, table) = case.buffers.iter().find_position(is_table)?;

    let mut arguments = case.launches.iter().flat_map(Launch::all_arguments);
    let is_passed = arguments.any(
        |argument| matches!(argument.kind, ArgumentKind::Named { buffer, .. } if buffer == index),
    );
    let others = case.expressions().into_iter();
    let mut others = others.filter(|other| *other != formula).chain(conditions);
    let serves_more = is_passed || case.is_swapped(index) || others.any(|other| reads(other, name));
    (!serves_more).then_some(table)
}

/// Sorts the parts of nested choices into their conditions and what they may give.
fn take_apart<'e>(expr: &'e Expr, conditions: &mut Vec<&'e Expr>, results: &mut Vec<&'e Expr>) {
    match &expr.kind {
        ExprKind::Choice {
            condition,
            then,
            otherwise,
        } => {
            conditions.push(condition);
            take_apart(then, conditions, results);
            take_apart(otherwise, conditions, results);
        }
        _ => results.push(expr),
    }
}

fn is_mark(expr: &Expr) -> bool {
    is_built_in(expr, "_") || is_built_in(expr, "unwritten")
}

fn is_built_in(expr: &Expr, word: &str) -> bool {
    matches!(&expr.kind, ExprKind::Name(name) if name.trim_start_matches(PLAINLY_BUILT_IN) == word)
}

/// The `NAME` of `initial(NAME)[i]`.
fn picked_from(expr: &Expr) -> Option<&str> {
    let ExprKind::Read(read) = &expr.kind else {
        return None;
    };
    let is_plain = matches!(&read.indices[..], [index] if is_built_in(index, "i"));
    (is_plain && read.steps.is_empty() && read.moment == Moment::Initial).then_some(&read.name)
}

/// Whether any part of `expr` reads the buffer with this name.
fn reads(expr: &Expr, name: &str) -> bool {
    let mut operands = expr.kind.operands().into_iter();
    matches!(&expr.kind, ExprKind::Read(read) if read.name == name)
        || operands.any(|operand| reads(operand, name))
}
