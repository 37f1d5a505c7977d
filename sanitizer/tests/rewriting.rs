//! What the rewritten source looks like. `tests/it/sanitize` in kernlit shows that it works.

use clc::{Answers, Obstacle, Program};
use kernlit_parser::{Check, Checks};
use kernlit_sanitizer::{Coverage, Instrumented, instrument};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn instrumented(source: &str, checks: Checks) -> Result<Instrumented, Obstacle> {
    let program = Program::new("a.cl", source);
    clc::parse(&program, &Answers::default(), |unit| {
        instrument(unit, checks, true)
    })
}

const ACCESSES: &str = "
typedef struct { float4 rows[2]; global int *more; } block;
float first(global const block *it, int row) { return it->rows[row].y; }
kernel void k(global const block *in, global float *out) {
    int few[4] = {0};
    global float *next = out + 1;
    few[1] = sizeof(out[9]);
    *next++ += first(in, few[get_global_id(0)]);
    vstore2((float2)(atomic_inc(in->more)), 1, next);
}";

const BARRIERS: &str = "
kernel void k(local int *shared, int n) {
    if (n == 0) return;
    for (int step = 0; step < n; step++) {
        if (step == 2) continue;
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[0] = step;
    }
}";

const IMAGES: &str = "
constant sampler_t nearest = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
kernel void k(read_only image2d_t in, write_only image2d_t out, int2 at) {
    write_imagef(out, at, read_imagef(in, nearest, at));
}";

#[test]
fn each_access_gets_a_check() {
    insta::assert_snapshot!(instrumented(ACCESSES, Checks::all()).unwrap().rewritten());
}

#[test]
fn no_item_takes_a_branch_around_a_barrier() {
    insta::assert_snapshot!(instrumented(BARRIERS, Checks::all()).unwrap().rewritten());
}

#[test]
fn bounds_alone_leave_the_barriers_as_they_are() {
    let bounds = Checks::from_iter([Check::Bounds]);
    insta::assert_snapshot!(instrumented(BARRIERS, bounds).unwrap().rewritten());
}

#[test]
fn an_image_is_checked_with_its_sampler() {
    insta::assert_snapshot!(instrumented(IMAGES, Checks::all()).unwrap().rewritten());
}

#[test]
fn coverage_counts_only_what_a_kernel_reaches() {
    let source = "void unused(global int *it) { unknown(it); *it = 1; }
                  kernel void k(global int *it) { unknown(it); it[0] = it[1]; }";
    let coverage = instrumented(source, Checks::all()).unwrap().coverage();
    assert_eq!(
        coverage,
        Coverage {
            checked: 2,
            unchecked: 1
        }
    );
}

#[test]
fn code_that_is_nested_too_deeply_is_refused() {
    for (open, close) in [
        ("(", ")"),
        ("-", ""),
        ("it[", "]"),
        ("1 ? 1 : ", ""),
        ("({", ";})"),
    ] {
        let (open, close) = (format!("{open} ").repeat(100_000), close.repeat(100_000));
        let source = format!("kernel void k(global int *it) {{\n*it = {open}1{close}; }}");
        let obstacle = instrumented(&source, Checks::all()).err().unwrap();
        assert!(
            matches!(obstacle, Obstacle::Unreadable { line: 2, .. }),
            "{obstacle}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 2000,
        failure_persistence: None,
        ..Default::default()
    })]

    /// Only what a driver has built is instrumented, but drivers take more than this parser knows.
    #[test]
    fn a_damaged_source_never_causes_a_panic(
        source in prop::sample::select(&[ACCESSES, BARRIERS, IMAGES][..]),
        moves in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..4),
    ) {
        let ends_word = |c: char| !c.is_alphanumeric() && c != '_';
        let mut words = Vec::from_iter(source.split_inclusive(ends_word));
        for [from, to] in moves {
            let (from, to) = (from.index(words.len()), to.index(words.len()));
            words[to] = words[from];
        }
        let outcome = instrumented(&words.concat(), Checks::all());
        prop_assert!(!matches!(outcome, Err(Obstacle::Failed)));
    }
}
