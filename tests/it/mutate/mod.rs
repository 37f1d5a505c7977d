//! `kernlit mutate`: which mutants count as caught, and that none can do harm.

mod choosing;
mod reports;

use crate::support::*;
use kernlit::Status::Pass;
use serde_json::Value;
use std::collections::BTreeSet;

/// Its test is weak if `offset` or `clip` is always 0.
const SCALE: &str =
    "kernel void scale(global const float *x, int offset, int clip, global float *y) {
    int i = get_global_id(0);
    float v = 2 * x[offset + i];
    if (clip)
        v = fmin(v, 0.5f);
    y[i] = v;
}
";

/// A case for `SCALE`.
fn case(offset: u32, clip: u32) -> String {
    format!(
        "[test]\nglobal_size: 32\nlocal_size: 8\narg_in: x buffer float[40] random\n\
         arg_in: offset int {offset}\narg_in: clip int {clip}\n\
         arg_out: y buffer float[32] expr clip ? min(2 * x[offset + i], 0.5) : 2 * x[offset + i]\n"
    )
}

fn test_of(source: &str, cases: &[String]) -> String {
    test_file(
        &format!("[config]\nsources: {source}\n{}", cases.concat()),
        "",
    )
}

/// A project with `SCALE` in `src/scale.cl`, and these cases in `a.cl`.
fn with_scale(cases: &[String]) -> Project {
    let project = Project::new();
    project.write("src/scale.cl", SCALE);
    project.write("a.cl", test_of("src/scale.cl", cases));
    project
}

#[derive(Debug)]
struct Mutant {
    file: String,
    line: usize,
    kind: String,
    status: String,
    reason: String,
    /// The whole file with the mutant in it.
    pasted: String,
}

impl Mutant {
    fn changed_line(&self) -> &str {
        self.pasted.lines().nth(self.line - 1).unwrap().trim()
    }
}

struct Mutated {
    said: Said,
    mutants: Vec<Mutant>,
}

impl Mutated {
    /// The mutant whose line reads so.
    #[track_caller]
    fn at(&self, line: &str) -> &Mutant {
        let found = self.mutants.iter().find(|own| own.changed_line() == line);
        found.unwrap_or_else(|| panic!("no mutant is `{line}`:\n{}", self.said.text))
    }

    fn statuses(&self) -> BTreeSet<&str> {
        self.mutants.iter().map(|own| &*own.status).collect()
    }
}

#[track_caller]
fn mutate(project: &Project, arguments: &str) -> Mutated {
    let said = project.kernlit(&format!("mutate {arguments} --json mutants.json"));
    let report: Value = serde_json::from_str(&project.read("mutants.json")).expect(&said.text);
    let mut mutants = Vec::new();
    for (file, entry) in report["files"].as_object().unwrap() {
        let source = entry["source"].as_str().unwrap();
        for mutant in entry["mutants"].as_array().unwrap() {
            let number =
                |end: &str, key: &str| mutant["location"][end][key].as_u64().unwrap() as usize;
            let offset = |end: &str| {
                let mut lines = source.split_inclusive('\n');
                let earlier: usize = lines
                    .by_ref()
                    .take(number(end, "line") - 1)
                    .map(str::len)
                    .sum();
                let units = lines
                    .next()
                    .unwrap()
                    .encode_utf16()
                    .take(number(end, "column") - 1);
                earlier + String::from_utf16(&Vec::from_iter(units)).unwrap().len()
            };
            let text = |key: &str| mutant[key].as_str().unwrap_or_default().to_owned();
            let mut pasted = source.to_owned();
            pasted.replace_range(offset("start")..offset("end"), &text("replacement"));
            mutants.push(Mutant {
                file: file.clone(),
                line: number("start", "line"),
                kind: text("mutatorName"),
                status: text("status"),
                reason: text("statusReason"),
                pasted,
            });
        }
    }
    Mutated { said, mutants }
}

#[track_caller]
fn mutate_file(header: &str, source: &str, flags: &str) -> Mutated {
    let project = Project::new();
    project.write("a.cl", test_file(header, source));
    mutate(&project, &format!("a.cl {flags}"))
}

