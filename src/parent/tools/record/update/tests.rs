use super::*;
use kernlit_parser::Source;

const OLD: &str = "file data/00000000000000aa.bin";
const NEW: &str = "file data/00000000000000bb.bin";

fn test(cases: &str) -> String {
    format!("/*!\n[config]\nprogram_source_file: sources/k.clc\n{cases}!*/\n")
}

fn case(name: &str, lines: &str) -> String {
    format!("\n[test]\nname: {name}\nkernel_name: k\n{lines}\n")
}

/// The merged text, and the summary. Without a `base`, that is guessed.
fn merged(base: Option<&str>, edited: &str, new: &str) -> (String, String) {
    let (edited, new, mut changes) = (
        Sheet::of_text(edited),
        Sheet::of_text(new),
        Changes::default(),
    );
    let merging = Merging {
        file: "k.cl",
        base: &base.map_or_else(
            || guess_base(&edited, Some(&new), &is_named_as_stored),
            Sheet::of_text,
        ),
        edited: &edited,
        new: &new,
        is_frozen: true,
        is_copy: &is_named_as_stored,
        settled_kernels: &["k".into()].into(),
    };
    (merging.merge(&mut changes).sheet.text(), changes.summary())
}

fn one_case(lines: &str) -> String {
    test(&case(
        "k, launch 1",
        &lines.replace("OLD", OLD).replace("NEW", NEW),
    ))
}

#[test]
fn each_part_of_a_line_comes_from_the_side_that_changed_it() {
    let y = |rest: &str| one_case(&rest.replace("Y", "arg_out: y buffer"));
    let table =
        "buffer: y_after float[99] OLD\nY float[99] expr i < 9 ? initial(y_after)[i] : unwritten";
    // The base, the edited text, the new one, and the result.
    for row in [
        [
            "Y int[2] 1 2",
            "Y int[2] 1 2 # why",
            "Y int[2] 3 4",
            "Y int[2] 3 4    # why",
        ],
        [
            "Y int[2] 1 2",
            "Y int[2] 5 6",
            "Y int[2] 1 2",
            "Y int[2] 5 6",
        ],
        [
            "Y int[2] 1 2",
            "Y int[2] 5 6",
            "Y int[2] 3 4",
            "Y int[2] 3 4",
        ],
        [
            "Y int[99] OLD",
            "Y int[99] NEW",
            "Y int[99] OLD",
            "Y int[99] OLD",
        ],
        [
            "Y int[99] OLD",
            "Y int[ 99 ] OLD",
            "Y int[99] NEW",
            "Y int[99] NEW",
        ],
        [
            "Y float[99] OLD tolerance 1e-4 rel",
            "Y float[99] OLD tolerance 1e-3 rel",
            "Y float[99] NEW tolerance 4e-6 rel",
            "# was: Y float[99] OLD tolerance 1e-3 rel\nY float[99] NEW tolerance 4e-6 rel",
        ],
        [
            table,
            &table.replace("unwritten", "_"),
            &table.replace("< 9", "< 20"),
            &table.replace("< 9", "< 20").replace("unwritten", "_"),
        ],
        [
            table,
            &table.replace("unwritten", "_"),
            "Y float[99] NEW",
            "# was: Y float[99] expr i < 9 ? initial(y_after)[i] : _\nY float[99] NEW",
        ],
        [
            "Y int[2] 1 2",
            "Y int[2] 1 _",
            "Y int[2] 3 4",
            "Y int[2] 3 _",
        ],
        [
            "Y int[2] repeat 1",
            "Y int[2] repeat _",
            "Y int[99] NEW",
            "Y int[99] repeat _",
        ],
        [
            "Y int[4] 1 2 3 4",
            "Y int[4] expr i + 1",
            "Y int[4] 1 2 3 5",
            "Y int[4] expr i + 1",
        ],
        [
            "Y int[99] OLD",
            "Y int[99] file mine.csv",
            "Y int[99] NEW",
            "Y int[99] file mine.csv",
        ],
        ["Y int[99] OLD", "", "Y int[99] NEW", ""],
        [
            "Y uchar[400] OLD",
            "Y float[100] OLD tolerance 2 ulp",
            "Y uchar[400] NEW",
            "Y float[100] NEW tolerance 2 ulp",
        ],
        [
            "Y float[99] OLD tolerance 1e-4 rel",
            "Y float[99] OLD tolerance 1e-4 rel unordered",
            "Y float[99] NEW tolerance 2e-5 rel",
            "Y float[99] NEW tolerance 2e-5 rel unordered",
        ],
        [
            "Y float[99] OLD tolerance 5e-3",
            "Y float[99] OLD tolerance 0.1",
            "Y float[99] NEW tolerance 5e-9",
            "# was: Y float[99] OLD tolerance 0.1\nY float[99] NEW tolerance 5e-9",
        ],
        [
            "Y float[99] OLD",
            "Y float[99] OLD tolerance 2 ulp",
            "arg_out: z buffer float[99] NEW",
            "arg_out: z buffer float[99] NEW tolerance 2 ulp",
        ],
        [
            table,
            "Y float[99] expr i",
            &table.replace("OLD", "NEW"),
            "Y float[99] expr i",
        ],
        [table, table, "Y float[99] NEW", "Y float[99] NEW"],
        [
            "arg_out: y image r8 99 OLD tolerance 1",
            "arg_out: y image r8 99 OLD tolerance 2",
            "arg_out: y image r8 98 NEW tolerance 1",
            "arg_out: y image r8 98 NEW tolerance 2",
        ],
        [
            "allow: checks-nothing",
            "allow: races checks-nothing",
            "",
            "allow: races",
        ],
        [
            "# one\n# two",
            "# one\n# mine\n# two",
            "# two\n# three",
            "# mine\n# two\n# three",
        ],
        [
            "local_size: 4",
            "local_size: max",
            "local_size: 4",
            "local_size: max",
        ],
        [
            "local_size: 4",
            "local_size: max",
            "local_size: 8",
            "# was: local_size: max\nlocal_size: 8",
        ],
        [
            "build_options: -DA=1 -w",
            "build_options: -DA=1 -w -DB",
            "build_options: -DA=2 -w",
            "build_options: -DA=2 -w -DB",
        ],
    ] {
        let [base, edited, new, wanted] = row.map(y);
        let without_gaps = |text: &str| text.replace("\n\n", "\n");
        assert_eq!(
            without_gaps(&merged(Some(&base), &edited, &new).0),
            without_gaps(&wanted),
            "{row:?}"
        );
    }
}

