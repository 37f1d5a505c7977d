//! Plays a kernel through on the host, one step for all items at a time. It compares each access
//! with all earlier ones to its element.

use super::steps::*;
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bug {
    Outside,
    Race,
    SameValue,
    SubGroupRace,
    CopyRace,
    NarrowScope,
    Aliased,
    Unfenced,
    Divergent,
    SubGroupDivergent,
    Uneven,
    NoSuchItem,
    NotAwaited,
    UnsetPrivate,
    UnsetLocal,
    Division,
    Conversion,
    WideFactor,
    Overflow,
    /// More than one verdict would be right, so the kernel is not used.
    Debatable,
}

/// An unset one has the bug that its use would be.
type Value = Result<u32, Bug>;

fn added(one: Value, other: Value) -> Value {
    match (one, other) {
        (Err(one), Err(other)) if one != other => Err(Bug::Debatable),
        _ => Ok(one?.wrapping_add(other?)),
    }
}

/// How many barriers of a group, and of a sub-group, have ordered one kind of memory.
#[derive(Clone, Copy, Default, PartialEq)]
struct Clock {
    group: u32,
    sub_group: u32,
}

/// One access by one item, or by a copy of that item's group.
#[derive(Clone, Copy)]
struct Touch {
    object: Object,
    deed: Deed,
    item: usize,
    clock: Clock,
    /// What a plain write stores.
    value: Option<Value>,
    /// The number of its copy.
    copy: Option<usize>,
}

impl Touch {
    fn writes(&self) -> bool {
        !matches!(self.deed, Deed::Peek | Deed::Read)
    }

    fn shares_period_with(&self, other: &Touch) -> bool {
        Scope::Group.holds(self.item, other.item) && self.clock.group == other.clock.group
    }
}

struct Element {
    value: Value,
    touches: Vec<Touch>,
}

#[derive(Default)]
pub struct Simulation {
    pub bugs: BTreeSet<Bug>,
    sums: Vec<Value>,
    /// For each item, that of global memory and that of local memory.
    clocks: [[Clock; 2]; ITEMS],
    /// By the object, the group or the item that owns it, and the index.
    memory: HashMap<(Object, usize, usize), Element>,
    /// For each copy, whether it is still going on.
    pending: Vec<bool>,
    /// The number of the copy that each group keeps in each of its events.
    events: HashMap<(usize, usize), usize>,
}

impl Simulation {
    pub fn of(steps: &[Step]) -> Self {
        let mut run = Simulation {
            sums: vec![Ok(1); ITEMS],
            ..Default::default()
        };
        for step in steps {
            run.carry_out(step);
        }
        run.note(run.pending.contains(&true), Bug::NotAwaited);
        run
    }

    /// What the buffer or the image holds in the end.
    pub fn contents(&mut self, object: Object) -> Vec<u32> {
        let value = |index| self.element(object, 0, index).value.unwrap_or(0);
        (0..object.length()).map(value).collect()
    }

    fn note(&mut self, holds: bool, bug: Bug) {
        self.bugs.extend(holds.then_some(bug));
    }

    fn carry_out(&mut self, step: &Step) {
        for item in 0..step.items {
            match step.action {
                Action::Access(access) => self.access(access, item),
                Action::Compute(formula, number) => self.compute(formula, number, item),
                Action::Branch => match self.sums[item] {
                    Ok(sum) => self.sums[item] = Ok(sum.wrapping_add(sum % 2 * 3)),
                    Err(bug) => self.note(true, bug),
                },
                Action::Reset => self.sums[item] = Ok(item as u32),
                Action::Meet {
                    meeting,
                    scope,
                    is_uneven,
                } => {
                    let divergent = match scope {
                        Scope::SubGroup => Bug::SubGroupDivergent,
                        _ => Bug::Divergent,
                    };
                    self.note(!step.items.is_multiple_of(scope.items()), divergent);
                    self.note(is_uneven, Bug::Uneven);
                    if item % scope.items() == 0 {
                        self.meet(meeting, scope, item);
                    }
                }
            }
        }
    }

    fn compute(&mut self, formula: Formula, number: i64, item: usize) {
        let (id, product) = (item as i64, item as i64 * number);
        let (result, bug) = match formula {
            Formula::Quotient => (100i64.checked_div(id - number), Bug::Division),
            Formula::Conversion => ((product < 256).then_some(product), Bug::Conversion),
            Formula::NarrowProduct => ((product < 1 << 23).then_some(product * 3), Bug::WideFactor),
            Formula::Product => ((product < 1 << 31).then_some(product), Bug::Overflow),
        };
        self.note(result.is_none(), bug);
        self.sums[item] = added(self.sums[item], Ok(result.unwrap_or(0) as u32));
    }

    /// For the group or the sub-group that starts with the item `first`.
    fn meet(&mut self, meeting: Meeting, scope: Scope, first: usize) {
        let members = first..first + scope.items();
        match meeting {
            Meeting::Barrier { local, global } => {
                for clocks in &mut self.clocks[members] {
                    for (clock, is_ordered) in clocks.iter_mut().zip([global, local]) {
                        clock.group += u32::from(is_ordered && scope == Scope::Group);
                        clock.sub_group += u32::from(is_ordered);
                    }
                }
            }
            Meeting::Copy { to, count, event } => {
                let copy = self.pending.len();
                self.pending.push(true);
                self.events.insert((first, event), copy);
                for index in 0..count {
                    let value = Some(Ok(index as u32 + 1));
                    let mut touch = self.touch(to, Deed::Write, first, value);
                    touch.copy = Some(copy);
                    self.record(touch, index).value = Ok(index as u32 + 1);
                }
            }
            Meeting::Wait(event) => match self.events.remove(&(first, event)) {
                Some(copy) => self.pending[copy] = false,
                None => self.note(true, Bug::Debatable),
            },
            Meeting::Reduction => {
                let total = self.sums[members.clone()]
                    .iter()
                    .copied()
                    .fold(Ok(0), added);
                self.sums[members].fill(total);
            }
            Meeting::Broadcast(id) => {
                self.note(id >= scope.items(), Bug::NoSuchItem);
                let value = self.sums[first + id % scope.items()];
                self.sums[members].fill(value);
            }
        }
    }

