//! Files that are broken, odd, or cannot be written.

use crate::support::Mood::Good;
use crate::support::*;
use kernlit::Status::*;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

#[test]
fn a_bad_file_is_an_error_and_the_others_still_run() {
    let project = Project::new();
    let good = moody(&[Good]);
    project
        .write("binary.cl", b"\x7fELF\0\x01")
        .write("empty.cl", "")
        .write("good.CL", &good)
        .write("plain.cl", STORE)
        .write("truncated.cl", &good[..30]);
    fs::File::create(project.path("huge.cl"))
        .unwrap()
        .set_len(257 << 20)
        .unwrap();
    symlink(".", project.path("loop")).unwrap();
    symlink("nowhere", project.path("lost.cl")).unwrap();
    symlink("good.CL", project.path("twin.cl")).unwrap();
    fs::write(project.path("").join(OsStr::from_bytes(b"n\xff.cl")), &good).unwrap();
    project.shell("mkfifo pipe.cl").expect(0, "");
    // Even root cannot read this one.
    symlink("/proc/self/mem", project.path("unreadable.cl")).unwrap();
    let ran = project.reported("run .");
    ran.expect(&[
        (Error, "a binary file, not text"),
        (Error, "the file is empty"),
        (Pass, ""),
        (Error, "256 MiB"),
        (Error, "leads back to a folder that holds it"),
        (Error, "cannot read"),
        (Error, "not UTF-8"),
        (Error, "not a regular file"),
        (Error, "never closed"),
        (Error, "cannot read"),
    ]);
    assert_eq!(ran.run.not_tests, 1);
    project.reported("run plain.cl").expect(&[(Pass, "")]);
}

#[test]
fn a_report_that_cannot_be_written_is_exit_2() {
    let project = Project::new();
    project.write("a.cl", moody(&[Good]));
    project
        .kernlit("run a.cl --junit /dev/full --json new/folder/run.json")
        .expect(2, "cannot write /dev/full: No space left");
    assert!(project.read("new/folder/run.json").contains("\"pass\""));
    for (flags, words) in [
        ("--junit a.cl/x.xml", "cannot write"),
        ("--json new", "a folder"),
        ("--junit a.cl", "name of a test"),
        ("--json x --html x", "two outputs"),
    ] {
        assert!(
            !project
                .kernlit(&format!("run a.cl {flags}"))
                .expect(2, words)
                .text
                .contains("pass")
        );
    }
}

#[test]
fn includes_are_found_from_any_folder_and_with_spaces() {
    let project = Project::new();
    project
        .write("my tests/own.h", "#define A 1")
        .write("the app/app.h", "#define B 20")
        .write("users/user.h", "#define C 300");
    let header = "[config]\ninclude_dirs: \"../the app\"\nbuild_options: -I users\n[test]\n\
        arg_out: 0 buffer int[1] 321";
    project.write(
        "my tests/a.cl",
        test_file(
            header,
            "#include \"own.h\"\n#include \"app.h\"\n\
        #include \"user.h\"\nkernel void k(global int *out) { *out = A + B + C; }",
        ),
    );
    project.reported("run .").expect(&[(Pass, "")]);
    project
        .run("[config]\ninclude_dirs: absent", STORE, "")
        .expect(&[(Error, "no folder `absent`")]);
}

pub fn compiled_by_pocl(source: &str) -> Vec<u8> {
    use opencl3::{context::Context, device, platform, program::Program};
    let mut platforms = platform::get_platforms().unwrap().into_iter();
    let pocl = platforms
        .find(|it| it.name().unwrap() == "Portable Computing Language")
        .unwrap();
    let device = device::Device::new(pocl.get_devices(device::CL_DEVICE_TYPE_ALL).unwrap()[0]);
    let context = Context::from_device(&device).unwrap();
    Program::create_and_build_from_source(&context, source, "")
        .unwrap()
        .get_binaries()
        .unwrap()
        .remove(0)
}

#[test]
fn a_binary_runs_and_a_corrupt_one_costs_only_itself() {
    let (project, source) = (
        Project::new(),
        "kernel void five(global int *out) { *out = 5; }",
    );
    project
        .write("five.bin", compiled_by_pocl(source))
        .write("junk.bin", "junk");
    let case = "[test]\narg_out: 0 buffer int[1] 5\n";
    project.write(
        "a.program_test",
        format!("[config]\nprogram_binary_file: junk.bin\n{case}"),
    );
    project.write(
        "b.program_test",
        format!("[config]\nprogram_binary_file: five.bin\n{case}"),
    );
    project.write(
        "c.program_test",
        [
            format!("{case}[program binary]\n").into_bytes(),
            fs::read(project.path("five.bin")).unwrap(),
        ]
        .concat(),
    );
    let statuses = project.reported("run . -j 1").statuses();
    assert!(
        matches!(statuses[..], [Fail | Crash, Pass, Pass]),
        "{statuses:?}"
    );
}
