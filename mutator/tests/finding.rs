//! Which mutants a program has, and that each is what its file would give with it pasted in.

use clc::tree::Unit;
use clc::{Answers, Program};
use kernlit_mutator::{Mutant, MutantKind, Mutants, UsedKernels};
use std::fmt::Debug;

const SIGNATURE: &str = "kernel void k(global int *p, int n, float f, float4 v)";

fn parsed<T: Send>(source: &str, work: impl FnOnce(&Unit) -> T + Send) -> T {
    let read = clc::parse(&Program::new("a.cl", source), &Answers::default(), work);
    read.unwrap_or_else(|obstacle| panic!("{obstacle}\n{source}"))
}

fn used() -> UsedKernels {
    UsedKernels {
        tested: ["k".into()].into(),
        references: ["plain".into()].into(),
    }
}

fn mutants_of(source: &str) -> Vec<Mutant> {
    parsed(source, |unit| Mutants::of(unit).list(&used()))
}

fn with(source: &str, mutant: &Mutant) -> String {
    let mut text = source.to_owned();
    text.replace_range(mutant.bytes.clone(), &mutant.replacement);
    text
}

/// The body of a kernel as each mutant of this kind has it.
fn bodies(kind: MutantKind, body: &str) -> Vec<String> {
    let source = format!("{SIGNATURE} {{\n{body}\n}}");
    let all = mutants_of(&source).into_iter();
    let own = all.filter(|mutant| mutant.kind == kind);
    Vec::from_iter(own.map(|mutant| with(&source, &mutant).lines().nth(1).unwrap().into()))
}

#[track_caller]
fn assert_same<T: Debug + PartialEq<U>, U: Debug>(found: Vec<T>, wanted: &[U]) {
    assert_eq!(found, wanted);
}

#[test]
fn each_kind_makes_its_slip() {
    use MutantKind::*;
    let rows: [(MutantKind, &str, &[&str]); 19] = [
        (Operator, "*p = n << *p;", &["*p = n >> *p;"]),
        (Operator, "*p -= -n;", &["*p += -n;", "*p -= n;"]),
        (Operator, "p[n++] = n;", &["p[n--] = n;"]),
        (
            Comparison,
            "*p = n < *p;",
            &["*p = n <= *p;", "*p = n >= *p;"],
        ),
        (
            Constant,
            "p[2] = 0x0fu;",
            &["p[1] = 0x0fu;", "p[2] = 0x10u;"],
        ),
        (Constant, "*p = f * 0.5f;", &["*p = f * 1.5f;"]),
        (Constant, "*p = 2147483647;", &["*p = 2147483646;"]),
        (Condition, "if (n) ;", &["if (false) ;", "if (true) ;"]),
        (Statement, "if (n) *p = n;", &["if (n) ;"]),
        (Function, "*p = min(n, *p);", &["*p = max(n, *p);"]),
        (
            Dimension,
            "*p = get_group_id(2);",
            &["*p = get_group_id(1);"],
        ),
        (Id, "*p = get_global_id(0);", &["*p = get_local_id(0);"]),
        (Offset, "p[n + *p] = *p;", &["p[*p] = *p;"]),
        (Offset, "*p = *(p + n);", &["*p = *(p);"]),
        (Barrier, "barrier(CLK_LOCAL_MEM_FENCE);", &[";"]),
        (
            Fence,
            "barrier(CLK_LOCAL_MEM_FENCE);",
            &["barrier(CLK_GLOBAL_MEM_FENCE);"],
        ),
        (Atomic, "atomic_add(&p[n], n);", &["p[n] += n;"]),
        (Atomic, "n = atomic_inc(p);", &["n = (*p)++;"]),
        (Component, "v.zw = v.s0;", &["v.wz = v.s0;", "v.zw = v.s1;"]),
    ];
    for (kind, body, wanted) in rows {
        assert_same(bodies(kind, body), wanted);
    }
}

#[test]
fn another_operator_keeps_its_operands_and_stays_a_token_of_its_own() {
    let rows: [(&str, &[&str]); 4] = [
        ("*p = n/n*n;", &["*p = n*n*n;", "*p = n/n+n;"]),
        ("*p = n * n / n;", &["*p = (n + n) / n;", "*p = n * n * n;"]),
        ("*p = n%*p;", &["*p = n/ *p;"]),
        (
            "*p = n || n || f;",
            &["*p = n && n || f;", "*p = (n || n) && f;"],
        ),
    ];
    for (body, wanted) in rows {
        let mut found = bodies(MutantKind::Operator, body);
        found.sort_by_key(|own| wanted.iter().position(|one| one == own));
        assert_same(found, wanted);
    }
}

