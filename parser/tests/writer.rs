//! Whatever the writer writes reads back as it was given.

use kernlit_parser::HeaderKey::*;
use kernlit_parser::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Text that is made of all that has a meaning in a header or in a comment of C.
fn awkward() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a", "é", "1", "024", "NULL", "*", "/", "*/", "/*", "!*/", "#", "\"", "'", "\\", "??/",
        "?", "$", "${T}", "{", ",", " ", "\u{a0}", "\t", "\n", "\r", "\x0c", "\x01", "\0",
        "\u{85}", "\u{2028}", "[test]", "seed:",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..6).prop_map(|pieces| pieces.concat())
}

/// Writes a header with a matrix and one case, and reads it back. `None` if the writer refuses.
fn read_back(
    config: impl Fn(&mut HeaderWriter),
    case: impl Fn(&mut HeaderWriter),
) -> Option<Variant> {
    let mut header = HeaderWriter::default();
    header.section(HeaderSection::Config);
    config(&mut header);
    header.copy("matrix: T = int");
    header.section(HeaderSection::Test);
    case(&mut header);
    header.output("out", "buffer ${T}[2] 7\n8");
    let text = header.finish().ok()?;
    assert_eq!(text.find("*/"), Some(text.len() - 3), "{text}");
    assert!(!text.contains("??/\n"), "{text}");

    let mut file = parse(&Source::new(text.clone()), FileKind::Source).expect(&text);
    let variant = file.variants.remove(0);
    let [case] = &variant.cases[..] else {
        panic!("{text}")
    };
    let expected = &case.contents(Direction::Out).next().expect(&text).data;
    assert!(
        matches!(expected, Data::List(list) if list.bits == [7, 8]),
        "{text}"
    );
    Some(variant)
}

fn values(paths: &[Spanned<String>]) -> Vec<&String> {
    paths.iter().map(|path| &path.value).collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn options_and_a_kernel_s_name_may_hold_anything_but_a_nul(text in awkward()) {
        let variant = read_back(|config| config.build_options(&text), |case| case.kernel_name(&text));
        prop_assert_eq!(variant.is_none(), text.contains('\0'));
        if let Some(variant) = variant {
            let options = &variant.config.build_options;
            prop_assert!(*options == text || options == text.trim_matches(' '));
            prop_assert_eq!(&variant.cases[0].launches[0].kernel.as_ref().unwrap().value, &text);
        }
    }

    #[test]
    fn a_path_is_read_back_or_refused(paths in prop::collection::vec(awkward(), 1..3)) {
        for write in [HeaderWriter::paths, HeaderWriter::quoted_paths] {
            if let Some(variant) = read_back(|config| write(config, IncludeDirs, &paths), |_| {}) {
                prop_assert_eq!(values(&variant.config.include_dirs), Vec::from_iter(&paths));
            }
        }
        if let Some(variant) = read_back(|config| config.paths(ProgramIlFile, &paths[..1]), |_| {}) {
            let program = variant.config.program;
            prop_assert!(matches!(program, Program::IlFile(path) if path.value == paths[0]));
        }
    }

    #[test]
    fn a_name_or_a_comment_is_never_refused_and_never_cut(text in awkward()) {
        let name = format!("{text}end");
        let case = |case: &mut HeaderWriter| {
            case.name(&name);
            case.remark(&text);
            case.comment(&text);
        };
        let variant = read_back(|config| config.name(&text), case).unwrap();
        prop_assert!(variant.cases[0].name.ends_with("end"));
        if !text.contains(|c: char| c.is_control() || "#/$".contains(c)) {
            prop_assert_eq!(&variant.cases[0].name, name.trim_start());
        }
    }

    #[test]
    fn a_wrapped_list_keeps_its_values(bits in prop::collection::vec(any::<u64>(), 1..40), width in 0..90usize) {
        let list = wrapped(bits.iter().map(u64::to_string), 10, width);
        let input = format!("buffer ulong[{}] {list}", bits.len());
        let variant = read_back(|_| {}, |case| case.input("in", &input)).unwrap();
        let given = &variant.cases[0].contents(Direction::In).next().unwrap().data;
        prop_assert!(matches!(given, Data::List(list) if list.bits == bits));
    }
}

#[test]
fn the_paths_that_people_have_are_taken() {
    let paths = ["a b/ü.cl", r"C:\x\y", "c#/a", "it's", "say \"a\""].map(String::from);
    let variant = read_back(|config| config.paths(IncludeDirs, &paths), |_| {}).unwrap();
    assert_eq!(values(&variant.config.include_dirs), Vec::from_iter(&paths));
}

#[test]
fn a_value_cannot_end_its_line_or_its_header() {
    for value in ["1 # 2", "1 \\", "1\r[test]", "1 */", "1\0"] {
        assert!(
            read_back(|_| {}, |case| case.entry(Seed, value)).is_none(),
            "{value:?}"
        );
    }
    let odd_struct = |config: &mut HeaderWriter| config.section(HeaderSection::Struct("a]"));
    assert!(read_back(odd_struct, |_| {}).is_none());
}

#[test]
fn the_reader_knows_every_key_of_the_writer() {
    for key in <HeaderKey as strum::VariantArray>::VARIANTS {
        assert!(key_names().any(|name| name == key.to_string()), "{key}");
    }
}
