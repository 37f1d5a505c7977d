//! Tells which parameters of a kernel must not be given the same memory.

use crate::common::model::SharedImage;
use crate::worker::launch::types::Resolved;
use clc::Token;
use clc::tree::{Function, Unit};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// For each kernel, whether each parameter is `restrict`. Not every driver tells that.
pub struct Restricted(HashMap<String, Vec<bool>>);

impl Restricted {
    pub fn of(unit: &Unit) -> Self {
        // The words that make a pointer `restrict`. A typedef may be one.
        let mut words = HashSet::from(["restrict", "__restrict", "__restrict__"]);
        let has_any = |words: &HashSet<&str>, tokens: &[Token]| {
            tokens.iter().any(|token| words.contains(&*token.text))
        };
        for typedef in unit.typedefs.iter().filter(|own| own.ty.is_pointer()) {
            // Its declaration may have other declarators before its own.
            let declarators = between_commas(&unit.tokens[typedef.tokens.clone()]);
            if declarators.last().is_some_and(|own| has_any(&words, own)) {
                words.insert(&unit.tokens[typedef.at].text);
            }
        }
        let of_kernel = |kernel: &Function| {
            let brackets = &kernel.signature.tokens;
            let parameters = between_commas(&unit.tokens[brackets.start + 1..brackets.end - 1]);
            let restricted = parameters.iter().map(|own| has_any(&words, own));
            (kernel.name.to_string(), restricted.collect())
        };
        let defined = unit.functions.iter().filter(|own| own.body.is_some());
        Restricted(defined.map(of_kernel).collect())
    }

    pub fn has(&self, kernel: &str, index: usize) -> bool {
        self.0.get(kernel).and_then(|all| all.get(index)) == Some(&true)
    }
}

/// Splits `tokens` at each comma that lies within no brackets.
fn between_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let mut depth = 0;
    let is_separator = |token: &Token| {
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth == 0 && token.is(",")
    };
    tokens.split(is_separator).collect()
}

/// Each pair of a `read_only` parameter and one that may write, which are given one image.
pub fn shared_images(resolved: &Resolved) -> Vec<SharedImage> {
    let parameters = resolved.kernel.parameters.iter();
    let (readers, writers): (Vec<_>, Vec<_>) = parameters
        .filter(|own| resolved.image(own.index).is_some())
        .partition(|own| own.is_read_only);
    let mut shared = Vec::new();
    for (reader, writer) in readers.iter().cartesian_product(&writers) {
        if resolved.are_same(reader.index, writer.index) {
            shared.push(SharedImage {
                span: resolved.arguments[writer.index].span,
                readers_span: resolved.arguments[reader.index].span,
                kernel: resolved.kernel.name.clone(),
                reader: reader.short_name(),
                writer: writer.short_name(),
            });
        }
    }
    shared
}

#[cfg(test)]
mod tests {
    use super::*;
    use clc::{Answers, Program};

    #[test]
    fn restrict_is_found_however_it_is_written() {
        let source = "#define ONLY __restrict__
            typedef global int *restrict only, *shared;
            kernel void k(global int *restrict a, global int *b, global int *ONLY c, only d,
                          shared e, global int f[restrict], global int g[(1, 2)], only h) {}";
        let program = Program::new("a.cl", source);
        let restricted = clc::parse(&program, &Answers::default(), Restricted::of).unwrap();
        let found = (0..9).filter(|index| restricted.has("k", *index));
        assert_eq!(Vec::from_iter(found), [0, 2, 3, 5, 7]);
    }
}
