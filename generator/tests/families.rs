//! The rules of single families, and what shrinking makes of them. No device is needed.

use kernlit_generator::{Family, Frame, Need, Program, Target, shrink};
use kernlit_parser::{FileKind, Source};
use std::collections::BTreeSet;
use std::convert::Infallible;
use strum::VariantArray;

/// Each exercise of the family's programs, as a program of its own.
fn singles(family: Family) -> impl Iterator<Item = Program> {
    (0..).flat_map(move |number| {
        let program = Program::draw(family, 2, number, &Target::default());
        let mut places = Vec::new();
        program.clone().retain(|place, _| {
            places.push(place);
            true
        });
        (places.into_iter()).map(move |own| program.only(|place| place == own))
    })
}

fn text_of(program: &Program) -> String {
    program.write(&Frame::default()).unwrap().text
}

/// The causes that the first few exercises with a bug are shrunk to.
fn causes(family: Family, has_bug: impl Fn(&Program) -> bool) -> BTreeSet<String> {
    let cause_of = |program| {
        let Ok(small) = shrink(program, |own| Ok::<_, Infallible>(has_bug(own)));
        small.cause().tag()
    };
    let failing = singles(family).filter(&has_bug);
    failing.take(4).map(cause_of).collect()
}

fn has(program: &Program, ingredient: &str) -> bool {
    program.cause().ingredients().any(|own| own == ingredient)
}

#[test]
fn every_version_that_shrinking_tries_is_a_test() {
    let mut random = fastrand::Rng::with_seed(1);
    for family in Family::VARIANTS {
        for program in singles(*family).step_by(5).take(3) {
            let Ok(_) = shrink(program, |version| {
                let text = text_of(version);
                let source = Source::new(text.clone());
                assert!(
                    kernlit_parser::parse(&source, FileKind::Source).is_ok(),
                    "{text}"
                );
                Ok::<_, Infallible>(random.u8(..6) == 0)
            });
        }
    }
}

#[test]
fn copies_of_unions_that_lose_bytes_have_one_cause() {
    let has_bug = |own: &Program| has(own, "overlaid-padding") && has(own, "copy");
    let expected = "fuzz-1:structs:copy+overlaid-padding+union";
    assert_eq!(causes(Family::Structs, has_bug), [expected.into()].into());
}

#[test]
fn a_bug_of_one_function_is_not_taken_for_one_of_folding() {
    let folded = singles(Family::Math)
        .find(|own| has(own, "folded"))
        .unwrap();
    let text = text_of(&folded);
    let (_, value) = text.rsplit_once("] = ").unwrap();
    let call = &value[..=value.find('(').unwrap()];
    assert!(call.len() > 3, "it must name a function: {text}");
    let Ok(small) = shrink(folded, |own| {
        Ok::<_, Infallible>(text_of(own).contains(call))
    });
    assert!(!has(&small, "folded"), "{}", text_of(&small));
}

#[test]
fn no_kernel_takes_a_struct_with_a_half() {
    let texts = singles(Family::Structs).map(|own| text_of(&own));
    for text in texts.filter(|text| text.contains(" half")).take(15) {
        assert!(!text.contains("bytes_of_"), "{text}");
    }
}

#[test]
fn conversions_of_floats_need_the_full_profile() {
    let of_floats = singles(Family::Conversions).filter(|own| text_of(own).contains("float"));
    for program in of_floats.take(10) {
        let mut exercises = program.exercises();
        assert!(exercises.all(|own| own.needs().contains(&Need::FullProfile)));
    }
}
