//! Changes operators and comparisons, and leaves offsets out.

use super::Finder;
use super::constants::is_real;
use super::expressions::{Context, bare};
use crate::change::Edit;
use crate::mutant::{Clue, MutantKind};
use clc::tree::BinaryOperator::{self, *};
use clc::tree::{Expr, ExprKind, UnaryOperator};

/// What a slip puts in place of an operator that is no comparison. It never makes a new division,
/// which could be by zero.
fn slip_of(operator: BinaryOperator) -> Option<BinaryOperator> {
    Some(match operator {
        Add => Subtract,
        Subtract | Multiply => Add,
        Divide => Multiply,
        Remainder => Divide,
        ShiftLeft => ShiftRight,
        ShiftRight => ShiftLeft,
        BitAnd | BitXor => BitOr,
        BitOr => BitAnd,
        And => Or,
        Or => And,
        _ => return None,
    })
}

/// The comparison that differs only for equal operands.
fn off_by_one(operator: BinaryOperator) -> Option<BinaryOperator> {
    Some(match operator {
        Less => AtMost,
        AtMost => Less,
        Greater => AtLeast,
        AtLeast => Greater,
        _ => return None,
    })
}

fn opposite(operator: BinaryOperator) -> Option<BinaryOperator> {
    Some(match operator {
        Less => AtLeast,
        AtMost => Greater,
        Greater => AtMost,
        AtLeast => Less,
        Equal => NotEqual,
        NotEqual => Equal,
        _ => return None,
    })
}

