//! Gives an expression its switches.
//!
//! A switch has one arm for each mutant, and the original last. Its operands are evaluated before
//! it, so that the program grows no faster than its mutants do:
//!
//! ```text
//! x[i] * f(y)    =>    ({ T a = x[i]; U b = f(y); kernlit_is(1) ? a + b : a * b; })
//! ```

use super::Switcher;
use crate::change::Subject;
use clc::tree::{BinaryOperator, Expr, ExprKind, UnaryOperator};
use clc::{Printer, Splice};
use itertools::Itertools;

/// The nodes that share one switch, and their operands.
#[derive(Default)]
struct Cluster<'e> {
    nodes: Vec<&'e Expr>,
    operands: Vec<(&'e Expr, Evaluation)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Evaluation {
    /// Its value is taken once, before the operator acts.
    Always,
    /// It is an object, or it must stay where it is for another reason.
    InPlace,
    /// Only some values of another operand lead to it.
    Sometimes,
}

/// The type of a value. The comma drops its qualifiers and its address space.
fn type_of(code: &str) -> String {
    format!("__typeof__(((void)0, ({code})))")
}

impl Switcher<'_> {
    /// One expression for `expr` with its switches. It is `None` if there are none.
    pub(super) fn apart(&mut self, expr: &Expr) -> Option<String> {
        let mut setup = String::new();
        let code = self.value(expr, &mut setup)?;
        // Within two pairs of parentheses, it cannot be taken for the values of a vector literal.
        Some(match setup.is_empty() {
            true => code,
            false => format!("(({{ {setup}{code}; }}))"),
        })
    }

    /// The same, but it needs the declarations that it adds to `setup`.
    fn value(&mut self, expr: &Expr, setup: &mut String) -> Option<String> {
        let mut code = self.switched(expr, setup);
        for (value, form) in [(false, "!kernlit_is(#) &&"), (true, "kernlit_is(#) ||")] {
            for number in self.numbers_for(Subject::Condition(expr.tokens.clone(), value)) {
                // A condition that is replaced has no effects either.
                let own = code.unwrap_or_else(|| self.plain(expr));
                let own = match std::mem::take(setup) {
                    declarations if declarations.is_empty() => own,
                    declarations => format!("({{ {declarations}{own}; }})"),
                };
                let switch = form.replace('#', &number.to_string());
                code = Some(format!("({switch} ({own}))"));
            }
        }
        code
    }

    fn plain(&self, expr: &Expr) -> String {
        Printer::new(self.unit).text(expr.tokens.clone())
    }

    fn switched(&mut self, root: &Expr, setup: &mut String) -> Option<String> {
        let mut cluster = Cluster::default();
        cluster.gather(root);
        let subjects = cluster.nodes.iter().map(|node| node.tokens.clone());
        let numbers = subjects.flat_map(|tokens| self.numbers_for(Subject::Expression(tokens)));
        let numbers = numbers.unique().collect_vec();
        // A barrier within `({ })` is one that the sanitizer cannot follow.
        let has_barrier = self
            .barrier_calls
            .range(root.tokens.clone())
            .next()
            .is_some();
        let is_wrapper = matches!(root.kind, ExprKind::Parenthesized(_) | ExprKind::Cast(_));
        let (mut kept, mut in_place) = (Vec::new(), Vec::new());
        for &(operand, evaluation) in &cluster.operands {
            let tokens = operand.tokens.clone();
            if evaluation == Evaluation::Always && !numbers.is_empty() && !has_barrier {
                kept.extend(
                    self.kept(operand, setup)
                        .map(|code| Splice { tokens, code }),
                );
                continue;
            }
            let code = match evaluation {
                Evaluation::Sometimes => self.marked(operand),
                _ if is_wrapper => self.value(operand, setup).map(|code| wrapped(root, code)),
                _ => self.apart(operand),
            };
            in_place.extend(code.map(|code| Splice { tokens, code }));
        }
        if numbers.is_empty() && in_place.is_empty() {
            return None;
        }
        let arms = numbers.iter().map(|number| self.arm(root, *number, &kept));
        let arms = arms.collect::<String>();
        let typed = self.keeps_type(root, &kept);
        let original = Printer::new(self.unit).spliced(root.tokens.clone(), {
            kept.append(&mut in_place);
            kept
        });
        Some(match numbers.is_empty() {
            true => original,
            false => format!("({typed}({arms}({original})))"),
        })
    }

    /// Evaluates an operand in `setup`, and gives its name. A variable or a constant needs none.
    fn kept(&mut self, operand: &Expr, setup: &mut String) -> Option<String> {
        let mut own_setup = String::new();
        let code = self.value(operand, &mut own_setup);
        *setup += &own_setup;
        if code.is_none() && (operand.variable().is_some() || self.unit.is_constant(operand)) {
            return None;
        }
        let code = code.unwrap_or_else(|| self.plain(operand));
        // A `({ })` is not allowed in a type everywhere, and its text would double at each level.
        let sample = match code.contains("({") {
            true => self.plain(operand),
            false => code.clone(),
        };
        self.names += 1;
        let name = format!("kernlit_operand{}", self.names);
        *setup += &format!("{} {name} = {code}; ", type_of(&sample));
        Some(name)
    }

    /// An operand that is not always evaluated, with a mark of its own.
    fn marked(&mut self, operand: &Expr) -> Option<String> {
        let outer = std::mem::take(&mut self.unmarked);
        let code = self.apart(operand);
        match std::mem::replace(&mut self.unmarked, outer) {
            numbers if numbers.is_empty() => code,
            numbers => Some(format!("({}, {})", self.new_mark(numbers), code?)),
        }
    }

    /// `root` as one mutant has it. The `kept` operands have their own switches.
    fn arm(&self, root: &Expr, number: u32, kept: &[Splice]) -> String {
        let mut printer = Printer::new(self.unit);
        for operand in kept {
            printer.replace(&operand.tokens, &operand.code);
        }
        for change in self.mutants[&number] {
            let lies_in = |operand: &Splice| change.subject.lies_in(&operand.tokens);
            if change.subject.lies_in(&root.tokens) && !kept.iter().any(lies_in) {
                change.apply(&mut printer);
            }
        }
        let code = printer.text(root.tokens.clone());
        format!("kernlit_is({number}) ? ({code}) : ")
    }

    /// The cast that a switch for `root` needs, since `?:` makes an `int` of any narrower integer.
    fn keeps_type(&self, root: &Expr, kept: &[Splice]) -> String {
        let is_narrow = match (root.ty.scalar(), &root.kind) {
            (Some(scalar), _) => scalar.size() < 4 && root.ty.lanes().is_none(),
            (None, ExprKind::Call { arguments, .. }) => arguments.len() == 2,
            (None, kind) => matches!(kind, ExprKind::Member(_)),
        };
        let original = || Printer::new(self.unit).spliced(root.tokens.clone(), kept.to_vec());
        match is_narrow {
            true => format!("({})", type_of(&original())),
            false => String::new(),
        }
    }
}

