//! Builds the recorder as a shared library, which kernlit carries within its executable.
//!
//! Stable Cargo cannot depend on such a library, so this runs Cargo on a small project of its own.
//! That needs no network, since it uses only crates that kernlit depends on too.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const MANIFEST: &str = r#"
[package]
name = "recorder"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[profile.release]
codegen-units = 1
strip = true

[workspace]

[dependencies]
"#;

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    // The parser's limits on depth assume more stack than the 1 MiB that Windows gives `main`.
    match env::var("TARGET").expect("Cargo sets it") {
        it if it.ends_with("windows-msvc") => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        it if it.contains("windows") => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        _ => {}
    }
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        return fs::write(out.join("recorder.so"), []);
    }
    let recorder = env::var("DEP_KERNLIT_RECORDER_FOLDER").expect("the recorder's script sets it");
    let clc = env::var("DEP_KERNLIT_CLC_FOLDER").expect("the script of clc sets it");
    println!("cargo::rerun-if-changed={recorder}");
    println!("cargo::rerun-if-changed={clc}/src");
    let library = build(&out.join("recorder"), &recorder, &clc).unwrap_or_else(|error| {
        // All other commands work without it.
        for line in format!("`kernlit record` will not work: {error}").lines() {
            println!("cargo::warning={line}");
        }
        Vec::new()
    });
    fs::write(out.join("recorder.so"), library)
}

fn build(project: &Path, recorder: &str, clc: &str) -> io::Result<Vec<u8>> {
    fs::create_dir_all(project)?;
    // A packaged recorder asks a registry for clc, and must get the very one that kernlit has.
    let manifest = format!(
        "{MANIFEST}kernlit-recorder = {{ path = {recorder:?} }}\n\
         [patch.crates-io]\nkernlit-clc = {{ path = {clc:?} }}\n"
    );
    fs::write(project.join("Cargo.toml"), manifest)?;
    fs::write(project.join("lib.rs"), "kernlit_recorder::export!();\n")?;

    let target = env::var("TARGET").expect("Cargo sets it");
    // `cargo build`, `cargo clippy` and the like may each have an `OUT_DIR` of their own. With this
    // variable they compile the recorder's dependencies once between them.
    let build_dir = env::var_os("KERNLIT_RECORDER_BUILD_DIR")
        .map_or_else(|| project.join("target"), PathBuf::from);
    let output = Command::new(env::var_os("CARGO").expect("Cargo sets it"))
        .args(["build", "--release", "--offline", "--target", &target])
        .arg("--manifest-path")
        .arg(project.join("Cargo.toml"))
        .arg("--target-dir")
        .arg(project.join("target"))
        // A loader closes a driver that has no platforms, and the hooks must outlast that. This
        // also replaces the flags for kernlit, which may ask for a fuzzer's or a profiler's
        // runtime.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Clink-arg=-Wl,-z,nodelete")
        .env("CARGO_BUILD_BUILD_DIR", build_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
    }
    fs::read(project.join(format!("target/{target}/release/librecorder.so")))
}
