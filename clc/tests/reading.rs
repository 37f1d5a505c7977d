//! What the lexer, the preprocessor and the parser make of small sources.

use clc::tree::{Expr, ExprKind, Stmt, Unit};
use clc::types::{AddressSpace, Length, Type, TypeKind};
use clc::{
    Answers, Obstacle, Program, Questionnaire, Scalar, SourceFile, Token, spelling, tokenize,
};
use std::fmt::{Debug, Write};
use std::path::Path;

const FILES: [(&str, &str); 3] = [
    ("marked.h", "\u{feff}#define MARKED 1\r\nmarked\r\n"),
    ("guard.h", "#ifndef GUARD\n#define GUARD\nguarded\n#endif"),
    ("broken.h", "\n\nint = 1;"),
];
/// The macros of the driver that answers here.
const DRIVER: [(&str, &str); 2] = [("__OPENCL_C_VERSION__", "120"), ("CHAR_BIT", "8")];

/// Calls `work` until it has no more questions.
fn answered<T>(
    source: &str,
    work: impl Fn(&Program, &Answers) -> Result<T, Obstacle>,
) -> Result<T, Obstacle> {
    let read_file = |path: &Path| {
        let (name, text) = FILES.iter().find(|(name, _)| Path::new(name) == path)?;
        Some(SourceFile::new(*name, *text))
    };
    let program = Program {
        name: "a.cl",
        source,
        preceding: &[],
        options: "-DOPTION=7",
        read_file: &read_file,
    };
    let mut answers = Answers::default();
    loop {
        let questionnaire = match work(&program, &answers) {
            Err(Obstacle::Unanswered(questions)) => Questionnaire::new(questions),
            done => return done,
        };
        let mut written = String::new();
        for line in questionnaire.source().lines() {
            if let Some(asked) = line.strip_prefix("#ifdef ") {
                let known = DRIVER.iter().find(|(name, _)| *name == asked);
                written.extend(known.map(|(_, value)| format!("({value})")));
                written.push('\n');
            }
        }
        assert!(answers.learn(&questionnaire, (written + "\0").as_bytes()));
    }
}

/// Each source, and under it what `show` makes of it.
fn table(sources: &[&str], show: impl Fn(&str) -> Result<String, Obstacle>) -> String {
    let mut text = String::new();
    for source in sources {
        let shown = show(source).unwrap_or_else(|error| format!("error: {error}\n"));
        writeln!(text, "=== {source:?}\n{shown}").unwrap();
    }
    text
}

fn lexed(source: &str) -> Result<String, Obstacle> {
    let row = |token: &Token| {
        let start = if token.starts_line { " first" } else { "" };
        let space = if token.follows_space { " spaced" } else { "" };
        let (line, kind, text) = (token.used.line, token.kind, &token.text);
        format!("{line}: {kind:?} {text}{start}{space}\n")
    };
    Ok(tokenize(source).iter().map(row).collect())
}

fn preprocessed(source: &str) -> Result<String, Obstacle> {
    let read = answered(source, clc::preprocess)?;
    let mut text = String::new();
    for line in read
        .tokens
        .chunk_by(|one, next| (one.used.file, one.used.line) == (next.used.file, next.used.line))
    {
        let place = line[0].used;
        let words = Vec::from_iter(line.iter().map(|token| token.text.trim()));
        let file = &read.files[place.file as usize].name;
        writeln!(text, "{file}:{}: {}", place.line, words.join(" ")).unwrap();
    }
    Ok(text)
}

fn parsed(source: &str) -> Result<String, Obstacle> {
    answered(source, |program, answers| {
        clc::parse(program, answers, |unit| Dump::of(unit, &unit.tokens))
    })
}

struct Dump<'a> {
    tokens: &'a [Token],
    text: String,
}

