//! Checks that kernlit's crates still have the API that they released. `make check-api` runs it.
//!
//! An API is a set of promises, each written as one line, such as a function's signature. The files
//! in `released/` hold the promises of the last release. A crate may add promises, but must keep
//! those, and each new struct or enum must be `#[non_exhaustive]` so that it can grow later.

mod promises;
mod signature;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail};
use promises::{Api, Growth};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

/// The parser's model must grow with the test format.
const CRATES: [(&str, Growth); 3] = [
    ("kernlit", Growth::Forbidden),
    ("kernlit_parser", Growth::Allowed),
    ("kernlit_reports", Growth::Forbidden),
];

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (is_recording, folder) = match &arguments[..] {
        [command, folder] if command == "check" => (false, Path::new(folder)),
        [command, folder] if command == "record" => (true, Path::new(folder)),
        _ => bail!("usage: kernlit-api check|record FOLDER_OF_RUSTDOC_JSON"),
    };
    let mut exit = ExitCode::SUCCESS;
    for (name, growth) in CRATES {
        let api = Api::read(&folder.join(format!("{name}.json")), growth)?;
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("released/{name}.txt"));
        let failure = || format!("cannot use {}", path.display());
        if is_recording {
            fs::write(&path, api.listing()).with_context(failure)?;
            continue;
        }
        let released = fs::read_to_string(&path).with_context(failure)?;
        let breaches = api.breaches(&released);
        if breaches.is_empty() {
            println!("{name} keeps its {} promises", released.lines().count());
        }
        for breach in breaches {
            eprintln!("error: {breach}");
            exit = ExitCode::FAILURE;
        }
    }
    Ok(exit)
}
