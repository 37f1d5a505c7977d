//! Data files, references and several launches.

use crate::support::*;
use kernlit::Status::*;

pub fn npy(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{{'descr': '{descr}', 'fortran_order': {}, 'shape': {shape}, }}\n",
        if is_fortran { "True" } else { "False" }
    );
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

#[test]
fn a_data_file_is_converted_where_that_is_clear_and_refused_elsewhere() {
    let project = Project::new();
    let little = [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0];
    project
        .write("raw.bin", little)
        .write("short.bin", &little[..11])
        .write("plain.npy", npy("<i2", false, "(6,)", &little));
    project.write(
        "big.npy",
        npy(">i2", false, "(6,)", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6]),
    );
    project.write(
        "fortran.npy",
        npy("<i2", true, "(2, 3)", &[1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6, 0]),
    );
    project
        .write("half.npy", npy("<f2", false, "(6,)", &little))
        .write("cut.npy", npy("<i2", false, "(6,)", &little[..4]));
    project
        .write("long.npy", npy("<i2", false, "(7,)", &little))
        .write("junk.npy", "junk");
    project.write(
        "vast.npy",
        npy("<i2", false, "(4294967296, 4294967296, 2)", &little),
    );
    let from = |ty: &str, file: &str| {
        format!(
            "arg_in: at long -1000\narg_in: value int 0\narg_in: out buffer {ty} file {file}\n\
             arg_out: out buffer {ty} 1 2 3 4 5 6"
        )
    };
    let six = |file| from("short[6]", file);
    assert_cases(
        &project,
        "",
        STORE,
        &[
            (&six("raw.bin"), Pass, ""),
            (&six("big.npy"), Pass, ""),
            (&six("fortran.npy"), Pass, ""),
            (&from("short3[2]", "plain.npy"), Pass, ""),
            (&six("absent.npy"), Error, "absent.npy: cannot read"),
            (
                &six("short.bin"),
                Error,
                "11 bytes of data, but short[6] takes 12",
            ),
            (&six("cut.npy"), Error, "4 bytes of data"),
            (&six("half.npy"), Error, "'<f2', but short needs '<i2'"),
            (&six("long.npy"), Error, "7 values"),
            (&six("junk.npy"), Error, "no .npy file"),
            (&six("vast.npy"), Error, "its header is impossible"),
        ],
    );
}

#[test]
fn a_reference_runs_on_copies_and_must_write_everything() {
    let source = "kernel void twice(global int *x, global int *y) { x[0] *= 2; y[0] = x[0]; \
        y[1] = 0xa5c3a5c3; }\n\
        kernel void same(global int *x, global int *y) { x[0] += x[0]; y[0] = x[0]; \
        y[1] = 0xa5c3a5c3; }\n\
        kernel void lazy(global int *x, global int *y) { y[0] = 1; }\n\
        kernel void other(global int *x, int y) {}";
    let against = |name: &str| {
        format!(
            "arg_in: x buffer int[1] 3\narg_out: x buffer int[1] reference {name}\n\
             arg_out: y buffer int[2] reference {name}"
        )
    };
    assert_cases(
        &Project::new(),
        "[config]\nkernel_name: twice",
        source,
        &[
            (&against("same"), Pass, ""),
            (
                "buffer: x int[1] 3\nbuffer: y int[2]\narg_out: x @x reference same\n\
                 arg_out: y @y reference same",
                Pass,
                "",
            ),
            (
                &format!("kernel_name: lazy\n{}", against("same")),
                Fail,
                "x[0]: expected 6, got 3",
            ),
            (&against("lazy"), Error, "unwritten, the first in y[1]"),
            (&against("twice"), Error, "its own reference"),
            (&against("other"), Error, "same parameters"),
            (&against("absent"), Error, "no kernel `absent`"),
        ],
    );
}

