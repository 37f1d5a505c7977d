//! What a kernel's tokens suggest about the arguments that it needs.
//!
//! These are guesses, for a person to look over. None of them decides a verdict. They need no tree,
//! so they also serve a source that only its driver can read.

use itertools::Itertools;
use kernlit_parser::Type;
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

    /// Whether it calls a function whose name has this `ending`, with this `first` argument.
    fn calls(&self, ending: &str, first: &str) -> bool {
        self.has(|rest| rest[0].ends_with(ending) && rest[1..].starts_with(&["(", first]))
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

    pub fn uses_two_dimensions(&self) -> bool {
        self.calls("_id", "1")
    }

    /// Whether the second dimension only numbers the groups. Items along it would then all do the
    /// same work, and race.
    pub fn has_flat_groups(&self) -> bool {
        self.calls("get_group_id", "1")
            && !self.calls("local_id", "1")
            && !self.calls("global_id", "1")
    }

    /// Whether a work-item may reach past the element that has its own number.
    pub fn may_reach_far(&self) -> bool {
        let is_scaled = |pair: &[&str]| match pair {
            ["+", number] => number.starts_with(|c: char| c.is_ascii_digit()),
            _ => matches!(pair[0], "*" | "<<"),
        };
        self.0.is_empty()
            || self.has(|rest| match rest {
                ["for" | "while", ..] => true,
                ["[", ..] => {
                    group(rest, "[", "]").is_some_and(|index| index.windows(2).any(is_scaled))
                }
                [id, "(", _, ")", "*" | "<<", ..] if id.ends_with("_id") => true,
                ["*", id, ..] => id.starts_with("get_") && id.ends_with("_id"),
                _ => rest[0].starts_with("vload") || rest[0].starts_with("vstore"),
            })
    }

    /// The type to which the kernel casts the pointer `name`, or else any pointer to global memory.
    pub fn cast_type(&self, name: &str) -> Option<Type> {
        let casts = self.find_all(|rest| {
            let (ty, operand) = cast(rest)?;
            let wide = Type::built_in(ty).filter(|ty| ty.size() > 1)?;
            let mut statement = operand.iter().take_while(|text| **text != ";");
            Some((wide, statement.any(|text| *text == name)))
        });
        let of_name = casts.iter().find(|(_, has_name)| *has_name);
        Some(of_name.or(casts.first())?.0.clone())
    }

    /// The names of the types to which the kernel casts the pointer `name` itself.
    pub fn casts_of(&self, name: &str) -> Vec<&str> {
        self.find_all(|rest| {
            let (ty, operand) = cast(rest)?;
            let pointer = operand.iter().find(|text| !matches!(**text, "(" | "&"))?;
            (*pointer == name).then_some(ty)
        })
    }

    /// The short name of a format that suits the way in which the image `name` is read or written.
    pub fn image_format(&self, name: &str) -> &'static str {
        if self.calls("_imageui", name) {
            "rgba8ui"
        } else if self.calls("_imagei", name) {
            "rgba8i"
        } else {
            "rgba32f"
        }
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
        assert_eq!(body.image_format("in"), "rgba8i");
        assert!(!body.may_reach_far() && !body.uses_two_dimensions());
        assert!(Body::whole(source).of("other").may_reach_far());
    }

    #[test]
    fn a_kernel_is_found_in_a_raw_string() {
        for end in ["", "\n"] {
            let source = format!("auto code = R\"(void k() {{ get_group_id(1); }}{end})\";");
            assert!(Body::whole(&source).of("k").has_flat_groups());
        }
    }
}