#[test]
fn a_weak_test_is_told_what_would_mend_it_and_its_mended_twin_catches_all() {
    let project = with_scale(&[case(0, 0)]);
    let weak = mutate(&project, "a.cl");
    let shown = "survived 1 mutant: `offset` is 0 in every case
    src/scale.cl:3 in scale [offset]
      - float v = 2 * x[offset + i];
      + float v = 2 * x[i];\n";
    weak.said.expect(0, shown);
    weak.said.expect(0, "`offset` and `clip` are always equal");
    weak.said
        .expect(0, "no case runs\n    src/scale.cl:5 in scale: 3 mutants\n");
    assert_eq!(weak.at("v = fmax(v, 0.5f);").status, "NoCoverage");
    let below = project.kernlit("mutate a.cl --min-score 90");
    below.expect(1, "FAILED: the score is below --min-score 90");

    project.write("a.cl", test_of("src/scale.cl", &[case(3, 0), case(5, 1)]));
    let strong = mutate(&project, "a.cl --min-score 100");
    strong.said.expect(0, "14 of 14 mutants caught (100.0%)\n");
    assert_eq!(project.read("src/scale.cl"), SCALE);
}

#[test]
fn cases_of_several_files_catch_the_mutants_of_one_source_together() {
    let project = with_scale(&[case(3, 0)]);
    project.write(
        "more/b.cl",
        test_of("../src/../src/scale.cl", &[case(5, 1)]),
    );
    mutate(&project, "a.cl more")
        .said
        .expect(0, "14 of 14 mutants caught");
}

#[test]
fn tests_that_fail_anyway_catch_nothing() {
    let project = with_scale(&[case(3, 0).replace("? min", "? 0 : 1 ? min")]);
    project.write(
        "mutants.json",
        r#"{"schemaVersion":"2","framework":{"name":"kernlit"}}"#,
    );
    let said = project.kernlit("mutate a.cl --json mutants.json");
    said.expect(1, "the tests must pass before they can catch mutants");
    assert_eq!(project.read("mutants.json"), "");

    project.write("known.csv", "a.cl::case 1,Fail\n");
    let known = mutate(&project, "a.cl --baseline known.csv");
    assert_eq!(known.statuses(), ["NoCoverage"].into());
}

#[test]
fn a_failure_that_a_list_forgives_catches_nothing() {
    let project = with_scale(&[case(3, 1)]);
    project.write("flakes.txt", "a.cl\n");
    assert_eq!(
        mutate(&project, "a.cl --flakes flakes.txt").statuses(),
        ["Survived"].into()
    );
}

#[test]
fn a_mutant_is_caught_only_with_the_options_that_would_catch_it() {
    let header = "[test]\nglobal_size: 4\narg_in: n int 3\narg_out: out buffer int[3] repeat 7";
    let source = "kernel void k(int n, global int *out) {
        int i = get_global_id(0);
        if (i < n)
            out[i] = 7;
    }";
    let guarded = mutate_file(header, source, "");
    assert_contains(&guarded.at("if (i <= n)").reason, "wrote out of bounds");
    let unguarded = mutate_file(header, source, "--no-guards");
    let survivor = unguarded.at("if (i <= n)");
    assert_eq!(survivor.status, "Survived");
    assert_contains(
        &survivor.reason,
        "only --sanitize catches this, with its check `bounds`",
    );
    let of_races = mutate_file(header, source, "--no-guards --sanitize=races");
    assert_eq!(of_races.at("if (i <= n)").status, "Survived");
    let sanitized = mutate_file(header, source, "--no-guards --sanitize");
    assert_eq!(sanitized.statuses(), ["Killed"].into());
}

#[test]
fn a_mutant_that_only_a_trial_or_a_size_shows_is_caught() {
    let source =
        "kernel void k(int n, global int *out) { *out = n > 40 ? 0 : get_local_size(0) > 3; }";
    let expected = "global_size: 12\narg_out: out buffer int[1] expr n <= 40 && local > 3\n";
    let header =
        format!("[test]\nvary: v = 39 40 41\nlocal_size: sweep 3 4\narg_in: n int (v)\n{expected}");
    assert_eq!(
        mutate_file(&header, source, "").statuses(),
        ["Killed"].into()
    );
}

#[test]
fn a_dropped_barrier_is_really_dropped_and_another_fence_needs_the_sanitizer() {
    let header = "[test]\nglobal_size: 4\nlocal_size: 4\narg_out: out buffer int[4] 6 6 6 6";
    let source = "kernel void k(global int *out) {
        local int all[4];
        int sum = 0, i = get_local_id(0);
        all[i] = i;
        for (int at = 0; at < 4; at++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += all[at];
        }
        out[i] = sum;
    }";
    let mutated = mutate_file(header, source, "");
    let barrier = mutated.mutants.iter().find(|own| own.kind == "barrier");
    assert_eq!(barrier.unwrap().status, "Killed");
    let fence = mutated.at("barrier(CLK_GLOBAL_MEM_FENCE);");
    assert_contains(
        &fence.reason,
        "only --sanitize catches this, with its check `races`",
    );
}

