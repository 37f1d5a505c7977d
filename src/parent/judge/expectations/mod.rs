//! What the user expects of the tests: the baseline, the lists and the overrides.
//!
//! An expectation changes a result's status but never hides what happened, which stays in the
//! result's `observed` and in its message.

mod baseline;
mod known;
mod list;
mod names;
mod on_device;
mod overrides;
mod pasted;
mod pattern_index;
mod review;
mod rows;
mod update;

pub use baseline::Baseline;
pub use names::UNNAMED_SUBTEST;
pub use on_device::DeviceExpectations;
pub use overrides::KnownCase;
pub use review::Extent;

use crate::common::digest::Digest;
use crate::common::model::DeviceFacts;
use crate::parent::config::{Override, VerdictOptions, is_on};
use crate::parent::error::Error;
use list::List;
use overrides::Overrides;
use pasted::PastedIds;
use std::path::Path;

#[derive(Debug, Default)]
pub struct Expectations {
    pub baseline: Baseline,
    skips: List,
    flakes: List,
    overrides: Overrides,
    pub deny_warnings: bool,
    pub fail_on_skip: bool,
}

impl Expectations {
    /// Reads the baseline and the lists that `options` name. The paths in ids count from `root`.
    pub fn read(
        options: &VerdictOptions,
        overrides: Vec<Override>,
        root: &Path,
    ) -> Result<Self, Error> {
        let mut ids = PastedIds::new(root);
        Ok(Expectations {
            baseline: match &options.baseline {
                Some(path) => Baseline::read(path)?,
                None => Baseline::default(),
            },
            skips: List::read(&options.skips, &mut ids)?,
            flakes: List::read(&options.flakes, &mut ids)?,
            overrides: Overrides::new(overrides),
            deny_warnings: is_on(options.deny_warnings),
            fail_on_skip: is_on(options.fail_on_skip),
        })
    }

    /// The expectations that hold on one device.
    pub fn on(&self, facts: &DeviceFacts) -> DeviceExpectations<'_> {
        DeviceExpectations::new(self, facts)
    }

    /// A digest of all that can change a verdict. It is the same on every machine, and paths,
    /// comments, reasons and the order of lines do not count.
    pub fn digest(&self) -> Digest {
        let Expectations {
            baseline,
            skips,
            flakes,
            overrides,
            deny_warnings,
            fail_on_skip,
        } = self;
        let parts = [
            baseline.digest(),
            skips.digest(),
            flakes.digest(),
            overrides.digest(),
        ];
        let switches = [*deny_warnings, *fail_on_skip].map(u8::from);
        let add = |digest: Digest, part: Digest| digest.with(part.to_string());
        parts
            .into_iter()
            .fold(Digest::default(), add)
            .with(switches)
    }

    /// Whether the baseline or a list has any line.
    fn names_tests(&self) -> bool {
        !(self.baseline.is_empty() && self.skips.is_empty() && self.flakes.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parent::config::ConfigFile;
    use std::collections::HashSet;

    /// The digest for a `kernlit.toml` that may name the file `list`, in a folder of its own.
    fn digest(config: &str, list: &str) -> u64 {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("kernlit.toml"), config).unwrap();
        std::fs::write(folder.path().join("list"), list).unwrap();
        let path = folder.path().join("kernlit.toml");
        let file = ConfigFile::load(Some(&path), folder.path()).unwrap();
        let read = Expectations::read(&file.run.verdicts, file.overrides, &file.root);
        read.unwrap().digest().value()
    }

    #[test]
    fn the_digest_changes_with_all_that_can_change_a_verdict() {
        let all = [
            ("", ""),
            ("run.deny_warnings = true", ""),
            ("run.fail_on_skip = true", ""),
            ("run.baseline = 'list'", "a,Fail"),
            ("run.baseline = 'list'", "a,Crash"),
            ("run.baseline = 'list'", "b,Fail"),
            ("run.skips = 'list'", "a"),
            ("run.skips = 'list'", "b"),
            ("run.flakes = 'list'", "a"),
            ("override = [{ expect = 'fail' }]", ""),
            ("override = [{ expect = 'skip' }]", ""),
            ("override = [{ expect = 'fail', tests = 'a' }]", ""),
            ("override = [{ expect = 'fail', on = { os = 'a' } }]", ""),
            ("override = [{ expect = 'fail', on = 'a////' }]", ""),
            ("override = [{ expect = 'fail' }, { expect = 'skip' }]", ""),
            ("override = [{ expect = 'skip' }, { expect = 'fail' }]", ""),
            ("override = [{ timeout = '1s' }]", ""),
            ("override = [{ timeout = '2s' }]", ""),
            ("override = [{ max_local_size = 1 }]", ""),
        ];
        let digests = HashSet::from(all.map(|(config, list)| digest(config, list)));
        assert_eq!(digests.len(), all.len());
    }

    #[test]
    fn the_digest_ignores_paths_comments_reasons_and_the_order_of_lines() {
        for config in ["run.baseline = 'list'", "run.skips = 'list'"] {
            let reworked = digest(config, "# why\r\nb,Fail\r\n\r\n\"a\",\"Fail\"\r\n");
            assert_eq!(digest(config, "a,Fail\nb,Fail"), reworked);
        }
        assert_eq!(
            digest("override = [{ expect = 'fail', reason = 'a bug' }]", ""),
            digest("override = [{ expect = 'fail' }]", "")
        );
    }
}
