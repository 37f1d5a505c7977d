//! Recognises a line in brackets, such as `[test]`, which starts a section.
//!
//! Any name in brackets counts, even an unknown one. A misspelt section is then reported once, and
//! its entries are not taken for those of the section above it.

/// What a section is for, as its line says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Config,
    Test,
    Launch,
    Loop,
    End,
    Struct,
    ProgramSource,
    ProgramBinary,
    Unknown,
}

/// The sections whose brackets hold no name of the user's.
pub(crate) const NAMES: [(&str, SectionKind); 7] = [
    ("config", SectionKind::Config),
    ("test", SectionKind::Test),
    ("launch", SectionKind::Launch),
    ("loop", SectionKind::Loop),
    ("end", SectionKind::End),
    ("program source", SectionKind::ProgramSource),
    ("program binary", SectionKind::ProgramBinary),
];

impl SectionKind {
    /// Whether it belongs to the `[test]` above it.
    pub(crate) fn is_part_of_case(self) -> bool {
        matches!(self, Self::Launch | Self::Loop | Self::End)
    }

    /// Whether such a line shows that a test was meant. `[loop]` and `[end]` occur in other
    /// comments too.
    pub(crate) fn is_sign_of_test(self) -> bool {
        !matches!(self, Self::Unknown | Self::Loop | Self::End)
    }

    /// Whether the rest of the file after this section's line is the program.
    pub(crate) fn is_program(self) -> bool {
        matches!(self, Self::ProgramSource | Self::ProgramBinary)
    }
}

/// The line that starts a section.
pub(crate) struct SectionLine<'a> {
    pub kind: SectionKind,
    /// A struct's name, or else all that the brackets hold.
    pub name: &'a str,
}

/// Reads a trimmed line as the start of a section, if one pair of brackets encloses all of it.
pub(crate) fn section_line(line: &str) -> Option<SectionLine<'_>> {
    let inside = line.strip_prefix('[')?.strip_suffix(']')?.trim();
    if inside.contains(']') {
        return None;
    }
    let (first, rest) = inside
        .split_once(char::is_whitespace)
        .unwrap_or((inside, ""));
    let rest = rest.trim();
    if first.eq_ignore_ascii_case("struct") {
        return Some(SectionLine {
            kind: SectionKind::Struct,
            name: rest,
        });
    }
    let found = NAMES.iter().find(|(name, _)| {
        let (word, second_word) = name.split_once(' ').unwrap_or((name, ""));
        first.eq_ignore_ascii_case(word) && rest.eq_ignore_ascii_case(second_word)
    });
    let kind = found.map_or(SectionKind::Unknown, |&(_, kind)| kind);
    Some(SectionLine { kind, name: inside })
}
