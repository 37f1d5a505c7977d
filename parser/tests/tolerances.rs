//! Reading `spec_ulp` and `ftz`.

use kernlit_parser::*;

const PAIR: &str = "[struct Pair]\nfield: count int\nfield: share float\n";

/// The contents of the one argument in `line`, and the number of its case's warnings.
fn parsed(line: &str) -> Result<(Contents, usize), String> {
    let source = Source::new(format!("/*!\n{PAIR}[test]\n{line}\n!*/"));
    let file = parse(&source, FileKind::Source).map_err(|it| it.render("a.cl", &source))?;
    let case = &file.variants[0].cases[0];
    let contents = case.launches[0].arguments[0].contents().unwrap();
    Ok((contents.clone(), case.warnings.len()))
}

fn unrounded(expected: &str) -> Vec<f64> {
    match parsed(&format!("arg_out: 0 {expected}")).unwrap().0.data {
        Data::List(values) | Data::Repeat(values) => values.unrounded,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_words_come_in_any_order_and_any_case() {
    for words in [
        "ftz tolerance 2.5 spec_ulp unordered",
        "unordered TOLERANCE 2.5 SPEC_ULPS FTZ",
    ] {
        for data in [
            "1",
            "repeat 1",
            "expr i",
            "hex 00000000",
            "reference r",
            "?",
        ] {
            let (contents, _) =
                parsed(&format!("arg_out: 0 buffer float[1] {data} {words}")).unwrap();
            assert!(contents.ftz && contents.unordered);
            assert_eq!(contents.tolerances, [Tolerance::SpecUlp(2.5)]);
        }
    }
}

#[test]
fn only_a_list_with_spec_ulp_keeps_its_unrounded_values() {
    assert_eq!(unrounded("buffer float[1] 0.1 tolerance 1 ulp ftz"), []);
    assert_eq!(
        unrounded("buffer half[4] 0.1 _ (2) -0x1.00001p0 tolerance 1 rel tolerance 1 spec_ulp"),
        [0.1, 0.0, 0.0, -1.0 - 0.5f64.powi(20)]
    );
    assert_eq!(
        unrounded("buffer Pair[2] repeat 16777217 tolerance 1 spec_ulp"),
        [16777217.0; 2]
    );
    let image = "image float 0.1 image_type 2d image_width (min(1, 2)) image_height 1 \
        image_channel_order R image_channel_data_type FLOAT tolerance 1 spec_ulp";
    assert_eq!(unrounded(image), [0.1]);
}

#[test]
fn reading_a_list_again_does_not_repeat_its_warnings() {
    let (_, warnings) = parsed("arg_out: 0 buffer float[1] 1e39 tolerance 1 spec_ulp").unwrap();
    assert_eq!(warnings, 1);
}

#[test]
fn a_misuse_is_a_mistake_with_its_place() {
    for (expected, words) in [
        ("int[1] 1 tolerance 1 spec_ulp", "a.cl:6:40"),
        ("int4[1] expr i tolerance 1 spec_ulp", "int4 has none"),
        ("float[1] 1 tolerance spec_ulp", "expected a tolerance"),
        ("float[1] 1 tolerance -1 spec_ulp", "expected a tolerance"),
        ("float[1] 1 tolerance inf spec_ulp", "expected a tolerance"),
        ("float[1] 1 tolerance , spec_ulp", "expected a tolerance"),
        (
            "float[1] 1 tolerance 1 ulp spec_ulp",
            "unexpected `spec_ulp`",
        ),
        ("float[1] ftz", "expected values"),
    ] {
        let mistake = parsed(&format!("arg_out: 0 buffer {expected}")).unwrap_err();
        assert!(mistake.contains(words), "{mistake}");
    }
}
