//! Reads the code that some kernels reach, for what could make two sides differ on it.

use super::built::BuiltProgram;
use super::{SourceReader, doubles};
use crate::common::digest::Digest;
use crate::common::model::{NotSanitized, ProgramSurvey, TestSource};
use clc::tree::{Function, Unit};
use clc::{Scalar, TokenKind};
use itertools::Itertools;

/// If the kernels `are_chained`, each may read what another launch has written.
pub fn survey(
    test: &TestSource,
    program: &BuiltProgram,
    kernels: &[&str],
    are_chained: bool,
    reader: &mut SourceReader,
) -> Result<ProgramSurvey, NotSanitized> {
    reader.read(test, program, |source, answers| {
        clc::parse(source, answers, |unit| of_unit(unit, kernels, are_chained))
    })
}

fn of_unit(unit: &Unit, kernels: &[&str], are_chained: bool) -> ProgramSurvey {
    let kernels = || kernels.iter().copied();
    let reached = unit.reached_from(kernels());
    let (functions, others): (Vec<_>, Vec<_>) =
        (unit.functions.iter()).partition(|own| reached.contains(&*own.name));
    let mut is_code = Vec::from_iter(unit.tokens.iter().map(|own| own.kind != TokenKind::Pragma));
    for function in others {
        is_code[function.tokens.clone()].fill(false);
    }
    let code = unit
        .tokens
        .iter()
        .zip(is_code)
        .filter(|(_, is_code)| *is_code);
    let digest = code.fold(Digest::default(), |all, (token, _)| all.with(&*token.text));

    let mut extensions = Vec::new();
    if (functions.iter()).any(|own| doubles::first_in(unit, own, true).is_some()) {
        extensions.push("cl_khr_fp64".into());
    }
    let is_half = |ty: &clc::types::Type| ty.scalar() == Some(Scalar::Half);
    let bodies = functions.iter().flat_map(|own| &own.body);
    if (bodies.flat_map(|body| body.expressions())).any(|expr| is_half(&expr.ty)) {
        extensions.push("cl_khr_fp16".into());
    }
    if reached.iter().any(|name| name.contains("sub_group")) {
        extensions.push("cl_khr_subgroups".into());
    }
    let pragmas = unit
        .tokens
        .iter()
        .filter(|own| own.kind == TokenKind::Pragma);
    for pragma in pragmas.filter(|own| own.text.contains("enable")) {
        let mut words = pragma.text.split([' ', '\t', ':']);
        extensions.extend(words.find(|word| word.starts_with("cl_")).map(String::from));
    }

    let is_linked = |own: &&Function| {
        let before_name = &unit.tokens[own.tokens.start..own.at];
        let has = |word| {
            before_name
                .iter()
                .any(|token| token.text.trim_matches('_') == word)
        };
        own.body.is_some() && (!has("inline") || has("static") || has("extern"))
    };
    let linked = Vec::from_iter(
        functions
            .iter()
            .copied()
            .filter(is_linked)
            .map(|own| &own.name),
    );
    let names = functions.iter().map(|own| &own.name);
    let unlinked = names.filter(|name| !linked.contains(name)).unique();
    ProgramSurvey {
        blind_spots: kernlit_sanitizer::blind_spots_of(unit, kernels()),
        liberties: kernlit_sanitizer::liberties(unit, kernels(), are_chained),
        digest: digest.value(),
        extensions,
        unlinked: unlinked.map(|name| name.to_string()).collect(),
        may_use_double: (functions.iter()).any(|own| doubles::first_in(unit, own, false).is_some()),
        has_restrict: (unit.tokens.iter()).any(|own| own.text.trim_matches('_') == "restrict"),
        has_extremes: ["min", "max", "clamp"]
            .iter()
            .any(|name| reached.contains(name)),
    }
}
