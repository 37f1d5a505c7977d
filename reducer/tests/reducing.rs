//! Searches whose failure is a text that must stay, so that they need no device.

use kernlit_reducer::{Code, Constant, Entry, Roots, Search, StepResult};

fn roots() -> Roots {
    let entry = Entry {
        name: "k".into(),
        outputs: vec!["out".into()],
        constants: vec![Constant {
            parameter: "seven".into(),
            value: "7".into(),
        }],
    };
    Roots {
        entries: vec![entry],
        compares_values: true,
        needs_output: true,
        ..Default::default()
    }
}

fn on_one_line(code: &Code) -> String {
    Vec::from_iter(code.text().split_whitespace()).join(" ")
}

/// Every text that is proposed, and last the result. It searches again until nothing changes.
fn search(source: &str, roots: &Roots, fails: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut best, mut seen) = (Code::new(source), Vec::new());
    loop {
        let mut search = Search::new(best.clone(), roots.clone());
        while let Some(step) = search.next_step() {
            seen.push(on_one_line(&step.code));
            let result = match fails(&on_one_line(&step.code)) {
                true => StepResult::KeepsFailure,
                false => StepResult::LosesFailure,
            };
            search.learn(step, result);
        }
        if search.best().text() == best.text() {
            seen.push(on_one_line(&best));
            return seen;
        }
        best = search.best().clone();
    }
}

#[track_caller]
fn assert_reduces(source: &str, needed: &[&str], wanted: &str) {
    let fails = |text: &str| needed.iter().all(|part| text.contains(part));
    assert_eq!(search(source, &roots(), fails).last().unwrap(), wanted);
}

#[test]
fn what_an_edit_leaves_unused_goes_with_it() {
    let source = "typedef struct { int a, b; } pair;
        enum { STEP = 3 };
        constant int table[2] = { 1, 2 };
        int helper(pair p, int unused);
        int helper(pair p, int unused) { return p.a + table[p.b] * STEP; }
        kernel void k(global const int *in, global int *other, global int *out, int n) {
            pair p = { in[0], 1 };
            int *q = 0, x = helper(p, n), y = clz(n);
            for (int i = 0; i < n; i++) { if (i == 2) continue; x += i; }
            other[0] = x;
            *out = x + y;
        }";
    let wanted = "kernel void k(global int *out, int n) { *out = clz(n); }";
    assert_reduces(source, &["clz(n)"], wanted);
}

#[test]
fn functions_variables_and_structs_dissolve() {
    let source = "typedef unsigned int word;
        typedef struct { word gain; word pan; } strip;
        static inline strip make(word n) { strip made = { popcount(n), 2 }; return made; }
        word gain_of(const strip *from) { return from->gain; }
        void put(__global word *to, word value) { word n = value; to[0] = n; }
        __kernel void k(__global word *restrict out, const word n) {
            strip s = make(n);
            uint2 both;
            both.x = gain_of(&s);
            { put(out, (both.x)); }
        }";
    let wanted = "kernel void k(global uint *out, uint n) { *out = popcount(n); }";
    assert_reduces(source, &["popcount(n"], wanted);
}

#[test]
fn branches_loops_and_switches_give_way_to_their_bodies() {
    let source = "kernel void k(global int *out, int n, int seven) {
        for (int i = 2; i < n; i++) {
            if (n > 3) break;
            switch (n) { case 1: out[1] = 0; break; default: if (n) out[2] = 1; else *out = hadd(i, seven); }
        }
    }";
    let wanted = "kernel void k(global int *out) { *out = hadd(2, 7); }";
    assert_reduces(source, &["hadd("], wanted);
}

#[test]
fn a_statement_moves_up_to_a_value_that_must_be_read_early() {
    let source = "kernel void k(global int *out, local int *cell) {
        int early = cell[1]; barrier(CLK_LOCAL_MEM_FENCE); *out = early; }";
    let wanted = "kernel void k(global int *out, local int *cell) { \
        *out = cell[1]; barrier(CLK_LOCAL_MEM_FENCE); }";
    assert_reduces(source, &["cell[1]; barrier"], wanted);
}

