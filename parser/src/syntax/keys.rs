//! The keys, and the sections that each may stand in.

use super::lines::{Entry, Section, SectionKind};
use crate::diagnostics::{Collector, Diagnostic};

macro_rules! keys {
    ($($key:ident $name:literal $sections:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Key { $($key),* }
        const TABLE: &[Row] = &[$(Row { key: Key::$key, name: $name, sections: $sections }),*];
    };
}

struct Row {
    key: Key,
    name: &'static str,
    sections: &'static [SectionKind],
}

const CONFIG: &[SectionKind] = &[SectionKind::Config];
const CASE: &[SectionKind] = &[SectionKind::Config, SectionKind::Test];
const ANY: &[SectionKind] = &[SectionKind::Config, SectionKind::Test, SectionKind::Launch];
const TEST: &[SectionKind] = &[SectionKind::Test];
const ARGUMENT: &[SectionKind] = &[SectionKind::Test, SectionKind::Launch];

keys! {
    ArgIn "arg_in" ARGUMENT,
    ArgOut "arg_out" ARGUMENT,
    Name "name" CASE,
    KernelName "kernel_name" ANY,
    GlobalSize "global_size" ANY,
    LocalSize "local_size" ANY,
    Dimensions "dimensions" ANY,
    GlobalOffset "global_offset" ANY,
    NonUniform "non_uniform" ANY,
    Buffer "buffer" TEST,
    ExpectTestFail "expect_test_fail" CASE,
    ExpectStdout "expect_stdout" CASE,
    Timeout "timeout" CASE,
    Tags "tags" CASE,
    DeviceExtensions "require_device_extensions" CASE,
    PlatformExtensions "require_platform_extensions" CASE,
    DeviceFeatures "require_device_features" CASE,
    BuildOptions "build_options" CONFIG,
    IncludeDirs "include_dirs" CONFIG,
    ExpectBuildFail "expect_build_fail" CONFIG,
    ExpectBuildLog "expect_build_log" CONFIG,
    ClcVersionMin "clc_version_min" CONFIG,
    ClcVersionMax "clc_version_max" CONFIG,
    PlatformRegex "platform_regex" CONFIG,
    DeviceRegex "device_regex" CONFIG,
    NeedImageSupport "need_image_support" CONFIG,
    ProgramSourceFile "program_source_file" CONFIG,
    ProgramBinaryFile "program_binary_file" CONFIG,
    ProgramIlFile "program_il_file" CONFIG,
    Matrix "matrix" CONFIG,
}

const REPEATABLE: [Key; 5] = [
    Key::ArgIn,
    Key::ArgOut,
    Key::Buffer,
    Key::ExpectStdout,
    Key::Matrix,
];

pub(crate) fn find(name: &str) -> Option<Key> {
    TABLE
        .iter()
        .find(|row| row.name.eq_ignore_ascii_case(name))
        .map(|row| row.key)
}

/// The section's entries whose keys are known, in their place, and not repeated.
pub(crate) fn checked<'a>(
    section: &'a Section,
    collector: &mut Collector,
) -> Vec<(Key, &'a Entry<'a>)> {
    let mut seen = [false; TABLE.len()];
    let mut check = |entry: &'a Entry| {
        let mistake = |message: String| Diagnostic::new(entry.key_span, message);
        let Some(key) = find(entry.key) else {
            return Err(mistake(format!("unknown key `{}`", entry.key))
                .suggest(entry.key, TABLE.iter().map(|row| row.name)));
        };
        let Row { name, sections, .. } = TABLE[key as usize];
        if !sections.contains(&section.kind) {
            let homes: Vec<_> = sections
                .iter()
                .map(|kind| format!("[{kind:?}]").to_lowercase())
                .collect();
            return Err(mistake(format!(
                "`{name}` belongs in {}",
                homes.join(" or ")
            )));
        }
        if std::mem::replace(&mut seen[key as usize], true) && !REPEATABLE.contains(&key) {
            return Err(mistake(format!(
                "`{name}` is repeated: it may be set only once in a section"
            )));
        }
        Ok((key, entry))
    };
    section
        .entries
        .iter()
        .filter_map(|entry| collector.keep(check(entry)))
        .collect()
}
