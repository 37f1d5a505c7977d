//! Reads `[config]`, and the keys that cases and launches inherit from it.

use super::cursor::{Cursor, Parsed};
use super::keys::{self, Key};
use super::lines::Section;
use super::{data, sizes};
use crate::diagnostics::{Collector, Diagnostic, Spanned};
use crate::model::{CaseSettings, Config, NonUniform, Program, Version, WorkSpec};
use regex::{Regex, RegexBuilder};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

/// The keys that pass from `[config]` to `[test]` to `[launch]`.
#[derive(Clone, Default)]
pub(crate) struct Inherited {
    pub kernel: Option<Arc<Spanned<String>>>,
    pub work: WorkSpec,
    pub settings: CaseSettings,
    /// The `expect_stdout` lines of the section being read.
    stdout: Vec<Spanned<String>>,
}

impl Inherited {
    pub fn set(&mut self, key: Key, cursor: &mut Cursor) -> Parsed<()> {
        let (work, settings) = (&mut self.work, &mut self.settings);
        match key {
            Key::KernelName => {
                let name = cursor.identifier("a kernel's name")?;
                self.kernel =
                    (name != "NULL" && name != "null").then(|| cursor.spanned(name).into());
            }
            Key::Dimensions => {
                work.dimensions = Some(cursor.choice("1, 2 or 3", &[("1", 1), ("2", 2), ("3", 3)])?)
            }
            Key::GlobalSize => work.global = Some(sizes::sizes(cursor)?),
            Key::LocalSize => work.local = Some(sizes::local_size(cursor)?),
            Key::GlobalOffset => work.offset = Some(sizes::offset(cursor)?),
            Key::NonUniform => {
                let choices = [
                    ("require", NonUniform::Require),
                    ("round_up", NonUniform::RoundUp),
                ];
                work.non_uniform = Some(cursor.choice("a value of `non_uniform`", &choices)?);
            }
            Key::ExpectTestFail => settings.expect_test_fail = cursor.boolean()?,
            Key::Timeout => settings.timeout = Some(timeout(cursor)?),
            Key::Tags => settings.tags = cursor.words().into(),
            Key::DeviceExtensions => settings.device_extensions = cursor.words().into(),
            Key::PlatformExtensions => settings.platform_extensions = cursor.words().into(),
            Key::DeviceFeatures => settings.device_features = cursor.words().into(),
            Key::ExpectStdout => self.stdout.push(printed_line(cursor)?),
            _ => {}
        }
        cursor.finish(&[])
    }

    /// Call this after a section's last key.
    pub fn end_section(&mut self) {
        if !self.stdout.is_empty() {
            self.settings.expect_stdout = std::mem::take(&mut self.stdout).into();
        }
    }
}

fn timeout(cursor: &mut Cursor) -> Parsed<Duration> {
    let Spanned { value, span } = cursor.text();
    humantime::parse_duration(&value.to_lowercase())
        .ok()
        .filter(|limit| !limit.is_zero())
        .ok_or_else(|| {
            Diagnostic::new(span, format!("`{value}` is not a timeout"))
                .help("give a time above zero with its unit: 500ms, 10s, 2m")
        })
}

/// Plain text, or a C string if the quotes enclose all of it.
fn printed_line(cursor: &mut Cursor) -> Parsed<Spanned<String>> {
    if cursor.is_done() {
        return Err(cursor.expected("the line that the kernel prints"));
    }
    let mut line = cursor.text();
    if let Ok(("", bytes)) = data::quoted(&line.value) {
        line.value = String::from_utf8_lossy(&bytes)
            .trim_end_matches('\n')
            .into();
    }
    Ok(line)
}

/// Compiles each pattern once, however many variants use it.
#[derive(Default)]
pub(crate) struct Patterns(HashMap<String, Regex>);

impl Patterns {
    const MAX_DISTINCT: usize = 1000;

