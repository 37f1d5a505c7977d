//! Spans in the user's files, edits of those files, and the printer of a changed program.

use clc::tree::Unit;
use clc::{Answers, EditError, Edits, Printer, Program, SourceFile, Span, Spelt, tokenize};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const HEADER: &str = "\u{feff}#define N 4\r\n#define ID(x) x\r\n#define TWICE(x) x x\r\n\
    #define MAX(a, b) ((a) > (b) ? \\\r\n (a) : (b))\r\n#define BOTH(a, b) a b\r\n\
    #define CALL MAX\r\n#define PLUS_ONE + 1\r\n#define JOIN(a, b) a##b\r\n";

/// `source` follows [`HEADER`], and may include a file with one number.
fn with_tree<T: Send>(source: &str, work: impl FnOnce(&Unit) -> T + Send) -> T {
    let program = Program {
        preceding: &[SourceFile::new("macros.h", HEADER)],
        read_file: &|_| Some(SourceFile::new("two.h", "2")),
        ..Program::new("a.cl", source)
    };
    clc::parse(&program, &Answers::default(), work).unwrap()
}

fn text_of(unit: &Unit, span: Span) -> &str {
    &unit.files[span.file as usize].text[span.bytes()]
}

fn texts_of(unit: &Unit) -> Vec<String> {
    let tokens = unit.tokens.iter();
    tokens.map(|token| token.text.to_string()).collect()
}

#[test]
fn a_token_has_the_spans_of_its_use_and_of_its_definition() {
    let source = "\u{feff}int é\\\r\nx = MAX(N,\r\n 2)<:0:>;";
    let rows = with_tree(source, |unit| {
        let chosen = [1, 3, 5, 9, 13, 20].map(|at| &unit.tokens[at]);
        chosen.map(|token| {
            let [used, written] = [token.used, token.written].map(|span| text_of(unit, span));
            let lines = (token.used.line, token.written.line);
            format!("{used} | {written} | {lines:?}")
        })
    });
    let wanted = [
        "é\\\r\nx | é\\\r\nx | (1, 1)",
        "MAX(N,\r\n 2) | ( | (2, 4)",
        "N | 4 | (2, 1)",
        "2 | 2 | (3, 3)",
        "N | 4 | (2, 1)",
        "<: | <: | (3, 3)",
    ];
    assert_eq!(rows, wanted);
}

#[test]
fn a_node_has_a_span_only_if_one_stretch_gives_it() {
    let mut table = String::new();
    for code in [
        "a[N] /* kept */ + ID(b)",
        "MAX(a + N, 1)",
        "CALL(1, 2) * JOIN(a, b)",
        "a * b PLUS_ONE",
        "ID(BOTH(-, a) * ID(b) + 1)",
        "ID((TWICE(-a)) + 1)",
        "1 +\n#include \"two.h\"\n",
        "(1 +\n#if N\n2\n#endif\n)",
    ] {
        table += &format!("=== {code:?}\n");
        with_tree(&format!("void f() {{ {code}; }}"), |unit| {
            for expr in unit.expressions() {
                let found = unit.span_of(&expr.tokens).map(|span| text_of(unit, span));
                let found =
                    found.map_or_else(|error| error.to_string(), |text| format!("{text:?}"));
                let expanded = Printer::new(unit).text(expr.tokens.clone());
                table += &format!("{expanded}  =>  {found}\n");
            }
        });
    }
    insta::assert_snapshot!(table);
}

#[test]
fn an_edit_outside_its_file_is_refused() {
    let span = tokenize("ab é")[1].written;
    for (file, text) in [(1, "ab é"), (0, "ab"), (0, "abé ")] {
        let refused = Edits::new(file, text).replace(span, "x");
        assert_eq!(refused, Err(EditError::Elsewhere));
    }
}

#[test]
fn code_runs_before_a_statement_wherever_that_stands() {
    let source = "int g(void);
void f(int n) {
#pragma OPENCL FP_CONTRACT OFF
    int a = ({ g(); n; });
    if (n) if (a) return; else a++; else do a--; while (a);
    __attribute__((opencl_unroll_hint)) for (int i = 0; i < n; i++) ;
    switch (n) { case 1: break; default: }
}";
    let printed = with_tree(source, |unit| {
        let mut printer = Printer::new(unit);
        for (number, statement) in unit.statements().enumerate() {
            printer.run_before(statement, &format!("ran({number});"));
        }
        for added in ["one", "two"] {
            for function in &unit.functions {
                printer.add_parameter(function, &format!("int {added}"));
            }
            printer.add_argument(&unit.calls[0], added);
        }
        printer.program()
    });
    with_tree(&printed, |unit| assert_eq!(unit.calls.len(), 19));
    insta::assert_snapshot!(printed);
}

