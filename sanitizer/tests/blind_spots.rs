//! Each kind of blind spot is found, and its corrected twin is not.

use BlindSpotKind::*;
use clc::{Answers, Program};
use kernlit_sanitizer::{BlindSpot, BlindSpotKind, blind_spots};

const HELPERS: &str = "
int next(int *state) { return ++*state; }
int peek(int *state) { return *state; }
void put(global void *to) { *(global float *)to = 1; }
void add(global int *restrict to, global int *from) { *to += *from; }";

fn spots(functions: &str, body: &str) -> Vec<BlindSpot> {
    let source = format!(
        "{HELPERS}\n{functions}\n\
         kernel void k(global int *p, global int *q, global uchar *b, int i) {{\n{body}\n}}"
    );
    let program = Program::new("a.cl", &source);
    clc::parse(&program, &Answers::default(), blind_spots).unwrap()
}

fn kinds(functions: &str, body: &str) -> Vec<BlindSpotKind> {
    spots(functions, body)
        .iter()
        .map(|spot| spot.kind)
        .collect()
}

#[test]
fn a_statement_is_told_from_its_twin() {
    for (kind, wrong, right) in [
        (
            Punning,
            "*(global float *)p = 1;",
            "*(global uint4 *)p = 1;",
        ),
        (Punning, "*p = *(short *)&i;", "*p = *(char *)&i;"),
        (Punning, "global short *s = p;", "global uint *s = p;"),
        (Punning, "put(p);", "put(b);"),
        (
            Punning,
            "global uchar *c = b + 4; *(global int *)c = *(global float *)b;",
            "*(global float *)(b + 4) = *(global float *)b;",
        ),
        (
            Punning,
            "*(global int *)(ulong)i = 1;",
            "p = (global int *)0;",
        ),
        (
            InnerOverrun,
            "struct { int a[2], b; } s; int *r = s.a;",
            "struct { int a[2], b; } s; s.a[i] = 1;",
        ),
        (
            InnerOverrun,
            "local int t[2][2]; vload2(0, &t[i][1]);",
            "local int t[2][2]; atomic_inc(&t[i][1]);",
        ),
        (
            PartlySet,
            "int v; *(char *)&v = 1;",
            "int v = 0; *(char *)&v = 1;",
        ),
        (
            PartlySet,
            "union { char c; int n; } u;",
            "union { float f; int n; } u;",
        ),
        (
            UnrelatedPointers,
            "*p = p - q;",
            "global int *end = p + i; *p = end - p;",
        ),
        (UnrelatedPointers, "*p = p + i < p;", "*p = p + i == p;"),
        (
            Promise,
            "const int c = 1; next(&c);",
            "int c = 1; next(&c);",
        ),
        (
            Punning,
            "union { global int *n; global float *f; } u = {p}; *u.f = 1;",
            "struct { global int *n; global float *f; } u = {p}; *u.n = 1;",
        ),
        (Punning, "**(global float **)&p = 1;", "**&p = 1;"),
        (
            Restrict,
            "global int *r = p + i; add(p, r);",
            "global int *r = q + i; add(p, r);",
        ),
        (
            Restrict,
            "global int *kept[1] = {p}; add(p, q);",
            "int kept[1] = {*p}; add(p, q);",
        ),
        (
            Dangling,
            "int *r; { int x; int *s = &x; r = s; }",
            "int *r; int x; { int *s = &x; r = s; }",
        ),
        (
            Dangling,
            "int *r; { r = (int[]){i}; }",
            "int *r; r = (int[]){i};",
        ),
        (
            Promise,
            "const int c = 1; *(int *)&c = i;",
            "int c = 1; *(int *)&c = i;",
        ),
        (
            Punning,
            "*p = *(global bool *)b;",
            "*p = *(global char *)b;",
        ),
        (Restrict, "add(p, p + i);", "add(p, q + i);"),
        (Promise, "__builtin_assume(i);", "abs(i);"),
        (Unsequenced, "p[i] = i++;", "p[i] = p[i + 1] = *q++;"),
        (Unsequenced, "i = i++;", "i = next(&i);"),
        (
            Unsequenced,
            "*p = next(&i) - next(&i);",
            "*p = peek(&i) - peek(&i);",
        ),
        (
            Unsequenced,
            "int2 v = (int2)(i++, i);",
            "*p = (i++, i) && i--;",
        ),
        (
            Unsequenced,
            "*p = atomic_inc(q) - *q;",
            "p[atomic_inc(q)] = i;",
        ),
        (
            Dangling,
            "int *r; { int x; r = &x; }",
            "int *r; int x; r = &x;",
        ),
        (
            InnerOverrun,
            "int t[2][2]; t[0][i] = 1;",
            "int t[2][2]; t[i][0] = 1;",
        ),
        (
            SkippedDeclaration,
            "goto end; int x = 1; end: *p = x;",
            "int x = 1; int y; y = x; goto end; end: ;",
        ),
    ] {
        assert_eq!(kinds("", wrong), [kind], "{wrong}");
        assert_eq!(kinds("", right), [], "{right}");
    }
}