#[test]
fn a_fault_that_only_another_check_finds_costs_the_chosen_ones_no_catch() {
    let header = "[test]\nglobal_size: 2\nlocal_size: 2\narg_in: real float -3\n\
                  arg_out: out buffer int[2] 1 0";
    let source = "kernel void k(float real, global int *out) {
        local int all[2];
        uint dropped = real, i = get_local_id(0);
        all[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = all[i ^ 1];
    }";
    let mutated = mutate_file(header, source, "--sanitize=races");
    assert_eq!(
        mutated.at("barrier(CLK_GLOBAL_MEM_FENCE);").status,
        "Killed"
    );
}

#[test]
fn a_barrier_that_does_nothing_survives_although_pocl_gets_its_program_wrong() {
    let project = Project::new();
    project.write("a.cl", include_str!("row_sums.cl"));
    let mutated = mutate(&project, "a.cl");
    let barriers = mutated.mutants.iter().filter(|own| own.kind == "barrier");
    let statuses = Vec::from_iter(barriers.map(|own| own.status.as_str()));
    assert_eq!(statuses[..2], ["Survived", "Survived"]);
}

const WILD: &str = "kernel void wild(global int *out, long far, long near) {
    int rounds = 0;
again:
    rounds += 1;
    if (rounds < 3) goto again;
    for (uint left = 100000; left != 0; left -= 2) {
        if (left == 2) *out = 1;
    }
    out[far - far + near] = rounds;
}";

#[test]
fn no_mutant_hangs_or_writes_beyond_the_guards() {
    let header = "[test]\ntimeout: 10m\narg_in: far long 17592186044416\narg_in: near long 0\n\
                  arg_out: out buffer int[1] 3";
    let mutated = mutate_file(header, WILD, "-v -j 1");
    assert_eq!(mutated.at("if (true) goto again;").status, "Timeout");
    let endless = "for (uint left = 100001; left != 0; left -= 2) {";
    assert_eq!(mutated.at(endless).status, "Timeout");
    let wild = mutated.at("out[far + far + near] = rounds;");
    assert_contains(&wild.reason, "argument 0 (`out`)");
    assert_eq!(mutated.said.text.matches(": starts\n").count(), 1);

    let with_assembly = WILD.replace("again:", "__asm__(\"\");\nagain:");
    let unguarded = mutate_file(header, &with_assembly, "--min-score 1");
    unguarded.said.expect(1, "inline assembly is not checked");
    assert_eq!(unguarded.statuses(), ["NoCoverage"].into());
}

#[test]
fn a_mutant_that_does_not_build_counts_for_nothing_and_costs_no_other() {
    let header = "[test]\narg_in: n int 5\narg_out: out buffer int[1] -5";
    let source =
        "int only_one(int n) __attribute__((overloadable, enable_if(n == 1, \"\"))) { return n; }
        kernel void k(int n, global int *out) {
            *out = only_one(1)
                * -n;
        }";
    let mutated = mutate_file(header, source, "--min-score 100");
    assert_eq!(mutated.at("*out = only_one(2)").status, "CompileError");
    mutated
        .said
        .expect(0, "3 of 3 mutants caught (100.0%), 1 did not build");
}

#[test]
fn a_reference_has_no_mutants_but_shares_those_of_a_helper() {
    let header =
        "[test]\nkernel_name: fast\narg_in: n int 5\narg_out: out buffer int[1] reference plain";
    let source = "int shared(int n) { return -n; }
        kernel void plain(int n, global int *out) { *out = shared(n + n); }
        kernel void fast(int n, global int *out) { *out = shared(n << 1); }";
    let mutated = mutate_file(header, source, "");
    assert_eq!(
        mutated.at("int shared(int n) { return n; }").status,
        "Survived"
    );
    mutated.said.expect(0, "3 of 4 mutants caught");
}

#[test]
fn a_program_that_cannot_be_read_is_named_and_meets_no_minimum() {
    let project = with_scale(&[case(3, 0), case(5, 1)]);
    let source = format!("#pragma push_macro(\"N\")\n{STORE}");
    let header = "[test]\narg_in: 1 long 0\narg_in: 2 int 1\narg_out: 0 buffer int[1] 1";
    project.write("b.cl", test_file(header, &source));
    let said = project.kernlit("mutate a.cl b.cl --min-score 50");
    said.expect(1, "warning: b.cl has no mutants: kernlit cannot read b.cl:");
}

