//! `--dump`, `--keep-binary`, `--debugger`, `--build-options` and `--against-env`.

use crate::support::Mood::{Crash as Crashing, Good, Wrong};
use crate::support::*;
use kernlit::Status::{Crash, Fail, Pass};

/// Runs `script` in Python, where `load` takes a file's name within `folder`, without its ending.
#[track_caller]
fn check_arrays(project: &Project, python: &NumPy, folder: &str, script: &str) {
    let start = format!(
        "import numpy as np, os\nos.chdir('{folder}')\nload = lambda name: np.load(name + '.npy')"
    );
    let lines = script.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let mut command = project.command_for(python);
    command.args(["-c", &format!("{start}\n{lines}")]);
    Said::from(command.output().unwrap()).expect(0, "");
}

#[test]
fn a_dump_keeps_the_types_and_shapes_of_values_structs_and_images(python: NumPy) {
    let header = "[struct inner]\nfield: tag char\nfield: at float3
        [struct outer]\nfield: id ushort\nfield: pair inner[2]\nfield: weight long
        [test]\narg_in: scale float 0.5\narg_in: v buffer short3[2] 1 2 3 4 5 6
        arg_in: s buffer outer[2] expr i\narg_in: picture image rgba8 3x2 expr i
        arg_out: out buffer int2[2] 1 _ 3 5\narg_out: drawn image r32f 2x1 7 8";
    let source = "typedef struct { char tag; float3 at; } inner;
        typedef struct { ushort id; inner pair[2]; long weight; } outer;
        kernel void k(float scale, global const short3 *v, global const outer *s,
                      read_only image2d_t picture, global int2 *out, write_only image2d_t drawn) {
            out[0] = (int2)(1, 2), out[1] = (int2)(3, 4);
            for (int x = 0; x < 2; x++) write_imagef(drawn, (int2)(x, 0), 7 + x);
        }";
    let project = Project::new();
    let ran = project.run(header, source, "--dump arrays");
    ran.expect(&[(Fail, "the arrays are in arrays/a-cl-case-1")]);
    let script = "assert len(os.listdir()) == 9, os.listdir()
        assert load('scale.input').shape == () and load('scale.input') == np.float32(0.5)
        assert load('v.input').dtype == np.int16 and load('v.input').tolist() == [[1, 2, 3], [4, 5, 6]]
        s = load('s.input')
        assert s['id'].tolist() == [0, 10] and s['weight'].tolist() == [9, 19]
        assert s['pair']['tag'].dtype == np.int8 and s['pair']['at'][1, 1].tolist() == [16, 17, 18]
        assert (load('picture.input') == np.arange(24, dtype=np.uint8).reshape(2, 3, 4)).all()
        assert load('drawn.actual').tolist() == [[[7], [8]]]
        wrong = (load('out.actual') != load('out.expected')) & load('out.compared')
        assert np.argwhere(wrong).tolist() == [[1, 1]]";
    check_arrays(&project, &python, "arrays/a-cl-case-1", script);
}

#[test]
fn a_dump_is_of_the_shrunk_point_and_of_each_launch(python: NumPy) {
    let header = "[test]\nvary: n = 1 to 500\nglobal_size: (n)\nbuffer: v int[n] expr i
        [launch]\narg_in: v @v\n[launch]\narg_out: v @v expr i + 2";
    let source = "kernel void k(global int *v) { v[get_global_id(0)] += get_global_id(0) != 40; }";
    let project = Project::new();
    (project.run(header, source, "--dump arrays")).expect(&[(Fail, "at n = 41")]);
    let script = "assert load('launch-1.v.input').tolist() == list(range(41))
        assert load('launch-2.v.input')[-2:].tolist() == [40, 40]
        assert load('launch-2.v.expected')[40] == 42 and load('launch-2.v.actual')[40] == 40";
    check_arrays(&project, &python, "arrays/a-cl-case-1", script);
}

#[test]
fn a_dump_is_of_the_round_that_failed(python: NumPy) {
    let source = "kernel void k(global int *out) { *out = max(*out, 5); }";
    let project = Project::new();
    let ran = project.run("[test]\narg_out: out buffer int[1] 5", source, "--dump .");
    ran.expect(&[(Fail, "got 2147483647")]);
    let script = "assert load('out.actual')[0] == 2147483647";
    check_arrays(&project, &python, "a-cl-case-1", script);
}

#[test]
fn only_failures_are_dumped_and_no_file_is_replaced() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good, Crashing, Wrong]));
    project.write("arrays/a-cl-case-3/out.actual.npy", "mine");
    project.reported("run a.cl --dump arrays").expect(&[
        (Pass, ""),
        (Crash, "the arrays are in arrays/a-cl-case-2"),
        (Fail, "the arrays are in arrays/a-cl-case-3.2"),
    ]);
    assert_eq!(project.read("arrays/a-cl-case-3/out.actual.npy"), "mine");
    assert!(!project.path("arrays/a-cl-case-1").exists());
    assert!(project.path("arrays/a-cl-case-2/mood.input.npy").exists());
    assert!(!project.path("arrays/a-cl-case-2/out.actual.npy").exists());
    for flag in ["--dump", "--keep-binary"] {
        let said = project.kernlit(&format!("run a.cl {flag} a.cl"));
        said.expect(2, "cannot write to");
    }
}

