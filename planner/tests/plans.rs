//! What the search finds for small kernels. None of this needs a device.

use clc::{Answers, Program, Scalar};
use kernlit_planner::{
    Argument, Conditions, Data, FaultKind, Found, Memory, Plan, Unsupported, plan,
};

fn search(source: &str, conditions: &Conditions) -> Result<Found, Unsupported> {
    let program = Program::new("a.cl", source);
    clc::parse(&program, &Answers::default(), |unit| {
        plan(unit, "k", conditions, &|| false)
    })
    .unwrap()
}

fn plans(source: &str) -> Vec<Plan> {
    let found = search(source, &Conditions::default()).unwrap();
    assert_eq!(found.faults, [], "{source}");
    found.plans
}

fn integer(plan: &Plan, index: usize) -> u64 {
    match &plan.arguments[index] {
        Argument::Value(numbers) => numbers[0].text.parse().unwrap(),
        other => panic!("{other:?} is no value"),
    }
}

fn memory(plan: &Plan, index: usize) -> &Memory {
    plan.arguments[index].memory().unwrap()
}

#[test]
fn strides_in_bytes_are_aligned_and_keep_the_rows_apart() {
    let plan = &plans(
        "kernel void k(global char *out, uint plane, uint row, uint skip, int width) {
            out += skip + get_group_id(2) * plane + get_group_id(1) * row;
            if (get_global_id(0) < width) ((global float4 *)out)[get_global_id(0)] = get_global_id(0);
        }",
    )[0];
    let [plane, row, skip, width] = [1, 2, 3, 4].map(|index| integer(plan, index));
    assert!(
        [plane, row, skip]
            .iter()
            .all(|bytes| *bytes > 0 && bytes % 16 == 0)
    );
    assert!(plan.local[0] < width && width < plan.global[0]);
    assert_eq!(plan.local[1..], [1, 1]);
    let rows = plan.global[1] * plan.global[2];
    let bytes = memory(plan, 0).extent[0];
    assert!((16 * width * rows..32 * width * rows).contains(&(bytes - skip)));
    assert_eq!(memory(plan, 0).element.scalar, Scalar::Float);
    assert_eq!(memory(plan, 0).data, None);
}

#[test]
fn a_tile_decides_the_group_and_a_refused_group_is_avoided() {
    let source = "kernel void k(global const float *in, global float *out) {
        local float tile[4][16];
        tile[get_local_id(1)][get_local_id(0)] = in[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = tile[MIRRORED];
    }";
    let mirrored = source.replace("MIRRORED", "3 - get_local_id(1)][15 - get_local_id(0)");
    assert_eq!(plans(&mirrored)[0].local, [16, 4]);
    let any = source.replace("MIRRORED", "0][get_local_id(0)");
    let conditions = Conditions {
        refused: plans(&any),
        ..Default::default()
    };
    let other = search(&any, &conditions).unwrap().plans;
    assert_ne!(other[0].local, conditions.refused[0].local);
}

#[test]
fn each_case_of_a_switch_gets_a_plan() {
    let plans = plans(
        "typedef enum { ADD = 30, SCALE, ROOT = SCALE + 10 } how;
        kernel void k(global float *v, how chosen) {
            v += get_global_id(0);
            switch (chosen) {
            case ADD: *v += 2; break;
            case SCALE: *v *= 3; break;
            case ROOT: *v = sqrt(*v);
            }
        }",
    );
    let plan_for = |value| plans.iter().find(|plan| integer(plan, 1) == value);
    assert!(plan_for(30).is_some() && plan_for(31).is_some());
    let root = memory(plan_for(41).unwrap(), 0).data;
    assert!(matches!(root, Some(Data::Range(0.0.., _))), "{root:?}");
}

#[test]
fn indices_do_not_repeat_where_that_would_race_and_settings_are_listed() {
    let plan = &plans(
        "kernel void k(global const int *to, constant float *limits, global float *out) {
            if (limits[1] > 20) out[to[get_global_id(0)]] = get_global_id(0) * limits[0];
        }",
    )[0];
    let data = memory(plan, 0).data;
    assert!(matches!(data, Some(Data::Indices(count)) if count as u64 >= plan.global[0]));
    assert!(memory(plan, 1).values[1].parse::<f64>().unwrap() > 20.0);
}

