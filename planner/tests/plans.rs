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
    assert_eq!(found.fault, None, "{source}");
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
        assert_eq!(found.fault, Some(fault), "{body}");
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
