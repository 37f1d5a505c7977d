#!/usr/bin/env python3
"""Times kernlit beside piglit's cl-program-tester on the same files, cold and warm.

Needs Debian's piglit, and piglit-runner from `cargo install deqp-runner`. Select one driver through
the environment, such as OCL_ICD_VENDORS=pocl.icd: piglit runs on every device that it finds.
CUDA's loader adds OCL_ICD_FILENAMES to the registered drivers, so with that variable
OCL_ICD_VENDORS must name an empty folder.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import quoteattr

REPOSITORY = Path(__file__).resolve().parent.parent
CORPUS = ["tests/cl/program/build", "tests/cl/program/execute", "generated_tests/cl"]
# piglit's best -j is found on about this many files, since a whole run takes minutes.
TRIAL_FILES = 32


@dataclass
class Measured:
    seconds: float
    peak_mib: float
    # How many cases and build tests of each file ran: skips do not count.
    cases: Counter[Path]
    # How many of those passed.
    passes: Counter[Path]
    note: str = ""


def tree_memory_mib(root: int) -> float:
    """The resident memory of a process and all its descendants."""
    parents: dict[int, int] = {}
    pages: dict[int, int] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
            parents[int(stat.parent.name)], pages[int(stat.parent.name)] = (
                int(fields[1]),
                int(fields[21]),
            )
        except (OSError, IndexError):
            continue
    tree = {root}
    while more := {process for process, parent in parents.items() if parent in tree} - tree:
        tree |= more
    return sum(pages.get(process, 0) for process in tree) * os.sysconf("SC_PAGE_SIZE") / 2**20


def timed(command: list[str], folder: Path, cache: Path) -> Measured:
    environment = os.environ | {"POCL_CACHE_DIR": str(cache), "CUDA_CACHE_PATH": str(cache)}
    cache.mkdir(exist_ok=True)
    samples = [0.0]
    ended = threading.Event()
    start = time.monotonic()
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )

    def sample() -> None:
        while not ended.wait(0.25):
            samples.append(tree_memory_mib(process.pid))

    threading.Thread(target=sample, daemon=True).start()
    output, _ = process.communicate()
    ended.set()
    if process.returncode not in (0, 1):
        tail = output.decode(errors="replace")[-2000:]
        sys.exit(f"{command[0]} exited with {process.returncode}:\n{tail}")
    seconds = time.monotonic() - start
    return Measured(seconds, max(samples), Counter(), Counter(), output.decode(errors="replace"))


@dataclass
class Bench:
    kernlit: Path
    runner: str
    piglit: Path
    scratch: Path

    def require_one_device(self) -> None:
        """With two devices piglit does twice the work, and its runner then repeats every file."""
        listing = self.scratch / "devices.json"
        command = [str(self.kernlit), "devices", "--json", str(listing)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        names = [device["name"] for device in json.loads(listing.read_text())["devices"]]
        if len(names) != 1:
            sys.exit(f"select one driver through the environment; there are: {', '.join(names)}")
        print(f"on {names[0]}", flush=True)

    def run_kernlit(self, files: list[Path], cache: str) -> Measured:
        report = self.scratch / "run.json"
        command = [
            str(self.kernlit),
            "run",
            *map(str, files),
            "--json",
            str(report),
            "--junit",
            str(self.scratch / "junit.xml"),
            "--timings",
        ]
        measured = timed(command, self.piglit, self.scratch / cache)
        results = json.loads(report.read_text())["results"]
        measured.cases = Counter(Path(it["file"]) for it in results if it["status"] != "skip")
        measured.passes = Counter(Path(it["file"]) for it in results if it["status"] == "pass")
        measured.note = measured.note.rpartition("\n\n")[2]
        return measured

    def run_piglit(self, files: list[Path], cache: str, jobs: int) -> Measured:
        """piglit-runner takes only a profile, so the files get one in a folder of their own."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "tests").mkdir()
        for part in ("bin", "lib"):
            (folder / part).symlink_to(self.piglit / part)
        tests = "".join(
            f'<Test type="cl_prog" name="t{number}">'
            f'<option name="filename" value={quoteattr(repr(str(self.piglit / file)))}/></Test>'
            for number, file in enumerate(files)
        )
        (folder / "tests/cl.xml").write_text(
            f'<PiglitTestList count="{len(files)}" name="cl">{tests}</PiglitTestList>'
        )
        command = [
            self.runner,
            "run",
            "--profile",
            "cl",
            "--piglit-folder",
            str(folder),
            "--output",
            str(folder / "out"),
            "--timeout",
            "600",
            "-j",
            str(jobs),
        ]
        measured = timed(command, folder, self.scratch / cache)
        rows = [
            line.rsplit(",", 2) for line in (folder / "out/results.csv").read_text().splitlines()
        ]
        with_subtests = {name.partition("@")[0] for name, _, _ in rows if "@" in name}
        for name, status, _ in rows:
            if name not in with_subtests:
                file = files[int(name.partition("@")[0].removeprefix("t"))]
                measured.cases[file] += status != "Skip"
                measured.passes[file] += status == "Pass"
        return measured

    def best_jobs(self, files: list[Path]) -> dict[str, int]:
        trial = files[:: max(1, len(files) // TRIAL_FILES)]
        cores = len(os.sched_getaffinity(0))
        choices = sorted({max(1, cores // 4), max(1, cores // 2), cores, 2 * cores})
        seconds: dict[str, dict[int, float]] = {"cold": {}, "warm": {}}
        for jobs in choices:
            for by_jobs in seconds.values():
                by_jobs[jobs] = self.run_piglit(trial, f"trial-{jobs}", jobs).seconds
            print(
                f"piglit on {len(trial)} files at -j {jobs}: "
                f"{seconds['cold'][jobs]:.1f} s cold, {seconds['warm'][jobs]:.1f} s warm",
                flush=True,
            )
        return {state: min(choices, key=by_jobs.__getitem__) for state, by_jobs in seconds.items()}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--kernlit", type=Path, help="the binary [default: build one in release mode]"
    )
    parser.add_argument("--runner", default="piglit-runner", help="deqp-runner's piglit-runner")
    parser.add_argument(
        "--piglit",
        type=Path,
        default=next(Path("/usr/lib").glob("*/piglit"), None),
        help="piglit's folder",
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument(
        "--piglit-jobs", type=int, metavar="N", help="skip the search for piglit's best -j"
    )
    options = parser.parse_args()
    runner = shutil.which(options.runner)
    if not options.piglit or not runner:
        parser.error(
            "piglit or piglit-runner is missing: apt-get install piglit; cargo install deqp-runner"
        )
    if not options.kernlit:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    piglit = options.piglit.resolve()
    corpus = (
        path
        for folder in CORPUS
        for path in (piglit / folder).rglob("*")
        if path.suffix in (".cl", ".program_test")
    )
    files = sorted(path.relative_to(piglit) for path in corpus)[:: options.every]

    is_fair = True
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            (options.kernlit or REPOSITORY / "target/release/kernlit").resolve(),
            os.path.abspath(runner),
            piglit,
            Path(scratch),
        )
        bench.require_one_device()
        jobs = (
            dict.fromkeys(("cold", "warm"), options.piglit_jobs)
            if options.piglit_jobs
            else bench.best_jobs(files)
        )
        for state in ("cold", "warm"):
            ours, theirs = (
                bench.run_kernlit(files, "kernlit"),
                bench.run_piglit(files, "piglit", jobs[state]),
            )
            print(f"\n{state}, {len(files)} files")
            for name, it in (("kernlit", ours), (f"piglit -j {jobs[state]}", theirs)):
                print(
                    f"  {name:13} {it.seconds:7.2f} s  {it.peak_mib:6.0f} MiB at peak  "
                    f"{it.cases.total()} cases run, {it.passes.total()} passed"
                )
            for file in theirs.cases - ours.cases:
                print(
                    f"  {file}: piglit tried {theirs.cases[file]} and passed "
                    f"{theirs.passes[file]}, kernlit ran {ours.cases[file]}"
                )
            # piglit fails a launch that the device refuses, where kernlit skips it. So kernlit
            # has dodged work only if a file has more passes under piglit than runs under kernlit.
            has_ratio = theirs.passes.total() > 0 and theirs.passes <= ours.cases
            is_fair &= has_ratio
            ratio = (
                f"{theirs.seconds / ours.seconds:.1f} times as fast"
                if has_ratio
                else "no ratio: kernlit skipped a case that piglit passed, or piglit passed none"
            )
            print(f"  {ratio}\n{ours.note}", flush=True)
    return 0 if is_fair else 1


if __name__ == "__main__":
    sys.exit(main())
