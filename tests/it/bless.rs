//! `--bless`.

use crate::support::*;
use kernlit::Status::*;
use std::fs;

fn case(at: i64, value: &str, expected: &str) -> String {
    format!(
        "[test]\narg_in: at long {at}\narg_in: value int {value}\narg_out: out buffer {expected}\n"
    )
}

#[test]
fn blessing_changes_the_wrong_values_and_no_other_byte() {
    let project = Project::new();
    let file = |value: &str| {
        test_file(
            &format!(
                "# café\n{}",
                case(
                    1,
                    "0x3dcccccd",
                    &format!("float[3] _, \\ # why\n\t{value} _  # note")
                )
            ),
            STORE,
        )
        .replace('\n', "\r\n")
    };
    let encodings: [fn(String) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|c| c as u8).collect(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for encode in encodings {
        project.write("a.cl", encode(file("7.5f")));
        assert!(
            project
                .reported("run a.cl --bless")
                .expect(&[(Pass, "")])
                .text
                .contains("blessed a.cl:6: changed 1 value: 7.5f -> 0.1")
        );
        assert_eq!(fs::read(project.path("a.cl")).unwrap(), encode(file("0.1")));
    }
}

#[test]
fn any_float_comes_back_bit_for_bit() {
    let bits = [
        "1",
        "0x7f7fffff",
        "0x80000000",
        "0xff800000",
        "0x7fc00001",
        "0xfbadbeef",
        "0x3f800001",
    ];
    let header: String = bits
        .iter()
        .flat_map(|bits| {
            ["float[1] ?", "half[2] ?"].map(|ty| case(0, bits, &format!("{ty} tolerance exact")))
        })
        .collect();
    Project::new()
        .run(&header, STORE, "--bless --allow checks-nothing")
        .expect(&[(Pass, ""); 14]);
}

#[test]
fn data_files_are_made_or_rewritten() {
    let project = Project::new();
    project.write("old.bin", [9; 4]);
    project
        .run(
            &(case(0, "258", "short[2] file old.bin")
                + &case(0, "258", "short[2] file golden/new.npy")),
            STORE,
            "--bless",
        )
        .expect(&[(Pass, ""); 2]);
    assert_eq!(fs::read(project.path("old.bin")).unwrap(), [2, 1, 0, 0]);
    assert!(
        fs::read(project.path("golden/new.npy"))
            .unwrap()
            .ends_with(b"\n\x02\x01\0\0")
    );
}

#[test]
fn what_is_not_to_be_trusted_is_not_blessed() {
    let project = Project::new();
    let matrix = "[config]\nmatrix: V = 1 2\n";
    for (header, words) in [
        (
            case(0, "1", "int[2] 0 0"),
            "never written, the first being out[1]",
        ),
        (case(0, "1", "uchar[3] ?"), "out of bounds"),
        (
            format!("{matrix}{}", case(0, "${V}", "int[1] 7")),
            "disagree",
        ),
        (
            format!("{matrix}{}", case(0, "${V}", "int[1] 1")),
            "disagree",
        ),
        (
            format!("{matrix}{}", case(0, "5", "int[1] ${V}")),
            "comes from the matrix",
        ),
        (case(0, "1", "int[1] (1 + 1)"), "expression"),
    ] {
        let ran = project.run(&header, STORE, "--bless");
        assert!(
            ran.text
                .lines()
                .any(|line| line.starts_with("not blessed") && line.contains(words))
                && !ran.run.succeeded(),
            "{}",
            ran.text
        );
        assert_eq!(project.read("a.cl"), test_file(&header, STORE));
    }
}

#[test]
fn blessing_spares_inputs_and_variants_that_are_filtered_out_and_values_made_from_poison() {
    let project = Project::new();
    let refusal = |header: &str, source: &str, flags: &str| {
        project
            .run(header, source, &format!("--bless {flags}"))
            .text
            .lines()
            .find(|line| !line.starts_with("ran "))
            .unwrap()
            .to_owned()
    };
    let adding = "kernel void add(global int *in, global int *out) { *out += *in; }";
    assert!(
        refusal(
            "[test]\narg_in: in buffer int[1] 1\narg_out: out buffer int[1] ?",
            adding,
            ""
        )
        .contains("two runs give different values")
    );
    project.write("d.bin", [1, 0, 0, 0]);
    assert!(
        refusal(
            "[test]\narg_in: in buffer int[1] 1\narg_in: out buffer int[1] file d.bin\n\
        arg_out: out buffer int[1] file ./d.bin",
            adding,
            ""
        )
        .contains("is an input too")
    );
    assert!(
        refusal(
            &format!("[config]\nmatrix: V = 1 2\n{}", case(0, "${V}", "int[1] 2")),
            STORE,
            "--exclude V=2"
        )
        .contains("disagree")
    );
    assert!(
        refusal(
            "[config]\nmatrix: V = 0 2\n[test]\narg_in: 1 buffer int[1] ${V}\n\
             arg_out: 0 buffer int[1] 7",
            MOODY,
            ""
        )
        .contains("gave no values")
    );
}
