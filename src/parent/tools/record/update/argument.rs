//! Merges the line of an argument or a named buffer, part by part.

use super::pairing::{merged_set, merged_words};
use crate::parent::tools::record::update::is_named_as_stored;
use kernlit_parser::Type;

/// The words with which data can start, beside numbers and brackets.
const DATA_WORDS: [&str; 12] = [
    "repeat",
    "expr",
    "file",
    "text",
    "hex",
    "random",
    "null",
    "_",
    "unchanged",
    "reference",
    "?",
    "nan",
];

/// A user's tolerance was meant for other values if the recorded one has shrunk so many times.
const OTHER_SCALE: f64 = 10.0;

#[derive(Clone, Default, PartialEq)]
pub struct Argument {
    /// From the parameter to the type and the size.
    pub form: Vec<String>,
    pub data: Vec<String>,
    /// Those of an image in piglit's form.
    properties: Vec<String>,
    /// Each `tolerance`, with its number and its unit.
    pub bounds: Vec<String>,
    /// `unordered` and `ftz`.
    pub marks: Vec<String>,
}

fn is_number(word: &str) -> bool {
    let rest = word.trim_start_matches(['-', '+']);
    rest.starts_with(|c: char| c.is_ascii_digit())
        || rest.trim_end_matches(',') == "inf"
        || rest.starts_with("nan")
}

impl Argument {
    /// `words` start with the parameter.
    pub fn split(words: &[String]) -> Self {
        let mut argument = Argument::default();
        for (at, word) in words.iter().enumerate() {
            if let Some(open) = argument.form.last_mut()
                && open.matches('[').count() > open.matches(']').count()
            {
                *open += word;
                continue;
            }
            let lower = word.to_lowercase();
            let starts_data = || {
                let is_size = words[at - 1] == "pitch"
                    || (words[at - 2] == "image" && Type::built_in(&words[at - 1]).is_none());
                DATA_WORDS.contains(&&*lower)
                    || word.starts_with(['{', '(', '.'])
                    || (is_number(word) && !is_size)
            };
            let part = match &*lower {
                _ if at < 2 => &mut argument.form,
                "unordered" | "ftz" => &mut argument.marks,
                _ if lower == "tolerance" || !argument.bounds.is_empty() => &mut argument.bounds,
                _ if lower == "image_type" || !argument.properties.is_empty() => {
                    &mut argument.properties
                }
                _ if !argument.data.is_empty() || starts_data() => &mut argument.data,
                _ => &mut argument.form,
            };
            part.push(word.clone());
        }
        argument
    }

    pub fn words(self) -> Vec<String> {
        [
            self.form,
            self.data,
            self.properties,
            self.bounds,
            self.marks,
        ]
        .concat()
    }

    /// Its type without a length, such as `float4`. It is empty for an image or a named buffer.
    pub fn element(&self) -> &str {
        let is_typed = |word: &&String| {
            !word.starts_with('@') && !self.form.iter().any(|word| word == "image")
        };
        let last = self.form.last().filter(is_typed);
        last.and_then(|word| word.split('[').next()).unwrap_or("")
    }

    /// Whether its data is values that recording or blessing could have written.
    pub fn has_plain_values(&self) -> bool {
        let is_plain = |word: &String| is_number(word) || word.starts_with(['{', '}', '.', '=']);
        match &self.data[..] {
            [] => false,
            [only] if only == "?" || only == "unchanged" => true,
            [first, path] if first == "file" => is_named_as_stored(path),
            [first, values @ ..] if first == "repeat" => values.iter().all(is_plain),
            values => values.iter().all(is_plain),
        }
    }

    /// Whether it is `base`, perhaps with other values that blessing has written.
    pub fn is_blessed_from(&self, base: &Self) -> bool {
        let data = base.data.clone();
        self.has_plain_values()
            && Argument {
                data,
                ..self.clone()
            } == *base
    }

    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.data
            .first()
            .is_some_and(|first| words.contains(&&*first.to_lowercase()))
    }

    /// Its largest tolerance with this unit, or 0. An absolute one has none.
    pub fn bound(&self, unit: Option<&str>) -> f64 {
        let clauses = self
            .bounds
            .split(|word| word.eq_ignore_ascii_case("tolerance"));
        let with_unit = clauses.filter(|clause| clause.get(1).map(String::as_str) == unit);
        let numbers = with_unit.filter_map(|clause| clause.first()?.parse().ok());
        numbers.fold(0.0, f64::max)
    }

    /// `None` if the user's changes do not fit the new line.
    pub fn merged(base: &Self, edited: &Self, new: &Self, is_expectation: bool) -> Option<Self> {
        let is_retyped = edited.element() != base.element() && edited.element() != new.element();
        // Values in the header may as well be a correction by hand, which stands until the
        // recording changes.
        let is_outdated = new.data != base.data || edited.starts_with(&["file"]);
        let is_blessed = is_expectation && !is_retyped && edited.has_plain_values() && is_outdated;
        let is_authored = edited.data != base.data && !is_blessed;
        let data = if is_authored {
            edited.authored_data(base, new)?
        } else if is_retyped && new.data != base.data && !new.starts_with(&["file"]) {
            // Only a file reads the same in every type.
            return None;
        } else {
            new.data.clone()
        };
        let has_own_bounds = edited.bounds != base.bounds;
        let is_outgrown = |unit| {
            base.bound(unit) > OTHER_SCALE * new.bound(unit) && edited.bound(unit) > new.bound(unit)
        };
        if has_own_bounds && [None, Some("rel")].into_iter().any(is_outgrown) {
            return None;
        }
        let keeps_bounds = has_own_bounds || (is_authored && new.bounds.is_empty());
        Some(Argument {
            form: merged_words(&base.form, &edited.form, &new.form)?,
            data,
            properties: merged_words(&base.properties, &edited.properties, &new.properties)?,
            bounds: if keeps_bounds { edited } else { new }.bounds.clone(),
            marks: merged_set(&base.marks, &edited.marks, &new.marks),
        })
    }

    /// The user's own data, as far as it still applies.
    fn authored_data(&self, base: &Self, new: &Self) -> Option<Vec<String>> {
        // A formula that picks from a recorded table holds only for the parts that were recorded.
        if self.data.iter().any(|word| word.contains("_after)")) {
            return merged_words(&base.data, &self.data, &new.data);
        }
        let fits_any_size =
            self.data.is_empty() || self.starts_with(&["expr", "repeat", "reference"]);
        if fits_any_size || new.data == base.data {
            return Some(self.data.clone());
        }
        let is_same_form = base.form[1..] == new.form[1..];
        if self.starts_with(&["file"]) || !is_same_form {
            return is_same_form.then(|| self.data.clone());
        }
        // A list keeps the places that are not compared.
        let marked = |(own, new): (&String, &String)| if own == "_" { own } else { new }.clone();
        let is_same_list =
            self.data.len() == new.data.len() && !new.starts_with(&["file", "repeat", "expr"]);
        is_same_list.then(|| self.data.iter().zip(&new.data).map(marked).collect())
    }
}
