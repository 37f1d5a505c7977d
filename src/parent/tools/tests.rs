//! The example of a tool that CONTRIBUTING.md shows, on the machine's usual device.

use crate::common::model::TestSource;
use crate::parent::client::{Client, Order, StopFlag};
use crate::parent::config::{RunOptions, Terms};
use crate::parent::error::Error;
use crate::parent::judge::{self, TestText};
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::{self, Job};
use kernlit_reports::Status;

fn statuses(client: &mut Client, job: &Job, terms: &Terms) -> Result<Vec<Status>, Error> {
    let mut statuses = Vec::new();
    for case in &job.cases {
        let order = Order::new(job, case, &client.device, terms);
        let observation = client.run(&order)?;
        statuses.push(judge::verdict(&observation, &TestText::new(&job.test)).status);
    }
    Ok(statuses)
}

const TEST: &str = r#"/*!
[test]
arg_out: 0 buffer int[1] 1
[test]
arg_out: 0 buffer int[1] 2
[test]
arg_out: 0 buffer int[1] 1
expect_stdout: never
[test]
local_size: sweep
arg_out: 0 buffer int[1] 1
[test]
require_device_extensions: cl_no_such_extension
arg_out: 0 buffer int[1] 1
!*/
kernel void store(global int *out) { *out = VALUE; }"#;

#[test]
fn a_client_runs_each_version_of_a_test_that_is_in_no_file() {
    let (settings, stop) = (
        Settings::resolve(RunOptions::default(), None).unwrap(),
        StopFlag::default(),
    );
    let mut client = Session::start(&settings, &stop)
        .unwrap()
        .into_client(&settings, &stop);
    let (terms, path) = (Terms::default(), settings.working_folder.join("absent.cl"));
    let mut statuses_with = |value| {
        let text = TEST.replace("VALUE", value);
        let jobs = suite::jobs_of(TestSource::of_text("absent.cl", &path, text), &terms);
        statuses(&mut client, &jobs.unwrap()[0], &terms).unwrap()
    };
    use Status::{Error, Fail, Pass, Skip};
    assert_eq!(statuses_with("1"), [Pass, Fail, Fail, Error, Skip]);
    assert_eq!(statuses_with("2"), [Fail, Pass, Fail, Error, Skip]);
}
