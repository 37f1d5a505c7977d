//! Drives the build for Windows under Wine, on PoCL. `make test-windows` builds it and runs this.
//!
//! Wine hands OpenCL's calls to a driver for Linux. That driver has its own standard output and
//! working directory, so `shim.c` stands in where a test needs those of Windows.

use kernlit::Run;
use kernlit::Status::{self, *};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
/// Spins on 1, crashes on 2, and writes 1 otherwise.
const MOODY: &str = "kernel void moody(global int *out, global volatile int *mood) { \
    while (*mood == 1) {} out[(long)(*mood == 2) << 44] = 1; }";

fn built(name: &str) -> PathBuf {
    Path::new(REPOSITORY).join("target/windows").join(name)
}

/// `line` is split at spaces.
fn kernlit(folder: &Path, line: &str) -> Command {
    let mut command = Command::new("wine");
    command
        .arg(built("kernlit.exe"))
        .args(line.split_whitespace())
        .current_dir(folder)
        .env("WINEPREFIX", built("wine"))
        .env("WINEDEBUG", "-all")
        .env("OCL_ICD_VENDORS", "pocl.icd")
        .env("KERNLIT_TEST_PROJECT", folder);
    command
}

fn with_shim(mut command: Command, action: &str) -> Command {
    command
        .env("OPENCL_DYLIB_PATH", "shim.dll")
        .env("SHIM", action);
    command
}

/// What the command printed, if it exits with `code`. Wine's own processes outlive a command and
/// keep its pipes open, so files take their place.
#[track_caller]
fn printed(mut command: Command, code: i32) -> String {
    let log = tempfile::NamedTempFile::new().unwrap();
    command.stdout(log.reopen().unwrap());
    let errors = tempfile::NamedTempFile::new().unwrap();
    let status = command.stderr(errors.reopen().unwrap()).status().unwrap();
    let [stdout, stderr] = [log, errors].map(|file| fs::read_to_string(file).unwrap());
    assert_eq!(status.code(), Some(code), "{stdout}{stderr}");
    if code > 1 { stderr } else { stdout }
}

#[track_caller]
fn reported(mut command: Command, code: i32) -> Run {
    command.args(["--json", "-"]);
    kernlit_reports::json::read(&printed(command, code)).unwrap()
}

fn statuses(run: &Run) -> Vec<Status> {
    run.results.iter().map(|result| result.status).collect()
}

/// A folder whose name has a space, with `a.cl`, which has one case of `MOODY` for each mood.
fn project(moods: &[u8], keys: &str) -> TempDir {
    let case = |mood| {
        format!("[test]\n{keys}\narg_in: 1 buffer int[1] {mood}\narg_out: 0 buffer int[1] 1\n")
    };
    let folder = TempDir::with_prefix("my tests é").unwrap();
    let header: String = moods.iter().map(case).collect();
    let text = format!("/*!\n{header}!*/\n{MOODY} // printf\n");
    fs::write(folder.path().join("a.cl"), text).unwrap();
    folder
}

