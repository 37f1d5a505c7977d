//! Writes headers, for the tools that make tests.
//!
//! Text from outside, such as a kernel's name or a path, has a method of its own that escapes it.
//! What no header can hold is refused, so no value ever ends its line or its header early.

use super::comments::without_comment;
use super::header::JOINT;
use super::spelling::is_name;
use std::fmt::Display;

/// In a comment of C, the first ends it and the second draws a warning. The third is a trigraph
/// for a backslash, which at the end of a line joins the next one to it.
const SPECIAL_TO_C: [&str; 3] = ["*/", "/*", "??/"];

/// A section that a tool writes.
#[derive(Clone, Copy)]
pub enum HeaderSection<'a> {
    Config,
    Test,
    Launch,
    Struct(&'a str),
}

/// A key that a tool writes. It prints as the name before the colon.
#[derive(Clone, Copy, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum HeaderKey {
    Allow,
    ArgIn,
    ArgOut,
    Buffer,
    BuildOptions,
    Check,
    ClcVersionMax,
    ClcVersionMin,
    Dimensions,
    ExpectStdout,
    Field,
    GlobalOffset,
    GlobalSize,
    IncludeDirs,
    KernelName,
    Let,
    LocalSize,
    Name,
    NeedImageSupport,
    NonUniform,
    ProgramBinaryFile,
    ProgramIlFile,
    ProgramSourceFile,
    RequireDeviceExtensions,
    RequireDeviceFeatures,
    Seed,
    Sources,
    Structs,
    Tags,
    Timeout,
}

/// Why a header cannot be written.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WriteError {
    /// This value would be read as another.
    #[error("`{}` would not be read back as it is", .0.escape_debug())]
    Value(String),
    #[error("`{}` would end the header's comment", .0.escape_debug())]
    EndsComment(String),
}

/// Builds a header line by line. It keeps the first refusal until the header is finished.
///
/// ```
/// use kernlit_parser::{HeaderKey, HeaderSection, HeaderWriter};
///
/// let mut header = HeaderWriter::default();
/// header.section(HeaderSection::Test);
/// header.entry(HeaderKey::GlobalSize, 8);
/// assert_eq!(header.finish().unwrap(), "/*!\n[test]\nglobal_size: 8\n!*/\n");
/// ```
#[derive(Clone, Default)]
pub struct HeaderWriter {
    lines: Vec<String>,
    refusal: Option<WriteError>,
}

