//! `--bless` on the forms that recorded tests have.

use crate::support::*;
use kernlit::Status::*;
use std::collections::BTreeMap;
use std::fs;

const SOURCE: &str = "t/sources/amplify.clc";
/// The table of `amplify` in the stored folder.
const TABLE: &str = "t/data/cd47adfef9f6e54f.bin";

/// Each stage makes the next one's input.
const STAGE: &str = "kernel void stage(global const int *in, global int *out) { \
    out[get_global_id(0)] = in[get_global_id(0)] + STEP; }";
const COUNT: &str = "kernel void count(global int *out) { \
    int i = get_global_id(0); if (WRITES) out[i] = VALUE; }";

fn stored_folder() -> Project {
    let project = Project::new();
    let script = format!("cp -r '{REPOSITORY}/tests/fixtures/recorded-folder' t");
    project.shell(&script).expect(0, "");
    project
}

fn replace(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert_contains(&text, old);
    project.write(file, text.replace(old, new));
}

fn data_files(project: &Project, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(project.path(folder)).unwrap().flatten();
    let file = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        (name, fs::read(entry.path()).unwrap())
    };
    entries.map(file).collect()
}

fn ints_from(first: i32) -> Vec<u8> {
    (first..first + 100).flat_map(i32::to_le_bytes).collect()
}

fn stage(step: i32, input: &str, output: &str) -> String {
    format!(
        "[test]\nbuild_options: -DSTEP={step}\nglobal_size: 100\n\
         arg_in: in buffer int[100] {input}\narg_out: out buffer int[100] {output}\n"
    )
}

/// Has blessing store the numbers from 1 as a recording does, and gives the file's path.
fn recorded_file(project: &Project) -> String {
    project
        .run(&stage(1, "expr i", "repeat 0"), STAGE, "--bless")
        .expect(&[(Pass, "")]);
    let (name, bytes) = data_files(project, "data").pop_first().unwrap();
    assert_eq!(bytes, ints_from(1));
    format!("data/{name}")
}

/// A case for `COUNT` with these `keys`, as it is after blessing, and what that printed.
fn blessed(writes: &str, value: &str, keys: &str) -> (String, Ran) {
    let start =
        format!("[test]\nbuild_options: -DWRITES={writes} -DVALUE={value}\nglobal_size: 6\n");
    let project = Project::new();
    let ran = project.run(&format!("{start}{keys}"), COUNT, "--bless");
    let text = project.read("a.cl");
    let (_, after) = text.split_once(&start).unwrap();
    (after.split_once("\n!*/").unwrap().0.into(), ran)
}

#[track_caller]
fn assert_becomes(writes: &str, value: &str, keys: &str, [old, new]: [&str; 2]) {
    let (after, ran) = blessed(writes, value, &keys.replace("DATA", old));
    ran.expect(&[(Pass, "")]);
    assert_eq!(after, keys.replace("DATA", new));
}

#[track_caller]
fn assert_stays(writes: &str, value: &str, keys: &str, words: &str) {
    let (after, ran) = blessed(writes, value, keys);
    assert_contains(&ran.expect(&[(Fail, "")]).text, words);
    assert_eq!(after, keys);
}

#[test]
fn a_stored_folder_is_blessed_and_gets_its_own_files_back_with_its_own_kernels() {
    let project = stored_folder();
    let (source, test) = (project.read(SOURCE), project.read("t/amplify.cl"));
    let recorded = data_files(&project, "t/data");
    replace(&project, SOURCE, "+ BIAS", "+ 5 * BIAS");
    replace(&project, SOURCE, "a[i] + (b", "a[i] - (b");
    project.kernlit("run t").expect(1, "4 fail");
    project.kernlit("run t --bless").expect(0, "7 pass");
    assert!(!project.path(TABLE).exists());
    assert_eq!(data_files(&project, "t/data").len(), recorded.len());

    project.write(SOURCE, source);
    project.kernlit("run t --bless").expect(0, "7 pass");
    assert_eq!(project.read("t/amplify.cl"), test);
    assert_eq!(data_files(&project, "t/data"), recorded);

    replace(&project, SOURCE, "* 0.7f", "* 0.4f");
    let said = project.kernlit("run t --bless");
    said.expect(0, "now expects data/").expect(0, "7 pass");
}