impl Finder<'_> {
    pub(super) fn binary(
        &mut self,
        expr: &Expr,
        operator: BinaryOperator,
        left: &Expr,
        right: &Expr,
        context: Context,
    ) {
        // Two floats are hardly ever equal, and a whole condition has mutants of its own.
        let comparisons = [
            off_by_one(operator).filter(|_| !is_real(left) && !is_real(right)),
            opposite(operator).filter(|_| !context.is_condition),
        ];
        for other in comparisons.into_iter().flatten() {
            let edits = vec![Edit::token(expr.at, other.text())];
            self.change(MutantKind::Comparison, expr, edits, None);
        }
        let is_of_two_twos = [left, right].map(|side| self.whole_value(side)) == [Some(2); 2];
        let is_idle = self.is_neutral(operator, right) || (operator == Multiply && is_of_two_twos);
        if let Some(other) = slip_of(operator)
            && !is_idle
            && (!right.ty.has_origin() || operator.gives_truth())
        {
            let edits = with_operator(expr, other, [left, right], context);
            let clue = self.neutral_clue(operator, right);
            self.change(MutantKind::Operator, expr, edits, clue);
        }
        if operator == Add && !is_real(expr) {
            self.leave_out_offset(expr, left, right, context);
        }
    }

    pub(super) fn compound_assignment(&mut self, expr: &Expr, own: BinaryOperator, value: &Expr) {
        if let Some(other) = slip_of(own).filter(|_| !self.is_neutral(own, value)) {
            let edits = vec![Edit::token(expr.at, format!("{}=", other.text()))];
            let clue = self.neutral_clue(own, value);
            self.change(MutantKind::Operator, expr, edits, clue);
        }
    }

    pub(super) fn step(&mut self, expr: &Expr) {
        let other = if self.text(expr.at) == "++" {
            "--"
        } else {
            "++"
        };
        let edits = vec![Edit::token(expr.at, other)];
        self.change(MutantKind::Operator, expr, edits, None);
    }

    /// Drops the operator.
    pub(super) fn unary(
        &mut self,
        expr: &Expr,
        operator: UnaryOperator,
        operand: &Expr,
        context: Context,
    ) {
        let is_worth_dropping = match operator {
            UnaryOperator::Plus => false,
            UnaryOperator::Minus => self.whole_value(operand) != Some(0),
            UnaryOperator::Not => !context.is_condition && !operand.ty.has_origin(),
            UnaryOperator::Complement => true,
        };
        if is_worth_dropping {
            let edits = vec![Edit::token(expr.at, "")];
            self.change(MutantKind::Operator, expr, edits, None);
        }
    }

    /// Whether `operator` and its slip both leave a value as it is with this operand on the right.
    fn is_neutral(&self, operator: BinaryOperator, right: &Expr) -> bool {
        let is_zero = |expr: &Expr| self.whole_value(expr) == Some(0);
        match (operator, &right.without_parentheses().kind) {
            (Add | Subtract, ExprKind::Binary(Multiply, a, b)) if is_zero(a) || is_zero(b) => true,
            (Add | Subtract | ShiftLeft | ShiftRight, _) => is_zero(right),
            (Divide, _) => self.whole_value(right) == Some(1),
            _ => false,
        }
    }

    fn neutral_clue(&self, operator: BinaryOperator, right: &Expr) -> Option<Clue> {
        match operator {
            Add | Subtract | ShiftLeft | ShiftRight => self.clue(right, Clue::Zero),
            Divide => self.clue(right, Clue::One),
            _ => None,
        }
    }

    /// An *offset* is a parameter or a field that is added to an integer, or any variable that is
    /// added within an index.
    fn leave_out_offset(&mut self, sum: &Expr, left: &Expr, right: &Expr, context: Context) {
        let is_given = |term: &Expr| match &bare(term).kind {
            ExprKind::Variable(id) => self.function.signature.parameters.contains(id),
            ExprKind::Member(base) => base.ty.is_record(),
            _ => false,
        };
        let is_address = context.is_in_index || sum.ty.is_pointer();
        let is_in_address = |term: &Expr| is_address && bare(term).variable().is_some();
        // A switch would give the other term the type of the sum, which the source would not.
        let types = [left, right].map(|term| term.ty.scalar().map(|own| own.common(own)));
        if !is_address && types[0] != types[1] {
            return;
        }
        let terms = [
            (right, sum.at..sum.tokens.end),
            (left, sum.tokens.start..sum.at + 1),
        ];
        let mut numbers = Vec::from(terms);
        numbers.retain(|(term, _)| !term.ty.has_origin() && term.ty.lanes() == sum.ty.lanes());
        let given = numbers.iter().find(|(term, _)| is_given(term));
        let found = given.or_else(|| numbers.iter().find(|(term, _)| is_in_address(term)));
        if let Some((term, tokens)) = found {
            let edits = vec![Edit::Replace(tokens.clone(), String::new())];
            self.change(MutantKind::Offset, sum, edits, self.clue(term, Clue::Zero));
        }
    }
}

/// Puts `other` in place of the operator of `expr`, with the parentheses that keep its operands.
fn with_operator(
    expr: &Expr,
    other: BinaryOperator,
    [left, right]: [&Expr; 2],
    context: Context,
) -> Vec<Edit> {
    let loses_to = |inner: u8, outer: u8, is_on_the_right: bool| {
        inner < outer || (inner == outer && is_on_the_right)
    };
    let enclosed = |node: &Expr, is_needed: bool, within: Vec<Edit>| {
        let mut edits = within;
        if is_needed {
            edits.insert(0, Edit::Before(node.tokens.clone(), "("));
            edits.push(Edit::After(node.tokens.clone(), ")"));
        }
        edits
    };
    let operand = |side: &Expr, is_on_the_right: bool| {
        let is_needed = matches!(side.kind, ExprKind::Binary(own, ..)
            if loses_to(own.precedence(), other.precedence(), is_on_the_right));
        enclosed(side, is_needed, Vec::new())
    };
    let mut edits = operand(left, false);
    edits.push(Edit::token(expr.at, other.text()));
    edits.extend(operand(right, true));
    let is_needed = context
        .under
        .is_some_and(|under| loses_to(other.precedence(), under.precedence, under.is_on_the_right));
    enclosed(expr, is_needed, edits)
}