impl<'a> Dump<'a> {
    fn of(unit: &Unit, tokens: &'a [Token]) -> String {
        let text = String::new();
        let mut dump = Dump { tokens, text };
        for (index, record) in unit.records.iter().enumerate() {
            let keyword = if record.is_union { "union" } else { "struct" };
            let tag = record.tag.map_or("without a tag", |at| &tokens[at].text);
            let last = &tokens[record.tokens.end - 1].text;
            dump.line(
                0,
                format!("record {index}: {keyword} {tag}, up to `{last}`"),
            );
            for field in record.fields.iter().flatten() {
                dump.line(1, format!("{}: {}", field.name, named(&field.ty)));
            }
        }
        for typedef in &unit.typedefs {
            let (name, ty) = (&tokens[typedef.at].text, named(&typedef.ty));
            dump.line(0, format!("typedef {name}: {ty}"));
        }
        for declaration in &unit.declarations {
            dump.statement(0, declaration);
        }
        for variable in &unit.variables {
            let (name, ty, space) = (&variable.name, named(&variable.ty), variable.space());
            let known = if variable.is_constant { ", known" } else { "" };
            dump.line(0, format!("variable {name}: {ty}, in {space:?}{known}"));
        }
        for function in &unit.functions {
            let kind = if function.is_kernel {
                "kernel"
            } else {
                "function"
            };
            let result = named(&function.signature.result);
            dump.line(0, format!("{kind} {}: {result}", function.name));
            if let Some(body) = &function.body {
                dump.statement(1, body);
            }
        }
        dump.text
    }

    fn line(&mut self, depth: usize, line: String) {
        writeln!(self.text, "{}{line}", "  ".repeat(depth)).unwrap();
    }

    fn statement(&mut self, depth: usize, statement: &Stmt) {
        self.line(depth, variant(&statement.kind));
        let (expressions, statements) = statement.parts();
        for expr in expressions {
            self.expression(depth + 1, expr);
        }
        for inner in statements {
            self.statement(depth + 1, inner);
        }
    }

    fn expression(&mut self, depth: usize, expr: &Expr) {
        let (kind, ty) = (described(&expr.kind), named(&expr.ty));
        let written = spelling(&self.tokens[expr.tokens.clone()]);
        self.line(depth, format!("{kind} `{written}`: {ty}"));
        for operand in expr.operands() {
            self.expression(depth + 1, operand);
        }
    }
}

fn described(kind: &ExprKind) -> String {
    match kind {
        ExprKind::Literal(literal) => format!("{literal:?}"),
        ExprKind::Step(operator, _) => format!("{operator:?}"),
        ExprKind::Unary(operator, _) => format!("{operator:?}"),
        ExprKind::Binary(operator, ..) => format!("{operator:?}"),
        ExprKind::Assignment(Some(operator), ..) => format!("{operator:?}-assignment"),
        other => variant(other),
    }
}

fn variant(kind: &impl Debug) -> String {
    let text = format!("{kind:?}");
    text.chars().take_while(char::is_ascii_alphabetic).collect()
}

fn named(ty: &Type) -> String {
    let kind = match &ty.kind {
        TypeKind::Plain(plain) => {
            let lanes = plain.lanes.map(|lanes| lanes.to_string());
            let like = if plain.is_lookalike { "like " } else { "" };
            let name = plain.scalar.map_or("unknown", Scalar::name);
            format!("{like}{name}{}", lanes.unwrap_or_default())
        }
        TypeKind::Pointer(target) => format!("pointer to {}", named(target)),
        TypeKind::Array(item, Length::Known(length)) => format!("{length} of {}", named(item)),
        TypeKind::Array(item, length) => format!("{length:?} of {}", named(item)),
        TypeKind::Function(_) => "function".into(),
        other => format!("{other:?}"),
    };
    match ty.space {
        AddressSpace::Unstated => kind,
        space => format!("{space:?} {kind}"),
    }
}

#[test]
fn tokens() {
    let sources = [
        "a+++b<<=c...d->e##f",
        "1 0x1Fu 1.5e-3f .5 0x1p+4 1..2 1e+x",
        r#"'a' '\'' "a\"b" "// no comment" L"wide""#,
        "it's \"open\nnext",
        "a/* one\ntwo */b // three \\\nfour\nc /* open",
        "\u{feff}#define A\r\nb\rc\n",
        "lo\\\nng +\\  \r\n= \"a\\\nb\"",
        "größe $x @ \\ `",
        "%:define <% a<:1:> %> %:%: <<: %=",
    ];
    insta::assert_snapshot!(table(&sources, lexed));
}

