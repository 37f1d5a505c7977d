//! A program: kernels of exercises, with the decisions that they were drawn from.

use crate::cause::Cause;
use crate::choices::{Choices, Decision};
use crate::exercise::{Exercise, Target};
use crate::families::Family;
use crate::grid::Grid;
use std::collections::BTreeSet;

/// Every device of the full profile takes 1,024 bytes of parameters, and the sanitizer adds one.
const PARAMETER_BYTES: usize = 960;
/// Every such device takes this many `constant` parameters. A `constant` variable may count as one.
const CONSTANT_PARAMETERS: usize = 8;
/// Every such device has 32 KiB of local memory, of which a driver may take some.
const LOCAL_BYTES: usize = 24 * 1024;

#[derive(Clone)]
pub struct Program {
    pub(crate) family: Family,
    pub(crate) target: Target,
    /// Each has at least one exercise.
    pub(crate) kernels: Vec<Kernel>,
    /// It has a list of the kernels, each of which ends with the list of its exercises.
    pub(crate) record: Decision,
}

#[derive(Clone)]
pub(crate) struct Kernel {
    pub grid: Grid,
    pub exercises: Vec<Exercise>,
}

/// Where an exercise stands in its program. Each kernel is one case of the test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub kernel: usize,
    pub exercise: usize,
}

impl Program {
    /// The family's program with this `number` in the series of a `seed`. It is the same on every
    /// machine, and may be empty.
    pub fn draw(family: Family, seed: u64, number: u64, target: &Target) -> Self {
        let stir = |state: u64, more: u64| fastrand::Rng::with_seed(state).u64(..) ^ more;
        let seed = [family as u64, number, 0].into_iter().fold(seed, stir);
        Program::from_choices(family, Choices::from_seed(seed), target)
    }

    pub(crate) fn from_choices(family: Family, mut choices: Choices, target: &Target) -> Self {
        let recipe = family.recipe();
        let (mut count, mut unsound) = (0, BTreeSet::new());
        let mut kernel = 0;
        let kernels = choices.list("kernel", 1, recipe.kernels..=recipe.kernels, |choices| {
            let grid = choices.part("grid", recipe.grid);
            let (mut room, mut index) = (Room::default(), 0);
            let usual = recipe.exercises..=recipe.exercises;
            let exercises = choices.list("exercise", 1, usual, |choices| {
                choices.start_exercise();
                let mut exercise = Exercise::new(count, grid, target);
                if (recipe.exercise)(choices, &mut exercise).is_none() || !room.takes(&exercise) {
                    unsound.insert(Place {
                        kernel,
                        exercise: index,
                    });
                }
                (count, index) = (count + 1, index + 1);
                exercise
            });
            kernel += 1;
            Kernel { grid, exercises }
        });
        let mut program = Program {
            family,
            target: target.clone(),
            kernels,
            record: choices.into_record(),
        };
        program.retain(|place, _| !unsound.contains(&place));
        program
    }

    pub fn family(&self) -> Family {
        self.family
    }

    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty()
    }

    pub fn exercises(&self) -> impl Iterator<Item = &Exercise> {
        self.kernels.iter().flat_map(|kernel| &kernel.exercises)
    }

    /// How many exercises each kernel has.
    pub fn kernel_lengths(&self) -> impl Iterator<Item = usize> {
        self.kernels.iter().map(|kernel| kernel.exercises.len())
    }

    /// Whether any of its kernels has several exercises.
    pub fn shares_kernels(&self) -> bool {
        self.kernel_lengths().any(|length| length > 1)
    }

    pub(crate) fn ingredients(&self) -> BTreeSet<&String> {
        self.exercises().flat_map(|own| &own.ingredients).collect()
    }

    /// The cause of its failure, once it is shrunk.
    pub fn cause(&self) -> Cause {
        let all = self.exercises().flat_map(|own| match own.gist.is_empty() {
            true => own.ingredients.clone(),
            false => own.gist.clone(),
        });
        Cause {
            family: self.family,
            ingredients: all.collect(),
        }
    }

    /// Keeps the exercises that are wanted, and gives the number of the others.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(Place, &Exercise) -> bool) -> usize {
        let before = self.exercises().count();
        let records = &mut self.record.inner[0].inner;
        retain_pairs(&mut self.kernels, records, |kernel, own, record| {
            let list = record.inner.last_mut().expect("each kernel has its list");
            retain_pairs(&mut own.exercises, &mut list.inner, |exercise, own, _| {
                is_wanted(Place { kernel, exercise }, own)
            });
            !own.exercises.is_empty()
        });
        before - self.exercises().count()
    }

    /// A program of only some of its exercises, with the plainest names.
    pub fn only(&self, is_wanted: impl Fn(Place) -> bool) -> Self {
        let mut part = self.clone();
        part.retain(|place, _| is_wanted(place));
        self.replayed(&part.record)
    }

    /// What other decisions make of it.
    pub(crate) fn replayed(&self, record: &Decision) -> Self {
        Program::from_choices(self.family, Choices::from_record(record), &self.target)
    }
}

/// Keeps the items that are wanted, each with its record. `is_wanted` also gets the item's index.
fn retain_pairs<T>(
    items: &mut Vec<T>,
    records: &mut Vec<Decision>,
    mut is_wanted: impl FnMut(usize, &mut T, &mut Decision) -> bool,
) {
    let pairs = std::mem::take(items)
        .into_iter()
        .zip(std::mem::take(records));
    for (index, (mut item, mut record)) in pairs.enumerate() {
        if is_wanted(index, &mut item, &mut record) {
            items.push(item);
            records.push(record);
        }
    }
}

/// How much of the limits on a kernel's parameters and memory is used.
#[derive(Default)]
struct Room {
    bytes: usize,
    constants: usize,
    local_bytes: usize,
}

impl Room {
    /// Counts the exercise in, if it fits.
    fn takes(&mut self, exercise: &Exercise) -> bool {
        let declared = exercise.parameters.iter().chain(&exercise.declarations);
        let constants = declared.filter(|own| own.starts_with("constant "));
        let with_it = Room {
            bytes: self.bytes + exercise.parameter_bytes,
            constants: self.constants + constants.count(),
            local_bytes: self.local_bytes + exercise.local_bytes,
        };
        let fits = with_it.bytes <= PARAMETER_BYTES
            && with_it.constants <= CONSTANT_PARAMETERS
            && with_it.local_bytes <= LOCAL_BYTES;
        if fits {
            *self = with_it;
        }
        fits
    }
}
