#!/usr/bin/env python3
"""Measures the sanitizer: what it costs, and how much of real programs it checks.

Select one driver through the environment, such as OCL_ICD_VENDORS=pocl.icd. The part `slowdown`
times six kernels with and without the sanitizer. `cuda` also times them under compute-sanitizer,
and needs that program, nvcc and NVIDIA's driver. `oclgrind` needs that simulator, and `piglit`
needs Debian's piglit. `darktable` and `hashcat` need the kernels of Debian's darktable and
hashcat-data, which are read where they lie.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from problems import KERNELS, PROBLEMS, Problem, write_problem

REPOSITORY = Path(__file__).resolve().parent.parent
REPEATS = 5
# Each flag is compared with the tool of compute-sanitizer that does its job.
TOOLS = {"--sanitize": "racecheck", "--sanitize=bounds": "memcheck"}
PIGLIT_FOLDERS = ["tests/cl/program/execute", "generated_tests/cl"]
# What hashcat defines for one lane on a device of no particular vendor.
HASHCAT_MACROS = (
    "KERNEL_STATIC=1 XM2S(x)=#x M2S(x)=XM2S(x) INCLUDE_PATH=. LOCAL_MEM_TYPE=1 VENDOR_ID=64 "
    "CUDA_ARCH=0 HAS_ADD=0 HAS_ADDC=0 HAS_SUB=0 HAS_SUBC=0 VECT_SIZE=1 DEVICE_TYPE=2 DGST_R0=0 "
    "DGST_R1=1 DGST_R2=2 DGST_R3=3 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=0 "
    "ATTACK_MODE=0 FIXED_LOCAL_SIZE=8 SCRYPT_N=16 SCRYPT_R=1 SCRYPT_P=1 SCRYPT_TMTO=1 "
    "SCRYPT_TMP_ELEM=8"
)
# hashcat has over a thousand programs, and each takes seconds to build.
HASHCAT_SAMPLE = 24
USUAL_FOLDERS = {
    "piglit": Path("/usr/lib/x86_64-linux-gnu/piglit"),
    "darktable": Path("/usr/share/darktable/kernels"),
    "hashcat": Path("/usr/share/hashcat/OpenCL"),
}


@dataclass
class Result:
    id: str
    status: str
    message: str
    # The warnings that say what the sanitizer left out.
    gaps: list[str]


@dataclass
class Times:
    """In seconds."""

    command: float
    on_device: float


@dataclass
class Ran:
    times: Times
    results: list[Result]


def warm(measure: Callable[[], Times]) -> Times:
    """The medians of several runs, after one that fills the driver's cache."""
    measure()
    runs = [measure() for _ in range(REPEATS)]
    command = statistics.median(run.command for run in runs)
    return Times(command, statistics.median(run.on_device for run in runs))


@dataclass
class Bench:
    kernlit: Path
    scratch: Path

    def time(self, *command: str | Path, may_fail: bool = False) -> Times:
        """Runs a command that says how long its kernels ran."""
        start = time.monotonic()
        done = subprocess.run(
            command, cwd=self.scratch, capture_output=True, text=True, check=False
        )
        seconds = time.monotonic() - start
        on_device = re.search(r"ran for ([\d.]+) s", done.stdout)
        if not on_device or (done.returncode and not may_fail):
            raise SystemExit(done.stdout + done.stderr)
        return Times(seconds, float(on_device[1]))

    def run(self, *arguments: str | Path) -> Ran:
        report = self.scratch / "run.json"
        flags = ["--timings", "--timeout", "10m", "--json", str(report)]
        times = self.time(self.kernlit, "run", *flags, *arguments, may_fail=True)
        results = []
        for result in json.loads(report.read_text())["results"]:
            gaps = [it for it in result.get("warnings", []) if it.endswith("[not-sanitized]")]
            results.append(Result(result["id"], result["status"], result.get("message", ""), gaps))
        return Ran(times, results)

    def solve(self, problem: Problem, *flags: str) -> Times:
        """One run, which must pass with nothing left unchecked."""
        ran = self.run(problem.test, *flags)
        if [(result.status, result.gaps) for result in ran.results] != [("pass", [])]:
            raise SystemExit(f"the {problem.name} does not pass with {flags}: {ran.results}")
        return ran.times

    def build_with_cuda(self, problem: Problem) -> list[str]:
        """Gives the command that runs the problem."""
        host = str(self.scratch / problem.name)
        flags = ["-std=c++17", "-O3", "-arch=native", "-lineinfo", "-o", host]
        macros = [f'-DSOURCE="{problem.source.name}"', f"-DKERNEL={problem.name}"]
        subprocess.run(["nvcc", *flags, *macros, KERNELS / "host.cu"], check=True)
        return [host, *problem.host_arguments]


def against_oclgrind(bench: Bench) -> None:
    """Times whole commands. Oclgrind gets one round, and the sanitizer its four plain ones too."""
    product = write_problem(bench.scratch, "product", 192)
    sanitized = warm(partial(bench.solve, product, "--sanitize")).command
    simulated = bench.solve(product, "--oclgrind", "--rounds", "1").command
    print(f"192x192: {sanitized:.2f} s with --sanitize, and {simulated:.1f} s with --oclgrind")
    print(f"the sanitizer is {simulated / sanitized:.0f} times as fast")


