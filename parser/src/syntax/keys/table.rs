//! The table of keys, which is the only place where a key is declared.
//!
//! To add a key, add a field to the model, a row here, and a line to `docs/format.md`. The function
//! that makes the row names the sections that the key may stand in, and decides what the handler
//! is given to write to:
//!
//! | The row is made by           | The handler writes to                                    |
//! | ---------------------------- | -------------------------------------------------------- |
//! | `Key::config`                | `file.config`, a `Config`                                |
//! | `Key::config_or_test`        | `case.settings`, a `CaseSettings`                        |
//! | `Key::config_test_or_launch` | `launch.work`, a `WorkSpec`, or `launch.kernel`          |
//! | `Key::inherited`             | The rest of what a launch inherits, in the same sections |
//! | `Key::in_loop`               | The loop that the section starts                         |
//! | `Key::of_trials`             | The case's `Exploration`                                 |
//!
//! Inheritance, repeats, words left over and "did you mean" need no code for each key. A new field
//! of `WorkSpec` also needs a line in `WorkSpec::or`, which the compiler asks for. A new list in
//! `CaseSettings` needs one in `CaseKeys::inheriting` and in `inherit::add_lists`.

use super::Times::{Many, Once};
use super::{Handler, Key, allow, handlers};
use crate::model::{Direction, Program};
use crate::syntax::patterns::Haystack;
use crate::syntax::{exploration, expr, loops, sizes};

/// Every key. If a misspelt key is equally close to two of them, the earlier one is suggested.
pub(super) const KEYS: &[Key] = &[
    // The arguments of a kernel.
    Key::new("arg_in", Many, Handler::Argument(Direction::In)),
    Key::new("arg_out", Many, Handler::Argument(Direction::Out)),
    Key::inherited("other_args", Once, handlers::other_args),
    // Parts of formulas, and properties of the outputs.
    Key::inherited("let", Many, handlers::definition),
    Key::new("check", Many, Handler::Check),
    // The name of a file or of a case.
    Key::config_or_test("name", Once, |case, cursor| {
        case.name = Some(cursor.text().value);
        Ok(())
    }),
    // Which kernel is launched, and at which sizes.
    Key::config_test_or_launch("kernel_name", Once, handlers::kernel_name),
    Key::config_test_or_launch("global_size", Once, |launch, cursor| {
        launch.work.global = Some(sizes::sizes(cursor)?);
        Ok(())
    }),
    Key::config_test_or_launch("local_size", Once, |launch, cursor| {
        launch.work.local = Some(sizes::local_size(cursor)?);
        Ok(())
    }),
    Key::config_test_or_launch("dimensions", Once, |launch, cursor| {
        launch.work.dimensions = Some(sizes::dimensions(cursor)?);
        Ok(())
    }),
    Key::config_test_or_launch("global_offset", Once, |launch, cursor| {
        launch.work.offset = Some(sizes::offset(cursor)?);
        Ok(())
    }),
    Key::config_test_or_launch("non_uniform", Once, |launch, cursor| {
        launch.work.non_uniform = Some(sizes::non_uniform(cursor)?);
        Ok(())
    }),
    // What holds for a case as a whole.
    Key::new("buffer", Many, Handler::Declaration),
    Key::config_or_test("expect_test_fail", Once, |case, cursor| {
        case.settings.expect_test_fail = cursor.boolean()?;
        Ok(())
    }),
    Key::config_or_test("expect_stdout", Many, |case, cursor| {
        case.printed_lines.push(handlers::printed_line(cursor)?);
        Ok(())
    }),
    Key::config_or_test("timeout", Once, |case, cursor| {
        case.settings.timeout = Some(handlers::timeout(cursor)?);
        Ok(())
    }),
    Key::config_or_test("tags", Once, |case, cursor| {
        case.settings.tags = cursor.words().into();
        Ok(())
    }),
    Key::config_or_test("allow", Many, allow::add),
    Key::config_or_test("require_device_extensions", Once, |case, cursor| {
        case.settings.device_extensions = cursor.words().into();
        Ok(())
    }),
    Key::config_or_test("require_platform_extensions", Once, |case, cursor| {
        case.settings.platform_extensions = cursor.words().into();
        Ok(())
    }),
    Key::config_or_test("require_device_features", Once, |case, cursor| {
        case.settings.device_features = cursor.words().into();
        Ok(())
    }),
    // What differs from one trial to the next.
    Key::of_trials("vary", Many, exploration::add_varied),
    Key::of_trials("assume", Many, |exploration, cursor| {
        exploration.assumptions.push(expr::without_chains(cursor)?);
        Ok(())
    }),
    Key::of_trials("trials", Once, exploration::set_trials),
    Key::of_trials("seed", Once, exploration::set_seed),
    // How the program is built.
    Key::inherited("build_options", Once, handlers::build_options),
    Key::config("include_dirs", Once, handlers::include_dirs),
    Key::config("expect_build_fail", Once, |file, cursor| {
        file.config.expect_build_fail = cursor.boolean()?;
        Ok(())
    }),
    Key::config("expect_build_log", Once, |file, cursor| {
        file.config.expect_build_log = Some(file.patterns.read(cursor, Haystack::Log)?);
        Ok(())
    }),
    // What the file asks of a device.
    Key::config("clc_version_min", Once, |file, cursor| {
        file.config.device.clc_version_min = Some(handlers::version(cursor)?);
        Ok(())
    }),
    Key::config("clc_version_max", Once, |file, cursor| {
        file.config.device.clc_version_max = Some(handlers::version(cursor)?);
        Ok(())
    }),
    Key::config("platform_regex", Once, |file, cursor| {
        file.config.device.platform_regex = Some(file.patterns.read(cursor, Haystack::Name)?.value);
        Ok(())
    }),
    Key::config("device_regex", Once, |file, cursor| {
        file.config.device.device_regex = Some(file.patterns.read(cursor, Haystack::Name)?.value);
        Ok(())
    }),
    Key::config("need_image_support", Once, |file, cursor| {
        file.config.device.image_support = cursor.boolean()?;
        Ok(())
    }),
    // Where the program is.
    Key::config("program_source_file", Once, |file, cursor| {
        handlers::program_file(file, cursor, Program::SourceFile)
    }),
    Key::config("program_binary_file", Once, |file, cursor| {
        handlers::program_file(file, cursor, Program::BinaryFile)
    }),
    Key::config("program_il_file", Once, |file, cursor| {
        handlers::program_file(file, cursor, Program::IlFile)
    }),
    Key::config("sources", Many, handlers::sources),
    // How often launches are repeated.
    Key::in_loop("times", Once, |keys, cursor| {
        keys.times = Some(expr::expression(cursor)?);
        Ok(())
    }),
    Key::in_loop("until", Once, |keys, cursor| {
        keys.until = Some(expr::without_chains(cursor)?);
        Ok(())
    }),
    Key::in_loop("max", Once, |keys, cursor| {
        keys.max = Some(expr::expression(cursor)?);
        Ok(())
    }),
    Key::in_loop("swap", Many, loops::add_swap),
    // Variants and types.
    Key::config("structs", Many, handlers::source_types),
    Key::new("matrix", Many, Handler::Matrix),
    Key::new("field", Many, Handler::Struct),
];
