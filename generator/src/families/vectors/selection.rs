//! The suffixes that select components, such as `.zx`, `.s07` and `.hi.even`.

use crate::choices::Choices;
use crate::families::storage::Filler;

pub struct Selection {
    pub suffix: String,
    /// Which component of the vector each one of the result is.
    pub lanes: Vec<usize>,
    /// Whether it passes through a half that holds the fourth component of a vector of three.
    pub skirts_padding: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Read,
    /// It names no component twice.
    Written,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Numbers,
    Letters,
    Half(&'static str),
}

impl Selection {
    /// One or more suffixes for a vector of this `width`.
    pub fn draw(choices: &mut Choices, width: usize, usage: Usage) -> Self {
        let mut selection = Selection::whole(width);
        let usual = if choices.chance("is nested", 40) {
            2..=3
        } else {
            1..=1
        };
        choices.list("suffix", 1, usual, |choices| {
            if selection.lanes.len() > 1 {
                selection.draw_suffix(choices, usage);
            }
        });
        selection
    }

    /// A suffix that takes `count` components in any order, some perhaps twice.
    pub fn draw_sized(choices: &mut Choices, width: usize, count: usize) -> Self {
        let mut selection = Selection::whole(width);
        selection.name(&draw_lanes(choices, width, count, Usage::Read), false);
        selection
    }

    pub fn of(&self, row: &[u64]) -> Vec<u64> {
        self.lanes.iter().map(|lane| row[*lane]).collect()
    }

    fn whole(width: usize) -> Self {
        Selection {
            suffix: String::new(),
            lanes: (0..width).collect(),
            skirts_padding: false,
        }
    }

    fn draw_suffix(&mut self, choices: &mut Choices, usage: Usage) {
        let forms = [
            (4, Form::Numbers),
            (3, Form::Letters),
            (1, Form::Half("lo")),
            (1, Form::Half("hi")),
            (1, Form::Half("even")),
            (1, Form::Half("odd")),
        ];
        let (form, width) = (choices.weighted("form", &forms), self.lanes.len());
        if let Form::Half(word) = form {
            return self.halve(word);
        }
        let count = match super::draw_width(choices) {
            count if usage == Usage::Written => count.min(width),
            count => count,
        };
        // Before OpenCL C 3.0, only the vectors of up to four components had letters.
        let has_letters = form == Form::Letters && width.max(count) <= 4;
        self.name(&draw_lanes(choices, width, count, usage), has_letters);
    }

    fn name(&mut self, lanes: &[usize], has_letters: bool) {
        let (start, names) = match has_letters {
            true => (".", "xyzw"),
            false => (".s", "0123456789abcdef"),
        };
        self.suffix += start;
        self.suffix
            .extend(lanes.iter().map(|lane| &names[*lane..=*lane]));
        self.lanes = lanes.iter().map(|lane| self.lanes[*lane]).collect();
    }

    /// A vector of three is halved as one of four whose last component is undefined. So a half that
    /// holds that one is narrowed to its other.
    fn halve(&mut self, word: &str) {
        let half = self.lanes.len().div_ceil(2);
        let (start, step) = match word {
            "lo" => (0, 1),
            "hi" => (half, 1),
            "even" => (0, 2),
            _ => (1, 2),
        };
        let taken = self.lanes.iter().skip(start).step_by(step).take(half);
        self.lanes = taken.copied().collect();
        self.suffix += &format!(".{word}");
        if self.lanes.len() < half {
            self.suffix += ".x";
            self.skirts_padding = true;
        }
    }
}

/// The simplest lanes count down from the last.
fn draw_lanes(choices: &mut Choices, width: usize, count: usize, usage: Usage) -> Vec<usize> {
    let mut filler = Filler::draw(choices, 0);
    let mut lanes = Vec::from_iter((0..width).rev());
    if filler.counted().is_none() {
        if usage == Usage::Read && filler.random.bool() {
            return (0..count)
                .map(|_| filler.random.u32(..width as u32) as usize)
                .collect();
        }
        lanes.sort_by_cached_key(|_| filler.bits());
    }
    lanes.into_iter().cycle().take(count).collect()
}

#[test]
fn no_half_holds_the_fourth_component_of_three() {
    let halved = |width, word| {
        let mut selection = Selection::whole(width);
        selection.halve(word);
        (selection.suffix, selection.lanes)
    };
    assert_eq!(halved(3, "lo"), (".lo".into(), vec![0, 1]));
    assert_eq!(halved(3, "even"), (".even".into(), vec![0, 2]));
    assert_eq!(halved(3, "hi"), (".hi.x".into(), vec![2]));
    assert_eq!(halved(3, "odd"), (".odd.x".into(), vec![1]));
    assert_eq!(halved(8, "odd"), (".odd".into(), vec![1, 3, 5, 7]));
}
