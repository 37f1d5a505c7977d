//! Finds what a program's build options say to the preprocessor.

use crate::program::Obstacle;
use std::path::PathBuf;

#[derive(Default)]
pub struct Options {
    pub include_folders: Vec<PathBuf>,
    pub macros: Vec<OptionMacro>,
}

pub enum OptionMacro {
    /// `head` is the name, with the parameters if it has any.
    Defined {
        head: String,
        body: String,
    },
    /// Its value has quotes or a backslash, which drivers read in different ways.
    Quoted(String),
    Undefined(String),
}

impl OptionMacro {
    pub fn name(&self) -> &str {
        let (OptionMacro::Defined { head, .. }
        | OptionMacro::Quoted(head)
        | OptionMacro::Undefined(head)) = self;
        head.split('(').next().unwrap_or_default()
    }

    fn of_definition(text: &str) -> Self {
        let (head, body) = text.split_once('=').unwrap_or((text, "1"));
        let head = head.trim_start_matches(['"', '\'']).to_owned();
        if text.contains(['"', '\'', '\\']) && !head.contains('(') {
            return OptionMacro::Quoted(head);
        }
        let body = body.trim_matches('"').into();
        OptionMacro::Defined { head, body }
    }
}

pub fn read(text: &str) -> Result<Options, Obstacle> {
    let mut options = Options::default();
    let mut words = words(text);
    while let Some(word) = words.next() {
        if word.starts_with("-include") || word.starts_with("-cl-std=CLC++") {
            return Err(Obstacle::Option(word.into()));
        }
        let Some((flag @ ("-D" | "-U" | "-I"), attached)) = word.split_at_checked(2) else {
            continue;
        };
        let value = match attached {
            "" => words.next().unwrap_or_default(),
            _ => attached,
        };
        match flag {
            "-D" => options.macros.push(OptionMacro::of_definition(value)),
            "-U" => options.macros.push(OptionMacro::Undefined(value.into())),
            _ => options.include_folders.push(value.into()),
        }
    }
    Ok(options)
}

/// White space ends a word, unless it stands between double quotes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let words = text.split(move |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty())
}
