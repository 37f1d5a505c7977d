//! Runs the examples in the docs. The words after a code block's language say what to do with it:
//! `file=NAME` writes it, and `from=PATH` finds it in that file. A `console` block is replayed.

use crate::support::*;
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
        .chain([Path::new(REPOSITORY).join("README.md")])
        .collect()
}

/// Each line shown must be printed, in that order. `...` stands for anything.
fn replay(project: &Project, session: &str) {
    for exchange in format!("\n{session}").split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let said = project.shell(command);
        let mut rest = said.text.as_str();
        for piece in shown
            .lines()
            .flat_map(|line| line.split("..."))
            .map(str::trim)
        {
            rest = rest
                .split_once(piece)
                .unwrap_or_else(|| panic!("`{command}` does not print `{piece}`:\n{}", said.text))
                .1;
        }
        assert_eq!(
            said.code,
            i32::from(shown.contains("FAILED")),
            "{command}\n{}",
            said.text
        );
    }
}

#[test]
fn every_example_does_what_its_page_says() {
    for path in pages() {
        let (page, project) = (fs::read_to_string(&path).unwrap(), Project::new());
        for block in blocks(&page) {
            if let Some(name) = block.setting("file") {
                project.write(name, format!("{}\n", block.body));
            } else if let Some(source) = block.setting("from") {
                assert!(
                    fs::read_to_string(Path::new(REPOSITORY).join(source))
                        .unwrap()
                        .contains(block.body),
                    "{source} has changed"
                );
            } else if block.info == "console" {
                replay(&project, block.body);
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
    let variable = regex::Regex::new(
        r"\$\{\{ matrix.shard \}\}|\$\{?(SHARD|CI_NODE_INDEX|SLURM_ARRAY_TASK_ID)\}?",
    )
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
        assert!(project.path("junit.xml").exists());
        if recipe.setting("recipe") == Some("github") && program("actionlint").is_some() {
            project
                .write("workflow.yml", format!("{}\n", recipe.body))
                .shell("actionlint workflow.yml")
                .expect(0, "");
        }
    }
}

#[test]
fn every_option_is_documented_and_every_link_leads_somewhere() {
    let manual = fs::read_to_string(Path::new(REPOSITORY).join("docs/command-line.md")).unwrap();
    let flag = regex::Regex::new(r"--[a-z][a-z-]+").unwrap();
    for command in [
        "run", "check", "list", "devices", "selftest", "new", "report",
    ] {
        let help = Project::new().kernlit(&format!("{command} --help"));
        for found in flag.find_iter(&help.expect(0, "--help").text) {
            assert!(
                manual.contains(found.as_str()),
                "{command} {}",
                found.as_str()
            );
        }
    }
    let link = regex::Regex::new(r"\]\(([\w./-]+)[#)]").unwrap();
    for path in pages() {
        for found in link.captures_iter(&fs::read_to_string(&path).unwrap()) {
            assert!(
                path.parent().unwrap().join(&found[1]).exists(),
                "{}: {}",
                path.display(),
                &found[1]
            );
        }
    }
}