#[test]
fn a_reference_that_shares_a_kernel_s_bad_read_does_not_vouch_for_it() {
    let kernel = |name: &str| {
        format!(
            "kernel void {name}(global int *x, global int *y, int at, int keeps) {{ \
             *y = keeps * *y + x[at]; }}\n"
        )
    };
    let case = |at: u8, keeps: u8| {
        format!(
            "arg_in: x buffer int[1] 3\narg_in: at int {at}\narg_in: keeps int {keeps}\n\
             arg_out: y buffer int[1] reference twin"
        )
    };
    assert_cases(
        &Project::new(),
        "[config]\nkernel_name: tested",
        &(kernel("tested") + &kernel("twin")),
        &[
            (&case(0, 0), Pass, ""),
            (&case(0, 1), Error, "the reference `twin` depends on memory"),
            (&case(1, 0), Error, "the reference `twin` depends on memory"),
        ],
    );
}

#[test]
fn launches_share_named_buffers_and_stop_at_the_first_failure() {
    let launch = |at: i64, value: &str, expected: &str| {
        format!(
            "[launch]\narg_in: at long {at}\narg_in: value int {value}\n\
             arg_out: out @b {expected}\n"
        )
    };
    let case = |launches: &[String]| format!("buffer: b int[2]\n{}", launches.concat());
    assert_cases(
        &Project::new(),
        "",
        STORE,
        &[
            (
                &case(&[
                    launch(0, "4", "4 _"),
                    launch(1, "(out[0] + 1)", "4 5"),
                    launch(0, "4", "unchanged"),
                ]),
                Pass,
                "",
            ),
            (
                &case(&[launch(0, "4", ""), launch(0, "5", "5 0")]),
                Fail,
                "out[1]: expected 0, never written",
            ),
            (
                &case(&[launch(0, "4", "5 _"), launch(1 << 44, "0", "")]),
                Fail,
                "expected 5, got 4",
            ),
            (
                &case(&[
                    launch(0, "4", ""),
                    launch(1, "4", ""),
                    launch(0, "9", "unchanged"),
                ]),
                Fail,
                "expected 4, got 9",
            ),
            (
                "arg_in: at long 0\narg_in: value int 0\narg_out: out buffer int[1] unchanged",
                Error,
                "needs an `arg_in`",
            ),
        ],
    );
}

#[test]
fn text_data_is_read_as_numbers_even_if_its_size_fits_as_bytes() {
    let project = Project::new();
    project
        .write("in.csv", "1.0\n2.0\n3.0\n4.0\n")
        .write("out.tsv", "x\ty\r\n2\t4\r\n6\t8\r\n")
        .write("typo.txt", "2 4\n6 B\n");
    let kernel = |name: &str, value: &str| {
        format!(
            "kernel void {name}(global float *a, global float *o) \
             {{ int i = get_global_id(0); o[i] = {value}; }}\n"
        )
    };
    let case = |name: &str, file: &str| {
        format!(
            "kernel_name: {name}\nglobal_size: 4\narg_in: a buffer float[4] file in.csv\n\
             arg_out: o buffer float2[2] file {file}"
        )
    };
    assert_cases(
        &project,
        "",
        &(kernel("twice", "2 * a[i]") + &kernel("planted", "2 + a[i]")),
        &[
            (&case("twice", "out.tsv"), Pass, ""),
            (&case("planted", "out.tsv"), Fail, "3.0"),
            (&case("twice", "typo.txt"), Error, "typo.txt: line 2: `B`"),
        ],
    );
}

#[test]
fn spec_ulp_counts_from_all_the_digits_of_text_data() {
    let project = Project::new();
    // This lies 0.4 ULP above 1, so the next float is 0.6 ULP from it.
    project.write("exact.txt", "1.0000000476837158\n");
    let case = |ulps: &str| {
        format!(
            "arg_in: at long 0\narg_in: value int 0x3f800001\n\
             arg_out: out buffer float[1] file exact.txt tolerance {ulps} spec_ulp"
        )
    };
    let rows = [(&*case("0.7"), Pass, ""), (&*case("0.5"), Fail, "")];
    assert_cases(&project, "", STORE, &rows);
}
