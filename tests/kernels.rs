//! The project's own kernel tests, one `cargo test` test for each case.

fn main() -> std::process::ExitCode {
    kernlit::Runner::new().path("tests/cl").harness()
}
