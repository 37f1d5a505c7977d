#![no_main]

use kernlit_parser::Checks;
use kernlit_sanitizer::{Answers, Obstacle, Program, Questionnaire, SourceFile, instrument};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let program = Program {
        preceding: &[],
        name: "a.cl",
        source,
        options: "",
        read_file: &|_| Some(SourceFile::new("a.h", source)),
        checks: Checks::all(),
        has_64_bit_atomics: true,
    };
    let mut answers = Answers::default();
    loop {
        match instrument(&program, &answers) {
            // The driver has no macros at all.
            Err(Obstacle::Unanswered(questions)) => {
                let written = "\n".repeat(questions.len()) + "\0";
                assert!(answers.learn(&Questionnaire::new(questions), written.as_bytes()));
            }
            outcome => return assert!(!matches!(outcome, Err(Obstacle::Failed))),
        }
    }
});
