#!/usr/bin/env python3
"""Times `kernlit reduce` and cvise on the real miscompilations in bench/miscompiles.

It needs the drivers that the files' names start with, and PoCL 3.1. cvise's side needs Debian's
cvise and clang. Each run starts with empty caches. CPU time counts all descendants, and a size is
the number of C tokens in the source without its header. To use fewer cores, run it under taskset.
"""

import argparse
import ctypes
import json
import os
import re
import resource
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import drivers
from drivers import INTEL, POCL, REPOSITORY, Driver

BENCH = Path(__file__).resolve().parent
TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.?\d(?:[eEpP][-+]|[\w.])*|\w+"""
    r"|<<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||##|[-+*/%&|^<>=!]=|[^\s\\]",
    re.DOTALL,
)
PR_SET_CHILD_SUBREAPER = 36
# One process of a comparison that needs more CPU time than this is taken to hang.
HANG_SECONDS = 2


def split(test: str) -> tuple[str, str]:
    """The header, which may be empty, and the source."""
    header, end, source = test.rpartition("!*/")
    return header + end, source


def tokens_in(file: Path) -> int:
    found = TOKEN.findall(split(file.read_text())[1])
    return sum(not token.startswith(("//", "/*")) for token in found)


def cpu_of_ended() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of_running(parent: int) -> float:
    """Of the descendants that are left, with what they have waited for."""
    seconds = 0.0
    try:
        for children in Path(f"/proc/{parent}/task").glob("*/children"):
            for child in children.read_text().split():
                fields = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()
                seconds += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
                seconds += cpu_of_running(int(child))
    except OSError:
        pass
    return seconds


def descendants_remain() -> bool:
    """Waits for those that have ended. Orphans come to this process, so their time counts too."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


@dataclass
class Measured:
    wall: float
    cpu: float
    tokens: int


