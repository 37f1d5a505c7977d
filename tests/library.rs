//! The library as a user's own test calls it. The manual shows the first part of this file.

use kernlit::{ErrorKind, Run, Runner, Status};
use std::time::Duration;

#[test]
fn the_kernels_pass() -> Result<(), kernlit::Error> {
    let runner = Runner::new().path("tests/cl/basics");
    let run: Run = runner.jobs(1).timeout(Duration::from_secs(120)).run()?;
    for result in &run.results {
        println!("{} {}: {}", result.status, result.id, result.message);
    }
    assert!(run.succeeded());
    assert!(run.counts().of(Status::Pass) > 0);
    Ok(())
}

#[test]
fn a_filter_that_selects_nothing_is_an_error() {
    let runner = Runner::new().path("tests/cl/basics").filter("absent");
    assert_eq!(runner.run().unwrap_err().kind(), ErrorKind::NoTests);
}

#[test]
fn a_device_and_a_configuration_can_be_named() {
    let runner = Runner::new().path("tests/cl/basics/add.cl");
    let run = runner.clone().run().unwrap();
    let (device, counts): (&kernlit::Device, kernlit::Counts) = (&run.devices[0], run.counts());
    let again = runner.clone().device(&device.name).run().unwrap();
    let result: &kernlit::TestResult = &again.results[0];
    assert_eq!((&result.device, again.counts()), (&device.name, counts));

    let kind_of = |runner: Runner| runner.run().unwrap_err().kind();
    assert_eq!(
        kind_of(runner.clone().device("absent")),
        ErrorKind::NoDevice
    );
    assert_eq!(kind_of(runner.config("absent.toml")), ErrorKind::Usage);
}
