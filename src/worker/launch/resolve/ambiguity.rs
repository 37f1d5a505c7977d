//! Warns of a name in a formula that is both built in and one of the kernel's parameters.
//!
//! The built-in meaning wins. A test that meant the parameter would then check something else.

use super::binding::Binding;
use super::built_in::BuiltIn;
use super::launch::BoundLaunch;
use crate::common::model::Warning;
use kernlit_parser::{ArgumentKind, Contents, Data, Expr, NamedBuffer};

/// The name of the component's index, which is built in only after `expr`.
const INDEX: &str = "i";

/// Adds the warnings for the formulas in a launch's sizes and arguments.
pub fn check_launch(launch: &BoundLaunch, warnings: &mut Vec<Warning>) {
    for hidden in launch.bindings.iter().filter(|it| is_hidden(it)) {
        let mut formulas = Formulas::default();
        for sizes in launch.written.work.size_lists().into_iter().flatten() {
            formulas.all.extend(sizes.along.iter());
        }
        let written = launch.written;
        formulas
            .all
            .extend(written.definitions.expressions().chain(&written.checks));
        formulas.indexed.extend(written.definitions.expressions());
        for binding in &launch.bindings {
            for argument in [Some(binding.given), binding.output].into_iter().flatten() {
                // The line that gives a parameter its value cannot mean that parameter.
                if !std::ptr::eq(argument, hidden.given) {
                    formulas.all.extend(argument.expressions());
                    formulas.indexed.extend(indexed(argument.contents()));
                }
            }
        }
        formulas.check(hidden, warnings);
    }
}

/// Adds the warnings for a named buffer, whose formulas see the parameters of `launch`.
pub fn check_buffer(launch: &BoundLaunch, buffer: &NamedBuffer, warnings: &mut Vec<Warning>) {
    for hidden in launch.bindings.iter().filter(|it| is_hidden(it)) {
        let contents = buffer.contents.as_ref();
        let mut all = contents.map(Contents::expressions).unwrap_or_default();
        all.push(&buffer.array.length);
        let indexed = indexed(contents).into_iter().collect();
        Formulas { all, indexed }.check(hidden, warnings);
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

#[derive(Default)]
struct Formulas<'a> {
    all: Vec<&'a Expr>,
    /// Those of them in which [`INDEX`] is built in.
    indexed: Vec<&'a Expr>,
}

impl Formulas<'_> {
    /// A case gets one warning for each name, at the first formula that has it.
    fn check(&self, hidden: &Binding, warnings: &mut Vec<Warning>) {
        let (name, index) = (&hidden.parameter.name, hidden.parameter.index);
        let is_known = |warning: &Warning| match warning {
            Warning::AmbiguousName { name: known, .. } => known == name,
            _ => false,
        };
        let formulas = if name == INDEX {
            &self.indexed
        } else {
            &self.all
        };
        if let Some(formula) = formulas.iter().find(|it| it.mentions(&|used| used == name))
            && !warnings.iter().any(is_known)
        {
            let (span, name) = (formula.span, name.clone());
            warnings.push(Warning::AmbiguousName { span, name, index });
        }
    }
}