#[test]
fn a_kept_binary_runs_even_if_its_case_has_crashed() {
    let project = Project::new();
    project.write("a.cl", moody(&[Crashing]));
    project.write("built.cl", test_file("[config]\nname: builds", MOODY));
    let ran = project.reported("run . --keep-binary kept");
    ran.expect(&[(Crash, ""), (Pass, "")]);
    assert!(project.path("kept/built.cl.binary").exists());
    let header = "[config]\nprogram_binary_file: kept/a.cl.binary
        [test]\narg_in: 1 buffer int[1] 0\narg_out: 0 buffer int[1] 1";
    project.run(header, "", "").expect(&[(Pass, "")]);
}

#[test]
fn a_debugger_takes_one_case_and_a_command_that_runs_it() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good, Wrong]));
    let debug = |rest: &str| project.shell(&format!("kernlit run {rest}"));
    debug("a.cl --debugger env").expect(2, "`kernlit run 'a.cl::case 1'`");
    debug("'a.cl::case 1' --debugger env").expect(0, "1 pass");
    debug("'a.cl::case 2' --debugger env").expect(1, "expected 2, got 1");
    debug("'a.cl::case 1' --debugger true").expect(3, "the case has not run");
    debug("'a.cl::case 1' --debugger ./missing").expect(2, "cannot run ./missing");
    debug("'a.cl::case 1' --debugger ''").expect(2, "needs a command");

    let source = "kernel void k() { printf(\"other\\n\"); }";
    project.write("b.cl", test_file("[test]\nexpect_stdout: hello", source));
    debug("b.cl --debugger env").expect(0, "not checked under a debugger");
}

#[test]
fn gdb_stops_at_a_crash_with_no_timeout_and_can_run_the_case_again(_: Gdb) {
    let project = Project::new();
    project.write("a.cl", moody(&[Crashing]));
    let gdb = "gdb -nx -batch -ex run -ex \"shell sleep 0.3\" -ex bt -ex run";
    let said = project.shell(&format!(
        "kernlit run a.cl --timeout 1ms --debugger '{gdb}'"
    ));
    said.expect(1, "_pocl_kernel_moody");
    assert_eq!(said.text.matches("received signal SIGSEGV").count(), 2);
    let verdict = "ended under the debugger while running the kernel `moody`";
    assert_eq!(said.text.matches(verdict).count(), 2, "{}", said.text);
    assert!(!said.text.contains("out of bounds"), "{}", said.text);
}

const VALUE: &str = "#ifndef VALUE\n#define VALUE 1\n#endif
    kernel void k(global int *out) { *out = VALUE; }";
const EXPECTS_ONE: &str = "[test]\narg_out: out buffer int[1] 1";

#[test]
fn build_options_are_among_the_terms_of_a_run() {
    let project = Project::new();
    (project.run(EXPECTS_ONE, VALUE, "--journal j")).expect(&[(Pass, "")]);
    let flags = "--journal j --resume --build-options '-w -DVALUE=2'";
    let said = project.shell(&format!("kernlit run a.cl {flags}"));
    assert!(said.code != 0, "{}", said.text);

    let ran = project.reported("run a.cl --build-options -DVALUE=2");
    ran.expect(&[(Fail, "got 2")]);
    assert_eq!(ran.run.options, ["--build-options='-DVALUE=2'"]);
    project.shell(&ran.run.results[0].repeat).expect(1, "got 2");
    (project.kernlit("run a.cl --build-options=-D")).expect(2, "-D needs a value");
}

#[test]
fn only_the_other_side_gets_a_variable_and_neither_uses_the_usual_cache() {
    let project = Project::new();
    let cache = project.aside("pocl-cache");
    let project = project.with_variable("POCL_CACHE_DIR", &cache);
    project.write("a.cl", test_file(EXPECTS_ONE, VALUE));
    let variable = "POCL_EXTRA_BUILD_FLAGS=-DVALUE=2";
    let line = format!("compare a.cl --against-env {variable}");
    let ran = project.reported(&format!("{line} --keep-binary kept"));
    ran.expect(&[(Fail, "expected 2, got 1")]);
    assert_contains(&ran.run.results[0].detail, variable);
    assert_contains(&ran.run.results[0].repeat, variable);
    assert!(project.path("kept/a.cl.against.binary").exists());
    let cached = project.shell(&format!("find '{}' -name '*.bc'", cache.display()));
    assert_eq!(cached.text, "");

    (project.shell(&format!("{variable} kernlit {line}"))).expect(2, "that is set already");
    (project.kernlit("compare a.cl --against-env POCL")).expect(2, "NAME=VALUE");
    let misspelt = project.kernlit("compare a.cl --against-env PCOL_DEVICES=basic");
    misspelt.expect(0, "not known to read PCOL_DEVICES");
    let lost = project.kernlit("compare a.cl --against-env POCL_DEVICES=none");
    lost.expect(3, "is not found");
}

#[test]
fn a_comparison_is_refused_if_its_own_side_has_all_that_the_other_gets() {
    let project = Project::new();
    project.write("a.cl", test_file(EXPECTS_ONE, VALUE));
    let against = "kernlit compare a.cl --against-options=-cl-opt-disable";
    for line in [
        &format!("{against} --build-options=-cl-opt-disable"),
        &format!("POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable {against}"),
        "POCL_A=2 kernlit compare a.cl --against-env POCL_A=1 --against-env POCL_A=2",
    ] {
        project.shell(line).expect(2, "that is set already");
    }
    (project.shell(&format!("{against} --build-options=-cl-mad-enable"))).expect(0, "1 pass");
}