#[test]
fn preprocessing() {
    let sources = [
        "#define TWICE(x) ((x) + (x))\nTWICE(\nTWICE(OPTION))",
        "#define A A B\n#define B A\nA B",
        "#define CALL(f) f(1)\n#define ID(x) x\nCALL(ID) CALL(CALL) ID",
        "#define S(x) #x\n#define T(x) S(x)\nS(OPTION) T(OPTION) S( 'a'  +\"\\n\" ) S()",
        "#define J(a, b) a ## b\nJ(<, <=) J(1, e) J(a b, c d) J(, )",
        "#define V(first, rest...) first: rest\n#define W(...) #__VA_ARGS__\nV(1) V(1, 2, 3) W(a, b)",
        "#include \"marked.h\"\nMARKED\n#include \"guard.h\"\n#include \"guard.h\"",
        "#if __has_include(\"guard.h\") && !__has_include(<absent.h>)\nyes\n#endif",
        "#if __OPENCL_C_VERSION__ >= 200\nnew\n#elifdef CHAR_BIT\nCHAR_BIT\n#else\nold\n#endif",
        "#if (1 ? -1 : 0u) > 0 && 'a' == 97 && 010 + 0x10 == 24 && (1 || 1 / 0)\nyes\n#endif",
        "#if 0\n#unknown\n#if (\n#endif\n#else\n#\nyes\n#endif",
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma unroll 4\n#warning no\n__LINE__",
    ];
    insta::assert_snapshot!(table(&sources, preprocessed));
}

#[test]
fn rarer_preprocessing() {
    let sources = [
        "#define F(a, ...) f(a __VA_OPT__(,) __VA_ARGS__)\n#define NONE\nF(1) F(1, 2) F(1, NONE)",
        "#define G(a, ...) a ## __VA_OPT__(x ## a y) ## z #__VA_OPT__(a  b)\nG(p) G(p, 1)",
        "#define F(...) __VA_OPT__(__VA_OPT__())\nF(1)",
        "%:define S(x) %:x\n%:define J(a, b) a %:%: b\nS(<: %>) J(<, %)",
        "#define N 70\n#line N\n__LINE__ __FILE__\n# 5 \"b.cl\"\n\n__LINE__ __FILE__",
        "#line 9\n#include \"guard.h\"\n#if __LINE__ == 10\nyes\n#endif",
        "#line x",
        "#define S(x) #x\n#define T(x) S(x)\nS(CHAR_BIT) T(a + CHAR_BIT) T(other)",
        "#define J(a, b) a##b\n#define K(a, b) J(a, b)\nJ(u, CHAR_BIT) K(u, CHAR_BIT) K(CHAR_BIT, u) K(, CHAR_BIT)",
        "#undef CHAR_BIT\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\nK(u, CHAR_BIT)",
    ];
    insta::assert_snapshot!(table(&sources, preprocessed));
}

#[test]
fn types_that_follow_from_expressions() {
    let sources = [
        "void f(global int *p) { const __auto_type q = p + 1; __auto_type v = convert_uchar2(*q); }",
        "void f(short s, uint u) { _Generic(s + s, short: 1, int: 2u, default: 3L); _Generic(u, int: 1, default: 2L); }",
        "void f(signed char c) { _Generic(c, char: 1, default: 2L); _Generic(1, const int: 1, default: 2L); }",
        "void f(local int *p) { _Generic(p, global int *: 1, local float *: 2, local int *: p)[0]; }",
        "int g(int); void f(global int *p) { _Generic(*p, int: g(1), default: h()); _Generic(h(), int: p, default: p + 1); }",
        "void f(global int *p) { _Generic(h(), int: p, default: 1); }",
        "void f(uchar4 v, half h, bool b) { v == v; !v; v << 1; h * 2; b + b; b ? h : 1; v ? 1 : 2; 0x80000000; 1LL; }",
    ];
    insta::assert_snapshot!(table(&sources, parsed));
}

