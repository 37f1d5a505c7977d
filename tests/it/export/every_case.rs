//! Each case of `tests/cl` that passes does so as a C program, and fails with a planted bug.

use super::*;
use std::path::Path;

/// For each file, changes to its source with which all of its cases fail.
#[rustfmt::skip]
const BUGS: &[(&str, &[(&str, &str)])] = &[
    ("basics/add.cl", &[("a[i] + b", "a[i] - b")]),
    ("basics/images.cl", &[("- 1 - at.x", "- 1"), ("(2, 1, 2, 0)", "(2, 1, 1, 0)")]),
    ("basics/pointers.cl", &[("- 1 - i]", "- i]")]),
    ("basics/printf.cl", &[("base + ", "base - ")]),
    ("basics/requirements.cl", &[("*x *= *x", "*x *= (int)*x"), ("1.0 / 3.0", "1.0f / 3.0f")]),
    ("basics/tolerances.cl", &[("sqrt(x[get_global_id(0)])", "x[get_global_id(0)] / 2 + 1e-20f")]),
    ("basics/types.cl", &[
        ("= small", "= (uchar)small"), (".yzx", ".zyx"), (".s76543210", ".s76543201"),
        ("half_rte", "half_rtp"), ("+= 1", "+= 2"),
    ]),
    ("build/includes.cl", &[("\n#include", "\n#undef GAIN\n#define GAIN 3\n#include")]),
    ("build/inline_source.program_test", &[("*out = 5", "out[1] = 5")]),
    ("build/must_build.cl", &[("{}", "{ nonsense }")]),
    ("build/must_not_build.cl", &[("constant int", "global int")]),
    ("build/source_file.program_test", &[("GAIN", "(GAIN + 1)")]),
    ("cookbook/blur.cl", &[("dx <= 1", "dx < 1")]),
    ("cookbook/distances.cl", &[("nearest + 1", "nearest + 2")]),
    ("cookbook/histogram.cl", &[("own[bin] = 0;", "own[bin % 15] = 0;")]),
    ("cookbook/matrix_product.cl", &[("sum += of_a", "sum -= of_a")]),
    ("cookbook/nbody.cl", &[("distance * distance * distance", "distance * distance")]),
    ("cookbook/quantised_product.cl", &[("level - 8", "level - 7")]),
    ("cookbook/reduction.cl", &[("= scratch[0]", "= scratch[0] + 1")]),
    ("cookbook/scan.cl", &[("out[at] += in[at] + ", "out[at] += ")]),
    ("cookbook/sha256.cl", &[("0x428a2f98", "0x428a2f99")]),
    ("cookbook/sort.cl", &[("pass < count", "pass < count / 2")]),
    ("data/everything.cl", &[("k < 3", "k < 2")]),
    ("data/sources.cl", &[("= from[get_global_id(0)]", "= from[0]"), ("% 2 == 1", "% 2 == 0")]),
    ("sizes/chosen.cl", &[("get_group_id(0)", "get_local_id(0)")]),
    ("sizes/fixed.cl", &[("] = id;", "] = id.yx;")]),
];

/// Returns how many cases it has exported.
fn check_folder(folder: &str, headers: &Headers) -> usize {
    let (project, root) = (Project::new(), Path::new(REPOSITORY).join("tests/cl"));
    let copy = format!("cp -R '{}' .", root.join(folder).display());
    project.shell(&copy).expect(0, "");
    let listing = project.kernlit(&format!("list {folder} --json")).text;
    let listing: serde_json::Value = serde_json::from_str(&listing).unwrap();
    let mut count = 0;
    for test in listing["tests"].as_array().unwrap() {
        let (mut id, file) = (test["id"].as_str().unwrap().to_owned(), &test["file"]);
        if test["is_swept"] == true {
            id += if folder == "sizes" {
                " [local=32]"
            } else {
                " [local=16]"
            };
        }
        // PoCL lacks what these need.
        if id.contains("skip") || id.contains("SPIR-V") {
            continue;
        }
        export(&project, &id, "--trials 1", headers);
        run_exported(&project).expect(0, "OK");
        let (_, bugs) = BUGS.iter().find(|(name, _)| file == name).expect(&id);
        for (right, wrong) in *bugs {
            edit(&project, "out/program.cl", right, wrong);
        }
        let (code, words) = match id.as_str() {
            "build/must_build.cl" => (2, "nonsense"),
            _ => (1, "FAILED"),
        };
        run_exported(&project).expect(code, words);
        count += 1;
    }
    count
}

#[test]
fn of_the_basics(headers: Headers) {
    assert!(check_folder("basics", &headers) >= 19);
}

#[test]
fn of_the_cookbook(headers: Headers) {
    assert!(check_folder("cookbook", &headers) >= 18);
}

#[test]
fn of_builds_data_and_sizes(headers: Headers) {
    let counts = ["build", "data", "sizes"].map(|folder| check_folder(folder, &headers));
    assert!(counts.iter().sum::<usize>() >= 17, "{counts:?}");
}

#[test]
fn spirv_and_non_uniform_groups_run_where_a_device_has_them(headers: Headers, intel: Intel) {
    let project = Project::on(&[&intel]);
    for id in [
        "build/spirv.program_test",
        "sizes/chosen.cl::a last group that is smaller, or else a skip",
    ] {
        export(
            &project,
            &format!("{REPOSITORY}/tests/cl/{id}"),
            "",
            &headers,
        );
        run_exported(&project).expect(0, "OK");
        let on_pocl = Project::new()
            .command_for(project.path("out/test"))
            .output();
        Said::from(on_pocl.unwrap()).expect(2, "CANNOT RUN");
    }
}
