//! Picks the devices of a run from those that are allowed.

use super::{Device, Machine, score};
use crate::common::model::DeviceKind;
use crate::common::sys::{HOW_TO_INSTALL_A_DRIVER, HOW_TO_INSTALL_OCLGRIND};
use crate::parent::session::StopFlag;

#[derive(Clone, Debug, Default)]
pub enum Choice {
    /// The first GPU, else the first device.
    #[default]
    Usual,
    All,
    /// One device for each text.
    Named(Vec<String>),
}

#[derive(Debug, thiserror::Error)]
pub enum NoDevice {
    #[error("there is no OpenCL device{}.\n{HOW_TO_INSTALL_A_DRIVER}", .0.iter().map(|note| format!("; {note}")).collect::<String>())]
    NoneAtAll(Vec<String>),
    #[error("Oclgrind is not installed, or cannot be loaded.\n{HOW_TO_INSTALL_OCLGRIND}")]
    NoOclgrind,
    #[error("no device matches `{text}`. There are:{known}")]
    NoMatch { text: String, known: String },
    #[error(
        "the device lists reject every device that was asked for:{0}\n--ignore-device-lists uses it all the same"
    )]
    Rejected(String),
    #[error("no device could be scored:{0}")]
    NoScore(String),
    #[error("cannot use the device {name}: {reason}")]
    Unusable { name: String, reason: String },
}

fn listed<'a>(
    devices: impl Iterator<Item = &'a Device>,
    about: impl Fn(&kernlit_reports::Device) -> &str,
) -> String {
    devices
        .map(|device| format!("\n  {} ({})", device.report.name, about(&device.report)))
        .collect()
}

impl Machine {
    pub fn require_a_device(&self) -> Result<(), NoDevice> {
        if self.devices.is_empty() {
            Err(NoDevice::NoneAtAll(
                [&self.warnings[..], &self.notes].concat(),
            ))
        } else {
            Ok(())
        }
    }

    /// The allowed ones among `candidates`, which are indices. There is at least one.
    fn allowed(&self, candidates: Vec<usize>) -> Result<Vec<usize>, NoDevice> {
        let allowed: Vec<_> = candidates
            .iter()
            .copied()
            .filter(|&index| self.devices[index].report.allowed)
            .collect();
        if allowed.is_empty() {
            Err(NoDevice::Rejected(listed(
                candidates.iter().map(|&it| &self.devices[it]),
                |it| &it.reason,
            )))
        } else {
            Ok(allowed)
        }
    }

    fn matching(&self, text: &str) -> Result<Vec<usize>, NoDevice> {
        let wanted = text.to_lowercase();
        let holds = |name: &str| name.to_lowercase().contains(&wanted);
        let tests: [&dyn Fn(&kernlit_reports::Device) -> bool; 3] = [
            &|it| it.name.to_lowercase() == wanted,
            &|it| holds(&it.name) || holds(&it.platform),
            &|it| holds(&it.vendor),
        ];
        let found = tests.iter().map(|test| {
            (0..self.devices.len())
                .filter(|&index| test(&self.devices[index].report))
                .collect::<Vec<_>>()
        });
        found
            .into_iter()
            .find(|found| !found.is_empty())
            .ok_or_else(|| self.no_match(text))
    }

    /// Leaves all allowed devices whose names start with these texts, which is how piglit chooses.
    pub fn keep_those_starting_with(
        &mut self,
        platform: &str,
        device: &str,
    ) -> Result<(), NoDevice> {
        self.require_a_device()?;
        let fits = |it: &Device| {
            it.facts.platform.starts_with(platform) && it.facts.name.starts_with(device)
        };
        let found: Vec<_> = (0..self.devices.len())
            .filter(|&index| fits(&self.devices[index]))
            .collect();
        if found.is_empty() {
            return Err(self.no_match(format!("{platform} {device}").trim()));
        }
        self.keep(self.allowed(found)?);
        Ok(())
    }

    fn no_match(&self, text: &str) -> NoDevice {
        NoDevice::NoMatch {
            text: text.into(),
            known: listed(self.devices.iter(), |it| &it.platform),
        }
    }

    fn keep(&mut self, chosen: Vec<usize>) {
        self.devices = chosen
            .into_iter()
            .map(|index| self.devices[index].clone())
            .collect();
    }

    fn best(&mut self, rescore: bool, stop: &StopFlag) -> Result<usize, NoDevice> {
        let allowed = self.allowed((0..self.devices.len()).collect())?;
        score(self, rescore, stop);
        let scored = allowed
            .iter()
            .filter_map(|&index| Some((index, self.devices[index].report.score?.seconds)));
        let unscored = || {
            NoDevice::NoScore(listed(allowed.iter().map(|&it| &self.devices[it]), |it| {
                it.no_score.as_deref().unwrap_or_default()
            }))
        };
        let (best, _) = scored
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .ok_or_else(unscored)?;
        self.warnings.extend(super::slower_than_host(&self.devices));
        Ok(best)
    }
}

/// Leaves only the chosen devices on `machine`, in the order in which they were asked for.
pub fn choose(
    machine: &mut Machine,
    choice: &Choice,
    rescore: bool,
    stop: &StopFlag,
) -> Result<(), NoDevice> {
    machine.require_a_device()?;
    let all = || machine.allowed((0..machine.devices.len()).collect());
    let mut chosen = Vec::new();
    match choice {
        Choice::All => chosen = all()?,
        Choice::Usual => chosen.extend(
            all()?
                .into_iter()
                .min_by_key(|&index| machine.devices[index].facts.kind != DeviceKind::Gpu),
        ),
        Choice::Named(texts) => {
            for text in texts {
                let candidates = if text.eq_ignore_ascii_case("best") {
                    vec![machine.best(rescore, stop)?]
                } else {
                    machine.allowed(machine.matching(text)?)?
                };
                chosen.extend(candidates.into_iter().find(|index| !chosen.contains(index)));
            }
        }
    }
    machine.keep(chosen);
    Ok(())
}
