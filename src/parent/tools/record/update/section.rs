//! Merges the lines of one section.

use super::argument::Argument;
use super::line::{Line, LineKind};
use super::pairing::{merged_set, merged_words, partners};
use super::sheet::Block;
use kernlit_parser::HeaderKey;

/// The keys whose value is a list in any order.
const SETS: [HeaderKey; 3] = [
    HeaderKey::Allow,
    HeaderKey::RequireDeviceExtensions,
    HeaderKey::Structs,
];

pub struct MergedBlock {
    pub block: Block,
    /// Whether a line of the user's has become a comment.
    pub has_former_line: bool,
}

/// A line of the result, and the index of the new line that it stands for.
struct Placed {
    line: Line,
    new: Option<usize>,
}

fn is_same(a: &Line, b: &Line) -> bool {
    a.kind != LineKind::Empty && a.is_like(b)
}

/// Whether the two are entries that give the same thing.
pub fn has_same_place(a: &Line, b: &Line) -> bool {
    let is_entry = matches!(a.kind, LineKind::Entry(_) | LineKind::Section(_));
    (is_entry && a.kind == b.kind && a.target() == b.target())
        || (a.names_source() && b.names_source())
}

/// Whether the two may be one argument, before and after its parameter got another name.
fn is_renamed(a: &Line, b: &Line) -> bool {
    let forms = a.argument().zip(b.argument());
    a.kind == b.kind && forms.is_some_and(|(a, b)| a.form[1..] == b.form[1..])
}

pub fn merge(base: &Block, edited: &Block, new: &Block) -> MergedBlock {
    let (base, edited, new) = (&base.lines, &edited.lines, &new.lines);
    let bases = partners(edited, base, &[&is_same, &has_same_place]);
    let successors = partners(base, new, &[&is_same, &has_same_place, &is_renamed]);
    // The user may have added the very thing that is now recorded.
    let added_alike = partners(edited, new, &[&is_same, &has_same_place]);
    let (mut placed, mut has_former_line) = (Vec::new(), false);
    for (at, line) in edited.iter().enumerate() {
        let successor = match bases[at] {
            Some(earlier) => successors[earlier],
            None => added_alike[at].filter(|&alike| !successors.contains(&Some(alike))),
        };
        let (earlier, later) = (bases[at].map(|at| &base[at]), successor.map(|at| &new[at]));
        let merged = merged_line(earlier, line, later).unwrap_or_else(|| {
            has_former_line = true;
            [line.as_former()]
                .into_iter()
                .chain(later.cloned())
                .collect()
        });
        placed.extend(merged.into_iter().map(|line| Placed {
            line,
            new: successor,
        }));
    }
    for (at, line) in new.iter().enumerate() {
        let earlier = successors
            .iter()
            .position(|successor| *successor == Some(at));
        let stays_deleted = earlier.is_some_and(|earlier| can_stay_deleted(&base[earlier], line));
        let is_there = placed.iter().any(|own| own.new == Some(at));
        if line.kind != LineKind::Empty && !is_there && !stays_deleted {
            let previous = placed
                .iter()
                .rposition(|own| own.new.is_some_and(|new| new < at));
            let (line, new) = (line.clone(), Some(at));
            placed.insert(
                previous.map_or(0, |previous| previous + 1),
                Placed { line, new },
            );
        }
    }
    MergedBlock {
        block: without_idle_buffers(placed),
        has_former_line,
    }
}

/// A recorded buffer is of no use once the user has replaced the formula that read it.
fn without_idle_buffers(placed: Vec<Placed>) -> Block {
    let all = Block {
        lines: placed.iter().map(|own| own.line.clone()).collect(),
    };
    let is_idle = |own: &Placed| {
        own.new.is_some()
            && own.line.is(HeaderKey::Buffer)
            && own.line.target().is_some_and(|name| !all.uses(name))
    };
    Block {
        lines: placed
            .into_iter()
            .filter(|own| !is_idle(own))
            .map(|own| own.line)
            .collect(),
    }
}

fn can_stay_deleted(base: &Line, new: &Line) -> bool {
    !new.is(HeaderKey::Buffer) && (base.is_like(new) || new.is(HeaderKey::ArgOut))
}

/// What takes the place of `edited`, which is one line or none. It is `None` if that would lose a
/// change of the user's.
fn merged_line(base: Option<&Line>, edited: &Line, new: Option<&Line>) -> Option<Vec<Line>> {
    let words = |line: Option<&Line>| line.map(|line| line.words.clone()).unwrap_or_default();
    let merged = match (base, new) {
        (None, None) => return Some(vec![edited.clone()]),
        _ if SETS.iter().any(|key| edited.is(*key)) => {
            merged_set(&words(base), &edited.words, &words(new))
        }
        (Some(base), None) => return is_as_recorded(edited, base).then(Vec::new),
        (None, Some(new)) => (edited.words == new.words).then(|| new.words.clone())?,
        (Some(base), Some(new)) => merged_value(base, edited, new)?,
    };
    // `program_source_file` names only one file.
    let needs_new_key =
        new.is_some_and(|new| new.is(HeaderKey::Sources) && !edited.is(HeaderKey::Sources));
    Some(vec![match new {
        _ if merged == edited.words => edited.clone(),
        _ if merged.is_empty() => return Some(Vec::new()),
        Some(new) if merged == new.words && base.is_none_or(|base| base.kind == edited.kind) => {
            new.clone().with_remark(&edited.remark)
        }
        Some(new) if needs_new_key => new.with_words(merged).with_remark(&edited.remark),
        _ => edited.with_words(merged),
    }])
}

fn merged_value(base: &Line, edited: &Line, new: &Line) -> Option<Vec<String>> {
    if let [Some(base), Some(own), Some(later)] = [base, edited, new].map(Line::argument) {
        let merged = Argument::merged(&base, &own, &later, new.is_expectation())?;
        // The user may have the parts in another order.
        return Some(if merged == own {
            edited.words.clone()
        } else {
            merged.words()
        });
    }
    match edited.is(HeaderKey::Name) && !edited.is_like(base) {
        true => Some(edited.words.clone()),
        false => merged_words(&base.words, &edited.words, &new.words),
    }
}

/// Whether the user has done nothing to a line but bless it.
fn is_as_recorded(edited: &Line, base: &Line) -> bool {
    let arguments = edited.argument().zip(base.argument());
    let is_blessed =
        base.is_expectation() && arguments.is_some_and(|(own, base)| own.is_blessed_from(&base));
    edited.remark.is_empty() && (edited.is_like(base) || is_blessed)
}

/// Whether the user has done more to a section than to bless it.
pub fn is_edited(base: &Block, edited: &Block) -> bool {
    let mut pairs = edited.statements().zip(base.statements());
    edited.statements().count() != base.statements().count()
        || !pairs.all(|(own, base)| is_as_recorded(own, base))
}
