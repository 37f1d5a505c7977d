//! Ways into the parsers that the library does not export, for the targets under `fuzz/`.

use crate::common::model::DeviceFacts;
use crate::parent::config::Matcher;
use crate::parent::config::expectations::Baseline;
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::expression::{Compiled, Names, Value};
use kernlit_parser::{Diagnostic, ExprKind, Scalar, Span, Type};
use std::sync::Arc;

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

    fn array(&self, name: &str, _: Span) -> Result<Arc<Array>, Diagnostic> {
        let ty = Type::Vector {
            scalar: Scalar::ALL[name.len() % Scalar::ALL.len()],
            width: 3,
        };
        Ok(Array::zeros(Layout::new(&ty), 2).into())
    }
}

/// Parses, compiles and evaluates.
pub fn expression(text: &str) {
    let Ok(sizes) = kernlit_parser::parse_global_size(&format!("({text})")) else {
        return;
    };
    let Ok(compiled) = Compiled::new(&sizes.along[0], &FewNames, true) else {
        return;
    };
    // A sum may rightly take for ever; in a run the timeout ends it.
    let is_short =
        |it: &kernlit_parser::Expr| it.as_integer().is_some_and(|bound| bound.abs() < 100);
    let is_quick = match (
        text.to_lowercase().matches("sum").count(),
        &sizes.along[0].kind,
    ) {
        (0, _) => true,
        (1, ExprKind::Sum { from, to, .. }) => is_short(from) && is_short(to),
        _ => false,
    };
    if is_quick {
        for (index, scalar) in Scalar::ALL.into_iter().enumerate() {
            let bits = compiled.bits(
                index..index + 3,
                &Layout::new(&Type::Vector { scalar, width: 1 }),
            );
            assert!(
                bits.unwrap_or_default()
                    .iter()
                    .all(|bits| *bits <= scalar.mask())
            );
        }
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
