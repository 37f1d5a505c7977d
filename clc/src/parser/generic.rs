//! Parses `_Generic` (C11 6.5.1.1).

use super::{Parser, ReadResult};
use crate::program::Snag;
use crate::tree::{Expr, ExprKind, GenericGuess};
use crate::types::{AddressSpace, Type, TypeKind};

impl Parser<'_> {
    /// Reads from the parenthesis after `_Generic` to the one that closes it.
    pub(super) fn generic(&mut self) -> ReadResult<(ExprKind, Type)> {
        let (keyword, mut arms) = (self.at - 1, Vec::new());
        self.expect("(")?;
        let control = self.assignment()?.ty.as_value();
        let (mut chosen, mut possible) = (None, Vec::new());
        while self.accept(",") {
            let start = self.at;
            let fits = match self.accept("default") {
                true => None,
                false => is_same(&control, &self.type_name()?),
            };
            // The tree does not keep these qualifiers, and they make another type.
            let mut words = self.tokens[start..self.at].iter();
            let is_qualified = words.any(|word| word.is("const") || word.is("volatile"));
            self.expect(":")?;
            let arm = self.assignment()?;
            arms.push(arm.tokens.clone());
            match fits {
                Some(true) if !is_qualified => chosen = Some(arm),
                Some(false) => {}
                _ => possible.push(arm),
            }
        }
        self.expect(")")?;
        let mut possible = chosen.map_or(possible, |arm| vec![arm]);
        if possible.len() < arms.len() {
            let kept = possible.iter().map(|arm| arm.tokens.clone()).collect();
            let tokens = self.since(keyword);
            self.unit.guesses.push(GenericGuess { tokens, arms, kept });
        }
        if possible.len() == 1 {
            let arm = possible.remove(0);
            let ty = arm.ty.clone();
            return Ok((ExprKind::Parenthesized(arm.into()), ty));
        }
        match type_of_any(&possible) {
            Some(ty) => Ok((ExprKind::Generic(possible), ty)),
            None => Err(self.mistake(Snag::GenericChoice)),
        }
    }
}

/// What can be said of the type of one of `arms`, unless they use memory in different ways.
fn type_of_any(arms: &[Expr]) -> Option<Type> {
    let pointer = arms.iter().find(|arm| arm.ty.has_origin());
    let ty = pointer.or(arms.first())?.ty.as_value();
    let mut likenesses = arms.iter().map(|arm| is_same(&ty, &arm.ty.as_value()));
    let is_plain = |arm: &Expr| matches!(arm.ty.kind, TypeKind::Plain(_));
    match arms.iter().all(is_plain) {
        true if likenesses.any(|same| same != Some(true)) => Some(Type::plain()),
        true => Some(ty),
        false => likenesses.all(|same| same != Some(false)).then_some(ty),
    }
}

/// It is `None` where only the compiler can tell.
fn is_same(one: &Type, other: &Type) -> Option<bool> {
    use TypeKind::*;
    let is_stated = ![one.space, other.space].contains(&AddressSpace::Unstated);
    match (&one.kind, &other.kind) {
        _ if is_stated && one.space != other.space => Some(false),
        (Plain(unknown), _) | (_, Plain(unknown)) if unknown.scalar.is_none() => None,
        (Plain(a), Plain(b)) => (a != b || !a.is_lookalike).then_some(a == b),
        (Record(a), Record(b)) => Some(a == b),
        // Their targets may differ in qualifiers.
        (Pointer(a), Pointer(b)) => is_same(a, b).filter(|same| !same),
        (a, b) => (std::mem::discriminant(a) != std::mem::discriminant(b)).then_some(false),
    }
}
