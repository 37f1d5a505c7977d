//! A transcript, as a worker on the machine's usual device makes it.

use crate::common::model::TestSource;
use crate::common::model::transcript::{Passed, Transcript};
use crate::parent::client::{Answer, Order, StopFlag};
use crate::parent::config::{RunOptions, Terms};
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite;

const TEST: &str = "/*!
[test]
buffer: p int[1] 0
buffer: q int[1]
[loop]
until: q[0] == 4
swap: p q
[launch]
arg_in: a @p
arg_out: b @q 4
[end]
[launch]
arg_in: a @q
arg_out: b @p expr a[0] + 1
!*/
kernel void k(global const int *a, global int *b) { *b = *a + 1; }";

#[test]
fn a_loop_is_written_out_as_far_as_it_runs_and_with_its_swaps_done() {
    let settings = Settings::resolve(RunOptions::default(), None).unwrap();
    let (stop, terms) = (StopFlag::default(), Terms::default());
    let mut client = (Session::start(&settings, &stop).unwrap()).into_client(&settings, &stop);
    let test = TestSource::of_text("a.cl", &settings.working_folder.join("a.cl"), TEST);
    let job = &suite::jobs_of(test, &terms).unwrap()[0];
    let order = Order::new(job, &job.cases[0], &client.device, &terms);
    let Ok(Answer::Told(transcript)) = client.ask::<Transcript>(&order) else {
        panic!("there is no transcript");
    };
    let launches = transcript.written_out(5).unwrap();
    let shapes = launches
        .iter()
        .map(|launch| match launch.arguments[0].value {
            Passed::Named { buffer, .. } => (buffer, launch.outputs.len()),
            _ => unreachable!(),
        });
    assert_eq!(
        Vec::from_iter(shapes),
        [(0, 0), (1, 0), (0, 0), (1, 1), (0, 1)]
    );
    assert_eq!(launches[4].premises[0].bytes[..], 4i32.to_le_bytes());
    assert!(transcript.written_out(4).is_none());
}
