//! The words for two accesses that nothing orders.

use super::faults::Account;
use super::names::{copy, elements, item, name, placed, verb};
use kernlit_sanitizer::{
    Access, Actor, AddressSpace, Fault, Location, Object, RaceKind, Rival, WorkItem,
};

pub fn race(
    fault: &Fault,
    object: &Object,
    offset: u64,
    is_by_copy: bool,
    other: &Rival,
    kind: RaceKind,
) -> Account {
    let (place, does, other_does) = (
        elements(object, offset as i64, 1),
        verb(fault.access),
        verb(other.access),
    );
    let (Actor::Item(WorkItem { group, .. }) | Actor::Copy(group)) = &other.actor;
    let (rival, is_with_copy) = match &other.actor {
        Actor::Item(other) => (item(other), false),
        Actor::Copy(group) => (copy(group), true),
    };
    let (first, second) = match (is_by_copy, is_with_copy) {
        (false, false) => ("one work-item", "another"),
        (false, true) => ("one work-item", "a copy"),
        (true, false) => ("a copy", "a work-item"),
        (true, true) => ("one copy", "another"),
    };
    let too = if other_does == does { " too" } else { "" };
    let deeds = match kind {
        RaceKind::SameValue => "several work-items write the same value to it".into(),
        RaceKind::NarrowScope => "the scope of an atomic operation is too narrow".into(),
        _ => format!("{first} {does} it, and {second} {other_does} it{too}"),
    };
    let account = Account::new(format!("has a race on {place}: {deeds}"))
        .and(placed(&format!("{rival} {other_does}"), &other.at));
    let is_across_groups = *group != fault.item.group;
    let cause = match (kind, object.space) {
        (RaceKind::SameValue, _) => return account,
        (RaceKind::NarrowScope, _) if is_across_groups => {
            return account.and("in two work-groups, both need `memory_scope_device`");
        }
        (RaceKind::NarrowScope, _) => {
            return account.and("within one work-group, both need `memory_scope_work_group`");
        }
        _ if is_across_groups => "no barrier can order two work-groups",
        _ if is_with_copy => "a copy lasts until `wait_group_events` is given its event",
        (_, AddressSpace::Local) => "no barrier with CLK_LOCAL_MEM_FENCE orders the two",
        (RaceKind::BesideNarrowBarriers, _) => {
            "no barrier with CLK_GLOBAL_MEM_FENCE and a scope that holds both items orders the two"
        }
        _ if object.is_image => "no barrier orders the two",
        _ => "no barrier with CLK_GLOBAL_MEM_FENCE orders the two",
    };
    let mut account = account.and(cause);
    if kind == RaceKind::BesideSubGroupBarriers && !is_across_groups {
        account = account.and("`sub_group_barrier` orders only the items of one sub-group");
    }
    let accesses = [fault.access, other.access];
    let is_on_one_line = fault.at == other.at && accesses.contains(&Access::Read);
    let may_be_sum = is_on_one_line
        || accesses
            .iter()
            .any(|own| matches!(own, Access::Update | Access::Atomic));
    // Neither an image nor a copy has atomic operations.
    match may_be_sum && !(object.is_image || is_by_copy || is_with_copy) {
        true => account.and(
            "if it is a counter or a sum, update it with an atomic operation, such as `atomic_add`",
        ),
        false => account,
    }
}

pub fn aliased(object: &Object, offset: u64, other: &str, is_of_image: bool) -> Account {
    let (place, own) = (elements(object, offset as i64, 1), name(object));
    if is_of_image {
        return Account::new(format!(
            "uses an image and its buffer at once: {place} is also accessed through `{other}`, \
             and is written"
        ))
        .and("a device may cache an image, so write in one launch and read in the next");
    }
    Account::new(format!(
        "breaks the promise of `restrict`: {place} is also accessed through `{other}`, and is \
         written"
    ))
    .and(format!(
        "give {own} and `{other}` buffers of their own, or take `restrict` away"
    ))
}

pub fn unfenced(image: &Object, pixel: u64, write: &Location) -> Account {
    let place = elements(image, pixel as i64, 1);
    Account::new(format!("reads its own write to {place} without a fence"))
        .and(placed("it has written the pixel", write))
        .and("put `atomic_work_item_fence` or a barrier with CLK_IMAGE_MEM_FENCE between the two")
}

pub fn late_write(object: &Object, offset: u64) -> Account {
    let place = elements(object, offset as i64, 1);
    Account::new(format!(
        "has a race on {place}: several work-items write one value to it, and one then changes it"
    ))
    .and("no barrier orders this access with the writes of the others")
}