def show(name: str, times: Times, plain: Times) -> None:
    on_device = f"{times.on_device * 1000:10.3f} ms on the device"
    slower = f"{times.on_device / plain.on_device:8.1f} times plain"
    print(f"  {name:18}{on_device},{slower},{times.command:6.2f} s for the command", flush=True)


def slowdown(bench: Bench, problem: Problem) -> dict[str, Times]:
    """Gives the times with each flag, for one round.

    A sanitized run also has the plain launch, which is taken off its time on the device. A launch
    that the sanitizer repeats counts each time. Clearing the shadows shows only in the command.
    """
    print(f"{problem.name}, n = {problem.n}")
    solve = partial(bench.solve, problem, "--rounds", "1")
    plain = warm(solve)
    show("kernlit", plain, plain)
    sanitized = {}
    for flag in TOOLS:
        both = warm(partial(solve, flag))
        sanitized[flag] = Times(both.command, both.on_device - plain.on_device)
        show(flag, sanitized[flag], plain)
    return sanitized


def against_cuda(bench: Bench, problem: Problem) -> None:
    """compute-sanitizer takes seconds, so each of its tools runs once."""
    sanitized = slowdown(bench, problem)
    host = bench.build_with_cuda(problem)
    plain = bench.time(*host)
    show("CUDA", plain, plain)
    for flag, tool in TOOLS.items():
        ours = sanitized[flag]
        theirs = bench.time("compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *host)
        show(tool, theirs, plain)
        print(
            f"    {flag} is {theirs.on_device / ours.on_device:.0f} times as fast on the device, "
            f"and {theirs.command / ours.command:.1f} times as a command"
        )


def piglit(bench: Bench, root: Path) -> None:
    """Lists each case that the sanitizer fails or does not check wholly."""
    folders = [root / folder for folder in PIGLIT_FOLDERS]
    plain = {result.id: result.status for result in bench.run(*folders).results}
    counts: Counter[str] = Counter()
    for result in bench.run(*folders, "--sanitize").results:
        if plain[result.id] == "skip":
            continue
        is_whole = result.status not in ("skip", "crash", "timeout") and not result.gaps
        counts.update(ran=1, whole=is_whole, changed=result.status != plain[result.id])
        if not is_whole or result.status != plain[result.id]:
            print(f"{result.status} {result.id}: {result.message} {' '.join(result.gaps)}")
    print(
        f"{counts['whole']} of {counts['ran']} cases that run are wholly instrumented "
        f"({counts['whole'] / counts['ran']:.2%}), and {counts['changed']} change their status"
    )


def application(bench: Bench, sources: list[Path], macros: str = "") -> None:
    """Each source is included by a test of a trivial kernel, which passes if all of it builds."""
    if not sources:
        raise SystemExit("there are no kernels in that folder")
    definitions = "".join(f"#define {it.replace('=', ' ')}\n" for it in macros.split())
    for source in sources:
        (bench.scratch / source.name).write_text(
            f"/*!\n[config]\ninclude_dirs: {source.parent}\n"
            "[test]\nkernel_name: one\narg_out: 0 buffer int[1] 1\n!*/\n"
            f'{definitions}#include "{source}"\n'
            "kernel void one(global int *out) { *out = 1; }\n"
        )
    results = bench.run(".", "--sanitize", "--keep-source", "kept").results
    for result in results:
        if result.status != "pass":
            print(f"{result.status} {result.id}: {result.message}")
    checked = unchecked = 0
    for kept in (bench.scratch / "kept").iterdir():
        counts = re.findall(r"\d+", kept.read_text().partition("\n")[0])
        # The trivial kernel has one access.
        checked, unchecked = checked + int(counts[0]) - 1, unchecked + int(counts[1])
    built = sum(result.status == "pass" for result in results)
    print(f"{built} of {len(sources)} programs are instrumented and build")
    print(f"{checked} of {checked + unchecked} places have a check: ", end="")
    print(f"{checked / (checked + unchecked):.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["oclgrind", "slowdown", "cuda", *USUAL_FOLDERS])
    parser.add_argument("--kernlit", type=Path, default=REPOSITORY / "target/release/kernlit")
    parser.add_argument(
        "--kernels", nargs="+", choices=PROBLEMS, default=PROBLEMS, help="time only these"
    )
    parser.add_argument("--size", type=int, help="the `n` of those kernels, for a slower device")
    parser.add_argument("--folder", type=Path, help="where the package's files lie")
    options = parser.parse_args()
    folder: Path = (options.folder or USUAL_FOLDERS.get(options.part, Path())).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.kernlit.resolve(), Path(scratch))
        match options.part:
            case "oclgrind":
                against_oclgrind(bench)
            case "slowdown" | "cuda":
                measure = slowdown if options.part == "slowdown" else against_cuda
                for name in options.kernels:
                    measure(bench, write_problem(bench.scratch, name, options.size))
            case "piglit":
                piglit(bench, folder)
            case "darktable":
                application(bench, sorted(folder.glob("*.cl")))
            case "hashcat":
                programs = sorted(folder.glob("m[0-9]*.cl"))
                step = len(programs) // HASHCAT_SAMPLE + 1
                application(bench, programs[::step], HASHCAT_MACROS)


if __name__ == "__main__":
    main()