#[test]
fn unused_code_stays_if_the_failure_needs_it() {
    let source = "int lonely(int a) { return a * rotate(a, 1); }
        int other(int a) { return a; }
        kernel void k(global int *out) { int idle = other(3); *out = 1; }";
    let wanted =
        "int lonely(int a) { return rotate(a, 1); } kernel void k(global int *out) { *out = 1; }";
    assert_reduces(source, &["rotate(a, 1)"], wanted);
}

#[test]
fn one_statement_among_hundreds_takes_few_steps() {
    let line = |n: usize| {
        format!(
            "if (n & {n}) out[{n}] += {};",
            if n == 217 { "clz(n)" } else { "n" }
        )
    };
    let source = format!(
        "kernel void k(global int *out, int n) {{ {} }}",
        String::from_iter((0..400).map(line))
    );
    let seen = search(&source, &roots(), |text| text.contains("clz(n)"));
    assert_eq!(
        seen.last().unwrap(),
        "kernel void k(global int *out, int n) { *out += clz(n); }"
    );
    assert!(seen.len() < 50, "{}", seen.len());
}

/// The sanitizer would pass these, or would take a timeout over them.
#[test]
fn no_step_has_a_stuck_loop_a_missing_return_or_a_new_cast() {
    let source = "int sign_of(int a) { if (a < 0) return -1; else return 1; }
        kernel void k(global int *out, global float *in, int n) {
            int i = 0;
            while (i < n) { out[i] = sign_of(n) + *(in + 1); i += 2; }
        }";
    let seen = search(source, &roots(), |_| false);
    assert!(seen.len() > 10);
    for text in seen {
        let is_stuck =
            text.contains("while (") && !text.contains("while (0)") && !text.contains("i +=")
                || text.contains("i += 0") && !text.contains("while (0)");
        assert!(!is_stuck, "{text}");
        assert!(!text.contains("if (a < 0) return -1; }"), "{text}");
        assert!(!text.contains("*(out"), "{text}");
    }
}

#[test]
fn a_source_that_does_not_parse_is_cut_by_its_brackets() {
    let source = "#define TWICE(x) (2 * (x))
        void fine(int a) { a = TWICE(a); }
        kernel void k(global int *out) { if (out[0]) { out[1] = 3 @ 4; } out[2] = (1; }";
    let seen = search(source, &Roots::default(), |text| text.contains("3 @"));
    assert_eq!(seen.last().unwrap(), "3 @");
}

#[test]
fn code_is_laid_out_as_people_write_it_and_keeps_its_tokens() {
    let tidy = "\
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct __attribute__((packed)) {
    float4 v[2];
} item;
kernel void k(global item *out, int n) {
    int table[2] = { 1, -2 };
    for (int i = 0; i < n; i++) {
        if (!n) continue;
        else out[i].v[0].x = (float)-n * *table - -n + (n++ & ~n);
    }
    out->v[1] = (float4)(1.5f, .5f, 1e-3f, n ? 1 : 2);
}
";
    let (pragma, code) = tidy.split_once('\n').unwrap();
    let tokens = Vec::from_iter(
        clc::tokenize(code)
            .iter()
            .map(|token| token.text.to_string()),
    );
    assert_eq!(
        Code::new(&format!("{pragma}\n{}", tokens.join(" /* */ "))).text(),
        tidy
    );
}

#[test]
fn a_chain_of_hundreds_of_helpers_takes_few_steps() {
    let helper = |n| {
        format!(
            "uint h{n}(uint a, uint b) {{ uint t = a * {n} + b; if (t & 4) t ^= b; else t += a;
                 for (uint i = 0; i < (b & 1); i++) t = t * 3 + i; return t; }}"
        )
    };
    let call = |n| {
        format!(
            "h = h{n}(h, s); s += h >> 3; {}",
            if n == 170 { "h ^= clz(n);" } else { "" }
        )
    };
    let (helpers, calls) = (
        String::from_iter((0..250).map(helper)),
        String::from_iter((0..250).map(call)),
    );
    let source = format!(
        "{helpers} kernel void k(global uint *out, uint n) {{ uint h = n, s = 1; {calls} *out = h + s; }}"
    );
    let seen = search(&source, &roots(), |text| text.contains("clz(n)"));
    assert_eq!(
        seen.last().unwrap(),
        "kernel void k(global uint *out, uint n) { *out = clz(n); }"
    );
    assert!(seen.len() < 60, "{}", seen.len());
}