#[test]
fn a_case_is_known_by_its_inputs_and_then_by_its_name() {
    let launch = |name: &str, x: u32, y: u32| {
        case(
            name,
            &format!("arg_in:  x int {x}\narg_out: y buffer int[1] {y}"),
        )
    };
    let base = test(
        &[1, 2, 3, 4, 5]
            .map(|x| launch(&format!("k, launch {x}"), x, x))
            .concat(),
    );
    let edited = [
        launch("mine", 1, 1),
        launch("k, launch 2", 22, 22),
        launch("k, launch 4", 4, 4) + "tags: dear\n",
        launch("k, launch 5", 5, 5),
    ];
    let new = [
        launch("k, launch 1", 0, 0),
        launch("k, launch 2", 1, 10),
        launch("k, launch 3", 2, 20),
        launch("k, launch 4", 3, 30),
    ];
    let (text, summary) = merged(Some(&base), &test(&edited.concat()), &test(&new.concat()));
    assert_eq!(
        text,
        test(&[&*new[0], &launch("mine", 1, 10), &edited[1], &edited[2]].concat())
    );
    for words in [
        "since you gave it other inputs:\n    k.cl::k, launch 2\n",
        "delete it if its kernel is gone:\n    k.cl::k, launch 4\n",
        "since you deleted it:\n    k.cl::k, launch 4\n",
    ] {
        assert!(summary.contains(words), "{summary}");
    }
}

#[test]
fn without_a_base_all_that_the_recorder_would_not_write_is_kept() {
    let output =
        |data: &str, bounds: &str| format!("arg_out: y buffer float[99] {data} tolerance {bounds}");
    let (recorded, later) = ("1e-4 rel tolerance 5e-3", "1e-4 rel tolerance 7e-3");
    for [edited, new, wanted] in [
        [
            "arg_in: g float 9.0",
            "arg_in: g float 2.0",
            "# was: arg_in: g float 9.0\narg_in: g float 2.0",
        ]
        .map(String::from),
        [
            "arg_in: x buffer int[1] random",
            "arg_in: x buffer int[1] 2",
            "arg_in: x buffer int[1] random",
        ]
        .map(String::from),
        ["build_options: -DG=2", "", "# was: build_options: -DG=2"].map(String::from),
        [
            output("OLD", recorded),
            output("OLD", "2e-6 rel"),
            output("OLD", "2e-6 rel"),
        ],
        [
            output("OLD", "1e-6 rel"),
            output("NEW", later),
            output("NEW", "1e-6 rel"),
        ],
        [
            output("OLD", recorded),
            output("NEW", later),
            output("NEW", later),
        ],
        [
            output("OLD", "1e-2 rel"),
            output("NEW", later),
            output("NEW", "1e-2 rel"),
        ],
        [
            output("OLD", later),
            output("OLD", recorded),
            output("OLD", later),
        ],
        [
            output("expr i", "1 ulp"),
            output("NEW", later),
            output("expr i", "1 ulp"),
        ],
        [
            "# this launch changed no output\n# mine".into(),
            "# other".into(),
            "# other\n# mine".into(),
        ],
    ] {
        assert_eq!(
            merged(None, &one_case(&edited), &one_case(&new)).0,
            one_case(&wanted)
        );
    }
}

#[test]
fn a_file_keeps_its_line_ends_its_margin_and_its_code() {
    let (base, new) = (
        one_case("arg_out: y buffer int[2] 1 2"),
        one_case("arg_out: y buffer int[2] 3 \\\n    4"),
    );
    let styles: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("// Caf\u{e9}\n{text}int own;"),
        |text| {
            text.trim_end()
                .replace('\n', "\n * ")
                .replace("* \n", "*\n")
        },
    ];
    for style in styles {
        assert_eq!(Sheet::read(&Source::new(style(&base))).text(), style(&base));
        assert_eq!(merged(Some(&base), &style(&base), &new).0, style(&new));
    }
}

#[test]
fn the_program_follows_the_recording_unless_the_user_has_named_another() {
    let (base, source) = (one_case(""), "program_source_file: sources/k.clc");
    for (edited, wanted) in [
        (
            "program_source_file: sources/k-3.clc",
            "# was: program_source_file: sources/k-3.clc\nprogram_source_file: sources/k-2.clc",
        ),
        (
            "sources: sources/k.clc helper.cl",
            "sources: sources/k-2.clc helper.cl",
        ),
        (
            "program_source_file: ../k.cl",
            "program_source_file: ../k.cl",
        ),
    ] {
        let (text, _) = merged(
            Some(&base),
            &base.replace(source, edited),
            &base.replace("k.clc", "k-2.clc"),
        );
        assert_eq!(text, base.replace(source, wanted));
    }
}
