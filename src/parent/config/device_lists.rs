//! Decides from the allow and deny lists whether a device may be used.
//!
//! The deny list wins over the allow list. If there is an allow list, even an empty one, it rejects
//! each device that it does not match.

use super::Matcher;
use crate::common::model::DeviceFacts;
use crate::common::sys::System;
use serde::Deserialize;

/// The `[devices]` table of `kernlit.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DeviceLists {
    deny: Vec<Matcher>,
    allow: Option<Vec<Matcher>>,
}

/// What the lists say about one device.
pub struct Clearance {
    pub allowed: bool,
    /// Which list or entry decided. It is empty if the device is allowed because none rejects it.
    pub reason: String,
}

impl DeviceLists {
    /// The one place that decides whether a device may be used.
    pub fn judge(&self, system: &System, facts: &DeviceFacts) -> Clearance {
        let entry_in = |list| matching_entry(list, system, facts);
        let (allowed, reason) = match (entry_in(&self.deny), self.allow.as_deref().map(entry_in)) {
            (Some(entry), _) => (false, format!("deny {entry}")),
            (None, None) => (true, String::new()),
            (None, Some(Some(entry))) => (true, format!("allow {entry}")),
            (None, Some(None)) => (false, "no entry of the allow list matches it".into()),
        };
        Clearance { allowed, reason }
    }
}

/// Describes the first entry of `list` that matches the device, for a message.
fn matching_entry(list: &[Matcher], system: &System, facts: &DeviceFacts) -> Option<String> {
    let index = list.iter().position(|entry| entry.matches(system, facts))?;
    let entry = &list[index];
    let mut text = format!("entry {} {entry}", index + 1);
    if let Some(reason) = &entry.reason {
        text += &format!(": {reason}");
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deny_wins_and_an_allow_list_rejects_the_rest() {
        let allowed = |lists: &str| {
            let facts = DeviceFacts {
                vendor: "Mesa".into(),
                ..Default::default()
            };
            let lists: DeviceLists = toml::from_str(lists).unwrap();
            lists.judge(&System::default(), &facts).allowed
        };
        assert!(allowed(""));
        assert!(allowed("deny = [{ vendor = 'Intel*' }]"));
        assert!(allowed("allow = ['//Mesa///']"));
        assert!(!allowed("allow = [{ vendor = 'Intel*' }]"));
        assert!(!allowed("allow = []"));
        assert!(!allowed(
            "allow = [{ vendor = 'Mesa' }]\ndeny = [{ vendor = 'M*' }]"
        ));
    }
}
