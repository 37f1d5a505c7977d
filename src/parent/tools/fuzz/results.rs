//! Puts a run into the form of the usual reports: a result for each family, and one for each new
//! test.

use super::folder::NewFile;
use super::ledger::{Ledger, Tally};
use super::tester::Failure;
use super::{Fuzzed, Fuzzing};
use crate::common::digest::Digest;
use crate::common::sys;
use crate::parent::client::Device;
use crate::parent::config::DeviceChoice;
use itertools::Itertools;
use kernlit_generator::{Family, Written};
use kernlit_reports::text::counted;
use kernlit_reports::{Run, Shard, Status, TestId, TestResult, compare_files};

/// What ids have in place of a file, for the families.
const FILE: &str = "fuzz";

pub fn gather(fuzzing: &Fuzzing, devices: &[Device], ledgers: Vec<Ledger>) -> Fuzzed {
    let (plan, mut run, mut total) = (fuzzing.plan, Run::default(), Tally::default());
    for (device, mut ledger) in devices.iter().zip(ledgers) {
        for family in &plan.families {
            let tally = *ledger.tally(*family);
            total += tally;
            let mut result = of_family(fuzzing, device, *family, tally);
            let known = ledger.known_tests.get(family).into_iter().flatten();
            result.detail = known.map(|name| format!("{name} still fails")).join("\n");
            run.results.push(result);
            if tally.programs == 0 && tally.avoided > 0 {
                let warning = format!("known causes have left nothing of {family} to try");
                ledger.warnings.push(warning);
            }
        }
        let name = &device.report.name;
        let on_device = |words: String| match devices.len() {
            1 => words,
            _ => format!("on {name}, {words}"),
        };
        run.results.extend(ledger.found);
        run.warnings
            .extend(ledger.warnings.into_iter().map(on_device));
        run.errors
            .extend(ledger.errors.into_iter().unique().map(on_device));
        run.devices.push(device.report.clone());
    }
    run.results.sort_by(|a, b| compare_files(&a.file, &b.file));
    run.options.push(format!("--seed {}", plan.seed));
    run.shard = plan.shard.map(|shard| Shard {
        index: shard.index,
        count: shard.count,
        tests: Digest::default()
            .with(plan.families.iter().join(","))
            .with(plan.seed.to_le_bytes())
            .to_string(),
    });
    Fuzzed { run, total }
}

/// It passes only if something was checked, and nothing has failed or is known to.
fn of_family(fuzzing: &Fuzzing, device: &Device, family: Family, tally: Tally) -> TestResult {
    let mut result = TestResult::default();
    result.name = match fuzzing.plan.shard {
        Some(shard) => format!("{family} in shard {}", shard.index),
        None => family.to_string(),
    };
    result.id = TestId::of_file(FILE).with_case(&result.name).to_string();
    (result.file, result.case) = (FILE.into(), family as u32 + 1);
    result.device.clone_from(&device.report.name);
    result.status = match tally {
        Tally { distinct: 1.., .. } => Status::Fail,
        Tally { mistaken: 1.., .. } => Status::Error,
        Tally { doubtful: 1.., .. } => Status::Flaky,
        Tally { known: 1.., .. } | Tally { failures: 1.., .. } => Status::Xfail,
        Tally { passed: 1.., .. } => Status::Pass,
        _ => Status::Skip,
    };
    result.message = words_of(tally);
    result
}

fn words_of(tally: Tally) -> String {
    let ran = format!("{} passed", counted(tally.passed, "exercise"));
    let more = [
        (tally.distinct, counted(tally.distinct, "new cause")),
        (tally.known, counted(tally.known, "known cause")),
        (
            tally.doubtful,
            counted(tally.doubtful, "unconfirmed failure"),
        ),
        (
            tally.avoided,
            format!("{} left out for those", tally.avoided),
        ),
        (
            tally.unsupported,
            format!("{} not for this device", tally.unsupported),
        ),
    ];
    let more = more.into_iter().filter(|(count, _)| *count > 0);
    let all = [counted(tally.programs, "program"), ran].into_iter();
    all.chain(more.map(|(_, words)| words)).join(", ")
}

/// The result that `kernlit run` would give the new test. Its detail ends with the test, since a
/// report may be all that is kept of a job.
pub fn of_test(
    fuzzing: &Fuzzing,
    device: &Device,
    file: &NewFile,
    written: &Written,
    failure: Failure,
) -> TestResult {
    let (mut result, verdict) = (TestResult::default(), failure.verdict);
    result.case = failure.kernel.unwrap_or(0) as u32 + 1;
    result.name = format!("case {}", result.case);
    result.id = TestId::of_file(&file.name)
        .with_case(&result.name)
        .to_string();
    result.file.clone_from(&file.name);
    result.device.clone_from(&device.report.name);
    result.status = verdict.status;
    result.message = verdict.words.message;
    let detail = format!("{}\n\nthe test:\n{}", verdict.words.detail, written.text);
    result.detail = detail.trim().into();
    result.line = verdict.words.line.unwrap_or(0);
    result.mismatches = verdict.mismatches;
    result.values_digest = verdict.values_digest;
    let path = sys::files::as_argument(&file.path.to_string_lossy());
    let mut words = vec!["kernlit".into(), "run".into(), path];
    if fuzzing.settings.devices != DeviceChoice::Usual {
        words.extend(["--device".into(), result.device.clone()]);
    }
    result.repeat = words.iter().map(|word| sys::shell_quoted(word)).join(" ");
    result
}
