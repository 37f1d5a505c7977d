//! Picks the devices of a run.
//!
//! A device that the lists reject is never picked, and a request that nothing meets is an error.
//! Devices are named here by their index in the machine's list.

use super::{Machine, NoDevice, slower_than_host};
use crate::common::model::DeviceKind;
use crate::parent::client::{Device, StopFlag};
use crate::parent::config::DeviceChoice;
use itertools::Itertools;
use kernlit_reports::Device as DeviceReport;

impl Machine {
    /// Leaves only the chosen devices, in the order in which they were asked for.
    pub fn choose(
        &mut self,
        choice: &DeviceChoice,
        rescore: bool,
        stop: &StopFlag,
    ) -> Result<(), NoDevice> {
        self.require_a_device()?;
        let mut chosen = Vec::new();
        match choice {
            DeviceChoice::All => chosen = self.all_allowed()?,
            DeviceChoice::Usual => {
                let allowed = self.all_allowed()?;
                let is_gpu = |index: &&usize| self.devices[**index].facts.kind == DeviceKind::Gpu;
                chosen.push(*allowed.iter().find(is_gpu).unwrap_or(&allowed[0]));
            }
            // Each text gets the first device that it names and that no earlier text took.
            DeviceChoice::Named(texts) => {
                for text in texts {
                    let candidates = if text.eq_ignore_ascii_case("best") {
                        vec![self.best(rescore, stop)?]
                    } else {
                        self.allowed(&self.matching(text)?)?
                    };
                    chosen.extend(candidates.into_iter().find(|index| !chosen.contains(index)));
                }
            }
        }
        self.keep(&chosen);
        Ok(())
    }

    /// Leaves all allowed devices whose names start with these texts, which is how piglit chooses.
    pub fn keep_those_starting_with(
        &mut self,
        platform: &str,
        device: &str,
    ) -> Result<(), NoDevice> {
        self.require_a_device()?;
        let found = self.those(|Device { facts, .. }| {
            facts.platform.starts_with(platform) && facts.name.starts_with(device)
        });
        if found.is_empty() {
            return Err(self.no_match(format!("{platform} {device}").trim()));
        }
        let allowed = self.allowed(&found)?;
        self.keep(&allowed);
        Ok(())
    }

    pub fn require_a_device(&self) -> Result<(), NoDevice> {
        if self.devices.is_empty() {
            let reasons = [&self.warnings[..], &self.notes].concat();
            return Err(NoDevice::NoneAtAll(reasons));
        }
        Ok(())
    }

    /// A whole name wins over a part of a name or a platform, and that over a part of a vendor.
    fn matching(&self, text: &str) -> Result<Vec<usize>, NoDevice> {
        let wanted = text.to_lowercase();
        let holds = |name: &str| name.to_lowercase().contains(&wanted);
        let best_first = [
            self.those(|device| device.report.name.to_lowercase() == wanted),
            self.those(|device| holds(&device.report.name) || holds(&device.report.platform)),
            self.those(|device| holds(&device.report.vendor)),
        ];
        let found = best_first.into_iter().find(|found| !found.is_empty());
        found.ok_or_else(|| self.no_match(text))
    }

    /// The allowed device that runs the scoring workload fastest.
    fn best(&mut self, rescore: bool, stop: &StopFlag) -> Result<usize, NoDevice> {
        let allowed = self.all_allowed()?;
        self.score(rescore, stop);
        let with_time = |&index: &usize| Some((index, self.devices[index].report.score?.seconds));
        let scored = allowed.iter().filter_map(with_time);
        let Some((best, _)) = scored.min_by(|(_, a), (_, b)| a.total_cmp(b)) else {
            let reasons = self.listed(&allowed, |it| it.no_score.as_deref().unwrap_or_default());
            return Err(NoDevice::NoScore(reasons));
        };
        self.warnings.extend(slower_than_host(&self.devices));
        Ok(best)
    }

    fn those(&self, test: impl Fn(&Device) -> bool) -> Vec<usize> {
        self.devices.iter().positions(test).collect()
    }

    fn all_allowed(&self) -> Result<Vec<usize>, NoDevice> {
        self.allowed(&self.those(|_| true))
    }

    /// The allowed ones among `candidates`. There is at least one.
    fn allowed(&self, candidates: &[usize]) -> Result<Vec<usize>, NoDevice> {
        let mut allowed = candidates.to_vec();
        allowed.retain(|&index| self.devices[index].report.allowed);
        if allowed.is_empty() {
            return Err(NoDevice::Rejected(self.listed(candidates, |it| &it.reason)));
        }
        Ok(allowed)
    }

    fn no_match(&self, text: &str) -> NoDevice {
        NoDevice::NoMatch {
            text: text.into(),
            known: self.listed(&self.those(|_| true), |report| &report.platform),
        }
    }

    /// A line for each device, with its name and what `about` says of it.
    fn listed(&self, indices: &[usize], about: impl Fn(&DeviceReport) -> &str) -> String {
        let mut list = String::new();
        for &index in indices {
            let report = &self.devices[index].report;
            list += &format!("\n  {} ({})", report.name, about(report));
        }
        list
    }

    fn keep(&mut self, chosen: &[usize]) {
        self.devices = chosen.iter().map(|&at| self.devices[at].clone()).collect();
    }
}
