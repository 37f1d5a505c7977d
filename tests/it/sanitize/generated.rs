//! Random kernels, with and without a fault. What must be found comes from playing every access of
//! every work-item through on the host, and comparing each with all others.

use super::planted::{assert_twins_pass, header_for, run_with_bugs};
use crate::support::*;
use kernlit::Status::Fail;
use kernlit_parser::Check;
use std::collections::BTreeSet;

const KERNELS: u64 = 20;
const STEPS: usize = 10;
const ITEMS: i64 = 8;
const GROUP: i64 = 4;

const HELPERS: &str = r#"#include "prelude.h"
#define AT(array, index) (array)[index]
#define MOVED(space) space int *moved_##space(space int *it, int by) { return it + by; }
MOVED(global) MOVED(local) MOVED(private)
"#;

#[derive(Clone, Copy, PartialEq)]
enum Object {
    Buffer,
    LocalArgument,
    LocalArray,
    PrivateArray,
}

impl Object {
    fn name(self) -> &'static str {
        ["out", "scratch", "shared", "own"][self as usize]
    }

    fn space(self) -> &'static str {
        ["global", "local", "local", "private"][self as usize]
    }

    fn length(self) -> i64 {
        [8, 4, 6, 3][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Write,
    Update,
    Atomic,
}

#[derive(Clone, Copy)]
struct Access {
    object: Object,
    kind: Kind,
    /// The index is `(id * factor + shift) % period`.
    factor: i64,
    shift: i64,
    period: i64,
    /// Which of the ways to write it is taken.
    form: usize,
}

impl Access {
    fn index(&self, item: i64) -> i64 {
        (item * self.factor + self.shift) % self.period
    }

    fn code(&self) -> String {
        let (name, space) = (self.object.name(), self.object.space());
        let index = format!("(ID * {} + {}) % {}", self.factor, self.shift, self.period);
        let place = match self.form {
            0 => format!("{name}[{index}]"),
            1 => format!("*({name} + {index})"),
            2 => format!("AT({name} + 2, {index} - 2)"),
            _ => format!("moved_{space}({name}, {index})[0]"),
        };
        match self.kind {
            Kind::Read => format!("sum += {place};"),
            Kind::Write => format!("{place} = sum + ID;"),
            Kind::Update => format!("{place} += sum;"),
            Kind::Atomic => format!("atomic_add(&{place}, sum);"),
        }
    }
}

#[derive(Clone, Copy)]
enum Action {
    Access(Access),
    Barrier { local: bool, global: bool },
}

/// The first `items` of the launch carry it out.
#[derive(Clone, Copy)]
struct Step {
    action: Action,
    items: i64,
}

impl Step {
    fn code(&self) -> String {
        let action = match self.action {
            Action::Access(access) => access.code(),
            Action::Barrier { local, global } => {
                format!("barrier({local} * CLK_LOCAL_MEM_FENCE | {global} * CLK_GLOBAL_MEM_FENCE);")
            }
        };
        format!("    if (ID < {}) {action}\n", self.items)
    }
}

struct Dice(Box<dyn Iterator<Item = u64>>);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next().unwrap() as usize % bound
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn step(&mut self) -> Step {
        use Object::*;
        let items = self.one_of(&[ITEMS, ITEMS, ITEMS, GROUP, 1, 6]);
        if self.below(6) == 0 {
            let (local, global) = self.one_of(&[(true, false), (false, true), (true, true)]);
            let action = Action::Barrier { local, global };
            return Step { action, items };
        }
        let object = self.one_of(&[Buffer, Buffer, LocalArgument, LocalArray, PrivateArray]);
        let kinds = [Kind::Read, Kind::Write, Kind::Update, Kind::Atomic];
        let action = Action::Access(Access {
            object,
            kind: self.one_of(&kinds[..if object == PrivateArray { 3 } else { 4 }]),
            factor: self.one_of(&[0, 1, 1, 1, 3]),
            shift: self.one_of(&[0, 0, 1, 4]),
            period: object.length() + self.one_of(&[0, 0, 0, 1]),
            form: self.below(4),
        });
        Step { action, items }
    }
}

/// One access by one item, after so many barriers that order its memory.
struct Event {
    access: Access,
    item: i64,
    barriers: u32,
}

impl Event {
    fn meets(&self, other: &Event) -> bool {
        let shares_object = match self.access.object {
            Object::Buffer => true,
            Object::PrivateArray => self.item == other.item,
            _ => self.item / GROUP == other.item / GROUP,
        };
        shares_object
            && self.access.object == other.access.object
            && self.access.index(self.item) == other.access.index(other.item)
    }