#[test]
fn a_fault_that_no_size_mends_is_named() {
    for (body, fault) in [
        ("out[-1] = 1;", FaultKind::Outside),
        ("int a[2] = {0}; *out = a[n * n + 2];", FaultKind::Outside),
        (
            "*(global int *)((global char *)out + 1) = 1;",
            FaultKind::Misaligned,
        ),
        ("local int sum; *out = sum;", FaultKind::Unwritten),
        ("*out = 1 / (n - n);", FaultKind::DivisionByZero),
        ("while (n == n) *out = 1;", FaultKind::TooLong),
        ("out[1 << 28] = 1;", FaultKind::TooLarge),
    ] {
        let source = format!("kernel void k(global int *out, uchar n) {{ {body} }}");
        let found = search(&source, &Conditions::default()).unwrap();
        assert_eq!(found.faults.first(), Some(&fault), "{body}");
    }
}

#[test]
fn odd_code_is_followed_or_refused_and_never_a_panic() {
    let start = "typedef struct {} none; typedef union { float f; uchar b[4]; } both;
        typedef int wide __attribute__((vector_size(32)));
        int again(int n) { return again(n); }
        kernel void k(global int *out, none e, global none *es, both u, uchar4 w, image2d_t in) {";
    for (body, is_followed) in [
        ("none own = e; es[1] = own; *out = sizeof own;", true),
        ("u.b[1] = 3; *out = as_int(u.f) + (both){1}.b[3];", true),
        ("wide v = {1}; *out = v[3] + w.z + (int3)(1).hi.y;", true),
        (
            "*out = (LONG_MIN / -1 << 99) + get_local_id(7) + dot(1, 2);",
            true,
        ),
        (
            "int big[1 << 20]; big[1 << 19] = 1; *out = big[1 << 19];",
            true,
        ),
        (
            "*out = read_imagei(in, 2, (float2)(NAN, -INFINITY)).x + \"ab\"[0] * 0;",
            true,
        ),
        ("*out = again(1);", false),
        ("mystery(out);", false),
    ] {
        let found = search(&format!("{start} {body} }}"), &Conditions::default());
        assert_eq!(found.is_ok(), is_followed, "{body}");
    }
}

#[test]
fn every_fault_of_a_plan_is_named() {
    let source = "kernel void k(global int *out, int n) { out[-1] = 1; *out = 1 / (n - n); }";
    let faults = search(source, &Conditions::default()).unwrap().faults;
    assert_eq!(faults, [FaultKind::Outside, FaultKind::DivisionByZero]);
}

#[test]
fn an_input_that_decides_a_divisor_or_the_end_of_a_loop_is_not_left_to_chance() {
    for (body, is_decisive) in [
        ("x = 1000 / in[i];", true),
        ("int by = 0; if (in[i]) by = 3; x = 1000 / by;", true),
        ("for (uchar m = in[i]; m < 128; m <<= 1) x++;", true),
        ("for (;;) if (in[i + x++] > 0) break;", true),
        (
            "bool done = false; while (!done) if (in[i + x++] > 0) done = true;",
            true,
        ),
        (
            "for (int k = 0; k < 9; k++) { if (in[i + k] > 0) break; x++; }",
            false,
        ),
        ("if (in[i] > 0) for (int k = 0; k < 9; k++) x += k;", false),
    ] {
        let plan = &plans(&format!(
            "kernel void k(global const char *in, global int *out) {{
                int i = get_global_id(0), x = 0; {body} out[i] = x; }}"
        ))[0];
        assert_eq!(memory(plan, 0).is_decisive, is_decisive, "{body}");
        assert!(!memory(plan, 0).must_be_listed(), "{body}");
        assert_eq!(
            plan.is_steered_by_chance,
            memory(plan, 0).is_random(),
            "{body}"
        );
    }
}

#[test]
fn signed_integers_stay_far_from_overflow() {
    let plan = &plans(
        "kernel void k(global const int *a, global const int *b, global int *out) {
            int i = get_global_id(0);
            out[i] = a[i] * 1000 / b[i];
        }",
    )[0];
    assert!(!plan.may_overflow && memory(plan, 0).data != Some(Data::Any));
}

