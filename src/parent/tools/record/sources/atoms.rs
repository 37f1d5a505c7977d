//! Reduces a text to what a compiler sees of it, so that two texts can be compared.
//!
//! An *atom* is one token, or one whole directive. Applications drop comments, change line ends and
//! add `#line` when they embed a file, and none of that leaves an atom.

use crate::common::digest::Digest;
use clc::includes::Include;
use clc::{Token, spelling};
use std::iter;
use std::ops::Range;

pub struct Atom {
    /// Equal atoms have equal digests.
    pub digest: u64,
    /// Where it stands in its text.
    pub bytes: Range<usize>,
    pub role: Role,
}

#[derive(PartialEq)]
pub enum Role {
    Token,
    Include(Include),
    /// `#if`, `#ifdef` or `#ifndef`.
    If,
    EndIf,
    Define,
    /// A macro with parameters.
    DefineFunction,
    OtherDirective,
}

pub fn of(text: &str) -> impl Iterator<Item = Atom> + use<> {
    let mut tokens = clc::tokens(text, 0).peekable();
    iter::from_fn(move || {
        loop {
            let mut group = vec![tokens.next()?];
            if !(group[0].starts_line && group[0].is("#")) {
                return Some(atom(&group, Role::Token));
            }
            group.extend(iter::from_fn(|| tokens.next_if(|next| !next.starts_line)));
            let role = match group.get(1).map_or("", |name| &name.text) {
                "line" => continue,
                "include" => Include::parse(&spelling(&group[2..]))
                    .map_or(Role::OtherDirective, Role::Include),
                "if" | "ifdef" | "ifndef" => Role::If,
                "endif" => Role::EndIf,
                // `#define F(x)` has a parameter, and `#define F (x)` has none.
                "define"
                    if group
                        .get(3)
                        .is_some_and(|next| next.is("(") && !next.follows_space) =>
                {
                    Role::DefineFunction
                }
                "define" => Role::Define,
                _ => Role::OtherDirective,
            };
            return Some(atom(&group, role));
        }
    })
}

/// `tokens` is not empty.
fn atom(tokens: &[Token], role: Role) -> Atom {
    let start = Digest::default().with([u8::from(role == Role::DefineFunction)]);
    let digest = tokens
        .iter()
        .fold(start, |digest, token| digest.with(&*token.text));
    let (first, last) = (&tokens[0], &tokens[tokens.len() - 1]);
    Atom {
        digest: digest.value(),
        bytes: first.written.start as usize..last.written.end as usize,
        role,
    }
}

pub fn digests(text: &str) -> Vec<u64> {
    of(text).map(|atom| atom.digest).collect()
}

/// Whether it has a macro with parameters, or a body in braces.
pub fn has_function(text: &str) -> bool {
    of(text).any(|atom| atom.role == Role::DefineFunction || text[atom.bytes].ends_with('{'))
}

/// Whether all of `text` stands within one conditional that starts with a `#define`, as is usual
/// for a header that may be read twice.
pub fn has_guard(text: &str) -> bool {
    let roles = Vec::from_iter(of(text).map(|atom| atom.role));
    let [Role::If, Role::Define, inner @ .., Role::EndIf] = &roles[..] else {
        return false;
    };
    let mut depth = 0;
    inner.iter().all(|role| {
        depth += i32::from(*role == Role::If) - i32::from(*role == Role::EndIf);
        depth >= 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_compiler_sees_tells_two_texts_apart() {
        let text = "#define F(x) x\nint a = F(1);";
        for same in [
            "\u{feff}// note\r\n# define F( x ) \\\r\n x\r\nint a=F(1) ;\r\n",
            "#line 1 \"a.cl\"\n#define F(x) x /* note */\nint\na = F(1);",
        ] {
            assert_eq!(digests(same), digests(text), "{same}");
        }
        for other in [
            "#define F (x) x\nint a = F(1);",
            "#define F(x) x int a = F(1);",
            "#define F(x) x\ninta = F(1);",
        ] {
            assert_ne!(digests(other), digests(text), "{other}");
        }
    }

    #[test]
    fn a_guard_holds_the_whole_text() {
        assert!(has_guard(
            "#ifndef A\n#define A\n#if B\n#endif\nint a;\n#endif // A"
        ));
        assert!(!has_guard(
            "#ifndef A\n#define A 1\n#endif\nint a;\n#if B\n#endif"
        ));
        assert!(!has_guard("#pragma once\nint a;"));
    }
}