@dataclass
class Run:
    """One tool on one test."""

    kernlit: Path
    test: Path
    jobs: int
    scratch: Path
    # Where the result, the tool's output and the trace go, without an ending.
    kept: Path

    @property
    def driver(self) -> Driver:
        return drivers.driver_of(self.test)

    @property
    def other(self) -> Driver:
        """A driver that gets the test right."""
        return POCL if self.driver == INTEL else INTEL

    def environment(self, *visible: Driver) -> dict[str, str]:
        return drivers.environment(list(visible), self.scratch)

    def result_on(self, driver: Driver, test: Path, *flags: str) -> tuple[str, str]:
        """The status and the message. It leaves the caches of the timed run alone."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            done = subprocess.run(
                [self.kernlit, "run", test, "--json", "-", *flags],
                env=drivers.environment([driver], Path(folder)),
                capture_output=True,
                check=False,
            )
        results = json.loads(done.stdout)["results"]
        if len(results) != 1:
            raise SystemExit(f"{test} does not run on {driver.name}: {done.stderr.decode()}")
        return results[0]["status"], results[0]["message"]

    def wrong_output(self, test: Path) -> str:
        """Makes sure that the test is a right one which the driver fails."""
        status, message = self.result_on(self.other, test, "--sanitize")
        if status != "pass":
            raise SystemExit(f"{test} does not pass on {self.other.name}: {message}")
        status, message = self.result_on(self.driver, test)
        named = re.search(r"\(`(\w+)`\)", message)
        if status != "fail" or not named:
            raise SystemExit(f"{test} gives no wrong value on {self.driver.name}: {message}")
        return named[1]

    def measure(self, command: list[str], environment: dict[str, str], best: Path) -> Measured:
        """The trace gets the CPU seconds and the tokens whenever the best result changes."""
        log, tokens = self.kept.with_suffix(".log"), 0
        with log.open("w") as output, self.kept.with_suffix(".trace").open("w") as trace:
            start, before = time.monotonic(), cpu_of_ended()
            with subprocess.Popen(
                command,
                cwd=self.scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            ):
                seen = 0
                while descendants_remain():
                    try:
                        changed = best.stat().st_mtime_ns
                        now = tokens_in(best) if changed != seen else tokens
                    except FileNotFoundError:
                        changed, now = seen, tokens
                    if now and now != tokens:
                        cpu = cpu_of_ended() - before + cpu_of_running(os.getpid())
                        print(f"{cpu:.1f} {now}", file=trace, flush=True)
                    seen, tokens = changed, now
                    time.sleep(0.05)
            wall, cpu = time.monotonic() - start, cpu_of_ended() - before
        if not best.exists():
            raise SystemExit(log.read_text())
        return Measured(wall, cpu, tokens_in(best))

    def with_kernlit(self) -> Measured:
        self.wrong_output(self.test)
        small = self.scratch / "small.cl"
        flags = ["--device", self.driver.device, "--jobs", str(self.jobs), "-o", str(small)]
        command = [str(self.kernlit), "reduce", str(self.test), *flags]
        measured = self.measure(command, self.environment(self.driver, self.other), small)
        shutil.copy(small, self.kept.with_suffix(".cl"))
        self.wrong_output(small)
        return measured

    def with_cvise(self) -> Measured:
        clang = shutil.which("clang") or str(max(Path("/usr/bin").glob("clang-[0-9]*")))
        source = self.prepare_for_cvise(clang)
        # Intel's runtime is the fastest to build, with or without the sanitizer.
        is_intel = self.driver == INTEL
        against = "options=-cl-opt-disable" if is_intel else f"device={INTEL.device}"
        environment = self.environment(self.driver, INTEL) | {
            "AGAINST": f"--against-{against}",
            "CLANG": clang,
            "CPU_SECONDS": str(HANG_SECONDS),
            "CVISE_LIBCLC_INCLUDE_PATH": str(self.scratch),
            "DEVICE": self.driver.device,
            "WHOLE_HEADER": str(self.scratch / "header"),
            "KERNLIT": str(self.kernlit),
            "OUTPUT": self.wrong_output(self.test),
            "SANITIZER_VENDORS": drivers.vendors([INTEL], self.scratch),
        }
        # With a standard given, cvise does not try six of C++ for each pass.
        flags = f"--n {self.jobs} --pass-group opencl-120 --clang-delta-std c++98 --skip-key-off"
        command = ["cvise", *flags.split(), str(BENCH / "interesting.sh"), source.name]
        measured = self.measure(command, environment, source)
        log = self.kept.with_suffix(".log").read_text()
        if "PASS statistics" not in log:
            raise SystemExit(log)
        shutil.copy(source, self.kept.with_suffix(".cl"))
        return measured

    def prepare_for_cvise(self, clang: str) -> Path:
        """Writes the header without its expected values, and the source, which it gives."""
        header, text = split(self.test.read_text())
        header = re.sub(r"(?m)^(arg_out:.*?\]).*", r"\1 ?", header.replace("\\\n", ""))
        (self.scratch / "header").write_text(header + "\n")

        # cvise's clang passes need the built-ins in this file, and cannot edit around macros.
        resources = subprocess.check_output([clang, "-print-resource-dir"], text=True).strip()
        (self.scratch / "clc").mkdir()
        (self.scratch / "clc/clc.h").write_text(f'#include "{resources}/include/opencl-c.h"\n')
        source = self.scratch / "source.cl"
        preprocess = [clang, "-x", "cl", "-cl-no-stdinc", "-E", "-P", "-"]
        source.write_text(subprocess.check_output(preprocess, input=text, text=True))
        return source


def main() -> None:
    by_size = sorted((BENCH / "miscompiles").glob("*.cl"), key=tokens_in)
    tests = {test.stem: test for test in by_size}
    tools = {"kernlit": Run.with_kernlit, "cvise": Run.with_cvise}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernlit", type=Path, default=REPOSITORY / "target/release/kernlit")
    parser.add_argument("--tools", nargs="+", choices=tools, default=tools, help="run only these")
    parser.add_argument("--kernels", nargs="+", choices=tests, default=tests, help="only these")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, help="a folder for results, logs and traces")
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name in options.kernels:
        test = tests[name]
        lines = len(split(test.read_text())[1].strip().splitlines())
        print(f"{name}: {lines} lines, {tokens_in(test)} tokens", flush=True)
        measured = {}
        for tool in options.tools:
            with tempfile.TemporaryDirectory() as scratch:
                folder: Path = (options.keep or Path(scratch)).resolve()
                folder.mkdir(parents=True, exist_ok=True)
                kept = folder / f"{name}-{tool}"
                run = Run(options.kernlit.resolve(), test, options.jobs, Path(scratch), kept)
                it = measured[tool] = tools[tool](run)
            times = f"{it.wall:8.1f} s,{it.cpu:8.1f} s of CPU"
            print(f"  {tool:8}{times},{it.tokens:5} tokens", flush=True)
        if len(measured) == len(tools):
            ours, theirs = measured["kernlit"], measured["cvise"]
            print(
                f"  kernlit is {theirs.wall / ours.wall:.1f} times as fast, "
                f"and {theirs.cpu / ours.cpu:.1f} times in CPU time",
                flush=True,
            )


if __name__ == "__main__":
    main()