/// How many live processes that were started for `folder` have `word` in their command line.
fn processes(folder: &Path, word: &str) -> usize {
    let mark = format!("KERNLIT_TEST_PROJECT={}\0", folder.display());
    let has = |path: PathBuf, text: &str| {
        fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    };
    let all = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
    all.filter(|it| has(it.join("cmdline"), word) && has(it.join("environ"), &mark))
        .count()
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 120, "it never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A run whose worker has started a tool, and hangs.
fn hanging_run(folder: &Path, flags: &str) -> Child {
    let mut command = with_shim(kernlit(folder, &format!("run a.cl {flags}")), "tool");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let child = command.spawn().unwrap();
    wait_until(|| processes(folder, "kernlit-tool") == 1);
    child
}

fn wait_until_all_is_gone(folder: &Path) {
    wait_until(|| processes(folder, "kernlit-tool") + processes(folder, "--kernlit-worker") == 0);
}

#[test]
fn the_project_s_own_tests_pass() {
    let root = Path::new(REPOSITORY);
    let run = reported(
        kernlit(root, r"run tests\cl --exclude printf.cl|includes.cl"),
        0,
    );
    assert!(statuses(&run).iter().filter(|&&it| it == Pass).count() > 70);
    // The driver finds includes only from the folder in which Wine was started.
    let run = reported(kernlit(&root.join("tests/cl/build"), "run includes.cl"), 0);
    assert_eq!(statuses(&run), [Pass]);
    let run = reported(kernlit(root, "run tests/cl/cookbook/sort.cl --sanitize"), 0);
    assert_eq!(statuses(&run), [Pass]);
}

#[test]
fn ids_and_shards_are_those_of_linux() {
    for flags in ["", "--shard 1/3", "--shard 2/3", "--shard 3/3"] {
        let mut native = Command::new(env!("CARGO_BIN_EXE_kernlit"));
        native.args(format!("list tests/cl {flags}").split_whitespace());
        let Output { stdout, .. } = native.current_dir(REPOSITORY).output().unwrap();
        let under_wine = kernlit(REPOSITORY.as_ref(), &format!(r"list .\TESTS\cl {flags}"));
        assert!(stdout.starts_with(b"tests/cl/"));
        assert_eq!(printed(under_wine, 0).as_bytes(), stdout);
    }
}

#[test]
fn a_crash_and_a_hang_each_cost_one_case() {
    let folder = project(&[0, 2, 0, 1, 0], "timeout: 5s");
    let run = reported(kernlit(folder.path(), "run a.cl -j 1"), 1);
    assert_eq!(statuses(&run), [Pass, Crash, Pass, Timeout, Pass]);
    assert_eq!(
        run.results[1].repeat,
        "kernlit run a.cl --filter '::case 2$'"
    );
    wait_until_all_is_gone(folder.path());
}

#[test]
fn an_exception_is_named() {
    let folder = project(&[0], "");
    let run = reported(with_shim(kernlit(folder.path(), "run a.cl"), "crash"), 1);
    let message = &run.results[0].message;
    assert!(message.contains("died of an access violation"), "{message}");
}

#[test]
fn what_a_driver_prints_counts_once_though_there_are_four_rounds() {
    for action in ["print", "print-with-another-runtime"] {
        for (times, code, status) in [(1, 0, Pass), (2, 1, Fail)] {
            let folder = project(&[0], &"expect_stdout: launched\n".repeat(times));
            let run = reported(with_shim(kernlit(folder.path(), "run a.cl"), action), code);
            assert_eq!(statuses(&run), [status]);
        }
    }
}

#[test]
fn a_timeout_ends_the_tools_that_a_worker_started() {
    let folder = project(&[0, 0], "timeout: 5s");
    let mut run = hanging_run(folder.path(), "-j 1 --fail-fast");
    assert_eq!(run.wait().unwrap().code(), Some(1));
    wait_until_all_is_gone(folder.path());
}

#[test]
fn no_worker_outlives_a_parent_that_is_killed_and_its_journal_resumes() {
    let folder = project(&[0, 0], "");
    let mut run = hanging_run(folder.path(), "-j 1 --journal j");
    let resuming = || kernlit(folder.path(), "run a.cl --journal j --resume");
    assert!(printed(resuming(), 2).contains("another run is writing it"));
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until_all_is_gone(folder.path());
    for _ in 0..2 {
        assert_eq!(statuses(&reported(resuming(), 1)), [Crash, Pass]);
    }
}

#[test]
fn ctrl_c_ends_the_workers_and_writes_the_reports() {
    let folder = project(&[0], "");
    let mut run = hanging_run(folder.path(), "--json run.json");
    let sent = Command::new("kill")
        .arg("-INT")
        .arg(run.id().to_string())
        .status();
    assert!(sent.unwrap().success());
    assert_eq!(run.wait().unwrap().code(), Some(130));
    let report = fs::read_to_string(folder.path().join("run.json")).unwrap();
    assert!(kernlit_reports::json::read(&report).unwrap().interrupted);
    wait_until_all_is_gone(folder.path());
}

#[test]
fn files_are_replaced_whole_and_a_test_is_never_taken_for_an_output() {
    let folder = project(&[0], "");
    let path = folder.path().join("a.cl");
    let right = fs::read_to_string(&path).unwrap().replace('\n', "\r\n");
    fs::write(&path, right.replace("int[1] 1", "int[1] ?")).unwrap();
    for _ in 0..2 {
        printed(
            kernlit(folder.path(), r"run . --bless --junit out\junit.xml"),
            0,
        );
    }
    printed(kernlit(folder.path(), r"run a.cl --json out\..\A.CL"), 2);
    printed(kernlit(folder.path(), "run a.cl --junit NUL"), 0);
    let said = printed(kernlit(folder.path(), "run a.cl --json r --junit R"), 2);
    assert!(said.contains("two outputs have this file"), "{said}");
    let _ = fs::remove_file(folder.path().join("r"));
    assert_eq!(fs::read_to_string(&path).unwrap(), right);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 1);
}

#[test]
fn recording_is_refused_in_plain_words() {
    let folder = project(&[0], "");
    let said = printed(kernlit(folder.path(), "record -o out -- cmd"), 2);
    assert!(said.contains("works only on Linux"), "{said}");
    assert!(!folder.path().join("out").exists());
}
