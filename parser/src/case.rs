//! Reads one `[test]` and its `[launch]` sections.

use crate::argument::{ArgumentReader, Buffers};
use crate::config::Inherited;
use crate::cursor::{Cursor, Parsed};
use crate::keys::{self, Key};
use crate::lines::{Entry, Section};
use crate::{Argument, ArgumentKind, Case, Data, Diagnostic, Direction, Launch};
use std::collections::HashMap;
use std::sync::Arc;

/// `sections` is a `[test]` and the launches after it.
pub(crate) fn read(
    sections: &[Section],
    number: u32,
    defaults: &Inherited,
    reader: &mut ArgumentReader,
) -> Case {
    let (test, launch_sections) = (&sections[0], &sections[1..]);
    let entries = keys::checked(test, reader.data.findings);
    let (mut name, mut buffers) = (String::new(), Buffers::default());
    for (key, entry) in &entries {
        match key {
            Key::Name => name = entry.cursor().text().value,
            Key::Buffer => {
                let declared = declare_buffer(&mut entry.cursor(), &mut buffers, reader);
                reader.data.findings.keep(declared);
            }
            _ => {}
        }
    }
    let (own, arguments) = read_launch_keys(&entries, defaults, &buffers, reader);
    let launch = |section: &Section, keys: Inherited, inherited, arguments| Launch {
        span: section.span,
        kernel: keys.kernel,
        work: keys.work,
        inherited,
        arguments,
    };
    let launches: Vec<Launch> = if launch_sections.is_empty() {
        vec![launch(test, own.clone(), Arc::default(), arguments)]
    } else {
        let shared: Arc<[Argument]> = arguments.into();
        let read_one = |section| {
            let entries = keys::checked(section, reader.data.findings);
            let (keys, arguments) = read_launch_keys(&entries, &own, &buffers, reader);
            launch(section, keys, shared.clone(), arguments)
        };
        launch_sections.iter().map(read_one).collect()
    };
    if name.is_empty() {
        name = format!("case {number}");
    }
    let Inherited { settings, work, .. } = own;
    let mut case = Case {
        number,
        name,
        span: test.span,
        settings,
        work,
        buffers: buffers.list,
        launches,
        warnings: vec![],
    };
    let findings = &mut *reader.data.findings;
    case.launches
        .iter()
        .for_each(|launch| launch.work.validate(findings));
    if case.contents(Direction::Out).next().is_none() && findings.is_clean() {
        if case.settings.expect_test_fail {
            findings.error(Diagnostic::new(
                test.span,
                "`expect_test_fail` needs an `arg_out` that can mismatch",
            ));
        } else if case.settings.expect_stdout.is_empty() {
            findings.warn(Diagnostic::new(
                test.span,
                "this case checks nothing: it has no `arg_out` or `expect_stdout`",
            ));
        }
    }
    case.warnings = std::mem::take(&mut findings.warnings);
    case.warnings.sort_by_key(|warning| warning.span);
    case.warnings.dedup();
    case
}

fn declare_buffer(
    cursor: &mut Cursor,
    buffers: &mut Buffers,
    reader: &mut ArgumentReader,
) -> Parsed<()> {
    let name = cursor.identifier("the buffer's name")?;
    if buffers.by_name.insert(name.into(), None).is_some() {
        return Err(Diagnostic::new(
            cursor.span_of(name),
            format!("buffer `{name}` is declared twice"),
        ));
    }
    let buffer = reader.named_buffer(cursor, cursor.spanned(name))?;
    buffers
        .by_name
        .insert(name.into(), Some(buffers.list.len()));
    buffers.list.push(buffer);
    Ok(())
}

fn read_launch_keys(
    entries: &[(Key, &Entry)],
    parent: &Inherited,
    buffers: &Buffers,
    reader: &mut ArgumentReader,
) -> (Inherited, Vec<Argument>) {
    let (mut keys, mut arguments) = (parent.clone(), Vec::new());
    for &(key, entry) in entries {
        let cursor = &mut entry.cursor();
        let outcome = match key {
            Key::Name | Key::Buffer => Ok(()),
            Key::ArgIn => reader
                .argument(cursor, Direction::In, buffers)
                .map(|it| arguments.extend(it)),
            Key::ArgOut => reader
                .argument(cursor, Direction::Out, buffers)
                .map(|it| arguments.extend(it)),
            _ => keys.set(key, cursor),
        };
        reader.data.findings.keep(outcome);
    }
    keys.end_section();
    arguments.shrink_to_fit();
    let mut seen = HashMap::new();
    for argument in &arguments {
        let Argument {
            target,
            direction,
            span,
            ..
        } = argument;
        if seen.insert((target, *direction), argument).is_some() {
            reader.data.findings.error(Diagnostic::new(
                *span,
                format!("argument {target} is given twice"),
            ));
        } else if let [Some(input), Some(output)] =
            [Direction::In, Direction::Out].map(|way| seen.get(&(target, way)))
        {
            reader.data.findings.keep(input.check_same_memory(output));
        }
    }
    (keys, arguments)
}

impl Argument {
    /// Checks that this `arg_in` and an `arg_out` for the same parameter can be one buffer or image.
    pub fn check_same_memory(&self, output: &Argument) -> Result<(), Diagnostic> {
        use ArgumentKind::{Buffer, Image, Named};
        let problem = match (&self.kind, &output.kind) {
            (Buffer { contents, .. }, _) if contents.data == Data::Null => {
                "a NULL input cannot also be an output".into()
            }
            (Buffer { array: before, .. }, Buffer { array: after, .. }) => {
                let bytes = |array: &crate::Array| {
                    array
                        .length
                        .as_integer()?
                        .checked_mul(array.ty.size() as i128)
                };
                match (bytes(before), bytes(after)) {
                    (Some(before), Some(after)) if before != after => {
                        format!(
                            "this `arg_out` is {after} bytes, but its `arg_in`, the same buffer, is {before}"
                        )
                    }
                    _ => return Ok(()),
                }
            }
            (Image { spec: before, .. }, Image { spec: after, .. })
                if (before.kind, before.order, before.channel_type)
                    == (after.kind, after.order, after.channel_type) =>
            {
                return Ok(());
            }
            (Named { buffer: before, .. }, Named { buffer: after, .. }) if before == after => {
                return Ok(());
            }
            _ => "this `arg_out` and its `arg_in` must describe the same buffer or image".into(),
        };
        Err(Diagnostic::new(output.span, problem))
    }
}