#[test]
fn a_function_is_told_from_its_twin() {
    for (kind, wrong, right) in [
        (
            MissingReturn,
            "int f(int i) { if (i) return 1; }",
            "int f(int i) { if (i) return 1; else { return 2; } }",
        ),
        (
            MissingReturn,
            "int f(int i) { while (1) { if (i) break; return 1; } }",
            "int f(int i) { while (1) { if (i--) return 1; } }",
        ),
        (
            MissingReturn,
            "int f(int i) { switch (i) { case 0: return 1; } }",
            "int f(int i) { switch (i) { case 0: default: return 1; } }",
        ),
        (
            Dangling,
            "int *f(int i) { int a[2]; return a + i; }",
            "int f(int i) { int a[2]; return a[i]; }",
        ),
        (
            Promise,
            "__attribute__((const)) int f(int i) { return i; }",
            "inline int f(int i) { return i; }",
        ),
        (
            Promise,
            "__attribute__((noreturn)) void f(int i) {}",
            "__attribute__((noinline)) void f(int i) {}",
        ),
        (
            Dangling,
            "int *same(int *r) { return r; } int *f(int i) { return same(&i); }",
            "int *same(int *r) { return r; } int f(int i) { return *same(&i); }",
        ),
        (
            Restrict,
            "typedef int *restrict P; void g(P a, P b) {} void f(int i) { g(&i, &i); }",
            "typedef int *P; void g(P a, P b) {} void f(int i) { g(&i, &i); }",
        ),
        (
            Recursion,
            "int f(int i) { return i ? f(i - 1) : 0; }",
            "int f(int i) { return peek(&i); }",
        ),
    ] {
        assert_eq!(kinds(wrong, "f(i);"), [kind], "{wrong}");
        assert_eq!(kinds(right, "f(i);"), [], "{right}");
        assert_eq!(kinds(wrong, ""), [], "no kernel reaches {wrong}");
    }
}

#[test]
fn a_pointer_is_followed_through_parameters_and_structs() {
    let helpers = "typedef struct { int *to; int all[2]; } Box;
        void keep(int **slot, int *what) { *slot = what; }
        void fill(Box *box, int *what) { Box *same = box; same->to = what; }
        Box boxed(int *what) { Box box = {what}; return box; }
        Box leaked(int i) { return (Box){&i}; }
        void own(int **slot) { int x = 1, **same = slot; *same = &x; }
        int *at(int *all, int i) { return all + i; }
        int first(int i) { int *r = at(&i, 0); return *r; }";
    let dangles = |body: &str| kinds(helpers, body).contains(&Dangling);
    for store in [
        "keep(&r, &x);",
        "fill(&s, &x);",
        "s = boxed(&x);",
        "r = boxed(&x).to;",
        "Box t = {&x}; s = t;",
        "Box t; t.to = &x; r = t.to;",
        "int *few[1] = {&x}; r = few[0];",
        "int **slot = &r; *slot = &x;",
        "r = at(&x, first(i));",
    ] {
        assert!(
            dangles(&format!("int *r; Box s; {{ int x; {store} }}")),
            "{store}"
        );
        assert!(
            !dangles(&format!("int *r; Box s; int x; {{ {store} }}")),
            "{store}"
        );
    }
    for body in [
        "int *r; own(&r);",
        "*p = *leaked(i).to;",
        "int *r = boxed(&i).all;",
        "*p = *({ int x = 1; &x; });",
        "int *r; if (i) r = (int[]){1};",
    ] {
        assert!(dangles(body), "{body}");
    }
}

#[test]
fn a_spot_has_its_function_and_its_lines() {
    let [spot] = &spots("#define BITS(x) *(float *)&x", "*p = BITS(i);")[..] else {
        panic!("there is one");
    };
    assert_eq!((&*spot.function, spot.at.line.number), ("k", 8));
    assert_eq!(spot.at.in_macro.as_ref().unwrap().number, 6);
}
