#![no_main]

use clc::{Answers, Obstacle, Program, Questionnaire, SourceFile};
use kernlit_parser::Checks;
use kernlit_sanitizer::instrument;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let program = Program {
        read_file: &|_| Some(SourceFile::new("a.h", source)),
        ..Program::new("a.cl", source)
    };
    let mut answers = Answers::default();
    loop {
        match clc::parse(&program, &answers, |unit| {
            instrument(unit, Checks::all(), true)
        }) {
            // The driver has no macros at all.
            Err(Obstacle::Unanswered(questions)) => {
                let written = "\n".repeat(questions.len()) + "\0";
                assert!(answers.learn(&Questionnaire::new(questions), written.as_bytes()));
            }
            outcome => return assert!(!matches!(outcome, Err(Obstacle::Failed))),
        }
    }
});
