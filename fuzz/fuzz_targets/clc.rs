#![no_main]

use clc::tree::Unit;
use clc::{Answers, Edits, Obstacle, Printer, Program, Questionnaire, SourceFile, Spelt};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (source, options) = input.split_once('\0').unwrap_or((input, ""));
    let program = Program {
        options,
        read_file: &|_| Some(SourceFile::new("a.h", source)),
        ..Program::new("a.cl", source)
    };
    let mut answers = Answers::default();
    loop {
        match clc::parse(&program, &answers, check) {
            // Every second name is a macro of the driver.
            Err(Obstacle::Unanswered(questions)) => {
                let lines = ["\n", "(8 x)\n"].into_iter().cycle().take(questions.len());
                let written = String::from_iter(lines) + "\0";
                assert!(answers.learn(&Questionnaire::new(questions), written.as_bytes()));
            }
            outcome => return assert!(!matches!(outcome, Err(Obstacle::Failed))),
        }
    }
});

fn check(unit: &Unit) {
    let text = |span: clc::Span| &unit.files[span.file as usize].text[span.bytes()];
    for token in &unit.tokens {
        let written = text(token.written);
        assert!(!text(token.used).is_empty());
        let is_continued = written.contains(['\n', '\r']);
        assert!(token.spelt == Spelt::Nowhere || is_continued || written == token.spelling());
    }
    // To replace each node by its own text, inner ones first, changes nothing.
    let statements = unit.statements().map(|statement| &statement.tokens);
    let nodes = Vec::from_iter(statements.chain(unit.expressions().map(|expr| &expr.tokens)));
    let mut edits = Edits::new(0, &unit.files[0].text);
    for span in nodes.iter().rev().flat_map(|node| unit.span_of(node)) {
        _ = edits.replace(span, text(span));
    }
    assert_eq!(edits.applied(), unit.files[0].text);

    let mut printer = Printer::new(unit);
    for statement in unit.statements() {
        printer.run_before(statement, "ran();");
    }
    for function in &unit.functions {
        printer.add_parameter(function, "int added");
    }
    assert!(printer.program().starts_with(&printer.preamble()));
}
