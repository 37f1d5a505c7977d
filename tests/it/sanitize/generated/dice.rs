//! Makes random kernels: a correct one, and one that differs from it in a single step.

use super::simulation::{Bug, Simulation};
use super::steps::*;
use crate::support::numbers;

const STEPS: usize = 10;
/// Not every correct kernel is one change away from each bug.
const CHANGES_TRIED: usize = 300;

pub struct Dice {
    numbers: Box<dyn Iterator<Item = u64>>,
    /// Whether the kernels may use sub-groups, scopes and `read_write` images.
    is_modern: bool,
}

impl Dice {
    pub fn new(seed: u64, is_modern: bool) -> Self {
        let numbers = Box::new(numbers(seed, 1 << 30));
        Dice { numbers, is_modern }
    }

    /// A kernel that has no bug but this one, after its correct twin.
    pub fn twins(&mut self, bug: Bug) -> [Vec<Step>; 2] {
        loop {
            let correct = self.correct_kernel();
            for _ in 0..CHANGES_TRIED {
                let mut faulty = correct.clone();
                let at = self.below(correct.len() - 1);
                let (removed, added) = self.one_of(&[(1, 0), (1, 1), (0, 1)]);
                faulty.splice(at..at + removed, vec![self.step(); added]);
                if Simulation::of(&faulty).bugs == [bug].into() {
                    return [correct, faulty];
                }
            }
        }
    }

    /// Grows a kernel by random steps that keep it correct. It ends by adding to its own output.
    fn correct_kernel(&mut self) -> Vec<Step> {
        let action = Action::Access(Access {
            object: Object::Buffer,
            deed: Deed::Update,
            factor: 1,
            shift: 0,
            period: ITEMS,
            form: 0,
        });
        let items = ITEMS;
        let mut steps = vec![Step { action, items }];
        while steps.len() < STEPS {
            let (mut longer, at, mut step) = (steps.clone(), self.below(steps.len()), self.step());
            longer.insert(at, step);
            if let Action::Meet { meeting, .. } = &mut step.action
                && let Meeting::Copy { event, .. } = *meeting
            {
                *meeting = Meeting::Wait(event);
                longer.insert(at + 1 + self.below(steps.len() - at), step);
            }
            if Simulation::of(&longer).bugs.is_empty() {
                steps = longer;
            }
        }
        steps
    }

    fn below(&mut self, bound: usize) -> usize {
        self.numbers.next().unwrap() as usize % bound
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of `always`, or of `modern` if those may be used.
    fn one_allowed<T: Copy>(&mut self, always: &[T], modern: &[T]) -> T {
        self.one_of(&[always, if self.is_modern { modern } else { &[] }].concat())
    }

    fn step(&mut self) -> Step {
        let formulas = [
            (Formula::Quotient, [14, 16]),
            (Formula::Conversion, [17, 18]),
            (Formula::NarrowProduct, [559_240, 559_241]),
            (Formula::Product, [143_165_576, 143_165_577]),
        ];
        let action = match self.below(24) {
            0 => self.one_of(&[Action::Branch, Action::Reset]),
            1 => {
                let (formula, numbers) = self.one_of(&formulas);
                Action::Compute(formula, self.one_of(&numbers))
            }
            2..6 => self.meeting(),
            _ => Action::Access(self.access()),
        };
        let items = self.one_of(&[ITEMS, ITEMS, ITEMS, GROUP, SUB_GROUP, 1, ITEMS - 2]);
        Step { action, items }
    }

    fn meeting(&mut self) -> Action {
        let (local, global) = self.one_of(&[(true, false), (false, true), (true, true)]);
        let barrier = Meeting::Barrier { local, global };
        let copy = Meeting::Copy {
            to: self.one_of(&[Object::LocalArgument, Object::LocalArray]),
            count: self.one_of(&[2, 6]),
            event: self.below(2),
        };
        let id = self.one_of(&[0, 2, SUB_GROUP, GROUP]);
        let collective = self.one_of(&[Meeting::Reduction, Meeting::Broadcast(id)]);
        let meeting = self.one_allowed(&[barrier, barrier, copy], &[barrier, collective]);
        let scope = match meeting {
            Meeting::Copy { .. } => Scope::Group,
            _ => self.one_allowed(&[Scope::Group], &[Scope::SubGroup]),
        };
        let may_be_uneven = match meeting {
            // Intel's compiler may crash on flags that are no constant.
            Meeting::Barrier { .. } => !self.is_modern,
            other => !matches!(other, Meeting::Reduction),
        };
        let is_uneven = may_be_uneven && self.below(8) == 0;
        Action::Meet {
            meeting,
            scope,
            is_uneven,
        }
    }

    fn access(&mut self) -> Access {
        use {Deed::*, Object::*};
        let objects = [Buffer, View, LocalArgument, LocalArray, PrivateArray];
        let object = self.one_allowed(&objects, &[Image]);
        let scope = self.one_allowed(&[Scope::Device], &[Scope::Group, Scope::SubGroup]);
        let deeds = [Peek, Read, Write, WriteConstant, Update, Atomic(scope)];
        let deed = self.one_of(match object {
            Image => &deeds[..4],
            PrivateArray => &deeds[..5],
            _ => &deeds,
        });
        Access {
            object,
            deed,
            factor: self.one_of(&[0, 1, 1, 1, 3]),
            shift: self.one_of(&[0, 0, 1, 4, 8]),
            period: object.period() + self.one_of(&[0, 0, 0, 1]),
            form: self.below(4),
        }
    }
}
