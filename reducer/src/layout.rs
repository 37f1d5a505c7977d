//! Lays words out as a person would write them. It needs no tree, so it takes any words.

use crate::code::Word;
use clc::TokenKind;
use clc::types::Type;
use rustc_hash::FxHashSet;

const INDENT: &str = "    ";
/// A line that is this long is broken after its next comma.
const WIDTH: usize = 90;
/// A space stands between each of these and a bracket, and a sign after it is no operator.
const CONTROL: [&str; 8] = [
    "if", "else", "for", "while", "do", "switch", "case", "return",
];
const TYPE_KEYWORDS: [&str; 6] = ["void", "signed", "unsigned", "const", "volatile", "local"];

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    /// Its braces hold statements.
    Block,
    /// Its braces hold the fields of a struct or a union.
    Fields,
    /// Braces with values between them, or square brackets.
    List,
    /// The parentheses of a call, or of parameters.
    AfterName,
    /// Those of an `if`, a loop or a `switch`.
    Condition,
    /// Other parentheses. They are a cast if a type is the last thing in them.
    Loose,
}

#[derive(Default)]
struct Page<'a> {
    text: String,
    line_start: usize,
    open: Vec<Bracket>,
    typedefs: FxHashSet<&'a str>,
    is_in_typedef: bool,
    /// Whether a `struct` or a `union` has come, and a brace would start its fields.
    is_in_record: bool,
    /// Whether the next line is the body of the last, and so is indented further.
    is_hanging: bool,
    /// Whether the last word ends an operand, so that an operator after it has two.
    is_after_operand: bool,
    is_after_type: bool,
    is_after_cast: bool,
    /// Whether the next word follows without a space.
    is_tight: bool,
}

pub fn text_of(words: &[Word]) -> String {
    let mut page = Page::default();
    for (at, word) in words.iter().enumerate() {
        let before = at.checked_sub(1).map_or("", |at| &words[at].text);
        page.add(before, word, &words[at + 1..]);
    }
    page.end_line();
    page.text
}

impl<'a> Page<'a> {
    fn add(&mut self, before: &'a str, word: &'a Word, rest: &[Word]) {
        let (text, after) = (&*word.text, rest.first().map_or("", |next| &next.text));
        if word.kind == TokenKind::Pragma {
            self.end_line();
            self.text += text;
            return self.end_line();
        }
        let closed = matches!(text, ")" | "]" | "}").then(|| self.open.pop());
        let closed = closed.flatten();
        if matches!(closed, Some(Bracket::Block | Bracket::Fields)) && before != "{" {
            self.end_line();
        }
        self.separate(before, text);
        self.text += text;
        match text {
            "(" if self.is_after_operand => self.open.push(Bracket::AfterName),
            "(" if matches!(before, "if" | "for" | "while" | "switch") => {
                self.open.push(Bracket::Condition);
            }
            "(" => self.open.push(Bracket::Loose),
            "[" => self.open.push(Bracket::List),
            "{" if self.is_after_cast || before == "=" || self.is_in(Bracket::List) => {
                self.open.push(Bracket::List);
            }
            "{" if self.is_in_record => self.open.push(Bracket::Fields),
            "{" => self.open.push(Bracket::Block),
            _ => {}
        }
        self.note(before, word, closed);
        let is_among_statements =
            self.open.is_empty() || self.is_in(Bracket::Block) || self.is_in(Bracket::Fields);
        let ends_line = match text {
            ";" => is_among_statements,
            "{" => is_among_statements && after != "}",
            "}" => closed == Some(Bracket::Block) && !matches!(after, "else" | ";" | ")"),
            ")" if closed == Some(Bracket::Condition) && !matches!(after, "{" | ";") => {
                let body = rest
                    .iter()
                    .take_while(|next| !matches!(&*next.text, ";" | "{"));
                let length: usize = body.map(|next| next.text.len() + 1).sum();
                self.is_hanging = self.text.len() - self.line_start + length > WIDTH;
                self.is_hanging
            }
            "," => self.text.len() - self.line_start > WIDTH,
            _ => false,
        };
        if ends_line {
            self.end_line();
        }
    }

    fn is_in(&self, bracket: Bracket) -> bool {
        self.open.last() == Some(&bracket)
    }

    /// Puts the indent or the space that goes before `word`.
    fn separate(&mut self, before: &str, text: &str) {
        if self.text.len() == self.line_start {
            self.text +=
                &INDENT.repeat(self.open.len() + usize::from(std::mem::take(&mut self.is_hanging)));
            return;
        }
        let is_attached = match text {
            ")" | "]" | "," | ";" => true,
            "}" => before == "{",
            "(" | "[" | "." | "->" | "++" | "--" => self.is_after_operand,
            _ => false,
        };
        // Without a space, `- -x` and `1 .x` would be other tokens.
        let would_join = || clc::tokenize(&[before, text].concat()).len() != 2;
        if !(is_attached || self.is_tight) || would_join() {
            self.text.push(' ');
        }
    }

    /// Notes what `word` means for the next one.
    fn note(&mut self, before: &'a str, word: &'a Word, closed: Option<Bracket>) {
        let text = &*word.text;
        if text == "typedef" {
            self.is_in_typedef = true;
        } else if text == ";" && self.open.is_empty() && std::mem::take(&mut self.is_in_typedef) {
            self.typedefs.insert(before);
        }
        self.is_in_record = match text {
            "struct" | "union" => true,
            "{" | ";" | "," | "=" | "*" => false,
            "(" => {
                self.is_in_record
                    && (before == "(" || before.starts_with("__attribute") || self.open.len() > 2)
            }
            _ => self.is_in_record,
        };
        let is_cast = closed == Some(Bracket::Loose) && self.is_after_type;
        let is_sign = matches!(text, "-" | "+" | "*" | "&" | "++" | "--");
        self.is_tight = is_cast
            || matches!(text, "(" | "[" | "." | "->" | "!" | "~")
            || is_sign && !self.is_after_operand;
        self.is_after_type = self.is_after_type && text == "*"
            || TYPE_KEYWORDS.contains(&text)
            || matches!(before, "struct" | "union" | "enum") && !text.starts_with("__attribute")
            || self.typedefs.contains(text)
            || word.kind == TokenKind::Word && Type::built_in(text).is_some();
        self.is_after_operand = match word.kind {
            TokenKind::Word => !self.is_after_type && !CONTROL.contains(&text),
            TokenKind::Punctuator if matches!(text, "++" | "--") => self.is_after_operand,
            TokenKind::Punctuator => {
                matches!(text, ")" | "]") && !is_cast && closed != Some(Bracket::Condition)
            }
            _ => true,
        };
        self.is_after_cast = is_cast;
    }

    fn end_line(&mut self) {
        if self.text.len() > self.line_start {
            self.text.push('\n');
            self.line_start = self.text.len();
        }
    }
}
