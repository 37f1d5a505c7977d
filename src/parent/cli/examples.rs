//! The examples that end each command's `--help`, and its section of the man page.

use clap::Command;

struct Example {
    purpose: &'static str,
    /// Without `kernlit`. Its first word is the command that shows it.
    words: &'static str,
}

const fn example(purpose: &'static str, words: &'static str) -> Example {
    Example { purpose, words }
}

const EXAMPLES: &[Example] = &[
    example("Run every test under tests/cl", "run"),
    example(
        "Run one file again whenever it is saved",
        "run tests/cl/sum.cl --watch",
    ),
    example("Look for races and memory errors", "run --sanitize"),
    example(
        "Write a report for CI",
        "run --deny-warnings --junit junit.xml",
    ),
    example("Find the mistakes in all headers", "check tests/cl"),
    example("List the cases that have a tag", "list --tag quick"),
    example("Find out which device is the fastest", "devices --score"),
    example(
        "Check the work-groups of one driver",
        "selftest --device nvidia",
    ),
    example(
        "Start a test for one kernel",
        "new src/blur.cl --kernel blur -DRADIUS=2 -o tests/cl",
    ),
    example(
        "Write tests from an application",
        "record -o tests/recorded -- ./app input.png",
    ),
    example(
        "Compare the GPU with PoCL",
        "compare tests/recorded --against-device portable",
    ),
    example(
        "Look for a bug in the optimiser",
        "compare --against-options=-cl-opt-disable",
    ),
    example(
        "Merge two shards",
        "report shard-1.json shard-2.json --junit junit.xml",
    ),
    example(
        "See what a new driver has changed",
        "diff before.json after.json",
    ),
    example(
        "Run a file as piglit would",
        "piglit tests/cl/sum.cl -platform NVIDIA",
    ),
    example("Print the completions for bash", "completions bash"),
    example("Print the man page, to save it as kernlit.1", "man"),
];

/// `command` with its examples after any other text that ends its help.
pub fn added_to(command: Command) -> Command {
    let mut text = command
        .get_after_help()
        .map_or(String::new(), |it| format!("{it}\n\n"));
    text += "Examples:";
    for Example { purpose, words } in EXAMPLES {
        if words.split(' ').next() == Some(command.get_name()) {
            text += &format!("\n  # {purpose}\n  kernlit {words}");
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
