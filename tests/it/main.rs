//! Drives the real command on real drivers.
//!
//! A test that needs an optional driver or tool takes it as a parameter: see `support/needs.rs`.

// Replaces `#[test]` in every module.
#[macro_use]
extern crate kernlit_test_attribute;

mod arguments;
mod blame;
mod bless;
mod bless_empty;
mod bless_limits;
mod bless_recorded;
mod buffer_images;
mod builds;
mod commands;
mod compare;
mod conditions;
mod cookbook;
mod coverage;
mod data;
mod debug_log;
mod debugging;
mod devices;
mod docs;
mod doubles;
mod expectations;
mod explore;
mod export;
mod farm;
mod faults;
mod files;
mod flags;
mod formulas;
mod functions;
mod fuzz;
mod harness;
mod headers;
mod html;
mod images;
mod inputs;
mod junit;
mod layout;
mod loops;
mod manual;
mod mutate;
mod needs;
mod new;
mod oclgrind;
mod outputs;
mod parts;
mod piglit;
mod record;
mod reduce;
mod release;
mod repeat;
mod resume;
mod rounds;
mod run_options;
mod sanitize;
mod scripts;
mod selftest;
mod shared_arguments;
mod signals;
mod sizes;
mod source_structs;
mod sources;
mod specification;
mod structs;
mod support;
mod tolerances;
mod triage;
mod unfinished;
mod verdicts;
mod warnings;
mod watch;
mod workers;

fn main() -> std::process::ExitCode {
    if std::env::var_os(harness::AS_USERS_TARGET).is_some() {
        return kernlit::Runner::new().harness();
    }
    support::runner::main()
}
