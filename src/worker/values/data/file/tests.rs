//! Text data as editors, spreadsheets and scripts save it.

use super::*;
use kernlit_parser::Scalar::{self, Char, Double, Float, Int, UChar};
use kernlit_parser::Type;
use std::fs;
use tempfile::TempDir;

fn layout(scalar: Scalar) -> Layout {
    Layout::new(&Type::Vector { scalar, width: 1 })
}

fn floats(values: &[f32]) -> Array {
    Array {
        layout: layout(Float),
        bytes: values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect(),
    }
}

/// The values of a file with these `bytes`, or the message that refuses it.
fn read(name: &str, bytes: impl AsRef<[u8]>, scalar: Scalar, length: usize) -> String {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    match read_file(&path, layout(scalar), length) {
        Ok(array) => {
            let words: Vec<_> = (0..length).map(|at| array.get(at).to_string()).collect();
            words.join(" ")
        }
        Err(problem) => problem.to_string(),
    }
}

/// What a file with the text `old` would become, or the message that refuses it.
fn rewritten(name: &str, old: Option<&str>, array: &Array) -> String {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    if let Some(old) = old {
        fs::write(&path, old).unwrap();
    }
    match file_bytes(&path, array, None) {
        Ok(bytes) => String::from_utf8(bytes).unwrap(),
        Err(problem) => problem.to_string(),
    }
}

#[test]
fn every_usual_layout_gives_the_same_numbers() {
    for (name, text) in [
        ("a.csv", "1.5,-2\n30,0.25\n"),
        ("A.CSV", "\u{feff}1.5,-2\r\n30,0.25"),
        ("a.csv", "1.5,-2\r30,0.25\r"),
        ("a.csv", "1.5\n-2\n\n30\n.25\n\n\n"),
        ("a.csv", "\"1.5\",\"-2\"\n\"30\", \"0.25\"\n"),
        ("a.csv", "x,y\n1.5, -2,,\n,,,\n+30 ,0.25,,\n"),
        ("a.csv", "Results of run 7; final\n\nx,y\n1.5,-2,30,0.25\n"),
        ("a.csv", "sep=;\r\nx;y\r\n1,5;-2\r\n30;0,25\r\n"),
        ("a.csv", "\"1,5\",-2\n30,\"0,25\"\n"),
        ("a.csv", "1.5,\u{2212}2,030,2.5E-01\n"),
        ("a.csv", "1.5,\t-2,\t30,\t0.25\n"),
        ("a.tsv", "x\ty\n1.5\t-2\n30\t0.25\n"),
        ("a.tsv", "\"1.5\"\t\"-2\"\n\"30\"\t\"0.25\"\n"),
        ("a.tsv", "1,5\n-2\n30\n0,25\n"),
        ("a.txt", "1,5\t-2\n30\t0,25\n"),
        ("a.txt", "# 2 rows\n  1.5   -2\n# 1, 2; 3\n 3.0e+01\t0.25\n"),
        // It has just the bytes of four floats.
        ("a.txt", "1.5\n-2\n30\n0.250\n"),
    ] {
        assert_eq!(read(name, text, Float, 4), "1.5 -2.0 30.0 0.25", "{text:?}");
    }
    let wide = "\u{feff}1.5\t-2\r\n".encode_utf16();
    let wide: Vec<u8> = wide.flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("a.txt", wide, Float, 2), "1.5 -2.0");
    assert_eq!(read("a.csv", b"caf\xe9\n1.5\n", Float, 1), "1.5");
    assert_eq!(read("a.csv", "NaN,-Inf,1.024", Float, 3), "nan -inf 1.024");
}

