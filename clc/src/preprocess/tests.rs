use super::driver::{Answers, Questionnaire};
use super::{Preprocessed, preprocess};
use crate::{Obstacle, Program, SourceFile};
use std::path::Path;

const FILES: [(&str, &str); 4] = [
    ("once.h", "#pragma once\nonce"),
    ("lib/outer.h", "#include \"inner.h\""),
    ("lib/inner.h", "\ninner"),
    ("self.h", "#include \"self.h\""),
];
/// The macros of the driver that answers here.
const DRIVER: [(&str, &str); 2] = [("VERSION", "120"), ("cl_khr_fp64", "1")];

fn run(source: &str, options: &str) -> Result<Preprocessed, Obstacle> {
    let read_file = |path: &Path| {
        let (name, text) = FILES.iter().find(|(name, _)| Path::new(name) == path)?;
        Some(SourceFile::new(*name, *text))
    };
    let program = Program {
        preceding: &[],
        name: "a.cl",
        source,
        options,
        read_file: &read_file,
    };
    let mut answers = Answers::default();
    loop {
        match preprocess(&program, &answers) {
            Err(Obstacle::Unanswered(questions)) => {
                answer(Questionnaire::new(questions), &mut answers)
            }
            done => return done,
        }
    }
}

/// Writes what the questionnaire's kernel would.
fn answer(questionnaire: Questionnaire, answers: &mut Answers) {
    let mut written = String::new();
    for line in questionnaire.source().lines() {
        if let Some(name) = line.strip_prefix("#ifdef ") {
            let known = DRIVER.iter().find(|(own, _)| *own == name);
            written.extend(known.map(|(_, value)| format!("({value})")));
            written.push('\n');
        }
    }
    assert!(answers.learn(&questionnaire, (written + "\0").as_bytes()));
}

/// Each row is a source, and its tokens with a space between each two.
#[track_caller]
fn assert_gives(options: &str, rows: &[(&str, &str)]) {
    for (source, wanted) in rows {
        let tokens = run(source, options).unwrap().tokens;
        let texts = Vec::from_iter(tokens.iter().map(|token| token.text.trim()));
        assert_eq!(texts.join(" "), *wanted, "{source}");
    }
}

#[test]
fn macros_expand_as_in_c() {
    assert_gives(
        "",
        &[
            ("#define A B\n#define B A x\nA", "A x"),
            (
                "#define F(x) x + F(x)\nF(F(1)) F",
                "1 + F ( 1 ) + F ( 1 + F ( 1 ) ) F",
            ),
            ("#define F (x)\nF(1)", "( x ) ( 1 )"),
            ("#define F(a, b) b a\nF((1, 2),\n3)", "3 ( 1 , 2 )"),
            ("#define F() G\n#define G(x) [x]\nF()(1)", "[ 1 ]"),
            (
                "#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\n\
                 J(int, N) K(int, N) J(, x) J(,)",
                "intN int4 x",
            ),
            ("#define S(x) #x\nS( a  \"b\\n\" )", r#""a \"b\\n\"""#),
            (
                "#define P(f, ...) p(f, ##__VA_ARGS__)\nP(a) P(a, b, c)",
                "p ( a ) p ( a , b , c )",
            ),
            (
                "#define A 1\n#undef A\nA __LINE__ __COUNTER__ __COUNTER__",
                "A 3 0 1",
            ),
            (
                "#def\\\nine A 1 /* one\ntwo */ + 2 // three\nA 1e+5f",
                "1 + 2 1e+5f",
            ),
        ],
    );
}

#[test]
fn conditionals_see_the_macros_of_the_driver() {
    assert_gives(
        "",
        &[
            (
                "#if VERSION >= 200\na\n#elif VERSION >= 120\nb\n#else\nc\n#endif",
                "b",
            ),
            (
                "#if defined cl_khr_fp64 && !defined(cl_khr_fp16)\nVERSION\n#endif",
                "VERSION",
            ),
            ("#undef VERSION\n#ifndef VERSION\na\n#endif", "a"),
            (
                "#if ABSENT\n#error don't\n#if 1 / 0\n#endif\n#else\na\n#endif",
                "a",
            ),
            (
                "#ifndef VERSION\n#error no version\n#endif\n#if -1 < 0u\na\n#endif",
                "",
            ),
        ],
    );
}

#[test]
fn build_options_define_macros_and_name_folders() {
    assert_gives(
        "-DA -D B=2 -DF(x)=x+1 -DC -UC -I lib -w",
        &[
            ("A B F(3) C", "1 2 3 + 1 C"),
            ("#include <inner.h>", "inner"),
        ],
    );
}

#[test]
fn files_are_included_and_only_some_pragmas_are_kept() {
    assert_gives(
        "",
        &[
            ("#include \"once.h\"\n#include \"./once.h\"", "once"),
            ("#define NAME \"lib/outer.h\"\n#include NAME", "inner"),
            (
                "#pragma unroll\n_Pragma(\"OPENCL FP_CONTRACT OFF\")",
                "#pragma OPENCL FP_CONTRACT OFF",
            ),
        ],
    );
}

#[test]
fn a_token_keeps_the_line_of_its_use_and_that_of_its_definition() {
    let source = "#define F(x) \\\r\n body x\r\n#line 50\rF(\nargument)\n#include \"lib/outer.h\"";
    let Preprocessed { tokens, files, .. } = run(source, "").unwrap();
    let places = tokens.iter().map(|token| {
        (
            files[token.used.file as usize].name.as_str(),
            token.used.line,
            token.written.line,
        )
    });
    assert_eq!(
        Vec::from_iter(places),
        [("a.cl", 4, 2), ("a.cl", 5, 5), ("lib/inner.h", 2, 2)]
    );
}

#[test]
fn what_cannot_be_followed_is_refused_with_its_place() {
    for (source, options, words) in [
        (
            "\n#include \"absent.h\"",
            "",
            "a.cl:2: the included file \"absent.h\" is not found",
        ),
        (
            "#include \"self.h\"",
            "",
            "self.h:1: includes are nested too deeply",
        ),
        (
            "#define F(a) a\nF(1, 2)",
            "",
            "a.cl:2: the macro `F` takes 1 arguments",
        ),
        (
            "#define F(a) a\nF(1",
            "",
            "a.cl:2: the macro's arguments do not end",
        ),
        ("#endif", "", "a.cl:1: this directive has no `#if`"),
        ("", "-include once.h", "the build option `-include`"),
    ] {
        let message = run(source, options).err().unwrap().to_string();
        assert!(message.contains(words), "{message}");
    }
}
