//! `allow: CHECK(NAME)`, and the images that one launch must not share.

use crate::support::*;
use kernlit::Status::{Error, Fail, Pass};

const CASE: &str = "[test]\narg_out: found buffer int[1] 1";
const SOURCE: &str = "void store(global int *to) { int value = 1; *to = value; }
kernel void search(global int *found) {
#ifdef TILED
    local int tile[4];
#endif
    store(found);
}";

#[test]
fn a_name_must_be_in_the_program_as_what_its_check_is_about() {
    let rows = [
        ("races(found) align(to) uninit(value)", Pass, ""),
        ("bounds(found, store) arith(store)", Pass, ""),
        ("overflow(search) barriers(search)", Pass, ""),
        ("races(tile)", Pass, ""),
        ("races(fuond)", Error, "did you mean `found`?"),
        ("races(to)", Error, "no kernel's parameter or shared"),
        ("uninit(store)", Error, "no variable or parameter `store`"),
        ("arith(found)", Error, "has no function `found`"),
        ("portable(nothing)", Pass, ""),
    ];
    let header = rows.map(|row| format!("{CASE}\nallow: {}\n", row.0));
    let ran = Project::new().run(&header.concat(), SOURCE, "--sanitize");
    ran.expect(&rows.map(|row| (row.1, row.2)));
    assert_contains(&ran.text, "a.cl:16:14");
}

#[test]
fn a_name_matters_only_when_its_check_runs() {
    let project = Project::new();
    let header = format!("[config]\nallow: races(lost) portable(gone)\n{CASE}");
    for (flags, status, words) in [
        ("", Pass, ""),
        ("--sanitize=bounds", Pass, ""),
        ("--sanitize=races", Error, "`races(lost)` accepts nothing"),
        ("--sanitize=portable", Error, "`portable(gone)` accepts"),
    ] {
        (project.run(&header, SOURCE, flags)).expect(&[(status, words)]);
    }
}

#[test]
fn one_of_a_case_s_programs_is_enough() {
    let launch = |name: &str| {
        format!("[launch]\nbuild_options: -DNAME={name}\narg_out: 0 buffer int[1] 1\n")
    };
    let header = format!("[test]\nallow: races(a, b)\n{}", launch("a") + &launch("b"));
    let source = "kernel void k(global int *NAME) { *NAME = 1; }";
    (Project::new().run(&header, source, "--sanitize=races")).expect(&[(Pass, "")]);
}

#[test]
fn one_image_is_not_both_read_and_written() {
    let source = "kernel void twice(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(to, at, 2 * read_imagef(from, at));
    }";
    let case = |to: &str, more: &str| {
        format!(
            "[test]\nglobal_size: 2\nbuffer: picture image rgba32f 2x1 expr i\n\
             arg_in: from @picture\narg_out: to {to} expr 2 * i\n{more}\n"
        )
    };
    let header = [
        case("@picture", ""),
        case("image rgba32f 2x1", ""),
        case("@picture", "allow: races(to)"),
        case("@picture", "allow: races(from)"),
        case("@picture", "allow: races"),
    ];
    let (project, header) = (Project::new(), header.concat());
    let ran = project.run(&header, source, "--sanitize");
    assert_eq!(ran.statuses(), [Fail, Pass, Pass, Pass, Pass]);
    assert_contains(&ran.text, "a.cl:6: `twice` is given the same image as");
    assert_contains(&ran.text, "add `allow: races(to)`");
    let ran = project.run(&header, source, "--sanitize=bounds");
    assert_eq!(ran.statuses(), [Pass; 5]);
}

/// Each kernel has two harmless faults of one check, at one site where that has objects.
const TWO_FAULTS: &str = "#define KERNEL(name) \\
    kernel void name(global int *first, global int *second, int zero)
#define ID ((int)get_global_id(0))
void peek(global int *at) { int dropped = *at; }
KERNEL(bounds) { peek(first + 2); peek(second + 2); }
KERNEL(align) {
    for (int at = 0; at < 2; at++) peek((global int *)((global char *)(at ? second : first) + 1));
}
void mark(global int *flag) { *flag |= 1; }
KERNEL(races) { mark(first); mark(second); }
void test(int value) { if (value == 1) value = 2; }
KERNEL(uninit) { int one, other; test(one); test(other); }
void share(int by) { int dropped = 1 / by; }
KERNEL(arith) { share(zero); int dropped = 2 / zero; }
void grow(int by) { int dropped = INT_MAX + by; }
KERNEL(overflow) { grow(zero + 1); int dropped = INT_MAX + (zero + 2); }
void meet(void) { barrier(ID ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); }
KERNEL(barriers) { meet(); barrier(ID ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); }";

#[test]
fn the_line_that_a_finding_offers_accepts_it_and_nothing_else() {
    let rows = [
        ("bounds", ["first", "second"]),
        ("align", ["first", "second"]),
        ("races", ["first", "second"]),
        ("uninit", ["one", "other"]),
        ("arith", ["share", "arith"]),
        ("overflow", ["grow", "overflow"]),
        ("barriers", ["meet", "barriers"]),
    ];
    let (mut header, mut wanted) = (String::new(), Vec::new());
    for (check, names) in rows {
        let [one, other] = names.map(|name| format!("allow: {check}({name})"));
        let both = format!("{one}\n{other}");
        for (lines, status, offered) in [
            (&one, Fail, format!("`{other}`")),
            (&other, Fail, format!("`{one}`")),
            (&both, Pass, String::new()),
        ] {
            header += &format!(
                "[test]\nkernel_name: {check}\nglobal_size: 2\nlocal_size: 2\narg_in: zero int 0\n\
                 arg_in: first buffer int[2] 1 1\narg_out: first buffer int[2] 1 1\n\
                 arg_in: second buffer int[2] 1 1\n{lines}\n"
            );
            wanted.push((status, offered));
        }
    }
    let ran = Project::new().run(&header, TWO_FAULTS, "--sanitize");
    ran.expect(&Vec::from_iter(
        wanted.iter().map(|(status, line)| (*status, &**line)),
    ));
    let mut results = ran.run.results.iter();
    assert!(
        results.all(|result| result.sanitizer_findings.len() <= 1),
        "{}",
        ran.text
    );
}

#[test]
fn an_accepted_conversion_gives_later_checks_the_value_of_the_device() {
    let header = "[test]\nallow: arith(k)\narg_in: real float 300\n\
                  arg_in: in buffer int[4] repeat 1\narg_out: out buffer int[1] 1";
    let source = "kernel void k(float real, global const int *in, global int *out) {
        uchar at = real;
        *out = in[at];
    }";
    Project::new()
        .run(header, source, "--sanitize")
        .expect(&[(Fail, "reads out of bounds")]);
}
