//! The reports as their readers see them, made from one stored run.

use kernlit_reports::merge::{MergeError, NamedRun, merge};
use kernlit_reports::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;

const VERSION_1: &str = include_str!("run-v1.json");

fn sample() -> Run {
    json::read(VERSION_1).unwrap()
}

#[test]
fn a_report_of_version_1_opens_whole() {
    for stored in [
        VERSION_1,
        include_str!("coverage-v1.json"),
        include_str!("sanitizer-v1.json"),
    ] {
        let mut written = Vec::new();
        json::write(&json::read(stored).unwrap(), &mut written).unwrap();
        let value = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
        assert_eq!(value(&written), value(stored.as_bytes()));
    }
}

#[test]
fn a_bad_report_says_where_and_a_newer_one_says_to_upgrade() {
    let error_of = |text: &str| json::read(text).unwrap_err().to_string();
    let damaged = VERSION_1.replace("\"xfail\"", "\"odd\"");
    assert!(error_of(&damaged).starts_with("line 14,"));
    assert!(error_of(r#"{"version": 2}"#).contains("upgrade"));
}

fn junit_with_files(run: &Run) -> String {
    let options = junit::Options {
        file_attribute: true,
    };
    junit::render(run, options).unwrap()
}

#[test]
fn junit_has_the_shape_that_dashboards_need() {
    let mut xml = junit_with_files(&sample());
    // The timestamps differ from run to run, so they are cut out.
    while let Some((before, rest)) = xml.split_once(" timestamp=\"") {
        let (_timestamp, after) = rest.split_once('"').unwrap();
        xml = format!("{before}{after}");
    }
    insta::assert_snapshot!(xml);
}

fn shard(index: u32, tests: &str) -> NamedRun {
    let mut run = sample();
    run.shard = Some(Shard {
        index,
        count: 2,
        tests: tests.into(),
    });
    run.results
        .retain(|result| (result.case == 0) == (index == 2));
    NamedRun {
        name: format!("{index}.json"),
        run,
    }
}

#[test]
fn shards_merge_only_when_each_is_there_once() {
    assert_eq!(
        merge(vec![shard(2, "a"), shard(1, "a")])
            .unwrap()
            .run
            .results,
        sample().results
    );
    assert!(matches!(
        merge(vec![shard(1, "a")]).unwrap().missing[..],
        [MergeError::MissingShard { index: 2, .. }]
    ));
    assert!(matches!(
        merge(vec![shard(1, "a"), shard(2, "a"), shard(2, "a")]),
        Err(MergeError::RepeatedShard { index: 2, .. })
    ));
    assert!(matches!(
        merge(vec![shard(1, "a"), shard(2, "b")]),
        Err(MergeError::OtherTests { .. })
    ));
}

#[test]
fn a_diff_sorts_each_change_into_its_kind() {
    use {Status::*, diff::Kind};
    let kind = |old: Status, new: Status| {
        let [old, new] = [old, new].map(|status| {
            let mut run = sample();
            run.results[0].status = status;
            run
        });
        diff::compare(&old, &new).first().map(|change| change.kind)
    };
    assert_eq!(
        [kind(Pass, Fail), kind(Skip, Timeout), kind(Fail, Crash)],
        [Some(Kind::Regression); 3]
    );
    assert_eq!([kind(Fail, Pass), kind(Xfail, Xpass)], [Some(Kind::Fix); 2]);
    assert_eq!(
        [kind(Pass, Skip), kind(Fail, Xfail), kind(Fail, Fail)],
        [Some(Kind::Other), Some(Kind::Other), None]
    );
}

/// Matches text that is made of the pieces most likely to break XML, HTML or a terminal.
const AWKWARD_TEXT: &str =
    r#"(\]\]>|<!\[CDATA\[|</script>| time="|[<>&"'\x00-\x20\x7f-\x9f\u{ffff}a-c1.]){0,12}"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_stays_text(text in AWKWARD_TEXT) {
        let mut run = sample();
        for result in &mut run.results {
            result.name.clone_from(&text);
            result.file.clone_from(&text);
            result.message.clone_from(&text);
            result.detail.clone_from(&text);
            result.build_log.clone_from(&text);
        }
        let xml = junit_with_files(&run);
        let document = roxmltree::Document::parse(&xml).unwrap();
        let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
        let names: HashSet<_> = cases.map(|case| case.attribute("name")).collect();
        // The sample stopped early, which one more case stands for.
        prop_assert_eq!(names.len(), 4);
        prop_assert_eq!(html::render(&run).unwrap().matches("</script>").count(), 2);
        let shown = terminal::explanation(&run.results[1]);
        prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    }
}
