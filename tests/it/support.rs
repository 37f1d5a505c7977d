//! A scratch project, and the drivers that tests can ask for.

mod needs;
pub mod runner;
mod shim;
pub mod source_files;

pub use needs::*;
pub(crate) use runner::register;
pub use shim::Fault;

use kernlit::Status::{Flaky, Pass, Skip, Xfail};
use kernlit::{Run, Status, TestResult};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use std::{env, fs};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_kernlit");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
/// The start of the last line of a failed run.
pub const OFFER_OF_TRIAGE: &str = "to see whose fault that is: ";
/// Names Oclgrind's library. If it is empty, kernlit searches `PATH`.
const OCLGRIND_VARIABLE: &str = "KERNLIT_OCLGRIND";
/// Its value for every test that has not declared Oclgrind.
const NO_OCLGRIND: &str = "/oclgrind/is/not/declared";

/// Writes `value` at `at`, if `at` is not negative. One kernel for many tests keeps the driver's
/// cache warm.
pub const STORE: &str =
    "kernel void store(global int *out, long at, int value) { if (at != -1000) out[at] = value; }";
/// Spins on 1, crashes on 2, and writes 1 otherwise.
pub const MOODY: &str = "kernel void moody(global int *out, global volatile int *mood) { \
    while (*mood == 1) {} out[(long)(*mood == 2) << 44] = 1; }";

#[derive(Clone, Copy)]
pub enum Mood {
    Good,
    Hang,
    Crash,
    Wrong,
}

/// A file for `MOODY`, with one case for each mood.
pub fn moody(moods: &[Mood]) -> String {
    let case = |&mood: &Mood| {
        format!(
            "[test]\narg_in: 1 buffer int[1] {}\narg_out: 0 buffer int[1] {}\n",
            mood as u8,
            1 + u8::from(matches!(mood, Mood::Wrong))
        )
    };
    test_file(&moods.iter().map(case).collect::<String>(), MOODY)
}

/// The text of a file, by its path from the top of the repository.
#[track_caller]
pub fn repository_file(path: &str) -> String {
    match fs::read_to_string(Path::new(REPOSITORY).join(path)) {
        Ok(text) => text,
        Err(error) => panic!("cannot read {path}: {error}"),
    }
}

pub fn test_file(header: &str, source: &str) -> String {
    format!("/*!\n{}\n!*/\n{source}\n", header.trim())
}

pub struct Project {
    folder: TempDir,
    /// Drivers' registrations, the user's cache, and reports.
    aside: TempDir,
    variables: Vec<(String, String)>,
}

impl Project {
    /// On PoCL, which `make test` installs: only there is it safe to crash and hang.
    pub fn new() -> Self {
        let pocl = Pocl::find().unwrap_or_else(|| panic!("this test needs {}", Pocl::NAME));
        Project::on(&[&pocl])
    }

    /// On these drivers and no others.
    pub fn on(drivers: &[&dyn Driver]) -> Self {
        let mut project = Project {
            folder: TempDir::new().unwrap(),
            aside: TempDir::new().unwrap(),
            variables: Vec::new(),
        };
        let vendors = project.aside("vendors");
        fs::create_dir(&vendors).unwrap();
        for driver in drivers {
            match driver.access() {
                Access::Registered(file) => {
                    fs::copy(file, vendors.join(file.file_name().unwrap())).unwrap();
                }
                Access::OclgrindOnPath => project = project.with_variable(OCLGRIND_VARIABLE, ""),
            }
        }
        project
    }

