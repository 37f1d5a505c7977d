//! The words for a call that the items of a group or a sub-group do not all make alike.

use super::faults::Account;
use super::names::item;
use kernlit_reports::text::counted;
use kernlit_sanitizer::{Meeting, Uniform, WorkItem};

fn group(meeting: &Meeting) -> &'static str {
    if meeting.is_of_sub_group {
        "sub-group"
    } else {
        "group"
    }
}

pub fn divergent(meeting: &Meeting, absent: &WorkItem) -> Account {
    let call = match meeting.function.ends_with("barrier") {
        true => "a barrier".into(),
        false => format!("a call of `{}`", meeting.function),
    };
    Account::new(format!(
        "has {call} that only some items of a {} reach",
        group(meeting)
    ))
    .and(format!("{} does not reach it at that time", item(absent)))
}

pub fn different(meeting: &Meeting, argument: Uniform, own: u64, other: u64) -> Account {
    let what = match argument {
        Uniform::Flags => "flags",
        Uniform::Id => "ids",
        Uniform::Destination => "destinations",
        Uniform::Source => "sources",
        Uniform::Count => "counts",
        Uniform::Stride => "strides",
        Uniform::Events => "events",
    };
    let values = match argument {
        Uniform::Events => "another item waits for other copies".into(),
        Uniform::Destination | Uniform::Source => {
            let distance = counted(own.abs_diff(other) as usize, "byte");
            format!("another item's pointer lies {distance} from its own")
        }
        _ => format!("it gives {own}, and another item gives {other}"),
    };
    let (function, group) = (&meeting.function, group(meeting));
    Account::new(format!(
        "gives `{function}` different {what} in the items of one {group}"
    ))
    .doing("calls it")
    .and(values)
}

pub fn no_such_item(meeting: &Meeting, id: u64, count: u64) -> Account {
    let (function, group, items) = (
        &meeting.function,
        group(meeting),
        counted(count as usize, "item"),
    );
    Account::new(format!(
        "gives `{function}` the id {}, but the {group} has {items} there",
        id as i64
    ))
    .doing("calls it")
}

pub fn not_awaited() -> Account {
    Account::new("ends without waiting for an asynchronous copy")
        .doing("starts it")
        .and("give its event to `wait_group_events` before the kernel ends")
}