#[test]
fn whole_numbers_are_decimal_and_may_be_written_like_floats() {
    let text = "010 0x10 12.0 1.200000e+01 -007 1E+00 0x1e0";
    assert_eq!(read("a.txt", text, Int, 7), "10 16 12 12 -7 1 480");
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    for (text, scalar, length, words) in [
        ("\"1,024\"\n7\n", Float, 2, "line 1: `1,024` may have a"),
        ("7;1.024\n", Float, 2, "`1.024` may have a fraction"),
        ("7\n1.000\n", Int, 2, "line 2: `1.000` may have a"),
        ("0.5,\"1,024\"\n", Float, 2, "another decimal mark"),
        ("\"1,024.5\"\n", Float, 1, "digits in groups"),
        ("1\u{a0}024;7\n", Int, 2, "digits in groups"),
        ("1,500\n2,750\n", Int, 2, "thousands separator must go"),
        ("1,5\n2,5\n", Float, 2, "a decimal comma needs quotes"),
        ("1,2\n3,,4\n", Int, 4, "line 2 has an empty cell"),
        ("1,2\n3\n", Int, 4, "which has 2, while line 2 has 1"),
        ("1\n#N/A\n3\n", Int, 2, "line 2: `#N/A` is not a number"),
        (
            "#N/A\n2\n3\n",
            Int,
            3,
            "holds 2 numbers, but int[3] takes 3",
        ),
        (",0\n0,5\n1,6\n", Int, 2, "line 1 has an empty cell"),
        (
            "1,024\n2,048\n",
            Int,
            4,
            "line 1: `1,024` may be one number",
        ),
        ("7\n2 048\n", Int, 3, "line 2: `2 048` may be one number"),
        ("1\t\t3\n4\t5\t6\n", Int, 5, "line 1 has an empty cell"),
        ("1,,3\n", UChar, 5, "line 1 has an empty cell"),
        ("50%\n", Float, 1, "`50%` is not a number"),
        ("$5\n6\n", Int, 1, "`$5` is not a number"),
        ("1.5\n", Int, 1, "not a whole number"),
        ("1.23E+08\n", Int, 1, "with all of its digits"),
        ("256\n", UChar, 1, "does not fit the type uchar"),
        ("1e999\n", Double, 1, "does not fit the type double"),
        ("", Int, 1, "holds 0 numbers"),
        ("\u{1}\0\0\0", Int, 1, "rename it to end in .bin"),
    ] {
        let said = read("a.csv", text, scalar, length);
        assert!(said.contains(words), "{text:?}: {said}");
    }
}

#[test]
fn a_string_s_buffer_takes_characters_unless_they_may_be_numbers() {
    assert_eq!(read("a.txt", "a 1\n", Char, 4), "97 32 49 10");
    assert_eq!(read("a.txt", "1 2 3 4\n", Char, 4), "1 2 3 4");
    assert_eq!(read("a.txt", "123", Char, 3), "49 50 51");
    let said = read("a.csv", "1,2\n", Char, 4);
    assert!(said.contains("but it reads as 2 numbers"), "{said}");
    let said = read("a.txt", "hello\n", Char, 5);
    assert!(said.contains("has 6 bytes, but char[5] takes 5"), "{said}");
}

#[test]
fn a_git_lfs_pointer_is_never_data() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    for name in ["a.bin", "a.txt", "a.npy"] {
        assert!(read(name, pointer, Char, pointer.len()).contains("git lfs pull"));
    }
}

#[test]
fn rewriting_changes_only_the_numbers_that_differ() {
    let array = floats(&[1.5, 1.125]);
    for (name, old, new) in [
        (
            "a.csv",
            "\u{feff}x,y\r\n1.50, 7\r\n",
            "\u{feff}x,y\r\n1.50, 1.125\r\n",
        ),
        ("a.csv", "1,5;7\n", "1,5;1,1250\n"),
        ("a.csv", "\"1,5\",7\n", "\"1,5\",\"1,1250\"\n"),
        ("a.csv", "\"1\",\"7\"", "\"1.5\",\"1.125\""),
        ("a.txt", "# why\n 7  15e-1\n", "# why\n 1.5  1.125\n"),
        ("a.tsv", "", "1.5\n1.125\n"),
    ] {
        assert_eq!(rewritten(name, Some(old), &array), new);
    }
    assert_eq!(rewritten("a.csv", None, &array), "1.5\n1.125\n");
    assert!(rewritten("a.csv", Some("1,2,3"), &array).contains("so it is kept"));
}

#[test]
fn nothing_is_written_that_would_not_be_read_back() {
    // Only the second number shows that the comma of the first is a decimal mark.
    let said = rewritten("a.csv", Some("1,125;0,5"), &floats(&[1.125, f32::INFINITY]));
    assert!(said.contains("could not be read again"), "{said}");

    let characters = |text: &str| Array {
        layout: layout(Char),
        bytes: text.into(),
    };
    assert_eq!(rewritten("a.txt", Some("abc"), &characters("xyz")), "xyz");
    let said = rewritten("a.csv", Some("abc"), &characters("123"));
    assert!(said.contains("could not be read again"), "{said}");
}

#[test]
fn any_float_is_written_and_read_back_bit_for_bit() {
    let bits = [
        1,
        0x7f7f_ffff,
        0x8000_0000,
        0xff80_0000,
        0xfbad_beef,
        0x7fc0_0001,
    ];
    let array = floats(&bits.map(f32::from_bits));
    let text = rewritten("a.csv", None, &array);
    let read = read_text(text.into(), Separator::Comma, layout(Float), bits.len());
    assert_eq!(read.unwrap().bytes, array.bytes);
}
