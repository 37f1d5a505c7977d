//! The names in JUnit XML.
//!
//! Dashboards key a test's history on them, so they must not change from one run to the next.

use crate::{Device, Run, text};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// Jenkins has pages of its own at these names, which hide a package, class or case of that name.
const TAKEN_BY_JENKINS: [&str; 2] = ["api", "search"];

/// What the devices of a run are called.
pub(super) struct DeviceNames<'a> {
    devices: HashMap<&'a str, &'a Device>,
    /// The names of the devices that each file ran on.
    by_file: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> DeviceNames<'a> {
    /// `suites` has the file and the device of each suite.
    pub fn new(run: &'a Run, suites: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let by_file = suites.into_group_map();
        let devices = run.devices.iter().map(|it| (&*it.name, it)).collect();
        DeviceNames { devices, by_file }
    }

    /// Whether `file` ran on more than one device. Shards on unlike machines do not make it so.
    pub fn are_several(&self, file: &str) -> bool {
        self.by_file[file].len() > 1
    }

    /// The label of the device, or else its name. Where `file` ran on several devices that have one
    /// label, their platforms tell them apart, and then their numbers.
    pub fn of(&self, file: &str, name: &str) -> String {
        let Some(device) = self.devices.get(name) else {
            return name.into();
        };
        let Some(label) = &device.label else {
            return name.into();
        };
        let of_file = self.by_file[file].iter();
        let mut alike = Vec::from_iter(of_file.flat_map(|other| self.devices.get(other)));
        alike.retain(|other| other.label == device.label);
        if alike.len() == 1 {
            return label.clone();
        }
        alike.retain(|other| other.platform == device.platform);
        match alike.iter().position(|other| other.name == name) {
            None | Some(0) => format!("{label}, {}", device.platform),
            Some(place) => format!("{label}, {} #{}", device.platform, place + 1),
        }
    }
}

/// Escapes `name`, and adds a number if the result is `taken`. Escaping can make two names alike,
/// and GitLab would drop all but one of those tests.
pub(super) fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let mut candidate = text::line(name).into_owned();
    while !taken.insert(candidate.clone()) {
        candidate = format!("{candidate} ({})", taken.len() + 1);
    }
    candidate
}

/// `name`, changed if Jenkins could not show a page of that name.
pub(super) fn page_name(name: &str) -> String {
    if TAKEN_BY_JENKINS.contains(&name) {
        format!("{name}_")
    } else {
        name.into()
    }
}

/// The file's path without its extension, and with dots for slashes. Jenkins splits a class name
/// at its last dot, so the dots within names become underscores.
pub(super) fn class_name(file: &str) -> String {
    let stem = match file.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains('/') => stem,
        _ => file,
    };
    let names = stem
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | ".."));
    let mut parts = Vec::from_iter(names.map(|part| part.replace('.', "_")));
    let class = page_name(&parts.pop().unwrap_or_default());
    if parts.is_empty() {
        return text::line(&class).into();
    }
    let package = page_name(&parts.join("."));
    text::line(&format!("{package}.{class}")).into()
}
