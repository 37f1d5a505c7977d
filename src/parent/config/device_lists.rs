//! The allow and deny lists.

use super::Matcher;
use crate::common::model::DeviceFacts;
use crate::common::sys::System;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DeviceLists {
    deny: Vec<Matcher>,
    allow: Option<Vec<Matcher>>,
}

pub struct Verdict {
    pub allowed: bool,
    /// Empty if no list has a say.
    pub reason: String,
}

impl DeviceLists {
    /// The one place that decides whether a device may be used.
    pub fn judge(&self, system: &System, facts: &DeviceFacts) -> Verdict {
        let entry_in = |list: &[Matcher], name: &str| {
            let (entry, number) = list
                .iter()
                .zip(1..)
                .find(|(entry, _)| entry.matches(system, facts))?;
            let reason = entry
                .reason
                .as_ref()
                .map(|reason| format!(": {reason}"))
                .unwrap_or_default();
            Some(format!("{name} entry {number} {entry}{reason}"))
        };
        match (
            entry_in(&self.deny, "deny"),
            self.allow.as_deref().map(|allow| entry_in(allow, "allow")),
        ) {
            (Some(reason), _) => Verdict {
                allowed: false,
                reason,
            },
            (None, Some(None)) => Verdict {
                allowed: false,
                reason: "no entry of the allow list matches it".into(),
            },
            (None, entry) => Verdict {
                allowed: true,
                reason: entry.flatten().unwrap_or_default(),
            },
        }
    }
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
            toml::from_str::<DeviceLists>(lists)
                .unwrap()
                .judge(&System::default(), &facts)
                .allowed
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
