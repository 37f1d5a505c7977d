//! Runs the examples in the docs. The words after a code block's language say what to do with it:
//! `file=NAME` writes it, and `from=PATH` finds it in that file. A `console` block is replayed,
//! on Intel's runtime if it says `driver=intel`. With `driver=miscompiling`, that gets a bug.

use crate::support::*;
use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};

struct Block<'a> {
    info: &'a str,
    body: &'a str,
}

impl Block<'_> {
    fn setting(&self, key: &str) -> Option<&str> {
        self.info
            .split(' ')
            .find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }
}

fn blocks(page: &str) -> impl Iterator<Item = Block<'_>> {
    page.split("\n```").skip(1).step_by(2).map(|fenced| {
        fenced
            .split_once('\n')
            .map(|(info, body)| Block { info, body })
            .unwrap()
    })
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(REPOSITORY).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain(["README.md", "CHANGELOG.md"].map(|name| Path::new(REPOSITORY).join(name)))
        .collect()
}

/// Whether `shown` is all of `printed`, line for line. Within a line, `...` stands for any text.
/// Alone on a line, it stands for any number of lines.
fn shows(shown: &str, printed: &str) -> bool {
    let mut pattern = String::new();
    for line in shown.lines() {
        if line.trim() == "..." {
            pattern += r"(?:.*\n)*";
        } else {
            let pieces: Vec<String> = line.split("...").map(regex::escape).collect();
            pattern += &pieces.join(".*");
            pattern += r"\n";
        }
    }
    let whole = Regex::new(&format!(r"\A{pattern}\z")).unwrap();
    whole.is_match(printed)
}

/// Runs each `$ ` line of a `console` block, and checks its output against the lines that follow.
/// A command must exit with 1 if those lines say `FAILED` or that `fuzz` has written a test, and
/// otherwise with 0.
fn replay(project: &Project, block: &str) {
    assert!(block.starts_with("$ "), "no command starts:\n{block}");
    for exchange in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        // One stream keeps the order that a reader would see.
        let Said { code, text } = project.shell(&format!("exec 2>&1; {command}"));
        // Nearly every failed run ends with this line, and only its own page shows it.
        let is_kept =
            |line: &&str| !line.starts_with(OFFER_OF_TRIAGE) || shown.contains(OFFER_OF_TRIAGE);
        let text = String::from_iter(text.split_inclusive('\n').filter(is_kept));
        assert!(
            shows(shown, &text),
            "the docs show, for `{command}`:\n{shown}\n\nbut it prints:\n{text}"
        );
        let wanted = i32::from(shown.contains("FAILED") || shown.contains("each is a test in"));
        assert_eq!(code, wanted, "{command}\n{text}");
    }
}

#[test]
fn an_example_must_show_every_line_whole() {
    let printed = "one (1)\n\n  two\nthree\n";
    for shown in [
        "one (1)\n\n  two\nthree",
        "one (...)\n\n  t...\n...ee",
        "one (1)...\n...\nthree",
        "...\none (1)\n\n  ...\n  two\nthree\n...",
    ] {
        assert!(shows(shown, printed), "{shown:?}");
    }
    for (fault, shown) in [
        ("the first line is left out", "\n  two\nthree"),
        ("a middle line is left out", "one (1)\n\nthree"),
        ("the last line is left out", "one (1)\n\n  two"),
        ("the blank line is left out", "one (1)\n  two\nthree"),
        ("all lines are left out", ""),
        ("a line is never printed", "one (1)\n\n  two\nthree\nfour"),
        ("a line lacks its start", "(1)\n\n  two\nthree"),
        ("a line lacks its end", "one\n\n  two\nthree"),
        ("a line lacks its indent", "one (1)\n\ntwo\nthree"),
        ("the order is wrong", "...\nthree\n...\n  two\n..."),
        ("dots within a line cover several lines", "one...three"),
        ("one dot is a wildcard", "on. (1)\n\n  two\nthree"),
    ] {
        assert!(!shows(shown, printed), "it matches though {fault}");
    }
}

