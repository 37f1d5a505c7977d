//! Finding what a text includes, and where.

use clc::includes::{Include, Includes};
use clc::options::Options;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn names(includes: &BTreeSet<Include>) -> Vec<&str> {
    includes.iter().map(|include| &*include.name).collect()
}

#[test]
fn an_include_is_found_however_it_is_written() {
    for source in [
        "#include \"a b.h\"",
        "\u{feff}#include \"a b.h\"\n",
        "int a;\r\n  #  include<a b.h> // c.h\r\nint b;",
        "int a;\r#include \"a b.h\"\rint b;",
        "#include \\\r\n \"a b.h\"",
        "#inc\\\nlude \"a \\\nb.h\"",
        "/* one\n two */ # /**/ include /* three\n four */ \"a b.h\"",
        "// gr\u{fffd}\u{fffd}e\n#include \"a b.h\"",
        "char *c = \"/*\";\n#include \"a b.h\"",
        "#if 0\nit's\n#include_next <a b.h>\n#endif",
        "#if X && __has_include(\"a b.h\")",
        "%:include \"a b.h\"",
        "#import \"a b.h\"",
        "#warning see lib/*.h\n#include \"a b.h\"",
        "# pragma mark lib/*.h\n#include \"a b.h\"",
        "#if 0\ndon't /* x\n#endif\n#include \"a b.h\"",
        "\0#include \"a b.h\"",
    ] {
        let includes = Includes::in_source(source);
        assert_eq!(names(&includes.named), ["a b.h"], "{source:?}");
        assert!(!includes.has_computed_name, "{source:?}");
    }
}

#[test]
fn what_only_looks_like_an_include_is_none() {
    for source in [
        "/*\n#include A\n*/",
        "// \\\n#include \"a.h\"",
        "int included; char *c = \"#include <a.h>\";",
        "#define QUOTED(include) #include",
        "#includes \"a.h\"",
    ] {
        let includes = Includes::in_source(source);
        assert!(
            includes.named.is_empty() && !includes.has_computed_name,
            "{source:?}"
        );
    }
}

#[test]
fn a_name_that_a_macro_gives_is_guessed() {
    let mut includes = Includes::in_source("#include A\n#include TEXT(b.h)\n#define A \"a.h\"");
    includes.add_options(&Options::new("-DB=\"sub/c.cl\" -DN=1.5 -include 'd e'"));
    assert!(includes.has_computed_name);
    assert_eq!(names(&includes.guessed), ["a.h", "b.h", "sub/c.cl"]);
    assert_eq!(names(&includes.named), ["d e"]);
}

#[test]
fn only_a_quoted_name_is_looked_for_beside_the_including_file() {
    let (own, searched) = (Path::new("own"), [PathBuf::from("lib")]);
    let folders = |written| {
        let include = Include::parse(written).unwrap();
        Vec::from_iter(include.folders(Some(own), &searched))
    };
    assert_eq!(folders("\"a.h\""), [own, &searched[0]]);
    assert_eq!(folders("<a.h>"), [&searched[0]]);
}

#[test]
fn a_generous_search_is_misled_by_no_comment_and_no_string() {
    for source in [
        "auto a = R\"(\n x/*y\n)\";\nauto b = R\"(\n#define S \"ERROR\"\n#include \"a.h\"\n)\";",
        "auto b = R\"(#include \"a.h\"\n)\";",
        "#if 0\n#include <x/*.h>\n#endif\n#include \"a.h\"",
        "??=include \"a.h\"",
        "# /* one\n two */ include \"a.h\"",
    ] {
        let mut includes = Includes::default();
        includes.add_source_generously(source);
        assert!(names(&includes.named).contains(&"a.h"), "{source:?}");
    }
}

#[test]
fn a_macro_that_looks_for_a_file_reads_none() {
    let includes = Includes::in_source("#define HAS(x) __has_include(x)");
    assert!(includes.has_computed_name && !includes.reads_computed_name);
    assert!(Includes::in_source("#include NAME").reads_computed_name);
}
