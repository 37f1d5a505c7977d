//! What a kernel's tokens suggest about the arguments that it was given.
//!
//! These are guesses, for a person to look over. None of them decides a verdict. They need no tree,
//! so they also serve a source that only its driver can read.

use itertools::Itertools;
use std::rc::Rc;

/// The tokens between a kernel's braces, with those braces.
#[derive(Default)]
pub struct Body(Vec<Rc<str>>);

impl Body {
    /// The body of `kernel` in this whole source. It is empty if a macro makes the kernel's name,
    /// or another file holds it.
    pub fn of(&self, kernel: &str) -> Self {
        let is_named = |pair: &[Rc<str>]| &*pair[0] == kernel && &*pair[1] == "(";
        let body = self.0.windows(2).positions(is_named).find_map(|at| {
            let rest = &self.0[at..];
            let start = rest.iter().position(|text| matches!(&**text, ";" | "{"))?;
            group(&rest[start..], "{", "}")
        });
        Body(body.unwrap_or_default().to_vec())
    }

    /// All of a source, for what a kernel's macros and functions may do.
    pub fn whole(source: &str) -> Self {
        let mut all: Vec<Rc<str>> = Vec::new();
        for token in clc::tokenize(source) {
            // The first line of a C++ raw string looks like a plain string.
            if token.text.starts_with('"') && all.last().is_some_and(|last| &**last == "R") {
                let inside = clc::tokenize(&token.text[1..]);
                all.extend(inside.into_iter().map(|inner| inner.text));
            } else {
                all.push(token.text);
            }
        }
        Body(all)
    }

    /// What `read` makes of the tokens from each one on.
    fn find_all<'a, T>(&'a self, read: impl Fn(&[&'a str]) -> Option<T>) -> Vec<T> {
        let all = Vec::from_iter(self.0.iter().map(|text| &**text));
        (0..all.len()).filter_map(|at| read(&all[at..])).collect()
    }

    fn has(&self, is_match: impl Fn(&[&str]) -> bool) -> bool {
        !self
            .find_all(|rest| is_match(rest).then_some(()))
            .is_empty()
    }

    pub fn uses_result_of_atomic(&self) -> bool {
        let is_atomic = |name: &str| name.starts_with("atom_") || name.starts_with("atomic_");
        self.has(|rest| match rest {
            [before, name, "(", ..] => before.ends_with(['=', '[', '(']) && is_atomic(name),
            _ => false,
        })
    }

    /// Whether it assigns to an element of the pointer `name` as that is declared.
    pub fn writes_directly(&self, name: &str) -> bool {
        self.has(|rest| match rest {
            [";" | "{" | "}" | ")", pointer, rest @ ..] if *pointer == name => {
                let operator = group(rest, "[", "]").and_then(|index| rest.get(index.len()));
                matches!(
                    operator,
                    Some(&("=" | "+=" | "-=" | "*=" | "|=" | "&=" | "^="))
                )
            }
            _ => false,
        })
    }

    /// The names of the types to which the kernel casts the pointer `name` itself.
    pub fn casts_of(&self, name: &str) -> Vec<&str> {
        self.find_all(|rest| {
            let (ty, operand) = cast(rest)?;
            let pointer = operand.iter().find(|text| !matches!(**text, "(" | "&"))?;
            (*pointer == name).then_some(ty)
        })
    }
}

/// The tokens from the `open` that they start with to its `close`, or to their end if it has none.
fn group<'a, T: AsRef<str>>(tokens: &'a [T], open: &str, close: &str) -> Option<&'a [T]> {
    let mut depth = 0;
    let last = tokens.iter().map(T::as_ref).position(|text| {
        depth += i32::from(text == open) - i32::from(text == close);
        depth <= 0
    });
    let is_opened = tokens.first()?.as_ref() == open;
    is_opened.then(|| last.map_or(tokens, |last| &tokens[..=last]))
}

/// The type and what follows, if `tokens` start with a cast such as `(global const float *)`.
fn cast<'a, 'b>(tokens: &'a [&'b str]) -> Option<(&'b str, &'a [&'b str])> {
    let inside = tokens.strip_prefix(&["("])?;
    let is_qualifier = |text: &str| matches!(text, "const" | "global" | "__global");
    match inside.split_at(inside.iter().position(|text| !is_qualifier(text))?) {
        ([], _) => None,
        (_, [ty, "const", "*", ")", rest @ ..] | [ty, "*", ")", rest @ ..]) => Some((ty, rest)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_neither_end_a_body_nor_count_in_it() {
        let source = "// k(old) {}\nvoid k(int n); void k(int n) { /* } for */ printf(\"}\");\n\
            *(global int *)p = 1; // (global half *)p\n q[at[n]] = read_imagei(in, 0); }\n\
            void other() { for (;;) get_global_id(1); }";
        let body = Body::whole(source).of("k");
        assert_eq!(body.casts_of("p"), ["int"]);
        assert!(body.writes_directly("q") && !body.writes_directly("p"));
        assert!(Body::whole(source).of("other").casts_of("p").is_empty());
    }

    #[test]
    fn a_kernel_is_found_in_a_raw_string() {
        for end in ["", "\n"] {
            let source = format!("auto code = R\"(void k() {{ p[0] = 1; }}{end})\";");
            assert!(Body::whole(&source).of("k").writes_directly("p"));
        }
    }
}