impl HeaderWriter {
    /// Starts a section, after an empty line unless it is the first line.
    pub fn section(&mut self, section: HeaderSection) {
        self.empty_line();
        let line = match section {
            HeaderSection::Config => "[config]".into(),
            HeaderSection::Test => "[test]".into(),
            HeaderSection::Launch => "[launch]".into(),
            HeaderSection::Struct(name) => {
                self.require(is_name(name), name);
                format!("[struct {name}]")
            }
        };
        self.lines.push(line);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Adds an empty line, unless it would be the first.
    pub fn empty_line(&mut self) {
        if !self.lines.is_empty() {
            self.lines.push(String::new());
        }
    }

    pub fn comment(&mut self, words: &str) {
        self.lines.push(format!("# {}", as_prose(words)));
    }

    /// Adds a comment to the end of the last line.
    pub fn remark(&mut self, words: &str) {
        let line = self.lines.pop().unwrap_or_default();
        // A double quote could close one that the line has left open, and so hide the `#`.
        let words = as_prose(words).replace('"', "'");
        self.lines.push(format!("{line}    # {words}"));
    }

    /// Adds an entry whose value is in the header's own syntax. A line break continues the value.
    pub fn entry(&mut self, key: HeaderKey, value: impl Display) {
        // The second space lines an input up with its output.
        let gap = if matches!(key, HeaderKey::ArgIn) {
            "  "
        } else {
            " "
        };
        self.copy(&format!("{key}:{gap}{value}"));
    }

    /// Adds the `arg_in` of the parameter with this name or index.
    pub fn input(&mut self, target: &str, argument: &str) {
        self.entry(HeaderKey::ArgIn, format!("{target} {argument}"));
    }

    /// Adds its `arg_out`.
    pub fn output(&mut self, target: &str, argument: &str) {
        self.entry(HeaderKey::ArgOut, format!("{target} {argument}"));
    }

    /// Adds the text of a [`WrittenLine`](super::WrittenLine) from another header.
    pub fn copy(&mut self, entry: &str) {
        let key = entry.split(':').next().unwrap_or(entry).trim();
        let is_read_whole = |line: &str| {
            without_comment(line, key) == line
                && !line.contains(['\r', '\0', JOINT])
                && !line.trim_end().ends_with('\\')
        };
        self.require(entry.split('\n').all(is_read_whole), entry);
        self.lines.push(entry.into());
    }

    /// Names a case. A name has no escapes, so what it cannot hold is changed to something like it.
    pub fn name(&mut self, name: &str) {
        let name = as_prose(name).replace('#', r"\x23").replace("${", "$ {");
        self.entry(HeaderKey::Name, name.trim_start());
    }

    pub fn kernel_name(&mut self, name: &str) {
        let is_plain = is_name(name) && !matches!(name, "NULL" | "null");
        self.text(HeaderKey::KernelName, name, is_plain);
    }

    /// Adds the compiler's options, unless there are none. Spaces at their ends may be dropped.
    pub fn build_options(&mut self, options: &str) {
        let trimmed = options.trim();
        let is_plain = !SPECIAL_TO_C.iter().any(|part| options.contains(part))
            && !options.contains("${")
            && !options.contains(|c: char| c == '#' || c.is_control())
            && !trimmed.starts_with('"')
            && !trimmed.ends_with('\\')
            && trimmed == options.trim_ascii();
        if !options.is_empty() {
            self.text(HeaderKey::BuildOptions, options, is_plain);
        }
    }

    /// Adds a line that the kernels must print.
    pub fn expect_stdout(&mut self, line: &str) {
        self.text(HeaderKey::ExpectStdout, line, false);
    }

    /// Adds an entry that lists paths, each in quotes if it needs them.
    pub fn paths(&mut self, key: HeaderKey, paths: &[String]) {
        let is_plain = |c: char| c.is_alphanumeric() || "._-/:+".contains(c);
        self.list(key, paths, |path| {
            !path.is_empty() && path.chars().all(is_plain)
        });
    }

    /// The same, with quotes around every path.
    pub fn quoted_paths(&mut self, key: HeaderKey, paths: &[String]) {
        self.list(key, paths, |_| false);
    }

    /// Adds all that `other` has been given.
    pub fn append(&mut self, other: &HeaderWriter) {
        self.lines.extend_from_slice(&other.lines);
        self.refusal = self.refusal.take().or(other.refusal.clone());
    }

    /// The header as the comment with which a `.cl` file starts.
    pub fn finish(self) -> Result<String, WriteError> {
        match self.lines.iter().find(|line| line.contains("*/")) {
            Some(line) => Err(WriteError::EndsComment(line.clone())),
            None => Ok(format!("/*!\n{}!*/\n", self.into_lines("")?)),
        }
    }

    /// The lines alone, each after `margin`, to be put into a header that exists.
    pub fn into_lines(self, margin: &str) -> Result<String, WriteError> {
        let finished = |line: &String| format!("{margin}{}\n", continued(line, "\n", margin));
        match self.refusal {
            Some(refusal) => Err(refusal),
            None => Ok(self.lines.iter().map(finished).collect()),
        }
    }

    fn text(&mut self, key: HeaderKey, text: &str, is_plain: bool) {
        self.require(!text.contains('\0'), text);
        match is_plain {
            true => self.entry(key, text),
            false => self.entry(key, in_quotes(text)),
        }
    }

    fn list(&mut self, key: HeaderKey, paths: &[String], is_plain: impl Fn(&str) -> bool) {
        let mut words = Vec::new();
        for path in paths {
            // A path has no escapes, and its reader takes a last comma for a separator.
            let quote = if path.contains('"') { '\'' } else { '"' };
            let has_sign = path.contains(|c: char| c == quote || c.is_control());
            self.require(
                !has_sign && !path.contains("${") && !path.ends_with(','),
                path,
            );
            words.push(if is_plain(path) {
                path.clone()
            } else {
                format!("{quote}{path}{quote}")
            });
        }
        self.entry(key, words.join(" "));
    }

    fn require(&mut self, can_be_held: bool, value: &str) {
        if !can_be_held {
            self.refusal
                .get_or_insert_with(|| WriteError::Value(value.into()));
        }
    }
}

/// The words with spaces between them, and a line break before each that would pass `width`. The
/// first line has `used` characters already.
pub fn wrapped(
    words: impl IntoIterator<Item = impl AsRef<str>>,
    mut used: usize,
    width: usize,
) -> String {
    let mut text = String::new();
    for word in words {
        let word = word.as_ref();
        if !text.is_empty() && used + word.len() > width {
            text.push('\n');
            used = 0;
        } else if !text.is_empty() {
            text.push(' ');
        }
        text += word;
        used += word.len() + 1;
    }
    text
}

/// `value` with a `\` at each line break, for a header that has this line end and this margin.
pub fn continued(value: &str, line_end: &str, margin: &str) -> String {
    value.replace('\n', &format!(" \\{line_end}{margin}    "))
}

/// Words for people, on one line that neither ends the header nor runs on into the next.
fn as_prose(words: &str) -> String {
    let mut line = String::new();
    for c in words.chars() {
        match c.is_control() {
            true => line.extend(c.escape_default()),
            false => line.push(c),
        }
    }
    for special in SPECIAL_TO_C {
        line = line.replace(special, &format!("{} {}", &special[..1], &special[1..]));
    }
    line.trim_end_matches(|c: char| c == '\\' || c.is_whitespace())
        .into()
}

/// A string of C that means nothing to the compiler, and that no matrix expands.
fn in_quotes(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '*' | '$' | '\0'..' ' => quoted += &format!("\\{:03o}", c as u8),
            _ => quoted.push(c),
        }
    }
    quoted.replace("??/", r"?\?/") + "\""
}
