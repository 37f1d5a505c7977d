#![no_main]

use kernlit_parser::{Field, FileKind, ImageFile, LateFacts, Source, StructType, Type};
use kernlit_parser::{complete, parse};

/// Every type is one struct with an array, and a file's name decides what it holds.
struct AnyFacts;

impl LateFacts for AnyFacts {
    fn source_type(&self, name: &str) -> Option<Type> {
        let fields = vec![
            Field::new("gain", Type::built_in("float3")?, Vec::new(), 0),
            Field::new("q", Type::built_in("char")?, vec![2, 3], 16),
        ];
        Some(Type::Struct(
            StructType::with_layout(name, 32, 16, fields)?.into(),
        ))
    }

    fn image_file(&self, path: &str) -> ImageFile {
        match path.len() % 3 {
            0 => ImageFile::Missing,
            _ => ImageFile::Holds {
                format: "rgba8".into(),
                extent: vec![2, 1],
            },
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = Source::decode(bytes) else {
        return;
    };
    assert_eq!(source.encode(source.text()), bytes);
    for kind in [FileKind::Source, FileKind::Header] {
        match parse(&source, kind) {
            Ok(file) => {
                if file.variants[0].is_provisional
                    && let Err(mistakes) = complete(&source, kind, 0, &AnyFacts)
                {
                    assert!(!mistakes.listed.is_empty());
                }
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