#[test]
fn constants_and_initializers_have_their_values() {
    for (start, holds) in [
        (
            "",
            "SHRT_MAX == 32767 && CHAR_BIT == 8 && LONG_MAX > INT_MAX && DBL_DIG",
        ),
        (
            "int w[2][3] = {{1}, {2, 3, 4}};",
            "w[0][1] == 0 && w[1][2] == 4",
        ),
        ("int w[2][2] = {1, 2, 3};", "w[1][0] == 3"),
        ("int w[] = {[4] = 5, 6, [1] = 2};", "w[5] == 6 && w[1] == 2"),
        (
            "pair p[2] = {{.b = {7, 8}}, [1].b[1] = 9};",
            "p[0].b[0] == 7 && p[1].b[1] == 9",
        ),
        (
            "pair q = {1, 2}, p[2] = {q, 3, {4}};",
            "p[0].b[0] == 2 && p[1].a + p[1].b[0] == 7",
        ),
        (
            "int4 v = {1, (int2)(2, 3), 4}, w[2] = {v, {5, 6}};",
            "w[0].w == 4 && w[1].y == 6",
        ),
        ("", "((pair){.b[1] = 3}).b[1] == 3"),
    ] {
        plans(&format!(
            "typedef struct {{ int a, b[2]; }} pair;
            kernel void k(global int *out) {{ {start} *out = 1 / ({holds}); }}"
        ));
    }
}

#[test]
fn locks_start_as_zeros_and_the_standard_functions_are_followed() {
    for take in [
        "atomic_cmpxchg(lock, 0, 1) == 0",
        "atomic_compare_exchange_strong(lock, &free, 1)",
        "!atomic_flag_test_and_set(lock)",
    ] {
        let plan = &plans(&format!(
            "kernel void k(global int *lock, global int *sum) {{
                for (bool done = false; !done;) {{
                    int free = 0;
                    if ({take}) {{ atomic_inc(sum); atomic_flag_clear(lock); done = true; }}
                }}
            }}"
        ))[0];
        assert_eq!(memory(plan, 0).data, Some(Data::Zeros), "{take}");
    }
    let plan = &plans(
        "kernel void k(global const float *in, global float *out, local float *own) {
            event_t done = async_work_group_strided_copy(own, in, 4, 3, 0);
            wait_group_events(1, &done);
            *out = own[3];
        }",
    )[0];
    assert_eq!([0, 2].map(|index| memory(plan, index).extent[0]), [40, 16]);
}

#[test]
fn a_copy_that_would_fill_the_host_s_memory_is_not_made() {
    let source = "typedef struct { float v[16384]; } tile;
        kernel void k(global const tile *in, global tile *out) { out[get_global_id(0)] = *in; }";
    let conditions = Conditions {
        required_group: Some([1024, 1, 1]),
        ..Default::default()
    };
    assert!(
        search(source, &conditions)
            .unwrap()
            .faults
            .contains(&FaultKind::TooLarge)
    );
}

#[test]
fn a_search_that_must_stop_measures_no_further_stride() {
    let source = "kernel void k(global int *out, int pitch) {
        for (int x = 0; x < 50; x++) out[get_global_id(0) * pitch + x] = x;
    }";
    assert!(integer(&plans(source)[0], 1) >= 50);
    let stopped = |unit: &_| plan(unit, "k", &Conditions::default(), &|| true);
    let found = clc::parse(&Program::new("a.cl", source), &Answers::default(), stopped);
    assert_eq!(found.unwrap().unwrap().faults, [FaultKind::Race]);
}

#[test]
fn no_group_waits_for_another() {
    let plan = &plans(
        "kernel void k(global int *flag, global int *out) {
            if (get_group_id(0) == get_num_groups(0) - 1) atomic_xchg(flag, 1);
            while (atomic_or(flag, 0) != 1);
            out[get_global_id(0)] = get_global_id(0);
        }",
    )[0];
    let flag = memory(plan, 0);
    let starts_set = flag.values == ["1"] || matches!(flag.data, Some(Data::Indices(_)));
    assert!(starts_set || plan.global == plan.local, "{plan:?}");
}
