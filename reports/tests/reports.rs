use kernlit_reports::merge::{MergeError, Part, merge};
use kernlit_reports::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VERSION_1: &str = include_str!("run-v1.json");

fn sample() -> Run {
    json::read(VERSION_1).unwrap()
}

#[test]
fn a_report_of_version_1_opens_whole() {
    let mut written = Vec::new();
    json::write(&sample(), &mut written).unwrap();
    let value = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
    assert_eq!(value(&written), value(VERSION_1.as_bytes()));
}

#[test]
fn a_bad_report_says_where_and_a_newer_one_says_to_upgrade() {
    assert!(
        json::read(&VERSION_1.replace("\"xfail\"", "\"odd\""))
            .unwrap_err()
            .to_string()
            .starts_with("line 14,")
    );
    assert!(
        json::read(r#"{"version": 2}"#)
            .unwrap_err()
            .to_string()
            .contains("upgrade")
    );
}

#[test]
fn junit_has_the_shape_that_dashboards_need() {
    let xml = junit::render(
        &sample(),
        junit::Options {
            file_attribute: true,
        },
    )
    .unwrap();
    let without_moment = xml.split(" timestamp=\"").enumerate().map(|(at, part)| {
        if at == 0 {
            part
        } else {
            part.split_once('"').unwrap().1
        }
    });
    insta::assert_snapshot!(without_moment.collect::<String>());
}

fn shard(index: u32, tests: &str) -> Part {
    let mut run = sample();
    run.shard = Some(Shard {
        index,
        count: 2,
        tests: tests.into(),
    });
    run.results
        .retain(|result| (result.case == 0) == (index == 2));
    Part {
        name: format!("{index}.json"),
        run,
    }
}

#[test]
fn shards_merge_only_when_each_is_there_once() {
    assert_eq!(
        merge(vec![shard(2, "a"), shard(1, "a")]).unwrap().results,
        sample().results
    );
    assert!(matches!(
        merge(vec![shard(1, "a")]),
        Err(MergeError::MissingShard { index: 2, .. })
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

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_stays_text(text in r#"(\]\]>|<!\[CDATA\[|</script>| time="|[<>&"'\x00-\x20\x7f-\x9f\u{ffff}a-c1.]){0,12}"#) {
        let mut run = sample();
        for result in &mut run.results {
            for field in [&mut result.name, &mut result.file, &mut result.message, &mut result.detail, &mut result.build_log] {
                field.clone_from(&text);
            }
        }
        let xml = junit::render(&run, junit::Options { file_attribute: true }).unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        let names: std::collections::HashSet<_> = document.descendants().filter(|it| it.has_tag_name("testcase")).map(|it| it.attribute("name")).collect();
        prop_assert_eq!(names.len(), 3);
        prop_assert_eq!(html::render(&run).unwrap().matches("</script>").count(), 2);
        let shown = terminal::explanation(&run.results[1]);
        prop_assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    }
}