    fn access(&mut self, access: Access, item: usize) {
        let (object, index, sum) = (access.object, access.index(item), self.sums[item]);
        if index >= object.length() {
            return self.note(true, Bug::Outside);
        }
        let written = match access.deed {
            Deed::Write => Some(added(sum, Ok(item as u32))),
            Deed::WriteConstant => Some(Ok(CONSTANT)),
            _ => None,
        };
        let touch = self.touch(object, access.deed, item, written);
        let element = self.record(touch, index);
        let total = added(element.value, sum);
        if touch.writes() {
            element.value = written.unwrap_or(total);
        }
        if let Err(bug) = element.value {
            self.note(!object.is_local() && object != Object::PrivateArray, bug);
        }
        if access.deed == Deed::Read {
            self.sums[item] = total;
        }
    }

    fn touch(&self, object: Object, deed: Deed, item: usize, value: Option<Value>) -> Touch {
        Touch {
            object,
            deed,
            item,
            clock: self.clocks[item][usize::from(object.is_local())],
            value,
            copy: None,
        }
    }

    fn element(&mut self, object: Object, item: usize, index: usize) -> &mut Element {
        let (object, owner, value) = match object {
            Object::Buffer | Object::View => (Object::Buffer, 0, Ok(0)),
            Object::Image => (object, 0, Ok(0)),
            Object::PrivateArray if index < 2 => (object, item, Ok(index as u32 + 1)),
            Object::PrivateArray => (object, item, Err(Bug::UnsetPrivate)),
            _ => (object, item / GROUP, Err(Bug::UnsetLocal)),
        };
        let touches = Vec::new();
        let entry = self.memory.entry((object, owner, index));
        entry.or_insert(Element { value, touches })
    }

    /// Compares `new` with the earlier accesses to its element, and adds it to them.
    fn record(&mut self, new: Touch, index: usize) -> &mut Element {
        let all = self.element(new.object, new.item, index).touches.clone();
        for old in all.iter().filter(|old| old.writes() || new.writes()) {
            // The sanitizer does not tell a later write in the same period from the racing ones.
            let follows_race = self.bugs.contains(&Bug::SameValue) && old.shares_period_with(&new);
            let differs = old.writes() && new.writes() && old.value != new.value;
            self.note(follows_race && differs, Bug::Debatable);
            self.note(old.object != new.object, Bug::Aliased);
            let is_own = (old.item, old.clock.sub_group) == (new.item, new.clock.sub_group);
            let reads_pixel = new.object == Object::Image && !new.writes();
            self.note(is_own && reads_pixel, Bug::Unfenced);
            if !self.is_ordered(old, &new) {
                self.bugs.extend(race(old, &new, &all));
            }
        }
        let element = self.element(new.object, new.item, index);
        element.touches.push(new);
        element
    }

    fn is_ordered(&self, old: &Touch, new: &Touch) -> bool {
        let has_step = old.clock != new.clock && Scope::SubGroup.holds(old.item, new.item);
        match old.copy {
            Some(copy) => !self.pending[copy],
            None if !Scope::Group.holds(old.item, new.item) => false,
            None if !old.shares_period_with(new) => true,
            None => new.copy.is_none() && (old.item == new.item || has_step),
        }
    }
}

/// What is wrong with two accesses that nothing orders, of which one writes. `all` are those so far.
fn race(old: &Touch, new: &Touch, all: &[Touch]) -> Option<Bug> {
    if let (Deed::Atomic(one), Deed::Atomic(other)) = (old.deed, new.deed) {
        let holds_both = |scope: Scope| scope.holds(old.item, new.item);
        return (!holds_both(one) || !holds_both(other)).then_some(Bug::NarrowScope);
    }
    let has_written = |reader: &Touch| {
        let is_own = |own: &Touch| own.item == reader.item && own.shares_period_with(reader);
        !reader.writes() && all.iter().any(|own| own.writes() && is_own(own))
    };
    let is_near = |own: &&Touch| own.shares_period_with(new) || !old.shares_period_with(new);
    let mut writes = all.iter().filter(|own| own.writes()).filter(is_near);
    Some(match (old.value, new.value) {
        _ if old.copy.or(new.copy).is_some() => Bug::CopyRace,
        (Some(Err(_)), _) | (_, Some(Err(_))) => Bug::Debatable,
        _ if has_written(old) || has_written(new) => Bug::Debatable,
        (Some(one), Some(other)) if one == other => {
            match writes.all(|own| own.value == new.value && own.copy.is_none()) {
                true => Bug::SameValue,
                false => Bug::Debatable,
            }
        }
        _ if old.clock.sub_group > old.clock.group && Scope::SubGroup.holds(old.item, new.item) => {
            Bug::SubGroupRace
        }
        _ => Bug::Race,
    })
}
