//! Cases with `vary` or `trials`.

mod composing;
mod searching;
mod shrinking;

use crate::support::*;
use kernlit::{Status, TestResult};
use kernlit_reports::Trials;

/// Sums `x`. With `-DBUG` it drops a last, partial tile unless that is the only one.
const TILED_SUM: &str = "kernel void sum(int count, global const int *x, global int *total) {
    int end = count, sum = 0;
#ifdef BUG
    if (count > 64) end -= count % 64;
#endif
    for (int i = 0; i < end; i++) sum += x[i];
    *total = sum;
}";

/// All that a case of `TILED_SUM` needs beside `n`.
const SUM_ARGUMENTS: &str = "arg_in: count int (n)
arg_in: x buffer int[n] random range 1 10
arg_out: total buffer int[1] expr sum(k, 0, n, x[k])";

/// One case of `TILED_SUM`, with these keys too.
fn sum_header(keys: &str) -> String {
    format!("[test]\n{keys}\n{SUM_ARGUMENTS}")
}

#[track_caller]
fn trials(result: &TestResult) -> &Trials {
    result.trials.as_ref().expect("the result has trials")
}

/// The varied values of a failure, in the order of their names.
fn failed_at(result: &TestResult) -> Vec<i64> {
    trials(result).failed_at.values().copied().collect()
}

/// Runs `a.cl` with the section that `result` offers at the end of its header, and only that case.
/// It must fail as `result` did, and this gives the section.
#[track_caller]
fn assert_pasted_test_fails(project: &Project, result: &TestResult, flags: &str) -> String {
    let (text, section) = (project.read("a.cl"), &trials(result).failing_test);
    assert_contains(&result.detail, section.trim_end());
    let end = text.rfind("!*/").unwrap();
    let end = text[..end].rfind('\n').unwrap() + 1;
    project.write("b.cl", [&text[..end], section, &text[end..]].concat());
    let ran = project.reported(&format!("run b.cl --filter ,.(at|in.a.trial) {flags}"));
    let has_same_words = |pasted: &TestResult| {
        let words = pasted.message.replace("b.cl", "a.cl");
        let is_fault = pasted.status != Status::Fail;
        let is_same = is_fault || without_lines(&result.message).ends_with(&without_lines(&words));
        pasted.status == result.status && pasted.trials.is_none() && is_same
    };
    let is_repeated = ran.run.results.iter().any(has_same_words);
    assert!(is_repeated, "{}\n{section}\n{}", result.message, ran.text);
    section.clone()
}

/// A longer header moves the kernel's lines.
fn without_lines(message: &str) -> String {
    let line = regex::Regex::new(r"\.cl:\d+").unwrap();
    line.replace_all(message, ".cl").into()
}
