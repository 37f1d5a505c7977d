//! Removes what only takes up room: brackets, qualifiers, typedefs, fields and the like.

use super::Material;
use super::lists::{declarators, end_of_brackets, halvings};
use crate::code::UNDERSCORED;
use crate::edit::{Cut, Edit, Filling, contains};
use crate::numbers::NumberType;
use crate::spots::{Phrase, Spot, binding, binding_of};
use clc::tree::{ExprKind, Function, Literal, Stmt, StmtKind, Tokens};
use clc::types::TypeKind;
use clc::{Scalar, TokenKind};

pub fn add(material: &Material, all: &mut Vec<Edit>) {
    add_for_words(material, all);
    add_for_typedefs(material, all);
    add_for_fields(material, all);
    for spot in &material.spots {
        all.extend(shorter(material, spot).map(Edit::harmless));
        all.extend(first_element(spot).map(Edit::risky));
    }
    for (function, body) in material.definitions() {
        for statement in body.statements() {
            add_for_statement(material, function, statement, all);
        }
    }
}

fn both_ends(range: &Tokens) -> Vec<Cut> {
    vec![
        Cut::away(range.start..range.start + 1),
        Cut::away(range.end - 1..range.end),
    ]
}

fn add_for_words(material: &Material, all: &mut Vec<Edit>) {
    let (mut underscores, mut consts, mut linkage) = (Vec::new(), Vec::new(), Vec::new());
    for (at, token) in material.unit.tokens.iter().enumerate() {
        let (word, this) = (&*token.text, at..at + 1);
        match word.trim_matches('_') {
            _ if token.kind == TokenKind::Pragma => all.push(Edit::risky(vec![Cut::away(this)])),
            _ if token.kind != TokenKind::Word => {}
            "attribute" => {
                let whole = at..end_of_brackets(material.unit, at + 1);
                all.push(Edit::risky(vec![Cut::away(whole)]));
            }
            "volatile" => all.push(Edit::risky(vec![Cut::away(this)])),
            "restrict" | "private" => all.push(Edit::harmless(vec![Cut::away(this)])),
            // One of these may need another.
            "const" => consts.push(Cut::away(this)),
            "static" | "inline" => linkage.push(Cut::away(this)),
            "unsigned" if matches!(material.text(at + 1), "char" | "short" | "int" | "long") => {
                let short_name = format!("u{}", material.text(at + 1));
                all.push(Edit::harmless(vec![Cut::to_text(at..at + 2, &short_name)]));
            }
            plain if UNDERSCORED.contains(&word) => underscores.push(Cut::to_text(this, plain)),
            _ => {}
        }
    }
    all.extend([underscores, consts, linkage].map(Edit::harmless));
}

/// Writes a number's own type in place of its typedef, and a struct's in place of its only use.
fn add_for_typedefs(material: &Material, all: &mut Vec<Edit>) {
    let unit = material.unit;
    for typedef in &unit.typedefs {
        let name = material.text(typedef.at);
        let later = typedef.at + 1..unit.tokens.len();
        let uses = Vec::from_iter(later.filter(|at| material.text(*at) == name));
        let is_in_signature = |at| {
            (unit.functions.iter())
                .any(|own| (own.tokens.start..own.signature.tokens.end).contains(at))
        };
        match (
            &typedef.ty.kind,
            NumberType::declared(&typedef.ty),
            &uses[..],
        ) {
            (TypeKind::Plain(plain), Some(ty), _)
                if plain.scalar.is_some() && !plain.is_lookalike =>
            {
                let cuts = uses
                    .iter()
                    .map(|at| Cut::to_text(*at..at + 1, &ty.to_string()));
                all.push(Edit::harmless(cuts.collect()));
            }
            (TypeKind::Record(_), _, [only]) if !is_in_signature(only) => {
                let parts = vec![Filling::Copy(typedef.tokens.start + 1..typedef.at)];
                let range = *only..only + 1;
                all.push(Edit::harmless(vec![Cut { range, parts }]));
            }
            _ => {}
        }
    }
}

/// Removes the lines of a struct whose fields nothing names, unless the header may rely on them.
fn add_for_fields(material: &Material, all: &mut Vec<Edit>) {
    let unit = material.unit;
    if !material.roots.types.is_empty() {
        return;
    }
    let is_named = |name: &str| {
        let mut pairs = unit.tokens.windows(2);
        pairs.any(|pair| matches!(&*pair[0].text, "." | "->") && pair[1].is(name))
    };
    for fields in unit.records.iter().filter_map(|own| own.fields.as_ref()) {
        let line_of = |at: usize| {
            let is_before = |at: &usize| matches!(material.text(*at), ";" | "{" | "}");
            let start = (0..at)
                .rev()
                .find(is_before)
                .filter(|at| material.text(*at) != "}")?;
            let end = (at..unit.tokens.len()).find(|at| material.text(*at) == ";")?;
            let mut within = fields.iter().filter(|own| (start..end).contains(&own.at));
            (!within.any(|own| is_named(&own.name))).then_some(start + 1..end + 1)
        };
        let mut lines = Vec::from_iter(fields.iter().filter_map(|own| line_of(own.at)));
        lines.dedup();
        let removal = |run: &[Tokens]| Edit::risky(run.iter().cloned().map(Cut::away).collect());
        all.extend(halvings(&lines).into_iter().map(removal));
    }
}

