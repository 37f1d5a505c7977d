//! Tells kernlit's build script where this crate is, so that it can build the recorder with it.

fn main() {
    println!("cargo::metadata=folder={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
}
