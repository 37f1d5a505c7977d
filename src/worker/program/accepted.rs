//! Holds the names in an `allow` against those that a program has.

use clc::TokenKind;
use clc::tree::Unit;
use kernlit_parser::{Acceptance, Check, Checks, Diagnostic, did_you_mean};
use std::collections::{BTreeSet, HashSet};

/// The names that a finding may be about.
pub struct ProgramNames {
    /// Only an acceptance for one of these is looked at.
    checks: Checks,
    functions: BTreeSet<String>,
    /// With the parameters.
    variables: BTreeSet<String>,
    /// The parameters of kernels, and the variables in local or global memory.
    shared: BTreeSet<String>,
    /// The words of all lines that an `#if` leaves out. Another variant or device may have those.
    left_out: BTreeSet<String>,
}

impl ProgramNames {
    pub fn of(unit: &Unit, checks: Checks) -> Self {
        let functions = unit.functions.iter();
        let kernels = functions.clone().filter(|function| function.is_kernel);
        let parameters = kernels.flat_map(|kernel| &kernel.signature.parameters);
        let variables = unit.variables.iter();
        let shared = variables.clone().filter(|own| own.space().is_shared());
        let shared = shared.chain(parameters.map(|id| unit.variable(*id)));
        ProgramNames {
            checks,
            functions: functions.map(|own| own.name.to_string()).collect(),
            variables: variables.map(|own| own.name.to_string()).collect(),
            shared: shared.map(|own| own.name.to_string()).collect(),
            left_out: words_left_out(unit),
        }
    }

    /// Fails unless one of `programs` has the name, and as what the check's findings are about.
    pub fn require(programs: &[&Self], acceptance: &Acceptance) -> Result<(), Diagnostic> {
        let (check, name) = (acceptance.check, &acceptance.name.value);
        let fitting = || programs.iter().flat_map(|names| names.fitting(check));
        let is_excused =
            |names: &&Self| !names.checks.contains(check) || names.left_out.contains(name);
        if programs.iter().any(is_excused) || fitting().any(|set| set.contains(name)) {
            return Ok(());
        }
        let kind = match check {
            Check::Flags => "kernel's parameter",
            Check::Races => "kernel's parameter or shared variable",
            Check::Align | Check::Uninit => "variable or parameter",
            Check::Bounds => "variable, parameter or function",
            Check::Barriers | Check::Arith | Check::Overflow | Check::Portable => "function",
        };
        let message = format!(
            "`{}({name})` accepts nothing, since the program has no {kind} `{name}`",
            check.name()
        );
        let help = match did_you_mean(name, fitting().flatten().map(String::as_str)) {
            Some(close) => format!("did you mean `{close}`?"),
            None => "remove it; a finding of this check offers the line that accepts it".into(),
        };
        Err(Diagnostic::new(acceptance.name.span, message).help(help))
    }

    fn fitting(&self, check: Check) -> Vec<&BTreeSet<String>> {
        match check {
            Check::Races | Check::Flags => vec![&self.shared],
            Check::Align | Check::Uninit => vec![&self.variables],
            Check::Bounds => vec![&self.variables, &self.functions],
            Check::Barriers | Check::Arith | Check::Overflow | Check::Portable => {
                vec![&self.functions]
            }
        }
    }
}

fn words_left_out(unit: &Unit) -> BTreeSet<String> {
    let lines: HashSet<_> = unit.lines.left_out.iter().collect();
    let mut words = BTreeSet::new();
    for (index, file) in (0..).zip(&unit.files) {
        for token in clc::tokenize(&file.text) {
            if token.kind == TokenKind::Word && lines.contains(&(index, token.written.line)) {
                words.insert(token.text.to_string());
            }
        }
    }
    words
}
