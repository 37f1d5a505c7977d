//! Reads a text of build options, and rewrites single options in it.
//!
//! White space ends a word, unless it stands between double quotes. A path may also stand between
//! single quotes.

use std::ops::Range;

/// The options that let a compiler change results. The first two also widen the built-ins' bounds.
pub const RELAXING: [&str; 5] = [
    "-cl-fast-relaxed-math",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-mad-enable",
];

/// The options that take a value, which is either attached or the next word.
const WITH_VALUE: [&str; 4] = ["-D", "-U", "-I", "-include"];

/// A text of build options, split into its options.
pub struct Options<'a> {
    text: &'a str,
    all: Vec<BuildOption<'a>>,
}

struct BuildOption<'a> {
    /// One of [`WITH_VALUE`], or else the whole word.
    name: &'a str,
    /// A path is without its quotes.
    value: Option<&'a str>,
    /// Where it stands in the text, with its value.
    bytes: Range<usize>,
}

/// What a `-D` or a `-U` does.
#[derive(Debug, PartialEq, Eq)]
pub enum OptionMacro<'a> {
    /// `head` is the name, with the parameters if it has any.
    Defined {
        head: &'a str,
        body: &'a str,
    },
    /// Its value has quotes or a backslash, which drivers read in different ways.
    Quoted(&'a str),
    Undefined(&'a str),
}

/// Both texts of options, either of which may be empty. Compilers let the `later` ones win.
pub fn joined(earlier: &str, later: &str) -> String {
    format!("{earlier} {later}").trim().into()
}

impl<'a> Options<'a> {
    /// It never fails, since a driver is the one to refuse an option.
    pub fn new(text: &'a str) -> Self {
        let (mut all, mut rest) = (Vec::new(), text.trim_start());
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let known = WITH_VALUE.into_iter().find(|name| rest.starts_with(name));
            let name = known.unwrap_or_else(|| first_word(rest).0);
            rest = &rest[name.len()..];
            let mut value = None;
            if known.is_some() && !rest.trim_start().is_empty() {
                let (word, after) = match name {
                    "-D" | "-U" => first_word(rest.trim_start()),
                    _ => first_path(rest.trim_start()),
                };
                (value, rest) = (Some(word), after);
            }
            let bytes = start..text.len() - rest.len();
            all.push(BuildOption { name, value, bytes });
            rest = rest.trim_start();
        }
        Options { text, all }
    }

    /// The options without a value of their own, such as `-w` or `-cl-std=CL2.0`.
    pub fn flags(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        let flags = self.all.iter().filter(|option| option.value.is_none());
        flags.map(|option| option.name)
    }

    /// Those of them that start with `-cl-`.
    pub fn standard_flags(&self) -> impl Iterator<Item = &'a str> {
        self.flags().filter(|flag| flag.starts_with("-cl-"))
    }

    /// Whether these would change nothing after the `earlier` ones. It knows that only of switches
    /// such as `-cl-opt-disable`, which no other option takes back.
    pub fn only_repeats(&self, earlier: &Options) -> bool {
        let switches = self.standard_flags().filter(|flag| !flag.contains('='));
        switches.filter(|flag| earlier.has(flag)).count() == self.all.len()
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.flags().any(|flag| flag == wanted)
    }

    /// The first option under which a program may give other results than OpenCL C prescribes.
    pub fn changing_results(&self) -> Option<&'static str> {
        let others = ["-cl-denorms-are-zero", "-cl-single-precision-constant"];
        RELAXING
            .into_iter()
            .chain(others)
            .find(|flag| self.has(flag))
    }

    /// The value of the last `-cl-std`.
    pub fn language(&self) -> Option<&'a str> {
        let mut last_first = self.flags().rev();
        last_first.find_map(|flag| flag.strip_prefix("-cl-std="))
    }

    /// Whether `-Werror` makes errors of all warnings, or of one kind.
    pub fn makes_warnings_errors(&self) -> bool {
        self.flags().any(|flag| flag.starts_with("-Werror"))
    }

    /// The last option, if it lacks its value and so would take the next word that is added.
    pub fn unfinished(&self) -> Option<&'a str> {
        self.flags().find(|flag| WITH_VALUE.contains(flag))
    }

    /// The folders of `-I`, in order.
    pub fn folders(&self) -> impl Iterator<Item = &'a str> {
        self.values_of("-I")
    }

    /// The values of each option with this name, which is `-D`, `-U`, `-I` or `-include`.
    pub(crate) fn values_of(&self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.all.iter().filter(move |option| option.name == name);
        named.filter_map(|option| option.value)
    }

    /// Each `-D` and `-U`, in order.
    pub fn macros(&self) -> impl Iterator<Item = OptionMacro<'a>> {
        self.all.iter().filter_map(|option| match option.name {
            "-D" => option.value.map(OptionMacro::of_definition),
            "-U" => option.value.map(OptionMacro::Undefined),
            _ => None,
        })
    }

    /// What the macro `name` stands for in the end, if all drivers agree on that.
    pub fn value_of_macro(&self, name: &str) -> Option<&'a str> {
        match self.macros().filter(|given| given.name() == name).last()? {
            OptionMacro::Defined { head, body } if head == name => Some(body),
            _ => None,
        }
    }

    /// The text without the first option that is this flag.
    pub fn without_flag(&self, flag: &str) -> String {
        match self
            .all
            .iter()
            .find(|own| own.value.is_none() && own.name == flag)
        {
            Some(own) => joined(
                self.text[..own.bytes.start].trim_end(),
                self.text[own.bytes.end..].trim_start(),
            ),
            None => self.text.into(),
        }
    }

    /// The text with what `replacement` makes of its folder in place of each `-I`. All else stays
    /// as it was typed.
    pub fn with_folders_replaced(&self, mut replacement: impl FnMut(&str) -> String) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for option in &self.all {
            if let ("-I", Some(folder)) = (option.name, option.value) {
                text += &self.text[copied..option.bytes.start];
                text += &replacement(folder);
                copied = option.bytes.end;
            }
        }
        text + &self.text[copied..]
    }
}

impl<'a> OptionMacro<'a> {
    pub fn name(&self) -> &'a str {
        let (OptionMacro::Defined { head, .. }
        | OptionMacro::Quoted(head)
        | OptionMacro::Undefined(head)) = self;
        head.split('(').next().unwrap_or_default()
    }

    fn of_definition(text: &'a str) -> Self {
        let (head, body) = text.split_once('=').unwrap_or((text, "1"));
        let head = head.trim_start_matches(['"', '\'']);
        if text.contains(['"', '\'', '\\']) && !head.contains('(') {
            return OptionMacro::Quoted(head);
        }
        let body = body.trim_matches('"');
        OptionMacro::Defined { head, body }
    }
}

/// The word that `text` starts with, and the rest. A quote that is never closed joins nothing.
fn first_word(text: &str) -> (&str, &str) {
    let mut is_quoted = false;
    let end = text.char_indices().find(|&(at, c)| {
        if c == '"' {
            is_quoted = !is_quoted && text[at + 1..].contains('"');
        }
        c.is_whitespace() && !is_quoted
    });
    text.split_at(end.map_or(text.len(), |(at, _)| at))
}

/// The path that `text` starts with, without its quotes, and the rest.
fn first_path(text: &str) -> (&str, &str) {
    let between = |quote: char| text.strip_prefix(quote)?.split_once(quote);
    let quoted = between('"').or_else(|| between('\''));
    quoted.unwrap_or_else(|| text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())))
}
