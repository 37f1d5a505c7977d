//! The words for a kernel that needs more than OpenCL promises.

use super::{TestText, Words};
use crate::common::model::{Excess, Unportable};
use kernlit_reports::text::counted;

pub(super) fn words(found: &Unportable, text: &TestText) -> Words {
    let mut words = Words::new(format!("`{}` {}", found.kernel, headline(&found.excess)));
    let mut lines = Vec::new();
    match found.location() {
        Some(at) => {
            if at.line.file == text.name() {
                words.line = Some(at.line.number);
            } else {
                words.message += &format!(", at {}:{}", at.line.file, at.line.number);
            }
            let in_macro = at.in_macro.iter().map(|line| ("in a macro, ", line));
            for (lead, line) in [("", &at.line)].into_iter().chain(in_macro) {
                let (file, number) = (&line.file, line.number);
                lines.push(format!("{lead}at {file}:{number}:\n    {}", line.text));
            }
        }
        None => words = words.at(found.span, text),
    }
    words.message += " [portable]";
    lines.extend(explanation(&found.excess));
    lines.push(format!(
        "if your devices all have that, add `allow: portable({})` to the header",
        found.function()
    ));
    words.with_detail(&lines.join("\n"))
}

fn headline(excess: &Excess) -> String {
    match excess {
        Excess::LocalMemory { own, given } => format!(
            "needs {} bytes of local memory, and OpenCL promises only {}",
            given.saturating_add((*own).into()),
            Unportable::MAX_LOCAL_BYTES
        ),
        Excess::ConstantBytes { name, bytes, .. } => format!(
            "needs {bytes} bytes of constant memory for `{name}`, and OpenCL promises only {}",
            Unportable::MAX_CONSTANT_BYTES
        ),
        Excess::ConstantArguments {
            parameters,
            variables,
        } => format!(
            "needs {} `constant` arguments, and OpenCL promises only {}",
            parameters + variables,
            Unportable::MAX_CONSTANT_ARGUMENTS
        ),
        Excess::Double(used) => match &used.literal {
            Some(literal) => format!(
                "computes in `double` because of the literal {literal}, but the test does not \
                 require fp64"
            ),
            None => "uses `double`, but the test does not require fp64".into(),
        },
    }
}

fn explanation(excess: &Excess) -> Option<String> {
    let requirement = "add `require_device_extensions: cl_khr_fp64` to the header";
    Some(match excess {
        Excess::LocalMemory { own, given } => {
            format!("its own variables take {own} bytes, and its `local` arguments {given}")
        }
        Excess::ConstantBytes { at: None, .. } => {
            "a `global const` pointer has no such limit".into()
        }
        Excess::ConstantBytes { .. } | Excess::ConstantArguments { variables: 0, .. } => {
            return None;
        }
        Excess::ConstantArguments {
            parameters,
            variables,
        } => format!(
            "it has {}, and reaches {} that a driver may pass as one each",
            counted(*parameters, "`constant` parameter"),
            counted(*variables, "`constant` variable")
        ),
        Excess::Double(used) => match &used.literal {
            Some(literal) => format!("write {literal}f, or if `double` is meant, {requirement}"),
            None => format!("to skip the case on a device without it, {requirement}"),
        },
    })
}