    fn races_with(&self, other: &Event) -> bool {
        let kinds = [self.access.kind, other.access.kind];
        let is_ordered = self.item == other.item
            || (self.item / GROUP == other.item / GROUP && self.barriers != other.barriers);
        self.meets(other) && !is_ordered && kinds != [Kind::Read; 2] && kinds != [Kind::Atomic; 2]
    }
}

/// The first check that has something to find.
fn fault_in(steps: &[Step]) -> Option<Check> {
    let (mut events, mut found) = (Vec::<Event>::new(), BTreeSet::new());
    let (mut local_barriers, mut global_barriers) = ([0; ITEMS as usize], [0; ITEMS as usize]);
    for step in steps {
        for item in 0..step.items {
            let access = match step.action {
                Action::Access(access) => access,
                Action::Barrier { local, global } => {
                    local_barriers[item as usize] += u32::from(local);
                    global_barriers[item as usize] += u32::from(global);
                    found.extend((step.items % GROUP != 0).then_some(Check::Barriers));
                    continue;
                }
            };
            let is_local = access.object.space() == "local";
            let barriers = if is_local {
                local_barriers
            } else {
                global_barriers
            }[item as usize];
            let event = Event {
                access,
                item,
                barriers,
            };
            let sets_it = |it: &Event| it.meets(&event) && it.access.kind != Kind::Read;
            if access.index(item) >= access.object.length() {
                found.insert(Check::Bounds);
            }
            if events.iter().any(|it| it.races_with(&event)) {
                found.insert(Check::Races);
            }
            if is_local && access.kind != Kind::Write && !events.iter().any(sets_it) {
                found.insert(Check::Uninit);
            }
            events.push(event);
        }
    }
    found.first().copied()
}

/// Grows a kernel by random steps that keep it correct. It ends by adding to its own output.
fn correct_kernel(dice: &mut Dice) -> Vec<Step> {
    let action = Action::Access(Access {
        object: Object::Buffer,
        kind: Kind::Update,
        factor: 1,
        shift: 0,
        period: ITEMS,
        form: 0,
    });
    let mut steps = vec![Step {
        action,
        items: ITEMS,
    }];
    while steps.len() < STEPS {
        let at = dice.below(steps.len());
        steps.insert(at, dice.step());
        if fault_in(&steps).is_some() {
            steps.remove(at);
        }
    }
    steps
}

/// Changes one step, so that `check` is the first to find something.
fn with_fault(correct: &[Step], check: Check, dice: &mut Dice) -> Vec<Step> {
    loop {
        let mut steps = correct.to_vec();
        steps[dice.below(correct.len())] = dice.step();
        if fault_in(&steps) == Some(check) {
            return steps;
        }
    }
}

fn assert_random_kernels_are_judged_rightly(project: &Project, seed: u64) {
    let mut dice = Dice(Box::new(numbers(seed, 1 << 30)));
    let checks = [
        Check::Races,
        Check::Bounds,
        Check::Races,
        Check::Uninit,
        Check::Barriers,
    ];
    let (mut source, mut names, mut wanted) = (HELPERS.to_owned(), Vec::new(), Vec::new());
    for (number, &check) in (0..KERNELS).zip(checks.iter().cycle()) {
        let correct = correct_kernel(&mut dice);
        let faulty = with_fault(&correct, check, &mut dice);
        let [correct, faulty] =
            [correct, faulty].map(|it| String::from_iter(it.iter().map(Step::code)));
        source += &format!(
            "KERNEL(random_{number}) {{\n    local int shared[6];\n\
             int own[3] = {{1, 2, 3}}, sum = 1;\n\
             #if BUG\n{faulty}#else\n{correct}#endif\n}}\n"
        );
        names.push(format!("random_{number}"));
        wanted.push(format!("[{}]", check.name()));
    }
    assert_twins_pass(
        project,
        &header_for(names.iter().map(String::as_str)),
        &source,
    );
    let ran = run_with_bugs(project);
    assert_eq!(
        ran.statuses(),
        [Fail; KERNELS as usize],
        "{}\n{source}",
        ran.text
    );
    for (result, check) in ran.run.results.iter().zip(wanted) {
        assert!(
            result.message.contains(&check),
            "{} lacks {check}:\n{}\n{source}",
            result.id,
            ran.text
        );
    }
}

/// `KERNLIT_TEST_SEED` explores elsewhere.
#[test]
fn random_kernels_are_judged_as_a_simulation_judges_them() {
    let seed = std::env::var("KERNLIT_TEST_SEED").map_or(1, |it| it.parse().unwrap());
    assert_random_kernels_are_judged_rightly(&Project::new(), seed);
}