/// Gives the mutants of a kernel with every kind, blessed on the project's driver.
fn every_kind(project: &Project) -> Mutated {
    project.write("a.cl", include_str!("every_kind.cl"));
    project.kernlit("run a.cl --bless").expect(0, "1 pass");
    let mutated = mutate(project, "a.cl -v");
    assert!(
        !mutated.said.text.contains("fails with the switches"),
        "{}",
        mutated.said.text
    );
    let kinds = BTreeSet::from_iter(mutated.mutants.iter().map(|own| &own.kind));
    assert_eq!(kinds.len(), 14, "{kinds:?}");
    mutated
}

#[test]
fn each_mutant_has_the_verdict_that_it_has_when_it_is_pasted_into_the_source() {
    let project = Project::new();
    let mut mutants = every_kind(&project).mutants;
    // What these do plainly is left to chance, or takes a timeout to see.
    mutants.retain(|own| own.kind != "atomic" && own.status != "Timeout");
    for (number, mutant) in mutants.iter().enumerate() {
        project.write(&format!("pasted/{number:03}.cl"), &mutant.pasted);
    }
    let ran = project.reported("run pasted --sanitize=bounds");
    assert_eq!(ran.run.results.len(), mutants.len());
    for (mutant, result) in mutants.iter().zip(&ran.run.results) {
        let is_harmless = mutant.status == "Survived" && !mutant.reason.contains("`bounds`");
        let line = mutant.changed_line();
        assert_eq!(
            result.status == Pass,
            is_harmless,
            "{line}: {}",
            result.message
        );
        assert!(!result.whole_file, "{line}: {}", result.message);
    }
}

fn assert_agrees_with_pocl(driver: &dyn Driver) {
    let verdicts = |project: &Project| {
        let mut mutants = every_kind(project).mutants;
        mutants.retain(|own| own.kind != "atomic" && own.kind != "barrier");
        Vec::from_iter(
            mutants
                .iter()
                .map(|own| (own.changed_line().to_owned(), own.status == "Survived")),
        )
    };
    assert_eq!(verdicts(&Project::on(&[driver])), verdicts(&Project::new()));
}

#[test]
fn intel_has_the_verdicts_of_pocl(intel: Intel) {
    assert_agrees_with_pocl(&intel);
}

#[test]
fn a_later_pocl_has_the_same_verdicts(later: Pocl7) {
    assert_agrees_with_pocl(&later);
}

#[test]
fn rusticl_has_the_verdicts_of_pocl(rusticl: Rusticl) {
    assert_agrees_with_pocl(&rusticl);
}

#[test]
fn a_loop_that_is_only_long_is_not_taken_for_an_endless_one() {
    let header = "[test]\narg_in: n int 100000\narg_out: out buffer int[1] 1";
    let source = "kernel void k(int n, global int *out) {
        int value = n;
        for (int round = 0; round < n; round++) {
            if (value == 1) break;
            value = (value + 1) / 2;
        }
        *out = value;
    }";
    let mutated = mutate_file(header, source, "");
    assert_eq!(mutated.at("if (false) break;").status, "Survived");
}

#[test]
fn the_kernels_of_a_build_test_and_of_a_skipped_file_count_as_not_run() {
    let project = with_scale(&[case(3, 0), case(5, 1)]);
    let skipped = "[config]\ndevice_regex: absent\n[test]\narg_out: 0 buffer int[1] 1";
    for header in ["[config]\nname: it builds", skipped] {
        project.write(
            "b.cl",
            test_file(header, "kernel void k(global int *out) { *out = 1; }"),
        );
        let said = project.kernlit("mutate a.cl b.cl --min-score 100");
        said.expect(1, "14 of 16 mutants caught");
    }
}

#[test]
fn a_source_is_found_from_a_test_in_a_linked_folder() {
    let project = Project::new();
    project.write("real/src/scale.cl", SCALE);
    project.write("real/tests/a.cl", test_of("../src/scale.cl", &[case(0, 0)]));
    project.shell("ln -s real/tests linked").expect(0, "");
    let mutated = mutate(&project, "linked/a.cl");
    assert_eq!(mutated.at("float v = 2 * x[i];").file, "real/src/scale.cl");
}

#[test]
fn kernels_with_barriers_in_loops_need_one_build_and_leave_no_file() {
    let project = Project::new();
    project.write("a.cl", repository_file("tests/cl/cookbook/sort.cl"));
    let said = project.kernlit("mutate a.cl -v");
    assert!(
        !said
            .expect(0, "mutants caught")
            .text
            .contains("fails with the switches")
    );
    assert_eq!(project.shell("ls").text, "a.cl\n");
}
