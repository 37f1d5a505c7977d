//! What a kernel's text suggests about the arguments that it needs.
//!
//! These are guesses from patterns, for a person to look over. None of them decides a verdict.

use kernlit_parser::Type;
use regex::Regex;

/// A cast to a pointer to global memory. Its group is the type.
const CAST: &str = r"\(\s*(?:(?:const|global|__global)\s+)+(\w+)(?:\s+const)?\s*\*\s*\)";

/// Roughly the source from a kernel's parameters to its closing brace.
pub struct Body<'a>(&'a str);

impl<'a> Body<'a> {
    /// It is empty if a macro makes the kernel's name, or another file holds it.
    pub fn of(kernel: &str, source: &'a str) -> Self {
        let start = format!(r"\b{}\s*\([^;{{]*\{{", regex::escape(kernel));
        let Some(found) = Regex::new(&start).ok().and_then(|it| it.find(source)) else {
            return Body("");
        };
        let rest = &source[found.end()..];
        let mut depth = 1;
        let end = rest.find(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        });
        Body(&rest[..end.unwrap_or(rest.len())])
    }

    /// All of a source, for what a kernel's macros and functions may do.
    pub fn whole(source: &'a str) -> Self {
        Body(source)
    }

    pub fn uses_result_of_atomic(&self) -> bool {
        self.has(r"[=\[(]\s*atom(ic)?_\w+\s*\(")
    }

    /// Whether it assigns to an element of the pointer `name` as that is declared.
    pub fn writes_directly(&self, name: &str) -> bool {
        self.has(&format!(
            r"((^|[;{{}})])\s*){}\s*\[[^\]]*\]\s*[-+*|&^]?=[^=]",
            regex::escape(name)
        ))
    }

    fn has(&self, pattern: &str) -> bool {
        Regex::new(pattern).is_ok_and(|it| it.is_match(self.0))
    }

    pub fn uses_two_dimensions(&self) -> bool {
        self.has(r"_id\s*\(\s*1\s*\)")
    }

    /// Whether the second dimension only numbers the groups. Items along it would then all do the
    /// same work, and race.
    pub fn has_flat_groups(&self) -> bool {
        self.has(r"get_group_id\s*\(\s*1\s*\)") && !self.has(r"(local|global)_id\s*\(\s*1\s*\)")
    }

    /// Whether a work-item may reach past the element that has its own number.
    pub fn may_reach_far(&self) -> bool {
        let scaled_index = r"\[[^\]]*(\*|<<|\+\s*\d)|_id\s*\(\s*\d\s*\)\s*(\*|<<)|\*\s*get_\w+_id";
        self.0.is_empty()
            || self.has(r"\b(for|while|vload\w*|vstore\w*)\b")
            || self.has(scaled_index)
    }

    /// The type to which the kernel casts the pointer `name`, or else any pointer to global memory.
    pub fn cast_type(&self, name: &str) -> Option<Type> {
        let of_name = format!(r"{CAST}[^;]*\b{}\b", regex::escape(name));
        let first_wide = |pattern: &str| {
            let regex = Regex::new(pattern).ok()?;
            let mut types = regex
                .captures_iter(self.0)
                .filter_map(|it| Type::built_in(&it[1]));
            types.find(|ty| ty.size() > 1)
        };
        first_wide(&of_name).or_else(|| first_wide(CAST))
    }

    /// The names of the types to which the kernel casts the pointer `name` itself.
    pub fn casts_of(&self, name: &str) -> Vec<&'a str> {
        let pattern = format!(r"{CAST}[\s(&]*{}\b", regex::escape(name));
        let Ok(regex) = Regex::new(&pattern) else {
            return Vec::new();
        };
        let found = regex.captures_iter(self.0).filter_map(|it| it.get(1));
        found.map(|it| it.as_str()).collect()
    }

    /// The short name of a format that suits the way in which the image `name` is read or written.
    pub fn image_format(&self, name: &str) -> &'static str {
        let is_used_as = |suffix: &str| {
            let name = regex::escape(name);
            self.has(&format!(r"_image{suffix}\s*\(\s*{name}\b"))
        };
        if is_used_as("ui") {
            "rgba8ui"
        } else if is_used_as("i") {
            "rgba8i"
        } else {
            "rgba32f"
        }
    }
}
