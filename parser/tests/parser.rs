use kernlit_parser::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const CLEAN: &str = "/*!\n[config]\nkernel_name: k\n\n[test]\nname: one\nglobal_size: 2 1\n\
    arg_in: 1 float 0.5\narg_in: 2 buffer uint[2] 7 \\\n  8\n\
    arg_out: 0 buffer float[2] 0.25 5 tolerance 2 ulp\n!*/\nkernel void k() {}\n";

fn parsed(bytes: &[u8]) -> Result<TestFile, String> {
    let source = Source::decode(bytes).map_err(|error| error.to_string())?;
    parse(&source, FileKind::Source).map_err(|mistakes| mistakes.render("a.cl", &source))
}

fn header(lines: &str) -> Result<TestFile, String> {
    parsed(format!("/*!\n{lines}\n!*/").as_bytes())
}

/// All that a file means, without the places.
fn meaning(bytes: &[u8]) -> String {
    let file = parsed(bytes).unwrap_or_else(|mistakes| panic!("{mistakes}"));
    regex::Regex::new(r"Span \{[^}]*\}")
        .unwrap()
        .replace_all(&format!("{file:?}"), "")
        .into()
}

fn values(scalar: Scalar, list: &str) -> Vec<u64> {
    let file = header(&format!(
        "[test]\narg_out: 0 buffer {}[1] repeat {list}",
        scalar.name()
    ))
    .unwrap();
    match &file.variants[0].cases[0].launches[0].arguments[0]
        .contents()
        .unwrap()
        .data
    {
        Data::Repeat(values) => values.bits.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn files_as_people_type_them_read_like_a_clean_one() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let starred = CLEAN.replacen('\n', "\n * ", 10).replace("\n!*/", "\n !*/");
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace(' ', "\t"),
        CLEAN.trim_end().into(),
        CLEAN
            .replace("[test]", "[TEST]")
            .replace("arg_in", "Arg_In")
            .replace("buffer", "BUFFER")
            .replace("float", "Float")
            .replace("ulp", "ULP"),
        starred,
        CLEAN
            .replace("0.5", ".5f")
            .replace(" 5 ", " 5. ")
            .replace("7 \\", "7u \\ # seven")
            .replace("  8", "8UL"),
        CLEAN.replace("0.25 5", "0.25, 5").replace("2 1", "2, 1"),
        format!("/*! \\file Doxygen's */\n// not /*! a header\n{CLEAN}"),
    ];
    let latin1 = [
        &CLEAN.as_bytes()[..4],
        b"# caf\xe9\n",
        &CLEAN.as_bytes()[4..],
    ]
    .concat();
    for bytes in texts.map(String::into_bytes).into_iter().chain([
        latin1,
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]) {
        assert_eq!(
            meaning(&bytes),
            meaning(CLEAN.as_bytes()),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn a_literal_rounds_once_into_its_own_type() {
    let floats = [
        0.3,
        1.5,
        0.75,
        0.75,
        8.0,
        1.0000001,
        f32::MAX,
        f32::NEG_INFINITY,
    ];
    let written = "0.3 1.5 0x1.8p-1 0x.c 010 1.00000005960464477539062501 0x1.fffffep127 -Infinity";
    assert_eq!(
        values(Scalar::Float, written),
        floats.map(|it| u64::from(it.to_bits()))
    );
    assert_eq!(
        values(
            Scalar::Half,
            "2049 2049.0000000000000001 2051 65519.99 65520 3e-8"
        ),
        [0x6800, 0x6801, 0x6802, 0x7bff, 0x7c00, 1]
    );
    assert_eq!(
        values(Scalar::Char, "-128 0xff 017 257"),
        [0x80, 0xff, 15, 1]
    );
}

#[test]
fn a_literal_that_does_not_fit_draws_a_warning_but_hex_that_fits_the_bits_does_not() {
    let warnings = |data| {
        header(&format!("[test]\narg_out: 0 buffer {data}"))
            .unwrap()
            .variants[0]
            .cases[0]
            .warnings
            .len()
    };
    assert_eq!(
        [
            "char[1] 0xff",
            "char[1] 128",
            "uchar[1] -1",
            "half[1] 1e6",
            "half[1] inf"
        ]
        .map(warnings),
        [0, 1, 1, 1, 0]
    );
}

#[test]
fn cases_are_named_numbered_and_inherit() {
    let file = header(
        "[config]\nmatrix: T = int float\nmatrix: N = 1 2\nglobal_size: 4 4\n\
         [test]\nname: a\n[test]\nname: a\n[test]\nglobal_size: 4 0",
    )
    .unwrap();
    let label = |variant: &kernlit_parser::Variant| {
        let values = variant.matrix.iter();
        String::from_iter(values.map(|axis| format!(" [{}={}]", axis.name, axis.value)))
    };
    assert_eq!(
        file.variants.iter().map(label).collect::<Vec<_>>(),
        [
            " [T=int] [N=1]",
            " [T=int] [N=2]",
            " [T=float] [N=1]",
            " [T=float] [N=2]"
        ]
    );
    let cases: Vec<_> = file.variants[0]
        .cases
        .iter()
        .map(|case| (&*case.name, case.work.dimension_count()))
        .collect();
    assert_eq!(cases, [("a", 2), ("a (2)", 2), ("case 3", 1)]);
}

#[test]
fn every_mistake_is_reported_with_its_place() {
    let mistakes = header(
        "[config]\nkernel_nmae: k\ntimeout: 5\nmatrix: T = int\n[struct node]\nfield: next node\n\
         [test]\nglobal_size: 0\nglobal_size: 1\nlocal_size: swep\n\
         arg_in: 0 flaot 1\narg_in: 1 buffer float[2] 1,5\narg_in: 2 buffer int[3] 1 2\n\
         arg_in: 3 @absent\narg_in: 4 ${U} 1\narg_in: 5 int (1 +)\n\
         arg_out: 6 buffer int[1] random\narg_out: 7 buffer int[1] 1 tolerence 2\n\
         arg_in: 8 image float 1 image_type 1d image_width 1 \
         image_channel_order RGBA image_channel_data_type FLOAT\n[tset]",
    );
    insta::assert_snapshot!(mistakes.unwrap_err());
}

#[test]
fn a_name_that_is_declared_twice_is_an_error_and_can_still_be_used() {
    for lines in [
        "[config]\nmatrix: T = 1\nmatrix: T = 2\nbuild_options: ${T}",
        "[struct s]\nfield: a int\n[struct s]\nfield: a int\n[test]\narg_in: 0 s 1",
        "[test]\nbuffer: b int[1]\nbuffer: b int[1]\narg_out: 0 @b 1",
    ] {
        assert!(
            header(lines).unwrap_err().contains("declared twice"),
            "{lines}"
        );
    }
}

#[test]
fn a_header_that_would_never_run_is_an_error() {
    let cases: [(&[u8], &str); 5] = [
        (b"/*\n[test]\n*/", "starts with `/*!`"),
        (b"/*!\n[test]\narg_out: 0", "never closed"),
        (b"/*!\n[test]\n*/", "must end with `!*/`"),
        (b"\x7fELF\0\0", "binary"),
        (b" \n", "empty"),
    ];
    for (bytes, says) in cases {
        assert!(parsed(bytes).unwrap_err().contains(says), "{says}");
    }
    assert!(
        parsed(b"/*! Doxygen's */ kernel void k() {}")
            .unwrap()
            .header
            .is_none()
    );
}

#[test]
fn each_limit_holds_at_its_boundary() {
    let nested = |depth: usize| {
        header(&format!(
            "[test]\narg_out: 0 buffer int[1] expr {}1{}",
            "(".repeat(depth),
            ")".repeat(depth)
        ))
    };
    assert!(nested(MAX_DEPTH).is_ok());
    for depth in [MAX_DEPTH + 1, 1_000_000] {
        assert!(nested(depth).unwrap_err().contains("at most 128 deep"));
    }
    let axes = |count: usize| {
        (0..count)
            .map(|axis| format!("matrix: A{axis} = 0 1 2 3 4 5 6 7 8 9\n"))
            .collect::<String>()
    };
    assert_eq!(
        header(&format!("[config]\n{}", axes(5)))
            .unwrap()
            .variants
            .len(),
        MAX_RESULTS
    );
    for lines in [
        format!("[config]\n{}[test]\n[test]", axes(5)),
        format!("[config]\n{}", axes(40)),
        "[test]\n".repeat(MAX_RESULTS + 1),
    ] {
        assert!(header(&lines).unwrap_err().contains("100000"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_value_reads_back_as_it_is_printed(scalar in select(&Scalar::ALL[..]), bits: u64) {
        let bits = bits & scalar.mask();
        prop_assert_eq!(values(scalar, &scalar.format(bits)), [bits]);
    }

    #[test]
    fn decimals_read_as_rust_reads_them(
        text in r"-?(0|[1-9][0-9]{0,5})\.[0-9]{0,12}(e-?[0-9]{1,2})?",
    ) {
        let float_bits = u64::from(text.parse::<f32>().unwrap().to_bits());
        prop_assert_eq!(values(Scalar::Float, &text), [float_bits]);
        prop_assert_eq!(values(Scalar::Double, &text), [text.parse::<f64>().unwrap().to_bits()]);
    }

    #[test]
    fn a_damaged_file_parses_or_says_why_not(
        at in 0..CLEAN.len(),
        cut in 0..12usize,
        junk in r"[\[\](){}\\#:,$@_?*/!é\n\r 0-9a-z.-]{0,6}",
    ) {
        let text = format!("{}{junk}{}", &CLEAN[..at], &CLEAN[(at + cut).min(CLEAN.len())..]);
        if let Err(mistakes) = parsed(text.as_bytes()) {
            prop_assert!(mistakes.contains("a.cl:"), "{}", mistakes);
        }
    }

    #[test]
    fn decoding_loses_no_byte(
        mark in select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
        rest: Vec<u8>,
    ) {
        let bytes = [mark, &rest].concat();
        if let Ok(source) = Source::decode(&bytes) {
            prop_assert_eq!(source.encode(source.text()), bytes);
        }
    }
}
