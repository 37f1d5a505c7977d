//! Reading and rewriting build options.

use clc::options::{OptionMacro, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn folders(text: &str) -> Vec<&str> {
    Options::new(text).folders().collect()
}

#[test]
fn folders_come_from_each_form_of_the_option() {
    let text = "-Ia -I\tb -DX-Iy -I \"c d\" -I'e \"f' -I it's\n-Iü";
    assert_eq!(folders(text), ["a", "b", "c d", "e \"f", "it's", "ü"]);
}

#[test]
fn a_value_is_never_taken_for_an_option() {
    let options = Options::new("-DA=\"x -I y -w -cl-std=CL2.0\" -I -Werror -D B=-Werror");
    assert_eq!(Vec::from_iter(options.folders()), ["-Werror"]);
    assert_eq!(options.flags().count(), 0);
    assert!(!options.makes_warnings_errors());
}

#[test]
fn a_quote_that_is_never_closed_hides_nothing() {
    let options = Options::new("-DQ='\"' -I a -w");
    assert_eq!(Vec::from_iter(options.folders()), ["a"]);
    assert!(options.has("-w"));
}

#[test]
fn the_last_language_and_the_last_definition_win() {
    let text = "-cl-std=CL1.2 -DT=int -D T=float -DU=int -U U -DV -DF(x)=x -cl-std=CL3.0";
    let options = Options::new(text);
    assert_eq!(options.language(), Some("CL3.0"));
    let values = ["T", "U", "V", "F", "W"].map(|name| options.value_of_macro(name));
    assert_eq!(values, [Some("float"), None, Some("1"), None, None]);
}

#[test]
fn a_quoted_value_is_left_to_the_driver() {
    let macros = Vec::from_iter(Options::new("-DA=\"b c\" -D B=\\n").macros());
    assert_eq!(macros, [OptionMacro::Quoted("A"), OptionMacro::Quoted("B")]);
}

#[test]
fn only_a_last_option_can_lack_its_value() {
    assert_eq!(Options::new("-w -I ").unfinished(), Some("-I"));
    assert_eq!(Options::new("-I -D").unfinished(), None);
}

#[test]
fn rewriting_keeps_all_else_as_it_was_typed() {
    let options = Options::new(" -D  A=\"1  -I2\"\t-I \"a b\"\n-w -Ic -I");
    let rewritten = options.with_folders_replaced(|folder| format!("[{folder}]"));
    assert_eq!(rewritten, " -D  A=\"1  -I2\"\t[a b]\n-w [c] -I");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_is_split_and_each_folder_is_replaced(text in "(-I|-D|-include|[-aé=\"' \n])*") {
        let rewritten = Options::new(&text).with_folders_replaced(|_| "@".into());
        prop_assert_eq!(rewritten.matches('@').count(), folders(&text).len());
    }
}

#[test]
fn a_flag_is_removed_whole_and_not_from_within_another_option() {
    let options = Options::new(r#"-cl-uniform-work-group-size -DA="x -w y" -w -g"#);
    assert_eq!(
        options.without_flag("-w"),
        r#"-cl-uniform-work-group-size -DA="x -w y" -g"#
    );
}
