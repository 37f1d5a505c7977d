#![no_main]

use kernlit_parser::{FileKind, Source, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = Source::decode(bytes) else {
        return;
    };
    assert_eq!(source.encode(source.text()), bytes);
    for kind in [FileKind::Source, FileKind::Header] {
        match parse(&source, kind) {
            Ok(file) => {
                let cases = file.variants.iter().flat_map(|variant| &variant.cases);
                cases
                    .flat_map(|case| &case.warnings)
                    .take(20)
                    .for_each(|it| drop(it.one_line("a.cl", &source)));
            }
            Err(mistakes) => {
                assert!(mistakes.count() > 0);
                mistakes
                    .listed
                    .iter()
                    .take(5)
                    .for_each(|mistake| drop(mistake.render("a.cl", &source)));
            }
        }
    }
});
