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
        Data::List(values) | Data::Repeat(values) => {
            values.unrounded.iter().map(|own| own.near).collect()
        }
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

#[test]
fn a_long_literal_keeps_what_a_double_leaves_out() {
    for (word, near, rest) in [
        ("0x1.00000000000004p0", 1.0, 0.25),
        ("-0x1.0000000000000cp0", -1.0 - f64::EPSILON, 0.25),
        ("0x.4p-1074", 0.0, 0.25),
        ("0x1p1024", f64::MAX, 1.0),
        ("0.100000000000000000000000", 0.1, -0.4),
        ("0.99999999999999997224442438437", 1.0, -0.125),
        ("1.2351641146031163604414e-324", 0.0, 0.25),
        ("-1.7976931348623159077293e308", f64::MIN, -1.0),
        ("1.0000000000000000000001e-999", 0.0, 0.0),
        // These only name a double.
        ("0.1", 0.1, 0.0),
        ("0.84147098480789651", 0.8414709848078965, 0.0),
        ("1.000000000000000056e-01", 0.1, 0.0),
        ("0.100000000000000000000000f", 0.1f32.into(), 0.0),
        ("1.0000000000000000000001e999", f64::INFINITY, 0.0),
        ("0x0p99999", 0.0, 0.0),
    ] {
        let read = kernlit_parser::parse_unrounded(word).unwrap();
        assert!(
            read.near == near && (read.rest - rest).abs() < 1e-5,
            "{word}: {read:?}"
        );
    }
    for word in [
        "0.841470984807896506653",
        "-123.456789012345678901",
        "0.000123456789012345678901",
        "1.23456789012345678901e300",
        "9.99999999999999999123e-301",
    ] {
        let shown = kernlit_parser::parse_unrounded(word).unwrap().to_string();
        assert_eq!(shown[..21], word[..21]);
    }
}