/// `*a` in place of `a[i]`.
fn first_element(spot: &Spot) -> Option<Vec<Cut>> {
    let ExprKind::Subscript { base, .. } = &spot.expr.kind else {
        return None;
    };
    let (range, parts) = (
        spot.expr.tokens.clone(),
        vec![Filling::text("*"), Filling::Copy(base.tokens.clone())],
    );
    (base.ty.target().is_some() && spot.binding <= binding::UNARY)
        .then(|| vec![Cut { range, parts }])
}

/// A shorter way to write the same expression.
fn shorter(material: &Material, spot: &Spot) -> Option<Vec<Cut>> {
    let (unit, expr) = (material.unit, spot.expr);
    let suffix = match expr.ty.scalar() {
        Some(Scalar::Int) if expr.tokens.len() > 1 => Some(""),
        Some(Scalar::UInt) if expr.tokens.len() > 1 => Some("u"),
        _ => None,
    };
    if let Some(suffix) = suffix.filter(|_| expr.ty.lanes().is_none() && unit.is_constant(expr))
        && let Some(value) = unit.integer_of(&unit.tokens[expr.tokens.clone()])
        && (0..=i64::from(i32::MAX)).contains(&value)
    {
        return Some(vec![Cut::to_text(
            expr.tokens.clone(),
            &format!("{value}{suffix}"),
        )]);
    }
    match &expr.kind {
        ExprKind::Parenthesized(inner) if material.text(expr.at) == "(" => {
            (binding_of(inner) >= spot.binding).then(|| both_ends(&expr.tokens))
        }
        ExprKind::Cast(operand) if expr.vector_items().is_none_or(|items| items.len() == 1) => {
            let (own, inner) = (NumberType::of(unit, expr)?, NumberType::of(unit, operand)?);
            (own == inner).then(|| vec![spot.filled_with(Phrase::of(unit, operand))])
        }
        ExprKind::Arrow(pointer) | ExprKind::Dereference(pointer) => {
            let ExprKind::AddressOf(object) = &pointer.without_parentheses().kind else {
                return None;
            };
            let mut parts = Phrase::of(unit, object).bound(binding::POSTFIX);
            if let ExprKind::Arrow(_) = expr.kind {
                parts.extend([
                    Filling::text("."),
                    Filling::Copy(expr.at + 1..expr.tokens.end),
                ]);
            }
            let range = expr.tokens.clone();
            Some(vec![Cut { range, parts }])
        }
        ExprKind::Subscript { index, .. } => {
            let is_first = matches!(index.kind, ExprKind::Literal(Literal::Integer(0)));
            first_element(spot).filter(|_| is_first)
        }
        _ => None,
    }
}

fn add_for_statement(
    material: &Material,
    function: &Function,
    statement: &Stmt,
    all: &mut Vec<Edit>,
) {
    let is_block = matches!(statement.kind, StmtKind::Block(_));
    let has_else = matches!(
        statement.kind,
        StmtKind::If {
            otherwise: Some(_),
            ..
        }
    );
    for inner in statement.parts().1 {
        let can_lose_braces = match &inner.kind {
            StmtKind::Block(_) if is_block => !hides_a_name(material, function, inner),
            // Without its braces, an `if` within it could take the `else` that follows.
            StmtKind::Block(within) => match &within[..] {
                [only] => {
                    let mut inside = only.statements();
                    let would_take_else = has_else
                        && material.text(inner.tokens.end) == "else"
                        && inside.any(|own| matches!(own.kind, StmtKind::If { .. }));
                    let needs_block =
                        matches!(only.kind, StmtKind::Declaration(_) | StmtKind::Pragma);
                    !(would_take_else || needs_block)
                }
                _ => false,
            },
            _ => false,
        };
        if can_lose_braces {
            all.push(Edit::harmless(both_ends(&inner.tokens)));
        }
    }
    for pair in statement.as_statements().windows(2) {
        all.extend(joined(material, &pair[0], &pair[1]));
    }
}

/// Whether a variable that `block` declares has a namesake elsewhere in its function.
fn hides_a_name(material: &Material, function: &Function, block: &Stmt) -> bool {
    let all = material.unit.variables.iter();
    let of_function = all.filter(|own| function.tokens.contains(&own.at));
    let (inner, outer): (Vec<_>, Vec<_>) =
        of_function.partition(|own| contains(&block.tokens, &(own.at..own.at + 1)));
    inner
        .iter()
        .any(|own| outer.iter().any(|other| other.name == own.name))
}

/// Makes one declaration of two that start with the same words. That is hardly worth a step by
/// itself, and would hide the second from other edits of whole statements.
fn joined(material: &Material, first: &Stmt, second: &Stmt) -> Option<Edit> {
    let unit = material.unit;
    let specifiers = |statement: &Stmt| match &statement.kind {
        StmtKind::Declaration(all) => {
            Some(statement.tokens.start..declarators(unit, all).first()?.start)
        }
        _ => None,
    };
    let (own, theirs) = (specifiers(first)?, specifiers(second)?);
    let words = |range: Tokens| range.map(|at| material.text(at));
    let cut = Cut::to_text(first.tokens.end - 1..theirs.end, ",");
    words(own)
        .eq(words(theirs))
        .then(|| Edit::harmless(vec![cut]))
}
