//! `kernlit export`, and the programs that it writes.

mod command;
mod every_case;
mod twins;

use crate::support::*;

/// The flags with which every exported program must build.
const STRICT: &str = "-std=c99 -Wall -Wextra -Werror -pedantic";

/// Exports to the new folder `out`, and builds the program `out/test`.
#[track_caller]
fn export(project: &Project, what: &str, flags: &str, _: &Headers) -> Said {
    let _ = std::fs::remove_dir_all(project.path("out"));
    let mut command = project.command(&format!("export -o out {flags}"));
    let said = Said::from(command.arg(what).output().unwrap());
    said.expect(0, "wrote main.c");
    let build = format!("cc {STRICT} out/main.c -o out/test -l:libOpenCL.so.1 -lm");
    project.shell(&build).expect(0, "");
    said
}

/// It starts in another folder than its own.
fn run_exported(project: &Project) -> Said {
    project.shell("out/test")
}

/// Changes the source that an exported program reads.
#[track_caller]
fn edit(project: &Project, file: &str, right: &str, wrong: &str) {
    let text = project.read(file);
    assert_contains(&text, right);
    project.write(file, text.replace(right, wrong));
}
