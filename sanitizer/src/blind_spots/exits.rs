//! Finds the paths through a function that miss a `return` or a declaration.

use clc::tree::{Function, Stmt, StmtKind, Unit};

/// The function's closing brace, if it has a result and may get there.
pub fn missing_return(unit: &Unit, function: &Function, body: &Stmt) -> Vec<usize> {
    let is_missing = !function.signature.result.is_void() && may_end(unit, body);
    Vec::from_iter(is_missing.then(|| body.tokens.end - 1))
}

/// Whether what follows `statement` may run after it.
fn may_end(unit: &Unit, statement: &Stmt) -> bool {
    use StmtKind::*;
    match &statement.kind {
        Return(_) | Break | Continue | Goto => false,
        Labelled { then, .. } => may_end(unit, then),
        Block(all) => all.iter().fold(true, |is_reached, next| {
            (is_reached || matches!(next.kind, Labelled { .. })) && may_end(unit, next)
        }),
        If {
            then,
            otherwise: Some(otherwise),
            ..
        } => may_end(unit, then) || may_end(unit, otherwise),
        Loop(repeated) => {
            let is_endless = repeated.condition.as_ref().is_none_or(|condition| {
                let tokens = &unit.tokens[condition.tokens.clone()];
                matches!(tokens, [only] if only.is("true"))
                    || unit.integer_of(tokens).is_some_and(|value| value != 0)
            });
            !is_endless || breaks_out(&repeated.body)
        }
        Switch { body, .. } => !has_default(unit, body) || breaks_out(body) || may_end(unit, body),
        _ => true,
    }
}

/// Whether the body of a loop or a `switch` has a `break` of its own.
fn breaks_out(body: &Stmt) -> bool {
    match body.kind {
        StmtKind::Break => true,
        StmtKind::Loop(_) | StmtKind::Switch { .. } => false,
        _ => body.parts().1.into_iter().any(breaks_out),
    }
}

fn has_default(unit: &Unit, body: &Stmt) -> bool {
    match &body.kind {
        StmtKind::Labelled { label, .. } if unit.tokens[label.start].is("default") => true,
        StmtKind::Switch { .. } => false,
        _ => (body.parts().1.into_iter()).any(|inner| has_default(unit, inner)),
    }
}

/// The declarations whose variable is used after a later label of the same block.
pub fn skipped_declarations(body: &Stmt) -> Vec<usize> {
    let is_labelled = |own: &Stmt| matches!(own.kind, StmtKind::Labelled { .. });
    let mut found = Vec::new();
    for block in body.statements().map(Stmt::as_statements) {
        for (index, statement) in block.iter().enumerate() {
            let StmtKind::Declaration(all) = &statement.without_labels().kind else {
                continue;
            };
            let after_label = block[index + 1..]
                .iter()
                .skip_while(|own| !is_labelled(own));
            let mut used =
                (after_label.flat_map(Stmt::expressions)).filter_map(|own| own.variable());
            if used.any(|id| all.iter().any(|declared| declared.variable == id)) {
                found.push(statement.without_labels().tokens.start);
            }
        }
    }
    found
}
