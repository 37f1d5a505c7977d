//! The counts themselves, on each driver.

use super::{coverage_of, lines_of};
use crate::support::*;
use kernlit::Status::Pass;
use regex::Regex;
use std::collections::BTreeMap;

const SYNTAX: &str = include_str!("syntax.cl");

#[track_caller]
fn assert_counts_are_as_commented(project: Project) {
    let ran = project
        .write("a.cl", SYNTAX)
        .reported("run a.cl --coverage");
    assert_eq!(ran.statuses(), [Pass], "{}", ran.text);
    let file = &coverage_of(&ran).counts.files["a.cl"];
    let mut counted = BTreeMap::new();
    for (line, count) in &file.lines {
        let branches = file.branches.iter().filter(|branch| branch.line == *line);
        let branches = String::from_iter(branches.map(|branch| format!(" {}", branch.count)));
        let colon = if branches.is_empty() { "" } else { ":" };
        counted.insert(*line, format!("{count}{colon}{branches}"));
    }
    let comment = Regex::new(r"/\* ([\d: ]+) \*/").unwrap();
    let commented = (1..)
        .zip(SYNTAX.lines())
        .filter_map(|(number, line)| Some((number, comment.captures(line)?[1].to_owned())));
    assert_eq!(counted, BTreeMap::from_iter(commented), "{}", ran.text);
}

#[test]
fn each_construct_is_counted_on_pocl() {
    assert_counts_are_as_commented(Project::new());
}

#[test]
fn each_construct_is_counted_on_a_later_pocl(pocl: Pocl7) {
    assert_counts_are_as_commented(Project::on(&[&pocl]));
}

#[test]
fn each_construct_is_counted_on_intel(intel: Intel) {
    assert_counts_are_as_commented(Project::on(&[&intel]));
}

#[test]
fn each_construct_is_counted_on_rusticl(rusticl: Rusticl) {
    assert_counts_are_as_commented(Project::on(&[&rusticl]));
}

/// The compiler puts a product in place of each loop, so this takes no time.
#[test]
fn a_count_goes_past_32_bits_in_one_item_and_in_a_sum_of_items() {
    let case = |items: u64, rounds: u64| {
        format!(
            "[test]\nglobal_size: {items}\nlocal_size: {items}\narg_in: n ulong {rounds}\n\
             arg_out: out buffer ulong[{items}] repeat {rounds}\n"
        )
    };
    let source = "kernel void k(ulong n, global ulong *out) { ulong sum = 0; \
                  for (ulong i = 0; i < n; i++) sum++; out[get_global_id(0)] = sum; }";
    for (items, rounds) in [(1, 1 << 32), (4, 1 << 30), (3, (1 << 33) - 1)] {
        let ran = Project::new().run(&case(items, rounds), source, "--coverage");
        assert_eq!(lines_of(&ran, "a.cl"), [items * rounds], "{}", ran.text);
    }
}

#[test]
fn many_groups_and_more_counters_than_a_work_item_keeps_are_exact() {
    let tests = (0..40).map(|at| format!("if (i == {at})\n sum += 1;\n"));
    let source = format!(
        "kernel void k(global int *out) {{\nint sum = 0;\nfor (int i = 0; i < 40; i++) {{\n{}}}\n\
         out[get_global_id(0)] = sum;\n}}",
        String::from_iter(tests)
    );
    let header = "[test]\nglobal_size: 1000\nlocal_size: 4\narg_out: 0 buffer int[1000] repeat 40";
    let ran = Project::new().run(header, &source, "--coverage");
    let wanted = [vec![1000; 3], [40_000, 1000].repeat(40), vec![1000]];
    assert_eq!(lines_of(&ran, "a.cl"), wanted.concat());
}

#[test]
fn a_file_is_one_by_whatever_way_it_is_reached() {
    let project = Project::new();
    let header = |config: &str, kernel: &str| {
        format!("[config]\n{config}\n[test]\nkernel_name: {kernel}\narg_out: 0 buffer int[1] 1")
    };
    let own = "#include \"../src/./ü one.h\"\nkernel void own(global int *out) { *out = one(); }";
    let strings = "// C++\nauto first = R\"(\n#include \"ü one.h\"\n\
                   kernel void first(global int *out) { *out = one(); })\";\n\
                   auto second = R\"(kernel void second(global int *out) {\n*out = 1;\n})\";\n";
    project
        .write(
            "src/ü one.h",
            b"\xef\xbb\xbf// \xe9\r\nint one(void) {\r\n  return 1;\r\n}\r\n",
        )
        .write("src/host.cpp", strings)
        .write("t/a.cl", test_file(&header("", "own"), own))
        .write(
            "t/b.cl",
            test_file(&header("sources: ../src/host.cpp::first", "first"), ""),
        )
        .write(
            "t/c.cl",
            test_file(&header("sources: ../src/host.cpp::second", "second"), ""),
        )
        .shell("mkdir deep && ln -s ../t deep/link")
        .expect(0, "");
    let ran = project.reported("run deep/link/a.cl t/b.cl t/c.cl --coverage");
    let coverage = coverage_of(&ran);
    let lines = |name: &str| Vec::from_iter(coverage.counts.files[name].lines.clone());
    let names = Vec::from_iter(coverage.counts.files.keys());
    assert_eq!(names, ["src/host.cpp", "src/ü one.h", "t/a.cl"]);
    assert_eq!(lines("src/ü one.h"), [(2, 2), (3, 2)]);
    assert_eq!(lines("src/host.cpp"), [(4, 1), (5, 1), (6, 1)]);
    assert_eq!(coverage.texts["src/host.cpp"], strings);
}
