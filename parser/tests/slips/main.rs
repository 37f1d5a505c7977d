//! Plants slips in headers, and checks that each is reported and that its corrected twin is not.

mod exploration;
mod support;
mod typed;

use kernlit_parser::FileKind;
use kernlit_parser::WarningKind::*;
use support::*;

#[test]
fn a_header_on_one_line_is_refused() {
    for (text, words) in [
        ("/*! [test] CHECK !*/", "a line of their own"),
        (
            "/*! [config] name: a [test] CHECK !*/",
            "a line of their own",
        ),
        ("/*! Adds one. [TEST] CHECK !*/", "expected `key: value`"),
        ("/*! [test] CHECK */", "must end with `!*/`"),
    ] {
        let mistakes = parsed(text, FileKind::Source).unwrap_err();
        assert!(mistakes.contains(words), "{mistakes}");
    }
}

#[test]
fn a_check_in_any_comment_but_the_header_draws_a_warning() {
    for text in [
        "/* [test] CHECK */",
        "/*\n * CHECK\n */",
        "// [test]\n// CHECK",
        "//! expect_build_fail: true",
        "// [config]\n//\n// kernel_name: k",
        "/*!\n# [test]\n# CHECK\n!*/",
        "/*!\ntest\narg_out = out buffer int[1] 1\n!*/",
        "// [test]",
        "int x;\r\n  // [test]\r\n  // Adds two numbers.",
        "#if 0\n[test]\n# Adds two numbers.\nCHECK\n#endif",
        "[Test]  # one\rname: a\rCHECK\r[program source]",
        "/*!\n[config]\n!*/\n#if 0\n[test]\nCHECK\n#endif",
        "/*!\n[test]\nCHECK\n!*/ /*!\n[test]\nCHECK\n!*/",
    ] {
        assert_eq!(
            kinds(parsed(text, FileKind::Source)),
            [IgnoredHeader],
            "{text}"
        );
    }
    for prose in [
        "//! [test]",
        "/* out[test] name: a */",
        "// See arg_out: it checks",
        "//",
        "int x = first ?\n  arg_out : 0;",
        "x = table\n  [test];\nreturn x;",
        "/*! local_size is 64 !*/",
        "// [test] sections are in another file.",
    ] {
        assert_eq!(kinds(parsed(prose, FileKind::Source)), [], "{prose}");
    }
    for program in ["/*!\n[test]\nCHECK\n!*/", "int x;\n[test]\nCHECK"] {
        let inline = format!("[test]\nCHECK\n[program source]\n{program}");
        assert_eq!(kinds(parsed(&inline, FileKind::Header)), [IgnoredHeader]);
    }
}

#[test]
fn what_is_left_of_a_case_draws_a_warning_if_only_the_build_is_tested() {
    for rest in ["# [test]\n# CHECK", "#CHECK", "[struct s]\nfield: a int"] {
        let lines = format!("[config]\n{rest}\n%");
        assert_warns(NothingRuns, &lines, "", "[test]\nCHECK");
    }
}

#[test]
fn a_line_that_another_key_swallows_is_reported() {
    for key in [
        "name: a",
        "tags: a",
        "expect_stdout: a",
        "require_device_features: a",
    ] {
        for line in ["CHECK", "[test]\nCHECK", "global_size: 64\nCHECK"] {
            let lines = format!("[test]\narg_out: b buffer int[1] 1\n{key} %\n{line}");
            assert_refuses("the `\\` above makes this line a part of", &lines, "\\", "");
        }
        assert_warns(
            SwallowedKey,
            &format!("[test]\nCHECK\n{key} %\ntimeout: 1s"),
            "\\",
            "",
        );
        let lines = format!("[test]\nCHECK\n{key}%expect_stdout: b");
        assert_warns(SwallowedKey, &lines, " ", "\n");
    }
    assert_eq!(kinds(header("[test]\nexpect_stdout: \"a arg_out: b\"")), []);
}

#[test]
fn an_arg_out_that_every_launch_replaces_draws_a_warning() {
    let lines = "[test]\nCHECK\n[launch]\nCHECK\n[launch]\n%";
    assert_warns(ReplacedCheck, lines, CHECK, "");
    assert_warns(
        ReplacedCheck,
        lines,
        "arg_out: 0 buffer int[1] 2",
        "arg_out: b buffer int[1] 2",
    );
    let lines = "[test]\nbuffer: b int[1]\narg_out: 0 @b %\n[launch]\narg_out: 0 @b 2";
    assert_warns(ReplacedCheck, lines, "1", "");
}