#[test]
fn an_output_gets_a_file_of_its_own_and_the_other_users_keep_theirs() {
    let project = Project::new();
    let old = recorded_file(&project);
    let data = format!("file {old}");
    let moved = format!("file '../{old}'");
    project
        .write("a.cl", test_file(&stage(1, &data, "expr i + 2"), STAGE))
        .write("b.cl", test_file(&stage(1, "expr i", &data), STAGE))
        .write("é x/c.cl", test_file(&stage(7, "expr i", &moved), STAGE));
    project
        .shell("kernlit run --bless 'é x'")
        .expect(0, "now expects ../data/");
    project.kernlit("run .").expect(0, "3 pass");
    assert_eq!(data_files(&project, "data").len(), 2);

    replace(&project, "b.cl", "STEP=1", "STEP=7");
    project.kernlit("run --bless .").expect(0, "3 pass");
    assert_eq!(data_files(&project, "data").len(), 2);
    assert_eq!(fs::read(project.path(&old)).unwrap(), ints_from(1));
}

#[test]
fn two_cases_with_one_recorded_file_need_not_agree() {
    let project = Project::new();
    let data = format!("file {}", recorded_file(&project));
    let header = stage(2, "expr i", &data) + &stage(3, "expr i", &data);
    project
        .run(&header, STAGE, "--bless")
        .expect(&[(Pass, ""); 2]);
    let mut held = Vec::from_iter(data_files(&project, "data").into_values());
    held.sort();
    assert_eq!(held, [ints_from(2), ints_from(3)]);
}

#[test]
fn a_file_that_differs_from_its_name_is_neither_replaced_nor_removed() {
    let project = Project::new();
    let old = recorded_file(&project);
    project.write(&old, ints_from(50));
    project
        .kernlit("run --bless a.cl")
        .expect(1, "other bytes than its name says");
    replace(&project, "a.cl", "STEP=1", "STEP=2");
    project.kernlit("run --bless a.cl").expect(0, "now expects");
    assert_eq!(fs::read(project.path(&old)).unwrap(), ints_from(50));
}

#[test]
fn a_test_that_cannot_be_written_keeps_its_file_and_gets_no_other() {
    let project = Project::new();
    recorded_file(&project);
    let before = data_files(&project, "data");
    replace(&project, "a.cl", "STEP=1", "STEP=2");
    project.shell("chmod a-w a.cl").expect(0, "");
    project
        .kernlit("run --bless a.cl")
        .expect(1, "is read-only");
    assert_eq!(data_files(&project, "data"), before);
}

#[test]
fn a_repeat_takes_the_form_that_its_new_values_need() {
    let keys = "arg_out: out buffer int[6] DATA tolerance 1 # why";
    for (value, change) in [
        ("7", ["repeat 0", "repeat 7"]),
        ("7", ["repeat 0 1", "repeat 7"]),
        ("i%2*7", ["repeat 1 2", "repeat 0 7"]),
        ("i%2*i", ["repeat 5 _", "repeat 0 _"]),
        ("i*9", ["repeat 5 _", "0 _ 18 _ 36 _"]),
    ] {
        assert_becomes("1", value, keys, change);
    }
    let pairs = "arg_out: out buffer int2[3] DATA";
    assert_becomes("1", "i%2", pairs, ["repeat 5", "repeat 0 1"]);
    for (data, words) in [
        ("repeat (2 + 3)", "nothing to bless"),
        ("repeat 1 \\ # why\n 2", "comment"),
    ] {
        assert_stays("1", "7", &keys.replace("DATA", data), words);
    }
}