    pub fn with_variable(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.variables
            .push((name.into(), value.as_ref().to_str().unwrap().into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn aside(&self, name: &str) -> PathBuf {
        self.aside.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command_for(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for name in [
            "KERNLIT_DEVICE",
            "KERNLIT_LOG",
            "KERNLIT_LWS",
            "KERNLIT_GWS",
            "CLICOLOR_FORCE",
            "NO_COLOR",
            "NEXTEST",
        ] {
            command.env_remove(name);
        }
        let search = [Path::new(BINARY).parent().unwrap().into()]
            .into_iter()
            .chain(env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>());
        command
            .current_dir(self.path(""))
            .env("PATH", env::join_paths(search).unwrap())
            .env("OCL_ICD_VENDORS", self.aside("vendors"))
            .env("RUSTICL_ENABLE", "llvmpipe")
            .env("XDG_CACHE_HOME", self.aside("cache"))
            .env(
                "POCL_CACHE_DIR",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"),
            )
            .env("KERNLIT_TEST_PROJECT", self.path(""))
            .envs(self.variables.iter().cloned());
        command
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.command_for(BINARY);
        command.args(line.split_whitespace());
        command
    }

    pub fn kernlit(&self, line: &str) -> Said {
        self.command(line).output().unwrap().into()
    }

    pub fn shell(&self, script: &str) -> Said {
        self.command_for("sh")
            .args(["-c", script])
            .output()
            .unwrap()
            .into()
    }

    /// Runs a command that reports, and checks that its exit code and its JUnit file agree with its
    /// JSON.
    #[track_caller]
    pub fn reported(&self, line: &str) -> Ran {
        let [json, junit] = ["run.json", "junit.xml"].map(|name| self.aside(name));
        let _ = fs::remove_file(&json);
        let said: Said = self
            .command(line)
            .arg("--json")
            .arg(&json)
            .arg("--junit")
            .arg(&junit)
            .output()
            .unwrap()
            .into();
        let run = kernlit_reports::json::read(
            &fs::read_to_string(json).unwrap_or_else(|_| panic!("no report: {}", said.text)),
        )
        .unwrap();
        // Counted here, because kernlit's own count is what decides its exit code.
        let failures = run
            .results
            .iter()
            .filter(|result| !matches!(result.status, Pass | Skip | Xfail | Flaky))
            .count();
        let is_unfinished =
            run.not_run > 0 || !run.errors.is_empty() || said.text.contains(" is not met: ");
        let has_failed = failures > 0 || is_unfinished;
        assert_eq!(said.code, i32::from(has_failed), "{}", said.text);
        assert_eq!(run.succeeded(), !has_failed, "{}", said.text);
        let junit = fs::read_to_string(junit).unwrap();
        let document = roxmltree::Document::parse(&junit).unwrap();
        let count = |tag| {
            document
                .descendants()
                .filter(|node| node.has_tag_name(tag))
                .count()
        };
        // One more error stands for all that an unfinished run lacks.
        let more = usize::from(is_unfinished);
        assert_eq!(
            (count("testcase"), count("failure") + count("error")),
            (run.results.len() + run.not_run + more, failures + more)
        );
        Ran {
            run,
            text: said.text,
            junit,
        }
    }

    /// Writes `a.cl`, and runs it.
    #[track_caller]
    pub fn run(&self, header: &str, source: &str, flags: &str) -> Ran {
        self.write("a.cl", test_file(header, source))
            .reported(&format!("run a.cl {flags}"))
    }

    /// Copies `tests/application` here, and builds it as `app`.
    pub fn add_application(&self, _: &Headers) {
        let build = "cc -Wall -Wextra -Werror -pthread main.c -l:libOpenCL.so.1 -o app";
        let script = format!("cp -r '{REPOSITORY}/tests/application/.' . && {build}");
        self.shell(&script).expect(0, "");
    }

    /// The ids of the live workers of this project's runs.
    pub fn workers(&self) -> Vec<u32> {
        let mark = format!("KERNLIT_TEST_PROJECT={}\0", self.path("").display());
        let is_ours = |id: &u32| {
            fs::read(format!("/proc/{id}/environ")).is_ok_and(|bytes| {
                let text = String::from_utf8_lossy(&bytes);
                text.contains(&mark) && text.contains("KERNLIT_WORKER=")
            })
        };
        fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .filter(is_ours)
            .collect()
    }
}

pub fn signal(name: &str, process: u32) -> bool {
    Command::new("sh")
        .args(["-c", &format!("kill -{name} {process} 2>/dev/null")])
        .status()
        .unwrap()
        .success()
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never came true"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A seeded stream of numbers below `bound`.
pub fn numbers(mut seed: u64, bound: u64) -> impl Iterator<Item = u64> {
    std::iter::repeat_with(move || {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % bound
    })
}

/// Asserts that `text` holds `words`, and shows both if it does not.
#[track_caller]
pub fn assert_contains(text: &str, words: &str) {
    assert!(text.contains(words), "wanted `{words}` in:\n{text}");
}

pub struct Said {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
}

impl From<Output> for Said {
    fn from(output: Output) -> Self {
        Said {
            code: output.status.code().unwrap_or(-1),
            text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
        }
    }
}

impl Said {
    #[track_caller]
    pub fn expect(&self, code: i32, words: &str) -> &Self {
        assert!(
            self.code == code && self.text.contains(words),
            "wanted exit {code} and `{words}`, got exit {}:\n{}",
            self.code,
            self.text
        );
        self
    }
}

pub struct Ran {
    pub run: Run,
    pub text: String,
    pub junit: String,
}

impl Ran {
    pub fn statuses(&self) -> Vec<Status> {
        self.run
            .results
            .iter()
            .map(|result| result.status)
            .collect()
    }

    /// Each result in turn has its status, and the words in its message, detail or warnings.
    #[track_caller]
    pub fn expect(&self, wanted: &[(Status, &str)]) -> &Self {
        assert_eq!(
            self.statuses(),
            wanted.iter().map(|it| it.0).collect::<Vec<_>>(),
            "{}",
            self.text
        );
        for (
            TestResult {
                id,
                message,
                detail,
                warnings,
                ..
            },
            (_, words),
        ) in self.run.results.iter().zip(wanted)
        {
            let said = format!("{message}\n{detail}\n{}", warnings.join("\n"));
            assert!(said.contains(words), "{id} does not say `{words}`:\n{said}");
        }
        self
    }

    /// How many workers the run started. It must have had `--timings`.
    #[track_caller]
    pub fn workers_started(&self) -> usize {
        let row = regex::Regex::new(r"(?m)^start-up .* (\d+) workers?,").unwrap();
        let Some(found) = row.captures(&self.text) else {
            panic!("no timings in:\n{}", self.text);
        };
        found[1].parse().unwrap()
    }

    /// The results without what differs from one run to the next.
    pub fn lasting(&self) -> Vec<TestResult> {
        let mut results = self.run.results.clone();
        for result in &mut results {
            (result.seconds, result.build_log) = (0.0, String::new());
        }
        results
    }
}

/// Each row is a case's lines, and what must become of it.
#[track_caller]
pub fn assert_cases(project: &Project, config: &str, source: &str, rows: &[(&str, Status, &str)]) {
    let header: String = rows
        .iter()
        .map(|row| format!("[test]\n{}\n", row.0))
        .collect();
    project
        .run(&format!("{config}\n{header}"), source, "")
        .expect(&rows.iter().map(|row| (row.1, row.2)).collect::<Vec<_>>());
}
