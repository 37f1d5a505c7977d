//! Numbers and requirements as people type them.

use crate::support::*;
use kernlit_parser::WarningKind::*;
use kernlit_parser::{parse_global_size, parse_local_size};

#[test]
fn a_thousands_separator_is_refused_wherever_numbers_are_read() {
    for line in [
        "global_size: %",
        "global_size: %, 2",
        "global_size: 10x%",
        "global_size: (max(2, %))",
        "global_offset: %",
        "local_size: sweep 512, %, 2048",
        "buffer: b int[4] repeat %",
        "buffer: b int[4] repeat 512,%",
        "arg_in: a int %",
        "arg_in: a buffer int[%] repeat 1",
        "arg_in: a buffer int[2] 7 -%",
        "arg_in: a buffer float[4] repeat %.5",
        "arg_in: a buffer int[4] random range 0 %",
        "arg_in: a buffer int[4] expr min(i, %)",
        "arg_in: file buffer int[4] repeat %",
    ] {
        let lines = format!("[test]\nCHECK\n{line}");
        assert_refuses("`1,024` is ambiguous", &lines, "1,024", "1024");
    }
    let matrix = "[config]\nmatrix: N = 512 %\n[test]\nCHECK\nglobal_size: ${N}";
    assert_refuses(
        "write `1024` for one number, or `1, 24`",
        matrix,
        "1,024",
        "1024",
    );
}

#[test]
fn the_digits_tell_a_size_from_a_list_of_sizes() {
    let size = "[test]\nCHECK\nglobal_size: %";
    for (slip, twin) in [
        ("1,048,576", "1, 48, 576"),
        ("1 024", "1 24"),
        ("1, 024", "1, 24"),
        ("10\u{202f}000", "010 010"),
        ("16,1,024", "640,480"),
    ] {
        assert_refuses("is ambiguous", size, slip, twin);
        assert!(parse_global_size(slip).is_err() && parse_local_size(slip).is_err());
        assert!(parse_global_size(twin).is_ok() && parse_local_size(twin).is_ok());
    }
    for (slip, twin) in [
        ("1,500", "1, 500"),
        ("32,768", "16,128"),
        ("262,144", "256,256"),
    ] {
        assert_warns(ThousandsSeparator, size, slip, twin);
        assert!(parse_global_size(slip).is_ok());
    }
    assert!(parse_local_size("sweep 96,192").is_ok());
}

#[test]
fn a_list_that_nobody_could_misread_is_read() {
    let input = "[test]\nCHECK\narg_in: in buffer %";
    for data in [
        "int[2] 16,384",
        "int[3] 1,200,300",
        "int[3] 1,2,010",
        "int[2] 0x10,010",
        "int[4] repeat 255 000",
        "float[4] repeat 0.5,100",
        "int[4] repeat 0x10,010",
        "char[8] text \"1,000\"",
        "char[8] file rows-1,000.bin",
        "char[3] hex 10,000f",
    ] {
        assert_eq!(kinds(header(&input.replace('%', data))), [], "{data}");
    }
    let (slip, twin) = ("int[4] repeat 1,500", "int[4] repeat 100,200");
    assert_warns(ThousandsSeparator, input, slip, twin);
}

#[test]
fn quotes_are_no_part_of_a_listed_name() {
    let names = "\"cl_a cl_b\", 'cl_c' “cl_d”";
    let file = header(&format!(
        "[config]\nrequire_device_extensions: {names}\ntags: {names}"
    ));
    let settings = &file.unwrap().variants[0].config.defaults;
    for list in [&settings.device_extensions, &settings.tags] {
        assert_eq!(list[..], ["cl_a", "cl_b", "cl_c", "cl_d"]);
    }
}

#[test]
fn a_requirement_that_no_device_can_meet_draws_a_warning() {
    let extensions = "[config]\nrequire_device_extensions: %";
    for slip in [
        "fp64",
        "cl-khr-fp64",
        "cl_khr_fp64;",
        "cl_khr_fp64 and cl_khr_fp16",
        "cl_khr_fp64 // doubles",
        "__opencl_c_fp64",
    ] {
        assert_warns(AlwaysSkipped, extensions, slip, "cl_khr_fp64");
    }
    let features = "[config]\nmatrix: F = fp64 fp16\nrequire_device_features: ${F} %";
    assert_warns(AlwaysSkipped, features, "cl_khr_fp64", "3d_image_writes");
}

#[test]
fn letter_case_never_makes_a_pattern_miss_a_device() {
    for pattern in ["PTHREAD", "'pthread'", "^[^A-Z]+-"] {
        let file = header(&format!("[config]\ndevice_regex: {pattern}")).unwrap();
        let regex = file.variants[0].config.device.device_regex.as_ref();
        assert!(regex.unwrap().is_match("pthread-Xeon"), "{pattern}");
    }
}