#[test]
fn a_comment_that_may_cut_an_expectation_short_draws_a_warning() {
    assert_warns(
        CommentInValue,
        "[test]\nexpect_stdout: %",
        "item#1",
        "\"item#1\"",
    );
    assert_warns(
        CommentInValue,
        "[test]\nexpect_stdout: %",
        "item #1",
        "item # the first",
    );
    assert_warns(
        CommentInValue,
        "[config]\nexpect_build_log: a %error",
        "#",
        "\\x23",
    );
}

#[test]
fn keys_that_test_less_than_they_seem_to_draw_a_warning() {
    assert_warns(
        ChecksNothing,
        "[config]\nexpect_build_log: %",
        "unused|",
        "\\A\\z",
    );
    for key in ["kernel_name: k", "global_size: 4", "expect_test_fail: true"] {
        assert_warns(
            NothingRuns,
            &format!("[config]\n{key}\n%"),
            "",
            "[test]\nCHECK",
        );
    }
    let lines = "[config]\nmatrix: T = int float\n%\n[test]\nname: ${T}\nCHECK";
    assert_warns(
        UnusedMatrix,
        lines,
        "build_options: -DT=$T",
        "build_options: -DT=${T}",
    );
    assert_warns(
        UnusedSize,
        "[test]\nglobal_size: 4 3\ndimensions: %\nCHECK",
        "1",
        "2",
    );
}

#[test]
fn data_that_is_not_what_it_seems_draws_a_warning() {
    let input = "[test]\nCHECK\narg_in: in buffer %";
    assert_warns(
        UnusedValues,
        input,
        "int2[1] repeat 1 2 3",
        "int2[2] repeat 1 2 3",
    );
    assert_warns(
        ConstantRandom,
        input,
        "int[4] random range 0 1",
        "float[4] random range 0 1",
    );
    assert_warns(LiteralTooWide, input, "char[1] 128", "char[1] 127");
    assert_warns(NoEffect, input, "int[1] 1 unordered", "int[1] 1");
}

#[test]
fn a_warning_about_a_line_of_a_case_belongs_to_that_case() {
    let file = header("[test]\nCHECK\n[test]\nglobal_size: 1,500\nCHECK\n[test]\nCHECK").unwrap();
    let cases = &file.variants[0].cases;
    let counts: Vec<_> = cases.iter().map(|case| case.warnings.len()).collect();
    assert_eq!(counts, [0, 1, 0]);
}

#[test]
fn many_warnings_of_one_kind_do_not_hide_one_of_another() {
    let text = "// CHECK\n".repeat(50) + "/*!\n[config]\nmatrix: N = 1 2\n!*/";
    let found = kinds(parsed(&text, FileKind::Source));
    assert_eq!((found.len(), found.last()), (11, Some(&UnusedMatrix)));
}

#[test]
fn a_case_adds_to_each_list_of_config() {
    let lists = |word: &str, warning: &str| {
        format!(
            "tags: {word}\nexpect_stdout: {word}\nexpect_stdout: both\nallow: {warning}\n\
             require_device_extensions: {word}\nrequire_platform_extensions: {word}\n\
             require_device_features: {word}"
        )
    };
    let (of_file, of_case) = (lists("a", "no-guards"), lists("b", "No-Effect, no-guards"));
    let file = header(&format!("[config]\n{of_file}\n[test]\n{of_case}\n[test]")).unwrap();
    let [own, plain] = [0, 1].map(|index| &file.variants[0].cases[index].settings);
    for list in [
        &own.tags,
        &own.device_extensions,
        &own.platform_extensions,
        &own.device_features,
    ] {
        assert_eq!(list[..], ["a", "b"]);
    }
    let printed: Vec<_> = own.expect_stdout.iter().map(|line| &line.value).collect();
    assert_eq!(printed, ["a", "both", "b"]);
    assert_eq!(own.allowed_warnings[..], [NoGuards, NoEffect]);
    assert_eq!(plain.tags[..], ["a"]);
}

#[test]
fn inherited_lists_cannot_fill_the_memory() {
    let cases = "[test]\ntags: b\n".repeat(300);
    let mistakes = header(&format!("[config]\ntags: {}\n{cases}", "a".repeat(1 << 20)));
    assert!(mistakes.is_err_and(|text| text.contains("past the limit of 256 MiB")));
}

#[test]
fn allow_takes_only_the_names_of_warnings() {
    let lines = "[config]\nallow: %";
    assert_refuses("did you mean `no-guards`?", lines, "no_guard", "no-guards");
    assert_refuses(
        "ambiguous-name, checks-nothing, ",
        lines,
        "all",
        "no-guards no-effect",
    );
    assert_refuses("expected the name of a warning", lines, "", "no-guards,");
}

