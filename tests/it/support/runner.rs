//! Runs the tests of this target.
//!
//! Rust's own harness must know at compile time which tests are ignored. This one looks at the
//! machine: a test that lacks one of its needs is ignored, unless `CI` is set, and then it fails.

use super::needs::{Need, Pocl};
use super::{NO_OCLGRIND, OCLGRIND_VARIABLE};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::process::ExitCode;
use std::{env, fs, panic, thread};
use tempfile::TempDir;

/// A test with its needs bound, or else the names of those that are missing.
type Prepared = Result<Box<dyn FnOnce() + Send>, Vec<&'static str>>;

/// A function that is marked `#[test]`.
pub struct Test {
    /// The function's path, from the name of the crate on.
    pub path: &'static str,
    /// Looks for the function's needs.
    pub prepare: fn() -> Prepared,
}

inventory::collect!(Test);

/// Adds a function to the tests. `#[test]` calls this.
macro_rules! register {
    ($function:ident) => {
        inventory::submit!($crate::support::runner::Test {
            path: concat!(module_path!(), "::", stringify!($function)),
            prepare: || $crate::support::runner::TestFunction::prepare($function),
        });
    };
}
pub(crate) use register;

/// A function whose parameters are all needs. `Needs` is the tuple of their types.
pub trait TestFunction<Needs> {
    /// Looks for each need, and binds it.
    fn prepare(self) -> Prepared;
}

impl<F: FnOnce() + Send + 'static> TestFunction<()> for F {
    fn prepare(self) -> Prepared {
        Ok(Box::new(self))
    }
}

/// Implements `TestFunction` for one number of parameters.
macro_rules! test_function {
    ($($value:ident: $need:ident),+) => {
        impl<F, $($need),+> TestFunction<($($need,)+)> for F
        where
            F: FnOnce($($need),+) + Send + 'static,
            $($need: Need + Send + 'static,)+
        {
            fn prepare(self) -> Prepared {
                let mut missing = Vec::new();
                $(
                    let $value = $need::find();
                    if $value.is_none() {
                        missing.push($need::NAME);
                    }
                )+
                match ($($value,)+) {
                    ($(Some($value),)+) => Ok(Box::new(move || self($($value),+))),
                    _ => Err(missing),
                }
            }
        }
    };
}

test_function!(a: A);
test_function!(a: A, b: B);
test_function!(a: A, b: B, c: C);
test_function!(a: A, b: B, c: C, d: D);

/// Runs the tests that the command line selects. Call it before any thread starts.
pub fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let _vendors = hide_optional_drivers();
    let mut trials: Vec<Trial> = inventory::iter::<Test>()
        .map(|test| trial(test, &arguments))
        .collect();
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// Leaves only PoCL to a test that calls OpenCL or the library in this very process.
/// The folder that is returned must outlive the tests.
fn hide_optional_drivers() -> TempDir {
    let vendors = TempDir::new().unwrap();
    if let Some(pocl) = Pocl::find() {
        fs::copy(pocl, vendors.path().join("pocl.icd")).unwrap();
    }
    // SAFETY: no other thread has started yet.
    unsafe {
        env::set_var("OCL_ICD_VENDORS", vendors.path());
        env::remove_var("OCL_ICD_FILENAMES");
        env::set_var(OCLGRIND_VARIABLE, NO_OCLGRIND);
    }
    vendors
}

/// Decides whether a test runs, is ignored, or fails for what it lacks.
fn trial(test: &Test, arguments: &Arguments) -> Trial {
    let (_, name) = test.path.split_once("::").unwrap();
    let reason = match (test.prepare)() {
        Ok(body) => return Trial::test(name, move || run_in_named_thread(name, body)),
        Err(missing) => format!("needs {}", missing.join(" and ")),
    };
    if env::var_os("CI").is_some() {
        Trial::test(name, move || Err(reason.into()))
    } else if arguments.list || arguments.ignored || arguments.include_ignored {
        // nextest learns from the listing what is ignored. Asked for all the same, the test fails.
        Trial::test(name, move || Err(reason.into())).with_ignored_flag(true)
    } else {
        // Only a test that is ignored as it runs can show its reason.
        Trial::ignorable_test(name, move || Ok(Completion::ignored_with(reason)))
    }
}

/// A panic's message names its thread, so this says which test it belongs to.
fn run_in_named_thread(name: &str, body: impl FnOnce() + Send + 'static) -> Result<(), Failed> {
    match thread::Builder::new().name(name.into()).spawn(body)?.join() {
        Ok(()) => Ok(()),
        Err(payload) => panic::resume_unwind(payload),
    }
}
