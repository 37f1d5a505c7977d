//! What a release is made with.

use crate::support::*;

#[test]
fn the_workflow_is_valid(actionlint: Actionlint) {
    let mut command = Project::on(&[]).command_for(actionlint);
    command
        .current_dir(REPOSITORY)
        .arg(".github/workflows/release.yml");
    Said::from(command.output().unwrap()).expect(0, "");
}

#[test]
fn an_archive_has_a_working_executable_the_man_page_and_completions() {
    let project = Project::new();
    project.write("a.cl", moody(&[Mood::Good]));
    // The executable without its symbols is packed far sooner.
    let script = format!(
        "strip '{BINARY}' -o kernlit && tar -xzf \"$('{REPOSITORY}/scripts/make-archive' ./kernlit out)\" \
         && cd kernlit-{}-* && ./kernlit run ../a.cl && cat man/kernlit.1 completions/*",
        env!("CARGO_PKG_VERSION")
    );
    let said = project.shell(&script);
    for words in [
        "1 pass",
        r"kernlit run \-\-sanitize",
        "#compdef kernlit",
        "Register-ArgumentCompleter",
    ] {
        said.expect(0, words);
    }
}

#[test]
fn the_changelog_starts_with_this_version() {
    let changelog = repository_file("CHANGELOG.md");
    let first = changelog.lines().find(|line| line.starts_with("## "));
    assert_eq!(first, Some(concat!("## ", env!("CARGO_PKG_VERSION"))));
}
