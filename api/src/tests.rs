//! Makes one change at a time to a small crate, and sees what the check says.

use crate::promises::{Api, Growth};
use std::fs;
use std::process::Command;

const RELEASED: &str = "
mod inner {
    #[derive(Clone, Debug)]
    pub struct Point { pub x: u32, pub y: u32 }
    impl Point {
        pub fn new(size: u32) -> Self { todo!() }
        pub const fn area(&self) -> u32 { 0 }
    }
    pub enum Status { Pass, Fail, Lost { code: u8 } }
    #[non_exhaustive] pub struct Run { pub count: u8 }
    pub struct Opaque { secret: u8 }
    pub struct Counts(u8);
}
pub use inner::*;
pub mod json {
    pub struct Options;
    pub fn read(options: Options) -> crate::Point { todo!() }
}";

fn api_of(source: &str, growth: Growth) -> Api {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sample.rs"), source).unwrap();
    let output = Command::new("rustdoc")
        .current_dir(&folder)
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["sample.rs", "--edition=2024", "--out-dir=."])
        .args(["-Zunstable-options", "--output-format=json"])
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{complaints}");
    Api::read(&folder.path().join("sample.json"), growth).unwrap()
}

/// Each row is a text in the released crate, what replaces it, and words that the check must then
/// say. Where there are no words, the check must say nothing.
#[track_caller]
fn assert_changes(growth: Growth, rows: &[(&str, &str, &str)]) {
    let released = api_of(RELEASED, growth).listing();
    for (old, new, words) in rows {
        assert!(RELEASED.contains(old), "{old}");
        let changed = api_of(&RELEASED.replace(old, new), growth);
        let said = changed.breaches(&released).join("\n");
        let is_right = said.contains(words) && said.is_empty() == words.is_empty();
        assert!(is_right, "for `{old}` -> `{new}` it says:\n{said}");
    }
}

#[test]
fn what_is_removed_or_changed_is_a_breach() {
    let rows = [
        ("pub fn read", "fn read", "pub fn sample::json::read("),
        ("x: u32", "x: u64", "pub sample::Point::x: u32"),
        ("size: u32", "size: u64", "sample::Point::new(u32)"),
        ("Clone, ", "", "impl core::Clone for sample::Point"),
        ("secret: u8", "secret: *mut u8", "Send for sample::Opaque"),
        ("const fn", "fn", "pub const fn sample::Point::area"),
        ("mod json", "mod text", "pub struct sample::json::Options"),
        ("#[non_exhaustive]", "", "pub struct sample::Run"),
    ];
    assert_changes(Growth::Forbidden, &rows);
    assert_changes(Growth::Allowed, &rows);
}

#[test]
fn what_users_cannot_notice_and_what_is_added_are_no_breach() {
    assert_changes(
        Growth::Forbidden,
        &[
            ("inner", "renamed", ""),
            ("size:", "side:", ""),
            ("Counts(u8);", "Counts { all: u8 }", ""),
            ("-> Self", "-> Point", ""),
            ("pub fn new", "#[deprecated] pub const fn new", ""),
            ("Clone, ", "Clone, Copy, ", ""),
            ("pub x: u32, pub y: u32", "pub y: u32, pub x: u32", ""),
            ("count: u8", "count: u8, pub more: u8", ""),
            ("secret: u8", "secret: u8, pub more: u8", ""),
            (
                "pub mod",
                "pub use json::Options; pub fn f() {} pub mod",
                "",
            ),
            ("pub mod", "#[non_exhaustive] pub struct New; pub mod", ""),
        ],
    );
}

#[test]
fn a_new_type_must_be_non_exhaustive() {
    let words = "is new, and needs #[non_exhaustive]";
    let rows = [
        ("pub mod", "pub struct New { pub a: u8 } pub mod", words),
        ("pub mod", "pub enum New { A } pub mod", words),
    ];
    assert_changes(Growth::Forbidden, &rows);
    assert_changes(Growth::Allowed, &rows);
}

#[test]
fn an_exhaustive_type_may_grow_only_where_that_is_allowed() {
    let point = "Point is exhaustive: { x, y }";
    let status = "Status is exhaustive: { Pass, Fail, Lost }";
    let rows = [
        ("y: u32", "y: u32, pub z: u32", point),
        ("y: u32", "y: u32, private: u32", point),
        ("#[derive", "#[non_exhaustive] #[derive", point),
        ("Pass,", "Pass, Skip,", status),
        ("Pass, Fail", "Fail, Pass", status),
        ("pub enum", "#[non_exhaustive] pub enum", status),
        ("code: u8", "code: u8, why: u8", "Lost is exhaustive"),
    ];
    assert_changes(Growth::Forbidden, &rows);
    assert_changes(Growth::Allowed, &rows.map(|(old, new, _)| (old, new, "")));
}
