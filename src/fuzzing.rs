//! Ways into the parsers that the library does not export, for the targets under `fuzz/`.

use crate::common::model::DeviceFacts;
use crate::parent::config::Matcher;
use crate::parent::judge::expectations::Baseline;
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::expression::{
    Compiled, Components, Condition, FinalValues, Held, Names, Pixels, Readable, Storage, Value,
};
use kernlit_parser::{Diagnostic, Expr, ExprKind, Moment, Read, Scalar, Span, Type};
use std::rc::Rc;

const PIXELS: Pixels = Pixels {
    extent: [2, 1, 1],
    axes: 2,
    channels: 3,
};

struct FewNames;

impl Names for FewNames {
    type Error = Diagnostic;

    fn value(&self, name: &str, _: Span) -> Result<Value, Diagnostic> {
        Ok(if name.starts_with('f') {
            Value::Real(-0.75)
        } else {
            Value::Integer(name.len() as i128 - 2)
        })
    }

    fn definition(&self, _: &str) -> Option<&Expr> {
        None
    }

    fn is_parameter(&self, _: &str) -> bool {
        false
    }

    fn readable(&self, read: &Read, _: Span) -> Result<Readable, Diagnostic> {
        let array = Array::zeros(layout_for(&read.name), 2);
        Ok(Readable {
            layout: array.layout.clone(),
            length: 2,
            pixels: Some(PIXELS),
            held: match read.moment {
                Moment::Final => Held::Later(Storage::Named(read.name.len())),
                _ => Held::Now(array.into()),
            },
        })
    }
}

fn layout_for(name: &str) -> Layout {
    let scalar = Scalar::ALL[name.len() % Scalar::ALL.len()];
    Layout::new(&Type::Vector { scalar, width: 3 })
}

/// Parses, compiles and evaluates, as a formula and as a condition.
pub fn expression(text: &str) {
    let Ok(sizes) = kernlit_parser::parse_global_size(&format!("({text})")) else {
        return;
    };
    let expr = &sizes.along[0];
    let components = Components {
        pixels: Some(PIXELS),
        are_expected: true,
        are_mixed: false,
    };
    let formula = Compiled::new(expr, &FewNames, Some(components));
    let marks = Compiled::for_marks(expr, &FewNames, components);
    let condition = Condition::new(expr, &FewNames);
    if !is_quick(text, expr) {
        return;
    }
    for compiled in formula.into_iter().chain(marks.unwrap_or_default()) {
        for (index, scalar) in Scalar::ALL.into_iter().enumerate() {
            let layout = Layout::new(&Type::Vector { scalar, width: 1 });
            let bits = compiled.bits(index..index + 3, &layout).unwrap_or_default();
            assert!(bits.iter().all(|bits| *bits <= scalar.mask()));
        }
    }
    if let Ok(condition) = condition {
        let finals = condition.finals().iter().map(|it| {
            Rc::new(FinalValues {
                array: Array::zeros(it.layout.clone(), 2),
                is_unwritten: Box::new(|index| index == 5),
            })
        });
        condition.evaluate(finals.collect());
    }
}

/// A sum or its like may rightly take for ever. In a run, the timeout ends it.
fn is_quick(text: &str, expr: &Expr) -> bool {
    let is_short = |it: &Expr| it.as_integer().is_some_and(|bound| bound.abs() < 100);
    let text = text.to_lowercase();
    match (
        text.matches("sum").count() + text.matches("_of").count(),
        &expr.kind,
    ) {
        (0, _) => true,
        (1, ExprKind::Reduce { from, to, .. }) => is_short(from) && is_short(to),
        _ => false,
    }
}

/// As a matcher string, and as a whole `kernlit.toml`.
pub fn matcher(text: &str) {
    if let Ok(matcher) = text.parse::<Matcher>() {
        let facts = DeviceFacts {
            vendor: text.into(),
            driver_version: text.into(),
            ..Default::default()
        };
        matcher.matches(&crate::common::sys::system(), &facts);
        matcher.to_string();
    }
    if let Err(mistake) = crate::parent::config::ConfigFile::parse(text) {
        mistake.render("kernlit.toml", &kernlit_parser::Source::new(text.into()));
    }
}

/// What is read must read the same once it is written.
pub fn baseline(text: &str) {
    if let Ok(baseline) = Baseline::parse(text) {
        assert_eq!(Baseline::parse(&baseline.to_string()), Ok(baseline));
    }
}

pub fn journal(bytes: &[u8]) {
    let _ = crate::parent::session::journal::parse(bytes);
}
