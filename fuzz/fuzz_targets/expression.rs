#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| kernlit::fuzzing::expression(text));
