//! The drivers and tools that a machine may lack.
//!
//! A test states what it needs as its parameters, as in `fn it_runs(intel: Intel)`. Only the
//! harness can make these values, and a project reaches a driver only through one of them, so no
//! test can use a driver that it has not declared. To add a need, add an entry to `needs!`, and
//! implement `Driver` for it if it is one.

use super::REPOSITORY;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Something that a test can take as a parameter.
pub(super) trait Need: Sized {
    /// What a test that lacks it is said to need.
    const NAME: &str;

    /// Looks for it on this machine.
    fn find() -> Option<Self>;
}

/// Declares each need as a type that holds the path at which it was found.
macro_rules! needs {
    ($($(#[$doc:meta])* $need:ident, $name:literal, $search:expr;)*) => {$(
        $(#[$doc])*
        pub struct $need(PathBuf);

        impl Need for $need {
            const NAME: &str = $name;

            fn find() -> Option<Self> {
                $search.map($need)
            }
        }

        impl AsRef<Path> for $need {
            fn as_ref(&self) -> &Path {
                &self.0
            }
        }
    )*};
}

needs! {
    /// PoCL. Every test may use it undeclared through `Project::new`, and fails without it.
    Pocl, "PoCL, which `make test` installs", icd_file(|name| name.contains("pocl"));
    /// A later PoCL than Debian's, which `.ci/run` installs.
    Pocl7, "PoCL 7.1", installed_icd_file("pocl-7", "pocl.icd");
    /// Mesa's driver, on the CPU. It has no `double`.
    Rusticl, "Mesa's rusticl", icd_file(|name| name.contains("rusticl"));
    /// Intel's CPU runtime, which has non-uniform groups and SPIR-V. `intel.icd` is for its GPUs.
    Intel, "Intel's CPU runtime", icd_file(|name| name.contains("intel") && name != "intel.icd");
    /// The simulator behind `--oclgrind`.
    Oclgrind, "Oclgrind", program("oclgrind");
    /// A browser for the HTML report.
    Chromium, "Chromium", program("chromium");
    /// The linter of GitHub's workflows.
    Actionlint, "actionlint", program("actionlint");
    /// It comes with CTest.
    CMake, "CMake", program("cmake");
    /// A build tool for which CMake can generate several configurations.
    Ninja, "Ninja", program("ninja");
    /// The folder of CUDA's OpenCL loader, which has no layers. `.ci/run` installs it.
    CudaLoader, "CUDA's OpenCL loader", installed("cuda-loader/lib/libOpenCL.so.1").map(|it| it.with_file_name(""));
    /// A real application with OpenCL kernels.
    Ffmpeg, "ffmpeg", program("ffmpeg");
    /// The headers that `tests/application` needs.
    Headers, "OpenCL's C headers", Some(PathBuf::from("/usr/include/CL/cl.h")).filter(|it| it.is_file());
    /// LCOV's maker of pages.
    Genhtml, "LCOV's genhtml", program("genhtml");
    /// The system's Python, if it has NumPy.
    NumPy, "Python with NumPy", Some(PathBuf::from("/usr/bin/python3")).filter(|_| Path::new("/usr/lib/python3/dist-packages/numpy").is_dir());
    /// GNU's debugger.
    Gdb, "gdb", program("gdb");
    /// Python's test runner.
    Pytest, "pytest", program("pytest");
    /// It keeps a command to some of the cores.
    Taskset, "util-linux's taskset", program("taskset");
    /// `script`, which runs a command on a terminal of its own.
    Script, "util-linux's script", program("script");
}

/// A need that `Project::on` can give to a project.
pub trait Driver {
    /// How the project's commands come to find the driver.
    fn access(&self) -> Access<'_>;
}

/// The ways in which kernlit finds a driver.
pub enum Access<'a> {
    /// The OpenCL loader reads this `.icd` file.
    Registered(&'a Path),
    /// kernlit looks for Oclgrind through `PATH` when it is given `--oclgrind`.
    OclgrindOnPath,
}

impl Driver for Pocl {
    fn access(&self) -> Access<'_> {
        Access::Registered(&self.0)
    }
}

impl Driver for Pocl7 {
    fn access(&self) -> Access<'_> {
        Access::Registered(&self.0)
    }
}

impl Driver for Rusticl {
    fn access(&self) -> Access<'_> {
        Access::Registered(&self.0)
    }
}

impl Driver for Intel {
    fn access(&self) -> Access<'_> {
        Access::Registered(&self.0)
    }
}

impl Driver for Oclgrind {
    fn access(&self) -> Access<'_> {
        Access::OclgrindOnPath
    }
}

/// A driver's `.icd` file, among the system's and those that `.ci/run` installs.
fn icd_file(is_its_name: fn(&str) -> bool) -> Option<PathBuf> {
    let installed = Path::new(REPOSITORY).join("target/intel-opencl/etc/OpenCL/vendors");
    for folder in [Path::new("/etc/OpenCL/vendors"), &installed] {
        let Ok(files) = fs::read_dir(folder) else {
            continue;
        };
        for file in files.flatten() {
            if is_its_name(&file.file_name().to_string_lossy()) {
                return Some(file.path());
            }
        }
    }
    None
}

/// The `.icd` file with this name that `.ci/run` installs under `target/FOLDER`.
fn installed_icd_file(folder: &str, name: &str) -> Option<PathBuf> {
    installed(&format!("{folder}/etc/OpenCL/vendors/{name}"))
}

/// A file that `.ci/run` installs, by its path from `target`.
fn installed(path: &str) -> Option<PathBuf> {
    Some(Path::new(REPOSITORY).join("target").join(path)).filter(|file| file.is_file())
}

/// A program on `PATH`.
fn program(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}