/// After a cast to a vector, parentheses around only a part of the operand would start a literal.
fn wrapped(root: &Expr, operand: String) -> String {
    match &root.kind {
        ExprKind::Cast(inner) if !matches!(inner.kind, ExprKind::Parenthesized(_)) => {
            format!("({operand})")
        }
        _ => operand,
    }
}

impl<'e> Cluster<'e> {
    /// A compiler may fuse a product with the sum that it is a term of, and may treat a literal
    /// operand in its own way. Both change the rounding, so no switch comes between them.
    fn gather(&mut self, node: &'e Expr) {
        use BinaryOperator::{Add, And, Comma, Or, Subtract};
        self.nodes.push(node);
        let is_sum = matches!(
            node.kind,
            ExprKind::Binary(Add | Subtract, ..) | ExprKind::Assignment(Some(Add | Subtract), ..)
        );
        let is_integer = node.ty.scalar().is_some_and(|scalar| !scalar.is_float());
        let may_fuse = is_sum && !is_integer && !node.ty.is_pointer();
        for (place, operand) in node.operands().into_iter().enumerate() {
            let evaluation = match (&node.kind, place) {
                (ExprKind::Binary(And | Or, ..) | ExprKind::Conditional { .. }, 1..) => {
                    Evaluation::Sometimes
                }
                (ExprKind::Binary(Comma, ..), _)
                | (ExprKind::Assignment(..) | ExprKind::Step(..), 0) => Evaluation::InPlace,
                // A plain access may take the place of an atomic one through this address.
                _ if matches!(operand.kind, ExprKind::AddressOf(_)) => Evaluation::InPlace,
                _ => Evaluation::Always,
            };
            let is_arithmetic =
                matches!(node.kind, ExprKind::Binary(..) | ExprKind::Assignment(..));
            let is_literal = is_arithmetic && matches!(operand.kind, ExprKind::Literal(_));
            match evaluation {
                Evaluation::Always if may_fuse && is_product(operand) => self.gather_term(operand),
                Evaluation::Always if is_literal => self.nodes.push(operand),
                _ => self.operands.push((operand, evaluation)),
            }
        }
    }

    fn gather_term(&mut self, term: &'e Expr) {
        match &term.kind {
            ExprKind::Parenthesized(inner) | ExprKind::Unary(_, inner) => {
                self.nodes.push(term);
                self.gather_term(inner);
            }
            _ => self.gather(term),
        }
    }
}

fn is_product(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Parenthesized(inner) | ExprKind::Unary(UnaryOperator::Minus, inner) => {
            is_product(inner)
        }
        kind => matches!(kind, ExprKind::Binary(BinaryOperator::Multiply, ..)),
    }
}
