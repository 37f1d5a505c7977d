//! The sanitizer's findings as data in the JSON report.

use crate::support::*;
use kernlit_reports::PlaceRole::{Other, Place};
use kernlit_reports::{PlaceRole, SanitizerFinding};

const HEADER: &str = "[test]
global_size: 2
buffer: picture image rgba32f 1x1 1 2 3 4
arg_in: from @picture
arg_in: to @picture
arg_out: all buffer int[1] _";
const SOURCE: &str =
    "kernel void k(read_only image2d_t from, write_only image2d_t to, global int *all) {
    int i = get_global_id(0);
    if (i == 0) *all = 1;
    if (i == 1) *all = 2.5 * i;
}";

fn lines(finding: &SanitizerFinding) -> Vec<(PlaceRole, u32)> {
    let places = finding.places.iter();
    places.map(|place| (place.role, place.at.line)).collect()
}

#[test]
fn each_finding_has_its_check_its_places_its_object_and_its_items() {
    let ran = Project::new().run(HEADER, SOURCE, "--sanitize=races,portable");
    let result = &ran.run.results[0];
    let [race, image, double] = &result.sanitizer_findings[..] else {
        panic!("{}", ran.text);
    };
    assert_eq!((&*race.check, &race.message), ("races", &result.message));
    assert_eq!((&*race.kernel, race.object.as_deref()), ("k", Some("all")));
    // Either work-item may come second, and each has a line of its own.
    for (item, place) in race.items.iter().zip(&race.places) {
        assert_eq!(item.global, [u64::from(place.at.line) - 11]);
    }
    assert_eq!((race.items.len(), race.places[1].role), (2, Other));

    assert_eq!(
        (&*image.check, image.object.as_deref()),
        ("races", Some("to"))
    );
    assert_eq!(lines(image), [(Place, 6), (Other, 5)]);
    assert_eq!(image.places[0].at.text, "arg_in: to @picture");

    assert_eq!((&*double.check, &*double.function), ("portable", "k"));
    assert_eq!(lines(double), [(Place, 12)]);
}

#[test]
fn the_findings_outlast_the_journal_and_a_merge() {
    let project = Project::new();
    let flags = "--sanitize=races,portable --journal journal --resume";
    let first = project.run(HEADER, SOURCE, flags).run.results;
    assert_eq!(first[0].sanitizer_findings.len(), 3);
    // Even the time is the same, so the case has not run again.
    assert_eq!(project.run(HEADER, SOURCE, flags).run.results, first);
    let stored = project.kernlit(&format!("run a.cl {flags} --json stored.json"));
    stored.expect(1, "[races]");
    assert_eq!(project.reported("report stored.json").run.results, first);
}