#[test]
fn allow_takes_names_for_a_check_and_adds_those_of_the_file() {
    use kernlit_parser::Check::{Arith, Bounds, Races};
    let lines = "[config]\nallow: races(a)\n[test]\nCHECK\n\
                 allow: bounds( a,größe ), no-guards RACES (b c)\nallow: arith no-effect\n\
                 [test]\nCHECK";
    let file = header(lines).unwrap();
    let [own, other] = [0, 1].map(|index| &file.variants[0].cases[index].settings);
    for (check, name) in [(Races, "b"), (Races, "c"), (Bounds, "a"), (Bounds, "größe")] {
        assert!(own.accepts(check, name) && !other.accepts(check, name));
    }
    assert!(own.accepts(Races, "a") && other.accepts(Races, "a"));
    assert!(own.accepts(Arith, "any") && !own.accepts(Races, "größe"));
    assert_eq!(own.allowed_warnings[..], [NoGuards, NoEffect]);
}

#[test]
fn a_malformed_acceptance_is_refused_at_its_place() {
    for (slip, words, column) in [
        ("races()", "expected a name from the program", 14),
        ("races(a", "or `)`, but the line ends", 15),
        ("races(a[0])", "expected another name or `)`", 15),
        ("races(a))", "expected the name of a warning or a check", 16),
        ("race(a)", "did you mean `races`?", 8),
        ("everything(a)", "use one of bounds, align", 8),
        ("same-value-race(a)", "takes no names in brackets", 8),
    ] {
        let lines = "[config]\nallow: %";
        assert_refuses(words, lines, slip, "races(a)");
        assert_refuses(&format!("a.cl:3:{column}"), lines, slip, "races");
    }
}

#[test]
fn the_global_size_gives_the_dimensions() {
    for (size, dimensions) in [
        ("4", 1),
        ("4 0 0", 1),
        ("4 1 1", 1),
        ("4 1 0", 1),
        ("4 1", 2),
        ("4 3 0", 2),
        ("4 3 1", 3),
        ("4 1 2", 3),
        ("4x3x2", 3),
        ("4 (n) (m)", 3),
    ] {
        let file = header(&format!("[test]\nglobal_size: {size}")).unwrap();
        let work = &file.variants[0].cases[0].work;
        assert_eq!(work.dimension_count(), dimensions, "{size}");
    }
}

#[test]
fn a_hash_inside_a_word_of_build_options_starts_no_comment() {
    for (written, read) in [
        (
            " -DS(x)=#x -DJ(a,b)=a##b # a comment",
            "-DS(x)=#x -DJ(a,b)=a##b",
        ),
        (" -w \\# a comment\n -DS(x)=#x #another", "-w -DS(x)=#x"),
        (" -DA=\"a #b\" -DB=c:#d", "-DA=\"a #b\" -DB=c:#d"),
        ("# a comment", ""),
    ] {
        let file = header(&format!("[config]\nBuild_Options:{written}\nname: a#b")).unwrap();
        let config = &file.variants[0].config;
        assert_eq!(config.build_options, read);
        assert_eq!(config.name.as_deref(), Some("a"));
    }
}

#[test]
fn what_opencl_forbids_on_every_device_is_refused() {
    for mode in ["REPEAT", "MIRRORED_REPEAT"] {
        let lines = format!(
            "[test]\nCHECK\narg_in: s sampler normalized_coords % \
             addressing_mode {mode} filter_mode NEAREST"
        );
        assert_refuses("only with normalized coordinates", &lines, "false", "true");
    }
    for (pixel, channel_type, slip, twin) in [
        ("ushort", "UNORM_SHORT_565", "R", "RGB"),
        ("ushort", "UNORM_SHORT_555", "RGBA", "RGBx"),
        ("uint", "UNORM_INT_101010", "RGBA", "RGB"),
        ("uint", "UNORM_INT_101010_2", "RGB", "RGBA"),
        ("uint", "UNORM_INT24", "R", "DEPTH_STENCIL"),
        ("uchar4", "UNORM_INT8", "RGB", "RGBA"),
    ] {
        let lines = format!(
            "[test]\narg_out: 0 image {pixel} repeat 0 image_type 1d image_width 1 \
             image_channel_order % image_channel_data_type {channel_type}"
        );
        assert_refuses("OpenCL forbids the image format", &lines, slip, twin);
    }
}
