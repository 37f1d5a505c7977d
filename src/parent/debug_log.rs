//! The debug log, which `-v` or `KERNLIT_LOG` turns on. It goes to standard error.

use kernlit_reports::text;
use log::LevelFilter;
use std::io::Write;
use std::time::Instant;

/// Whether `KERNLIT_LOG` is set to anything that does not say no.
pub fn is_asked_for() -> bool {
    let value = std::env::var_os("KERNLIT_LOG").unwrap_or_default();
    !["", "0", "false", "no", "off"]
        .iter()
        .any(|no| value.eq_ignore_ascii_case(no))
}

pub fn start() {
    let start = Instant::now();
    // A program that uses the library may have a logger of its own, which then gets the lines.
    let _ = env_logger::Builder::new()
        .filter_module("kernlit", LevelFilter::Debug)
        .format(move |out, record| {
            let (seconds, line) = (start.elapsed().as_secs_f64(), record.args().to_string());
            writeln!(out, "[{seconds:8.3}] {}", text::line(&line))
        })
        .try_init();
}
