//! Each kind of liberty is found, and its twin on which all drivers agree is not.

use LibertyKind::*;
use clc::{Answers, Program};
use kernlit_sanitizer::{Liberties, LibertyKind, liberties};

fn of(body: &str) -> Liberties {
    let source = format!(
        "float twice(float x) {{ return x + x; }}
         size_t whole(size_t value) {{ return value; }}
         kernel void k(global int *p, global float *f, float x, float y, int n) {{ {body} }}"
    );
    let program = Program::new("a.cl", &source);
    clc::parse(&program, &Answers::default(), |unit| {
        liberties(unit, ["k"], false)
    })
    .unwrap()
}

#[test]
fn a_liberty_is_told_from_its_twin() {
    for (kind, open, settled) in [
        (AtomicOrder, "p[1] = atomic_inc(p);", "atomic_inc(p);"),
        (AtomicOrder, "atomic_xchg(p, n);", "atomic_max(p, n);"),
        (
            SubGroups,
            "*p = get_sub_group_id();",
            "*p = get_group_id(0);",
        ),
        (Accuracy, "*f = native_exp(x);", "*f = exp(x);"),
        (Sensitive, "*p = x * y + 1;", "*p = x * y;"),
        (
            Sensitive,
            "float z = x / y; *p = twice(z) > 1;",
            "*p = twice(x) > 1;",
        ),
        (Sensitive, "*f = floor(sqrt(x));", "*f = floor(x + y);"),
        (Sensitive, "*f = (x * x - y) * 1e6f;", "*f = exp(x) * 1e6f;"),
        (
            Sensitive,
            "while (n--) x = 3.0f * x - y; *f = x;",
            "while (n--) x += y * p[n]; *f = x / 2;",
        ),
        (Sensitive, "*f = max(sqrt(x), y);", "*f = fmax(sqrt(x), y);"),
        (Domain, "*p = clamp(*p, 5, 1);", "*p = clamp(*p, 0, n - 1);"),
        (Domain, "*p = whole(x);", "*p = whole(n);"),
        (Domain, "atomic_add(p, x);", "atomic_add(p, (int)x);"),
        (
            Vendor,
            "\n#pragma clang loop vectorize(assume_safety)\nwhile (n--) p[n] = 1;",
            "\n#pragma unroll 4\nwhile (n--) p[n] = 1;",
        ),
        (Sensitive, "*p = as_int(fmax(x, y));", "*p = as_int(x);"),
        (Padding, "*(global int3 *)p = n;", "*(global int4 *)p = n;"),
        (
            Padding,
            "struct { char c; int i; } s = {1}; *p = ((char *)&s)[1];",
            "int s = 1; *p = ((char *)&s)[1];",
        ),
        (
            Padding,
            "union { int3 v; int a[4]; } u = {0}; *p = u.a[3];",
            "union { int4 v; int a[4]; } u = {0}; *p = u.a[3];",
        ),
        (Address, "*p = (int)p;", "*p = *(global uint *)p;"),
        (Vendor, "*p = __OPENCL_VERSION__;", "*p = INT_MAX;"),
        (
            Padding,
            "int3 v = 1; *p = v.hi.y;",
            "int4 v = 1; *p = v.hi.y;",
        ),
        (Room, "float4 a[32][32];", "float4 a[32];"),
    ] {
        let kinds = |body| Vec::from_iter(of(body).places.iter().map(|own| own.kind));
        assert_eq!(kinds(open), [kind], "{open}");
        assert_eq!(kinds(settled), [], "{settled}");
    }
}

#[test]
fn the_bounds_of_all_operations_add_up() {
    let rounding = of("for (int i = 0; i < 90 && i < n; i++) f[i + 1] = exp(x) / y - 1;").rounding;
    assert_eq!((rounding.ulps, rounding.operations), (6.0, 3));
    assert_eq!((rounding.is_repeated, rounding.loop_bound), (true, 90));
    assert_eq!(of("*f = convert_float_rtz(n * 2);").rounding.operations, 0);
}
