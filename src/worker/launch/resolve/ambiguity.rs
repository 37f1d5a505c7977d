//! Warns of a name in a formula that is both built in and one of the kernel's parameters.
//!
//! The built-in meaning wins. A test that meant the parameter would then check something else.

use super::binding::Binding;
use super::built_in::BuiltIn;
use super::launch::BoundLaunch;
use crate::common::model::Warning;
use itertools::chain;
use kernlit_parser::{Argument, ArgumentKind, Contents, Data, Expr, NamedBuffer};

/// The name of the component's index, which is built in only after `expr`.
const INDEX: &str = "i";

/// Adds the warnings for the formulas in a launch's sizes and arguments.
pub fn check_launch(launch: &BoundLaunch, warnings: &mut Vec<Warning>) {
    let written = launch.written;
    for hidden in launch.bindings.iter().filter(|binding| is_hidden(binding)) {
        let bindings = launch.bindings.iter();
        let lines = bindings.flat_map(|binding| chain([binding.given], binding.output));
        // The line that gives a parameter its value cannot mean that parameter.
        let lines = lines.filter(|&line| !std::ptr::eq(line, hidden.given));
        let definitions = written.definitions.expressions();
        if hidden.parameter.name == INDEX {
            let of_lines = lines.filter_map(|line| indexed(line.contents()));
            check(hidden, definitions.chain(of_lines), warnings);
        } else {
            let sizes = written.work.size_lists().into_iter().flatten();
            let sizes = sizes.flat_map(|sizes| sizes.along.iter());
            let of_lines = lines.flat_map(Argument::expressions);
            let all = chain!(sizes, definitions, &written.checks, of_lines);
            check(hidden, all, warnings);
        }
    }
}

/// Adds the warnings for a named buffer, whose formulas see the parameters of `launch`.
pub fn check_buffer(launch: &BoundLaunch, buffer: &NamedBuffer, warnings: &mut Vec<Warning>) {
    let contents = buffer.contents.as_ref();
    for hidden in launch.bindings.iter().filter(|binding| is_hidden(binding)) {
        if hidden.parameter.name == INDEX {
            check(hidden, indexed(contents).into_iter(), warnings);
        } else {
            let of_data = contents.into_iter().flat_map(Contents::expressions);
            check(hidden, of_data.chain([&buffer.array.length]), warnings);
        }
    }
}

fn is_hidden(binding: &Binding) -> bool {
    match binding.parameter.name.as_str() {
        INDEX => matches!(binding.given.kind, ArgumentKind::Value { .. }),
        name => BuiltIn::named(name).is_some(),
    }
}

/// The formula after `expr`, if the data is one.
fn indexed(contents: Option<&Contents>) -> Option<&Expr> {
    match &contents?.data {
        Data::Expr(formula) => Some(formula),
        _ => None,
    }
}

/// A case gets one warning for each name, at the first of the `formulas` that has it.
fn check<'a>(
    hidden: &Binding,
    mut formulas: impl Iterator<Item = &'a Expr>,
    warnings: &mut Vec<Warning>,
) {
    let (name, index) = (&hidden.parameter.name, hidden.parameter.index);
    let is_known = |warning: &Warning| match warning {
        Warning::AmbiguousName { name: known, .. } => known == name,
        _ => false,
    };
    if let Some(formula) = formulas.find(|formula| formula.mentions(&|used| used == name))
        && !warnings.iter().any(is_known)
    {
        let (span, name) = (formula.span, name.clone());
        warnings.push(Warning::AmbiguousName { span, name, index });
    }
}
