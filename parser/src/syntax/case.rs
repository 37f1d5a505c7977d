//! Reads one `[test]` and its `[launch]` sections.

use super::argument::{ArgumentReader, Buffers};
use super::config::Inherited;
use super::cursor::{Cursor, Parsed};
use super::keys::{self, Key};
use super::lines::{Entry, Section};
use super::sizes;
use crate::diagnostics::Diagnostic;
use crate::model::{Argument, Case, Direction, Launch};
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
    let entries = keys::checked(test, reader.data.collector);
    let (mut name, mut buffers) = (String::new(), Buffers::default());
    for (key, entry) in &entries {
        match key {
            Key::Name => name = entry.cursor().text().value,
            Key::Buffer => {
                let declared = declare_buffer(&mut entry.cursor(), &mut buffers, reader);
                reader.data.collector.keep(declared);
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
            let entries = keys::checked(section, reader.data.collector);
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
    let collector = &mut *reader.data.collector;
    case.launches
        .iter()
        .for_each(|launch| sizes::validate(&launch.work, collector));
    if case.contents(Direction::Out).next().is_none() && collector.is_clean() {
        if case.settings.expect_test_fail {
            collector.error(Diagnostic::new(
                test.span,
                "`expect_test_fail` needs an `arg_out` that can mismatch",
            ));
        } else if case.settings.expect_stdout.is_empty() {
            collector.warn(Diagnostic::new(
                test.span,
                "this case checks nothing: it has no `arg_out` or `expect_stdout`",
            ));
        }
    }
    case.warnings = std::mem::take(&mut collector.warnings);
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
        reader.data.collector.keep(outcome);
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
            reader.data.collector.error(Diagnostic::new(
                *span,
                format!("argument {target} is given twice"),
            ));
        } else if let [Some(input), Some(output)] =
            [Direction::In, Direction::Out].map(|way| seen.get(&(target, way)))
        {
            reader.data.collector.keep(input.check_same_memory(output));
        }
    }
    (keys, arguments)
}