    fn read(&mut self, cursor: &mut Cursor) -> Parsed<Spanned<Regex>> {
        if cursor.is_done() {
            return Err(cursor.expected("a regular expression"));
        }
        let Spanned {
            value: pattern,
            span,
        } = cursor.text();
        if !self.0.contains_key(&pattern) {
            if self.0.len() == Self::MAX_DISTINCT || pattern.len() > 1 << 16 {
                return Err(Diagnostic::new(
                    span,
                    "a file may have 1000 regular expressions of up to 64 KiB",
                ));
            }
            let regex = RegexBuilder::new(&pattern)
                .multi_line(true)
                .size_limit(1 << 21)
                .build()
                .map_err(|error| {
                    let error = error.to_string();
                    let reason = error
                        .lines()
                        .last()
                        .unwrap_or_default()
                        .trim_start_matches("error: ");
                    Diagnostic::new(span, format!("this is no regular expression: {reason}"))
                })?;
            self.0.insert(pattern.clone(), regex);
        }
        Ok(Spanned {
            value: self.0[&pattern].clone(),
            span,
        })
    }
}

pub(crate) fn read(
    section: &Section,
    patterns: &mut Patterns,
    collector: &mut Collector,
) -> (Config, Inherited) {
    let (mut config, mut inherited) = (Config::default(), Inherited::default());
    for (key, entry) in keys::checked(section, collector) {
        let cursor = &mut entry.cursor();
        collector.keep(
            set(&mut config, key, cursor, patterns).and_then(|()| inherited.set(key, cursor)),
        );
    }
    inherited.end_section();
    config.defaults = inherited.settings.clone();
    if let (Some(min), Some(max)) = (config.device.clc_version_min, config.device.clc_version_max)
        && min > max
    {
        collector.error(Diagnostic::new(
            section.span,
            format!("clc_version_min ({min}) is above clc_version_max ({max})"),
        ));
    }
    (config, inherited)
}

fn set(config: &mut Config, key: Key, cursor: &mut Cursor, patterns: &mut Patterns) -> Parsed<()> {
    match key {
        Key::Name => config.name = Some(cursor.text().value),
        Key::BuildOptions => config.build_options = cursor.text().value,
        Key::IncludeDirs => {
            while !cursor.is_done() {
                let mut folder = cursor.path()?;
                folder
                    .value
                    .truncate(folder.value.trim_end_matches(',').len());
                config.include_dirs.push(folder);
                cursor.symbol(",");
            }
        }
        Key::ExpectBuildFail => config.expect_build_fail = cursor.boolean()?,
        Key::ExpectBuildLog => config.expect_build_log = Some(patterns.read(cursor)?),
        Key::ClcVersionMin => config.device.clc_version_min = Some(version(cursor)?),
        Key::ClcVersionMax => config.device.clc_version_max = Some(version(cursor)?),
        Key::PlatformRegex => config.device.platform_regex = Some(patterns.read(cursor)?.value),
        Key::DeviceRegex => config.device.device_regex = Some(patterns.read(cursor)?.value),
        Key::NeedImageSupport => config.device.image_support = cursor.boolean()?,
        Key::ProgramSourceFile | Key::ProgramBinaryFile | Key::ProgramIlFile => {
            let is_bare = !cursor.is_done() && !cursor.rest().starts_with(['"', '\'']);
            let path = if is_bare {
                cursor.text()
            } else {
                cursor.path()?
            };
            if config.program != Program::WholeFile {
                return Err(Diagnostic::new(
                    path.span,
                    "the header already names a program",
                ));
            }
            config.program = match key {
                Key::ProgramSourceFile => Program::SourceFile(path),
                Key::ProgramBinaryFile => Program::BinaryFile(path),
                _ => Program::IlFile(path),
            };
        }
        // The matrix was read before the header was expanded.
        Key::Matrix => cursor.advance(cursor.rest().len()),
        _ => {}
    }
    Ok(())
}

fn version(cursor: &mut Cursor) -> Parsed<Version> {
    let start = *cursor;
    cursor
        .word()
        .and_then(Version::parse)
        .ok_or_else(|| start.expected("a version such as 12, 20 or 30"))
}