#[test]
fn no_code_comes_between_a_loop_and_its_pragma() {
    let source =
        "void f(int n) { if (n)\n#pragma unroll\nwhile (n) _Pragma(\"nounroll\") for (;;) n--; }";
    let printed = with_tree(source, |unit| {
        let mut printer = Printer::new(unit);
        for statement in unit.statements() {
            printer.run_before(statement, "ran();");
        }
        printer.program()
    });
    assert!(!printed.contains("unroll"), "{printed}");
    assert!(
        printed.contains("{ ran(); while (n) { ran(); for"),
        "{printed}"
    );
}

#[test]
fn a_pragma_is_not_taken_for_a_body() {
    let source = "void f(int n) { if (n)\n#pragma OPENCL EXTENSION all : disable\nn++; }";
    let parsed = clc::parse(&Program::new("a.cl", source), &Answers::default(), |_| ());
    let message = parsed.unwrap_err().to_string();
    assert!(
        message.contains("a.cl:2") && message.contains("a statement"),
        "{message}"
    );
}

#[test]
fn a_parameter_is_threaded_through_the_program_s_own_functions_alone() {
    let source = "typedef struct { int a; } S;
        int own(global int *); int foreign(int);
        __attribute__((overloadable)) int max(S a, S b) { return own(0); }
        __attribute__((overloadable)) float dot(float8 a, float8 b) { return dot(a.lo, b.lo); }
        int own(global int *p) { S s; float8 v; dot(v, v); return max(s, s) + max(1, foreign(2)); }";
    let printed = with_tree(source, |unit| {
        let mut printer = Printer::new(unit);
        printer.thread_parameter("int n", "n");
        printer.program()
    });
    for wanted in [
        "int own(global int *, int n); int foreign(int);",
        "max(S a, S b, int n) { return own(0, n); }",
        "dot(float8 a, float8 b, int n) { return dot(a.lo, b.lo); }",
        "dot(v, v, n); return max(s, s, n) + max(1, foreign(2));",
    ] {
        assert!(printed.contains(wanted), "{printed}");
    }
}

/// An expression with macros, comments and continued lines. No macro copies its argument.
fn expressions() -> impl Strategy<Value = String> {
    let leaves = select(&["a", "N", "1\\\r\n0", "JOIN(a, b)", "/* é */ 2"][..]);
    let forms = &[
        "@ + $",
        "(@) *\r\n$",
        "ID(@) - $",
        "BOTH(@, + $)",
        "g<:@:> * $",
        "@ * $ PLUS_ONE",
    ];
    leaves
        .prop_map(String::from)
        .prop_recursive(4, 16, 2, |inner| {
            let filled = |(form, left, right): (&str, String, String)| {
                form.replace('@', &left).replace('$', &right)
            };
            (select(&forms[..]), inner.clone(), inner).prop_map(filled)
        })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 300,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn each_token_s_span_holds_its_text(source in r#"\u{feff}?([ab1.é<:%+"'/* ]|\\?(\n|\r\n|\r)){0,30}"#) {
        for token in tokenize(&source) {
            let written = &source[token.written.bytes()];
            let joined = written.replace("\\\r\n", "").replace("\\\n", "").replace("\\\r", "");
            prop_assert_eq!(joined, token.spelling());
            prop_assert_ne!(token.spelt, Spelt::Nowhere);
        }
    }

    #[test]
    fn replacing_a_node_s_span_changes_just_its_tokens(code in expressions(), pick: Index) {
        let source = format!("\u{feff}void f() {{\r\n{code}; }}");
        let edited = with_tree(&source, |unit| {
            let node = &pick.get(&Vec::from_iter(unit.expressions())).tokens;
            let mut edits = Edits::new(0, &source);
            edits.replace(unit.span_of(node).ok()?, " new ").unwrap();
            let mut wanted = texts_of(unit);
            wanted.splice(node.clone(), ["new".into()]);
            Some((edits.applied(), wanted))
        });
        if let Some((edited, wanted)) = edited {
            prop_assert_eq!(with_tree(&edited, texts_of), wanted);
        }
    }

    #[test]
    fn edits_keep_all_other_bytes_and_never_overlap(
        text in "[a-z \r\n]{20}",
        ranges in prop::collection::vec((0..16u32, 0..5u32), 0..8),
    ) {
        let mut edits = Edits::new(0, &text);
        let mut made: Vec<(Span, String)> = Vec::new();
        for (number, (start, length)) in ranges.into_iter().enumerate() {
            let span = Span { file: 0, start, end: start + length, line: 1 };
            let is_apart = |(other, _): &(Span, _)| other.end <= span.start || span.end <= other.start;
            let outcome = edits.replace(span, number.to_string());
            prop_assert_eq!(outcome.is_ok(), made.iter().all(is_apart));
            made.extend(outcome.ok().map(|()| (span, number.to_string())));
        }
        made.sort();
        let mut wanted = text.clone();
        for (span, new) in made.iter().rev() {
            wanted.replace_range(span.bytes(), new);
        }
        prop_assert_eq!(edits.applied(), wanted);
    }
}
