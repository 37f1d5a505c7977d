//! The application `tests/application/pipeline.c`, which builds the source that a test gives it.

use crate::support::*;

pub fn project(_: &Headers) -> Project {
    let project = Project::new();
    let source = format!("'{REPOSITORY}/tests/application/pipeline.c'");
    let build = format!("cc -Wall -Wextra -Werror {source} -l:libOpenCL.so.1 -o pipeline");
    project.shell(&build).expect(0, "");
    project
}

/// The source of a kernel that sets `y[i]` to `formula`.
pub fn kernel(name: &str, formula: &str) -> String {
    format!(
        "kernel void {name}(global const float *x, global float *y) {{\n    \
         size_t i = get_global_id(0);\n    y[i] = {formula};\n}}\n"
    )
}

/// Records the shell's `script` into `t`. The command is the same for every script.
pub fn record(project: &Project, flags: &str, script: &str) -> Said {
    project.write("app.sh", script);
    project.kernlit(&format!("record -o t {flags} -- sh app.sh"))
}

#[track_caller]
pub fn replace(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert_contains(&text, old);
    project.write(file, text.replacen(old, new, 1));
}

/// The digest and the name of each file in `t`, apart from a spool's.
pub fn contents(project: &Project) -> String {
    let list = "find t -name .kernlit-recording -prune -o -type f -exec cksum {} + | sort -k 3";
    project.shell(list).text
}
