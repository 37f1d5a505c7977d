//! The examples that end each command's `--help`, and its section of the man page.

use clap::Command;
use itertools::Itertools;

/// Each example is two lines. The command that it runs is the one that shows it.
const EXAMPLES: &str = "\
# Run every test under tests/cl
kernlit run
# Run one file again whenever it is saved
kernlit run tests/cl/sum.cl --watch
# Look for races and undefined behaviour
kernlit run --sanitize
# Write a report for CI
kernlit run --deny-warnings --junit junit.xml
# Run one case in gdb
kernlit run 'tests/cl/sum.cl::small' --debugger gdb
# Find the mistakes in all headers
kernlit check tests/cl
# List the cases that have a tag
kernlit list --tag quick
# Find out which device is the fastest
kernlit devices --score
# Check the work-groups of one driver
kernlit selftest --device nvidia
# Look for bugs in a driver's compiler for ten minutes
kernlit fuzz --for 10m -o found
# Try the same programs with barriers on every device
kernlit fuzz --family barriers --programs 100 --seed 1 --all-devices
# Start a test for one kernel
kernlit new src/blur.cl --kernel blur -DRADIUS=2 -o tests/cl
# Find out what the tests would miss
kernlit mutate
# Hold a change to a score
kernlit mutate --in-diff change.diff --min-score 90
# Write tests from an application
kernlit record -o tests/recorded -- ./app input.png
# Compare the GPU with PoCL
kernlit compare tests/recorded --against-device portable
# Look for a bug in the optimiser
kernlit compare --against-options=-cl-opt-disable
# Shrink a kernel that one driver gets wrong
kernlit reduce tests/cl/sum.cl --device intel -o small.cl
# Write a failing case as a C program for a driver's vendor
kernlit export tests/cl/sum.cl -o bug
# Find out whose fault a failure is
kernlit triage tests/cl/sum.cl --device nvidia
# Merge two shards
kernlit report shard-1.json shard-2.json --junit junit.xml
# See what a new driver has changed
kernlit diff before.json after.json
# Run a file as piglit would
kernlit piglit tests/cl/sum.cl -platform NVIDIA
# Print the completions for bash
kernlit completions bash
# Print the man page, to save it as kernlit.1
kernlit man";

/// `command` with its examples after any other text that ends its help.
pub fn added_to(command: Command) -> Command {
    let mut text = command
        .get_after_help()
        .map_or(String::new(), |help| format!("{help}\n\n"));
    text += "Examples:";
    for (purpose, line) in EXAMPLES.lines().tuples() {
        if line.split(' ').nth(1) == Some(command.get_name()) {
            text += &format!("\n  {purpose}\n  {line}");
        }
    }
    command.after_help(text)
}

#[test]
fn every_command_has_an_example_and_takes_it() {
    let mut without_example = Vec::new();
    for command in super::definition().get_subcommands() {
        let help = command.get_after_help().unwrap().to_string();
        let lines = help.lines().filter_map(|it| it.strip_prefix("  kernlit "));
        let lines = Vec::from_iter(lines);
        without_example.extend(lines.is_empty().then(|| command.get_name().to_owned()));
        for line in lines {
            let words = ["kernlit"].into_iter().chain(line.split(' '));
            super::definition().try_get_matches_from(words).unwrap();
        }
    }
    assert_eq!(without_example, [""; 0]);
}