#[test]
fn what_is_plainly_equivalent_or_cannot_build_is_left_out() {
    use MutantKind::*;
    let rows = [
        (Operator, "*p = n + 0;"),
        (Operator, "*p = n / 1;"),
        (Operator, "*p = 2 * 2;"),
        (Operator, "*p = p - p;"),
        (Operator, "int unused = n + n, also = unused - n;"),
        (Comparison, "if (f < 1.0f) *p = n;"),
        (Comparison, "*p = n < *p ? n : *p;"),
        (Condition, "if (1) *p = n;"),
        (Constant, "do *p = n; while (0);"),
        (Constant, "if (n < 4) *p = n;"),
        (Constant, "const int a = 2, b = a; int own[b]; *p = own[n];"),
        (Constant, "global int *q = 0; *p = q == 0;"),
        (Statement, "prefetch(p, n); (void)n;"),
    ];
    for (kind, body) in rows {
        assert_same(bodies(kind, body), &[""; 0]);
    }
}

#[test]
fn a_parameter_is_taken_for_a_neighbour_of_its_type() {
    let source =
        "kernel void k(global int *p, int a, int b, int c, long d) {\na = a + b - c + d;\n}";
    let all = mutants_of(source).into_iter();
    let own = all.filter(|mutant| mutant.kind == MutantKind::Parameter);
    assert_same(
        own.map(|mutant| mutant.replacement).collect(),
        &["b", "c", "b"],
    );
}

#[test]
fn only_code_that_a_kernel_other_than_a_reference_reaches_has_mutants() {
    let source = "int idle(int n) { return -n; }
        int shared(int n) { return -n; }
        int own(int n) { return -n; }
        kernel void plain(global int *p) { *p = shared(own(*p)); }
        kernel void k(global int *p) { *p = shared(*p); }
        kernel void unlaunched(global int *p) { *p = *p; }";
    let functions = mutants_of(source).into_iter().flat_map(|own| own.functions);
    assert_same(functions.collect(), &["shared", "k", "unlaunched"]);
}

#[test]
fn a_comment_marks_a_line_or_a_function() {
    let source = "int f(int n) { // kernlit: no mutants
            return -n; }
        kernel void k(global int *p) {
            p[*p] = f(*p); /* kernlit: no mutants */
            *p = *p; }";
    let unwanted = mutants_of(source).into_iter().map(|own| own.is_unwanted);
    assert_same(unwanted.collect(), &[true, true, false]);
}

const WITH_MACROS: &str = "
#define N 4
#define HALF 0.5f
#define SUM 1 + 2
#define TWICE(x) ((x) + (x))
#define SCALED(x, by) (x * by - 3)
#define STORE(at, value) do { if (at < 9) p[at] = value; } while (0)
#define LOAD(n, from) vload##n(n, from)
#define BOTH(a, b) a && b
#define SIZED(n) int sized[n]; sized[n - 1] = 7
int helper(int a, int b) { return TWICE(a - b) * N; }
kernel void k(global int *p, int n, float4 v) {
    int own[N];
    SIZED(3);
    own[0] = TWICE(n * 5) + SCALED(n + 1, N) * SUM;
    STORE(n, helper(own[0], 6) & 0xe*n);
    STORE(*p, LOAD(2, p).y + sized[2]);
    *p = v.x * HALF;
    if (BOTH(BOTH(n, *p), n > N)) atomic_max(p, -n);
    atomic_sub(p + n, TWICE(TWICE(n--)));
}
";

fn words(source: &str) -> Vec<String> {
    parsed(source, |unit| {
        Vec::from_iter(unit.tokens.iter().map(|token| token.text.to_string()))
    })
}

#[test]
fn a_mutant_in_a_macro_is_the_program_that_its_file_gives() {
    let all = mutants_of(WITH_MACROS);
    for mutant in &all {
        let tried = parsed(WITH_MACROS, |unit| {
            Mutants::of(unit).pasted(Some(mutant.key), &used()).source
        });
        let pasted = with(WITH_MACROS, mutant);
        assert_eq!(words(&tried), words(&pasted), "{pasted}");
    }
    let lines = Vec::from_iter(all.iter().map(|mutant| with(WITH_MACROS, mutant)));
    let has = |text: &str| lines.iter().any(|source| source.contains(text));
    for wanted in [
        "((x) - (x))",
        "TWICE(n * 6)",
        "* (N + 1);",
        "(HALF * 2)",
        "if (at <= 9)",
    ] {
        assert!(has(wanted), "{wanted}");
    }
    for unwanted in ["SIZED(4)", "LOAD(3", "#define N 5"] {
        assert!(!has(unwanted), "{unwanted}");
    }
}

#[test]
fn each_mutant_has_a_switch_and_a_mark_in_a_program_that_grows_in_step_with_them() {
    let size_for = |terms: usize| {
        let sum = vec!["f * p[n]"; terms].join(" + ");
        let source = format!("{SIGNATURE} {{ *p = {sum}; }}");
        let keys = Vec::from_iter(mutants_of(&source).iter().map(|mutant| mutant.key));
        let mutated = parsed(&source, |unit| Mutants::of(unit).switched(&keys, &used()));
        for (number, key) in (1..).zip(&keys) {
            assert!(mutated.source.contains(&format!("kernlit_is({number})")));
            assert!(mutated.marks.iter().any(|mark| mark.contains(key)));
        }
        words(&mutated.source).len()
    };
    assert!(size_for(200) < size_for(100) * 21 / 10);
}