#[test]
fn every_example_does_what_its_page_says(headers: Headers, intel: Intel) {
    for path in pages() {
        let (page, project) = (fs::read_to_string(&path).unwrap(), Project::new());
        let on_intel = Project::on(&[&intel]);
        let mut miscompiling = Project::on(&[&intel]);
        if page.contains("driver=miscompiling") {
            miscompiling = miscompiling.with_fault("clBuildProgram", .., Fault::Miscompile);
            // An exported program links the loader by itself.
            let shim = miscompiling.aside("shim.so");
            miscompiling = miscompiling.with_variable("LD_PRELOAD", shim);
        }
        if page.contains("$ kernlit record") {
            project.add_application(&headers);
        }
        for block in blocks(&page) {
            if let Some(name) = block.setting("file") {
                for each in [&project, &on_intel, &miscompiling] {
                    each.write(name, format!("{}\n", block.body));
                }
            } else if let Some(source) = block.setting("from") {
                assert!(
                    fs::read_to_string(Path::new(REPOSITORY).join(source))
                        .unwrap()
                        .contains(block.body),
                    "{source} has changed"
                );
            } else if block.info == "console" {
                replay(&project, block.body);
            } else if block.info == "console driver=intel" {
                replay(&on_intel, block.body);
            } else if block.info == "console driver=miscompiling" {
                replay(&miscompiling, block.body);
            } else {
                assert!(
                    !["c", "rust"].contains(&block.info),
                    "{} has an example that nothing runs",
                    path.display()
                );
            }
            if block.setting("file") == Some("kernlit.toml") {
                project
                    .write("any.cl", STORE)
                    .kernlit("check any.cl")
                    .expect(0, "OK");
            }
        }
    }
}

#[test]
fn the_recipes_for_ci_run_and_merge() {
    let page = fs::read_to_string(Path::new(REPOSITORY).join("docs/ci.md")).unwrap();
    let variable =
        Regex::new(r"\$\{\{ matrix.shard \}\}|\$\{?(SHARD|CI_NODE_INDEX|SLURM_ARRAY_TASK_ID)\}?")
            .unwrap();
    let recipes: Vec<_> = blocks(&page)
        .filter(|block| block.setting("recipe").is_some())
        .collect();
    assert_eq!(recipes.len(), 4);
    for recipe in recipes {
        let command = |start: &str| {
            recipe
                .body
                .lines()
                .find_map(|line| Some(line[line.find(start)?..].trim_end_matches(['\'', '"'])))
                .unwrap()
        };
        let project = Project::new();
        project
            .write("tests/cl/a.cl", moody(&[Mood::Good]))
            .write("tests/cl/b.cl", moody(&[Mood::Good]));
        for shard in 1..=4 {
            project
                .shell(
                    &variable
                        .replace_all(command("kernlit run"), shard.to_string())
                        .replace("$CI_NODE_TOTAL", "4"),
                )
                .expect(0, "");
        }
        project.shell(command("kernlit report")).expect(0, "2 pass");
        assert_contains(&project.read("junit.xml"), "a.cl on ci");
        let first = variable.replace_all(command("kernlit run"), "1");
        let without_a_device = format!("KERNLIT_DEVICE=absent {first}");
        for accident in [&without_a_device, "rm shard-1.json", "rm shard-*.json"] {
            project.shell(&accident.replace("$CI_NODE_TOTAL", "4"));
            project.shell(command("kernlit report")).expect(2, "shard");
            assert_contains(&project.read("junit.xml"), "<error");
        }
    }
}

#[test]
fn the_recipes_for_github_are_valid_workflows(actionlint: Actionlint) {
    for page in ["docs/ci.md", "docs/guide.md"].map(repository_file) {
        let recipe = blocks(&page).find(|block| block.setting("recipe") == Some("github"));
        let project = Project::on(&[]);
        project.write("workflow.yml", format!("{}\n", recipe.unwrap().body));
        let mut command = project.command_for(&actionlint);
        Said::from(command.arg("workflow.yml").output().unwrap()).expect(0, "");
    }
}

/// The name by which a link leads to this heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    String::from_iter(words.chars().filter(is_kept)).replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    for path in pages() {
        for found in link.captures_iter(&fs::read_to_string(&path).unwrap()) {
            let target = match &found[1] {
                "" => path.clone(),
                name => path.with_file_name(name),
            };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            if let Some(wanted) = found.get(2) {
                let page = fs::read_to_string(target).unwrap();
                let mut headings = page.lines().filter(|line| line.starts_with('#'));
                let is_there = headings.any(|it| anchor(it) == wanted.as_str());
                assert!(is_there, "{}: {}", path.display(), &found[0]);
            }
        }
    }
}
