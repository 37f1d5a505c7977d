//! What holds for the programs of every family. No device is needed.

use kernlit_generator::{Family, Frame, Program, Target, shrink};
use kernlit_parser::{FileKind, Source};
use std::convert::Infallible;
use strum::VariantArray;

fn draw(family: Family, number: u64) -> Program {
    Program::draw(family, 1, number, &Target::default())
}

fn text_of(program: &Program) -> String {
    program.write(&Frame::default()).unwrap().text
}

#[track_caller]
fn assert_is_a_test(program: &Program) {
    let text = text_of(program);
    let source = Source::new(text.clone());
    if let Err(mistakes) = kernlit_parser::parse(&source, FileKind::Source) {
        panic!("{}\n{text}", mistakes.render("a.cl", &source));
    }
}

#[test]
fn each_program_is_a_test_and_is_drawn_again_from_its_choices() {
    for family in Family::VARIANTS {
        for program in (0..5).map(|number| draw(*family, number)) {
            assert_is_a_test(&program);
            let again = program.only(|_| true);
            assert_eq!(again.cause(), program.cause(), "{family}");
            assert_eq!(again.exercises().count(), program.exercises().count());
        }
    }
}

#[test]
fn the_code_does_not_depend_on_the_device() {
    let flushing = Target {
        flushed: vec![clc::Scalar::Half, clc::Scalar::Float],
    };
    let code_of = |program: Program| program.write(&Frame::default()).unwrap().program;
    for family in Family::VARIANTS {
        let other = Program::draw(*family, 1, 0, &flushing);
        assert_eq!(code_of(other), code_of(draw(*family, 0)), "{family}");
    }
}

/// Each family's simplest program has no ingredients, so that a bug which needs none has one cause.
#[test]
fn a_program_that_always_fails_shrinks_to_next_to_nothing() {
    for family in Family::VARIANTS {
        let fails = |version: &Program| {
            assert_is_a_test(version);
            Ok::<_, Infallible>(true)
        };
        let Ok(small) = shrink(draw(*family, 0), fails);
        assert_eq!(small.exercises().count(), 1, "{family}");
        assert!(text_of(&small).lines().count() < 32, "{}", text_of(&small));
    }
}

#[test]
fn shrinking_keeps_what_the_failure_needs_and_nothing_else() {
    let fails = |version: &Program| Ok::<_, Infallible>(text_of(version).contains("continue;"));
    let mut programs = (0..).map(|number| draw(Family::Flow, number));
    let large = programs.find(|program| fails(program) == Ok(true)).unwrap();
    let Ok(small) = shrink(large, fails);
    assert_eq!(small.cause().tag(), "fuzz-1:flow:branch+jump+loop");
    assert!(fails(&small) == Ok(true) && text_of(&small).lines().count() < 20);
}

#[test]
fn a_byte_of_the_header_leads_to_its_exercise() {
    let written = draw(Family::Flow, 0).write(&Frame::default()).unwrap();
    let place_of = |words| written.place_at(written.text.find(words).unwrap());
    let place = place_of("arg_out: out_5 ").unwrap();
    assert_eq!((place.kernel, place.exercise), (1, 1));
    assert_eq!(place_of("kernel void"), None);
}