#[test]
fn declarations() {
    let sources = [
        "constant int a = 1, b[2][3] = {{1}, [1] = {2}}, *constant c = &a, d[] = {1}, e[a];",
        "unsigned char a; long unsigned int b; signed c; half4 d; size_t e; atomic_uint f; bool g;",
        "typedef global float *row; typedef row rows[4]; void f(rows all, local int (*grid)[8]);",
        "typedef struct node { struct node *next; union { int i; float f; }; char tail[]; } node;",
        "typedef float three __attribute__((ext_vector_type(3))); three a; enum e { X = 1, Y } b;",
        "constant sampler_t s = 1 | 2; kernel void k(read_only image2d_array_t a, event_t b) {}",
        "static inline __attribute__((const)) int f(void); __kernel void k(driver_type a) {}",
        "void f(int n) { typedef int T; { float T; T * n; } T *p; __typeof__(p) q; local int s; }",
    ];
    insta::assert_snapshot!(table(&sources, parsed));
}

#[test]
fn statements() {
    let sources = [
        "void f(int n) { if (n) ; else if (n) return; else { } }",
        "void f(int n) { for (int i = 0; i; i++) continue; for (;;) break; while (n) ; do ; while (n); }",
        "void f(int n) { switch (n) { case 1: case 2 ... 3: break; default: } again: goto again; }",
        "void f() { __attribute__((opencl_unroll_hint)) for (;;) __asm__ volatile(\"\"); _Static_assert(1, \"\"); }",
    ];
    insta::assert_snapshot!(table(&sources, parsed));
}

#[test]
fn expressions() {
    let sources = [
        "void f(int a, uint b, long c) { a = b += a + b * c << 2 < 3 == a & 1 || !b, -c; }",
        "void f(char a, float b) { a + a; a * b; b / 2.0; ~a; 1u; 1L; 'a'; 4000000000; 1.0f; M_PI; }",
        "void f(global int *p, int n) { *p++ = n[p] + *(p + 1); &p[1] - p; n ? p : 0; n ?: 1; }",
        "void f(float4 v) { v.xy; v.s3; v.hi.x; v * 2; v < v; (int2)(1, 2).y; v[1]; }",
        "struct s { int a[2]; }; void f(global struct s *p) { p->a[1]; (*p).a; (struct s){{1, 2}}; }",
        "long g(int); void f(int n) { g(n); (min)(n, 1); sizeof n + sizeof(int); \"a\" \"b\"; ({ n; }); }",
    ];
    insta::assert_snapshot!(table(&sources, parsed));
}

#[test]
fn mistakes() {
    let sources = [
        "void f() {\n  int a = ;\n}",
        "void f() {\n  g(1 2);\n}",
        "void f() {\n  if (1) {\n",
        "struct s { int a; };\nvoid f(struct s v) { v.b; }",
        "#define BAD )\n\nint a = BAD;",
        "#include \"broken.h\"",
        "\n#include <absent.h>",
        "#define F(a\n",
        "#define J(a, b) a ## b\nJ(+, -)",
        "#if 1 +\n#endif",
        "#else",
        "\n#error stop here",
        "_Pragma(1)",
    ];
    insta::assert_snapshot!(table(&sources, parsed));
}

#[test]
fn enumerators_have_their_values_and_sizeof_has_its_type() {
    let source = "enum { A, B = 5, C, D = C * 2, E = sizeof(short), F };";
    clc::parse(
        &clc::Program::new("a.cl", source),
        &clc::Answers::default(),
        |unit| {
            let values =
                ["A", "B", "C", "D", "E", "F"].map(|name| unit.enumerators.get(name).copied());
            assert_eq!(values, [Some(0), Some(5), Some(6), Some(12), None, None]);
            let measured = Vec::from_iter(unit.measured.values().map(|ty| ty.scalar()));
            assert_eq!(measured, [Some(clc::Scalar::Short)]);
        },
    )
    .unwrap();
}
