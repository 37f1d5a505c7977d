//! Writes the `[test]` section that fails as one trial did.
//!
//! It is the case's own text with all that varied filled in, so it inherits from `[config]` what
//! the case does.

use super::{Explored, FailedTrial};
use crate::common::model::{Component, Finding, SimplifiedInput, Value};
use crate::parent::judge::TestText;
use kernlit_parser::{HeaderKey, HeaderWriter, WrittenCase, WrittenLine};

/// A longer section would bury the failure that it is about.
const MAX_BYTES: usize = 32 << 10;
/// Data with more components is written as a formula.
const MAX_LISTED: usize = 16;

/// The words that come before the section. `lead` is the finding that gave the status.
pub fn advice(
    explored: &Explored,
    failure: &FailedTrial,
    lead: Option<&Finding>,
    text: &TestText,
) -> String {
    let mut advice = String::new();
    if !failure.trial.simplified.is_empty() && has_matrix(&text.written_case(explored.case)) {
        advice += "the data below suits this variant, but every variant will run it\n";
    }
    advice += "to keep this failure as a test, paste these lines into the header";
    advice
        + match lead {
            Some(Finding::Sanitizer(_)) => ", and run it with --sanitize:",
            Some(Finding::Simulator(_)) => ", and run it with --oclgrind:",
            _ => ":",
        }
}

fn has_matrix(case: &WrittenCase) -> bool {
    case.config.iter().any(|line| line.key == Some("matrix"))
}

fn is_sweep(line: &WrittenLine) -> bool {
    line.key == Some("local_size") && line.value().to_lowercase().starts_with("sweep")
}

/// `None` if the section would be too long.
pub fn section(explored: &Explored, failure: &FailedTrial, text: &TestText) -> Option<String> {
    let case = &text.written_case(explored.case);
    let writer = FailedCase {
        explored,
        failure,
        case,
    };
    let (start, rest) = case.lines.split_first()?;
    let own_count = rest.iter().take_while(|line| line.key.is_some()).count();
    let (own, later) = rest.split_at(own_count);

    let mut header = HeaderWriter::default();
    header.copy(&start.text());
    header.entry(HeaderKey::Name, writer.name(own));
    writer.add_settled_keys(&mut header);
    let is_own = |key| own.iter().any(|line| line.key == Some(key));
    // `--sweep` sweeps the launches for which no line gives a local size.
    if !is_own("local_size")
        && case.config.iter().all(|it| it.key != Some("local_size"))
        && !later.iter().any(is_sweep)
    {
        writer.add_swept_size(&mut header);
    }
    for line in &case.config {
        if !(line.key == Some("local_size") && is_own("local_size")) {
            writer.add_if_changed(&mut header, line);
        }
    }
    for line in own.iter().chain(later) {
        let is_settled = matches!(line.key, Some("name" | "vary" | "trials" | "seed"));
        if !is_settled && !writer.add_if_changed(&mut header, line) {
            header.copy(&line.text());
        }
    }
    let margin = if case.has_margin { " * " } else { "" };
    let section = header.into_lines(margin).ok()?;
    (section.len() <= MAX_BYTES).then_some(section)
}

struct FailedCase<'a> {
    explored: &'a Explored,
    failure: &'a FailedTrial,
    case: &'a WrittenCase,
}

impl FailedCase<'_> {
    /// The name of the new case, after the one whose entries are `own`.
    fn name(&self, own: &[WrittenLine]) -> String {
        let line = own.iter().find(|line| line.key == Some("name"));
        let name = line.map(WrittenLine::value).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("case {}", self.explored.case));
        match self.failure.trial.values.as_slice() {
            [] => format!("{name}, in a trial that failed"),
            values => format!("{name}, at {}", self.explored.point(values)),
        }
    }

    /// What stands in place of `vary`, `trials` and `seed`.
    fn add_settled_keys(&self, header: &mut HeaderWriter) {
        let (space, trial) = (&self.explored.space, &self.failure.trial);
        for (axis, value) in space.axes.iter().zip(&trial.values) {
            header.entry(HeaderKey::Let, format!("{} = {value}", axis.name));
        }
        let is_simplified = |span| trial.simplified.iter().any(|data| data.span == span);
        if trial.seed != 0 && !space.seeded.iter().copied().all(is_simplified) {
            header.entry(HeaderKey::Seed, trial.seed);
        }
    }

    /// Gives the swept size, and says whether there is one.
    fn add_swept_size(&self, header: &mut HeaderWriter) -> bool {
        match self.failure.swept_size.as_deref() {
            None => return false,
            Some("NULL") => header.entry(HeaderKey::LocalSize, "NULL"),
            // A sweep of one size keeps the default global size that a sweep has.
            Some(size) => header.entry(HeaderKey::LocalSize, format!("sweep {size}")),
        }
        true
    }

    /// Adds the new form of a line if it holds a sweep or data that was simplified, and says so.
    fn add_if_changed(&self, header: &mut HeaderWriter, line: &WrittenLine) -> bool {
        if is_sweep(line) {
            return self.add_swept_size(header);
        }
        let mut all = self.failure.trial.simplified.iter();
        let changed = all.find_map(|input| line.text_with(input.span, &self.data(input)));
        changed.inspect(|text| header.copy(text)).is_some()
    }

    fn data(&self, simplified: &SimplifiedInput) -> String {
        let mut inputs = self.failure.inputs.iter();
        let input = inputs.find(|input| input.span == simplified.span && !input.is_shared);
        match has_matrix(self.case) {
            true => formula(&simplified.exceptions, simplified.rest),
            false => data(simplified, input.map(|input| input.component_count)),
        }
    }
}

/// `length` is the number of components, unless the line serves launches that may differ in it.
fn data(simplified: &SimplifiedInput, length: Option<usize>) -> String {
    let (mut exceptions, rest) = (simplified.exceptions.clone(), simplified.rest);
    // The buffer may have been shrunk after its data was.
    exceptions.retain(|exception| length.is_none_or(|length| exception.index < length));
    match length {
        Some(1) if exceptions.is_empty() => rest.to_string(),
        _ if exceptions.is_empty() => format!("repeat {rest}"),
        Some(length @ ..=MAX_LISTED) => {
            let value_at = |index| {
                let exception = exceptions.iter().find(|exception| exception.index == index);
                exception.map_or(rest, |it| it.value).to_string()
            };
            Vec::from_iter((0..length).map(value_at)).join(" ")
        }
        _ => formula(&exceptions, rest),
    }
}

/// Unlike a list, it suits every variant's type and every launch's length.
fn formula(exceptions: &[Component], rest: Value) -> String {
    let branches = exceptions.iter();
    let branches = branches.map(|it| format!("i == {} ? {} : ", it.index, it.value));
    format!("expr {}{rest}", String::from_iter(branches))
}

#[test]
fn data_leaves_out_what_lies_past_the_end_of_its_buffer() {
    let exception = |index| Component {
        index,
        value: Value::Integer(7),
    };
    let simplified = SimplifiedInput {
        span: Default::default(),
        kept: Vec::new(),
        exceptions: vec![exception(2), exception(90)],
        rest: Value::Integer(0),
    };
    let at = |length| data(&simplified, length);
    assert_eq!(at(Some(1)), "0");
    assert_eq!(at(Some(2)), "repeat 0");
    assert_eq!(at(Some(3)), "0 0 7");
    assert_eq!(at(Some(90)), "expr i == 2 ? 7 : 0");
    assert_eq!(at(None), "expr i == 2 ? 7 : i == 90 ? 7 : 0");
}