#[test]
fn a_table_changes_where_its_formula_picks_from_it() {
    let stretches = "buffer: after int[6] DATA\n\
        arg_out: out buffer int[6] expr i < 3 ? initial(after)[i] : i < 4 ? _ : unwritten";
    assert_becomes("i<4", "i+5", stretches, ["1 2 3 0 9 9", "5 6 7 0 9 9"]);
    assert_becomes("i<4", "8", stretches, ["repeat 1", "8 8 8 1 1 1"]);
    let marks = "buffer: after int[6] DATA\nbuffer: marks uchar[6] 0 1 0 1 0 1\n\
        arg_out: out buffer int[6] expr initial(marks)[i] == 0 ? initial(after)[i] : unwritten";
    assert_becomes("i%2==0", "i+5", marks, ["1 0 1 0 1 0", "5 0 7 0 9 0"]);
    let appended = "buffer: after int[6] DATA\n\
        arg_out: out buffer int[6] expr i < 3 ? initial(after)[i] : _ unordered";
    assert_becomes("i<3", "9-i", appended, ["3 1 2 0 0 0", "7 8 9 0 0 0"]);
}

#[test]
fn a_real_formula_and_a_buffer_that_serves_more_stay() {
    let keys = |formula: &str| {
        format!("buffer: after int[6] 1 2 3 4 5 6\narg_out: out buffer int[6] expr {formula}")
    };
    for keys in [
        keys("initial(after)[i] + 1"),
        keys("initial(after)[5 - i]"),
        keys("i < 3 ? initial(after)[i] : i"),
        keys("initial(after)[i] > 2 ? initial(after)[i] : _"),
        keys("initial(after)[i]\narg_in: out buffer int[6] expr 2 * after[i]"),
        keys("initial(after)[i]").replace("out buffer int[6]", "out @after"),
    ] {
        assert_stays("1", "9", &keys, "nothing to bless");
    }
}

#[test]
fn a_change_of_what_is_written_is_left_to_a_new_recording() {
    let table = "buffer: after int[6] 1 2 3 0 0 0\n\
        arg_out: out buffer int[6] expr i < 3 ? initial(after)[i] : unwritten";
    let unchanged = "arg_in: out buffer int[6] repeat 1\narg_out: out buffer int[6] unchanged";
    for (writes, keys) in [
        ("i<4", table),
        ("i<2", table),
        ("i<1", unchanged),
        ("i<1", "arg_out: out buffer int[6] expr unwritten"),
    ] {
        assert_stays(writes, "9", keys, "`kernlit record --update`");
    }
}

#[test]
fn values_that_their_tolerance_would_not_check_are_refused() {
    let with = |start: &str, value: &str| {
        let header = format!(
            "[test]\nglobal_size: 4\narg_in: out buffer float[4] repeat {start}\n\
             arg_out: out buffer float[4] 10 20 30 40 tolerance 1e-4 rel tolerance 2e-3"
        );
        let source = format!(
            "kernel void k(global float *out) {{ int i = get_global_id(0); \
             float x = 10 * (i + 1); out[i] = {value}; }}"
        );
        Project::new().run(&header, &source, "--bless")
    };
    for (start, value, words) in [
        ("0", "x * 1e-6f", "stores zeros"),
        ("0", "x * 1e-3f", "is off by 1e-2"),
        ("0", "1000 + x * 1e-3f", "stores one value"),
        ("500", "out[i] + x * 1e-3f", "leaves the output as it was"),
    ] {
        let ran = with(start, value);
        assert_contains(&ran.expect(&[(Fail, "")]).text, words);
        assert_contains(&ran.text, "`kernlit record --update`");
    }
    // Old values that are all the same have chosen nothing against a constant.
    let header =
        "[test]\nglobal_size: 4\narg_out: out buffer float[4] repeat 500.5 tolerance 1e-4 rel";
    let source = "kernel void k(global float *out) { out[get_global_id(0)] = 1000 + get_global_id(0) * 1e-3f; }";
    assert_contains(
        &Project::new().run(header, source, "--bless").text,
        "stores one value",
    );
    for value in ["x * 0.1f", "x * 1e6f", "7", "1000 + x"] {
        with("0", value).expect(&[(Pass, "")]);
    }
}
