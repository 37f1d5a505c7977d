#!/usr/bin/env python3
"""Measures `kernlit mutate`, `--coverage` and the skeletons of `kernlit new`.

Select one driver through the environment, such as OCL_ICD_VENDORS=pocl.icd.

speed      times `mutate` against a build for each mutant, both with cold caches
agreement  pastes mutants into the sources that `skeletons --keep` left, and compares the verdicts
coverage   times a run with and without --coverage
skeletons  writes and blesses tests for a folder of sources, and counts the mutants that they catch

`agreement` runs mutants with nothing to contain them, so it is only for a CPU. So is `speed`,
unless it has --builds-only.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
CAUGHT = ("Killed", "Timeout")
COUNTED = (*CAUGHT, "Survived", "NoCoverage")
REPEATS = 3


@dataclass
class Mutant:
    file: str
    line: int
    function: str
    kind: str
    status: str
    reason: str
    # The whole file with the mutant in it is `before + replacement + after`.
    source: str
    start: int
    end: int
    replacement: str

    def pasted(self) -> str:
        return self.source[: self.start] + self.replacement + self.source[self.end :]


def offset_of(source: str, position: dict[str, int]) -> int:
    """Columns count the 16-bit units of JavaScript."""
    lines = source.split("\n")
    earlier = sum(len(line) + 1 for line in lines[: position["line"] - 1])
    units = lines[position["line"] - 1].encode("utf-16-le")[: 2 * (position["column"] - 1)]
    return earlier + len(units.decode("utf-16-le"))


def mutants_in(report: dict[str, Any]) -> list[Mutant]:
    return [
        Mutant(
            file=name,
            line=entry["location"]["start"]["line"],
            function=entry["description"].removeprefix("in "),
            kind=entry["mutatorName"],
            status=entry["status"],
            reason=entry.get("statusReason", ""),
            source=file["source"],
            start=offset_of(file["source"], entry["location"]["start"]),
            end=offset_of(file["source"], entry["location"]["end"]),
            replacement=entry["replacement"],
        )
        for name, file in report["files"].items()
        for entry in file["mutants"]
        if entry["status"] in COUNTED
    ]


@dataclass
class Ran:
    seconds: float
    code: int
    output: str


@dataclass
class Bench:
    kernlit: Path
    scratch: Path

    def run(self, *arguments: str | Path, is_cold: bool = False) -> Ran:
        with tempfile.TemporaryDirectory() as cache:
            caches = {"POCL_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache} if is_cold else {}
            start = time.monotonic()
            done = subprocess.run(
                [self.kernlit, *arguments],
                cwd=self.scratch,
                env=os.environ | caches,
                capture_output=True,
                text=True,
                check=False,
            )
            return Ran(time.monotonic() - start, done.returncode, done.stdout + done.stderr)

    def passing(self, *arguments: str | Path, is_cold: bool = False) -> Ran:
        ran = self.run(*arguments, is_cold=is_cold)
        if ran.code != 0:
            raise SystemExit(ran.output)
        return ran

    def median_seconds(self, *arguments: str | Path, is_cold: bool) -> float:
        runs = [self.passing(*arguments, is_cold=is_cold) for _ in range(REPEATS)]
        return statistics.median(run.seconds for run in runs)

    def report(self, name: str) -> dict[str, Any]:
        report: dict[str, Any] = json.loads((self.scratch / name).read_text())
        return report

    def mutants(self, *arguments: str | Path) -> list[Mutant]:
        self.passing("mutate", *arguments, "--json", "mutants.json")
        return mutants_in(self.report("mutants.json"))


def speed(bench: Bench, test: Path, builds_only: bool) -> None:
    """The other way is one run of a folder with a file for each mutant.

    It leaves out the mutants that would only wait for their timeout, and is scaled up to all.
    """
    shutil.copy(test, bench.scratch / "test.cl")
    bench.passing("run", "test.cl", "--bless")
    mutants = bench.mutants("test.cl")
    ending = [mutant for mutant in mutants if mutant.status != "Timeout"]
    for number, mutant in enumerate(ending):
        text = mutant.pasted()
        if builds_only:
            text = "/*!\n[config]\n!*/" + text.partition("!*/")[2]
        (bench.scratch / f"pasted-{number}.cl").write_text(text)
    files = [f"pasted-{number}.cl" for number in range(len(ending))]
    for workers in sorted({1, os.cpu_count() or 1}):
        jobs = f"-j{workers}"
        seconds = bench.median_seconds("mutate", "test.cl", jobs, is_cold=True)
        each = bench.run("run", *files, jobs, "--timeout", "10s", is_cold=True)
        scaled = each.seconds * len(mutants) / len(ending)
        print(
            f"{len(mutants)} mutants, {jobs}: {seconds:.2f} s, and {scaled:.1f} s with a build for "
            f"each, which is {scaled / seconds:.1f} times as long ({each.output.splitlines()[-1]})"
        )


def agreement(bench: Bench, suite: Path, count: int) -> None:
    """`suite` is what `skeletons` has kept."""
    shutil.copytree(suite, bench.scratch, dirs_exist_ok=True)
    tests = {path.name: path.read_text() for path in (bench.scratch / "tests").glob("*.cl")}
    mutants = mutants_in(bench.report("mutants.json"))
    users = {
        file: [f"tests/{name}" for name, text in tests.items() if f"/{Path(file).name}\n" in text]
        for file in {mutant.file for mutant in mutants}
    }
    run = [mutant for mutant in mutants if mutant.status != "NoCoverage" and users[mutant.file]]
    sample = random.Random(1).sample(run, min(count, len(run)))
    differing = 0
    for mutant in sample:
        path = bench.scratch / mutant.file
        original = path.read_bytes()
        path.write_text(mutant.pasted())
        plain = bench.run("run", *users[mutant.file], "--skips", "unblessed.txt", "--fail-fast")
        path.write_bytes(original)
        if (plain.code != 0) != (mutant.status in CAUGHT):
            differing += 1
            line = mutant.pasted().split("\n")[mutant.line - 1].strip()
            failure = re.search(r"^(fail|crash|timeout|error) .*", plain.output, re.MULTILINE)
            print(f"{mutant.file}:{mutant.line} [{mutant.kind}] {line}")
            print(f"    mutate: {mutant.status} {mutant.reason}")
            print(f"    pasted: {failure[0] if failure else 'pass'}", flush=True)
    print(f"{len(sample) - differing} of {len(sample)} mutants have the same verdict")


def coverage(bench: Bench, tests: Path) -> None:
    for is_cold in (True, False):
        bench.passing("run", tests, "--coverage")
        plain = bench.median_seconds("run", tests, is_cold=is_cold)
        counted = bench.median_seconds("run", tests, "--coverage", is_cold=is_cold)
        print(
            f"{'cold' if is_cold else 'warm'}: {plain:.2f} s, and {counted:.2f} s with --coverage"
        )


def skeletons(bench: Bench, sources: Path, excluded: str) -> None:
    """A file whose name matches `excluded` gets its test, but no mutants."""
    shutil.copytree(sources, bench.scratch / "src")
    patient = ("--timeout", "5m")
    written = bench.run("new", "src", "-o", "tests", *patient)
    (bench.scratch / "new.txt").write_text(written.output)
    blessed = bench.run("run", "tests", "--bless", "--json", "blessed.json", *patient)
    (bench.scratch / "bless.txt").write_text(blessed.output)
    results = bench.report("blessed.json")["results"]
    passing = [result for result in results if result["status"] == "pass"]
    empty = len(
        re.findall(r"^not blessed .*(follow|as the test gave)", blessed.output, re.MULTILINE)
    )
    print(f"new: {written.seconds:.0f} s; --bless: {blessed.seconds:.0f} s")
    print(f"{len(passing)} of {len(results)} cases are blessed, and {empty} are refused as empty")
    unblessed = [result["id"] for result in results if result["status"] != "pass"]
    skips = "".join(re.sub(r"([.\[\]()])", r"\\\1", name) + "$\n" for name in unblessed)
    (bench.scratch / "unblessed.txt").write_text(skips)

    start = time.monotonic()
    mutants = bench.mutants("tests", "--skips", "unblessed.txt", "--exclude", excluded, *patient)
    kernels = {result["name"].split()[0] for result in passing}
    others = {result["name"].split()[0] for result in results} - kernels
    own = [mutant for mutant in mutants if mutant.function not in others]
    caught = sum(mutant.status in CAUGHT for mutant in own)
    print(f"mutate: {time.monotonic() - start:.0f} s; {caught} of {len(own)} mutants are caught")
    in_kernels = [mutant for mutant in own if mutant.function in kernels]
    print_median("kernel", in_kernels, lambda mutant: f"{mutant.file} {mutant.function}")
    with_tests = {mutant.file for mutant in in_kernels}
    print_median("file", [one for one in own if one.file in with_tests], lambda mutant: mutant.file)


def print_median(noun: str, mutants: list[Mutant], group_of: Callable[[Mutant], str]) -> None:
    groups = defaultdict(list)
    for mutant in mutants:
        groups[group_of(mutant)].append(mutant.status in CAUGHT)
    median = statistics.median(statistics.mean(group) for group in groups.values())
    print(f"of {len(groups)} {noun}s, the median has {median:.1%} of its mutants caught")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["speed", "agreement", "coverage", "skeletons"])
    parser.add_argument("path", type=Path, nargs="?", help="the test, the suite or the sources")
    parser.add_argument("--kernlit", type=Path, default=REPOSITORY / "target/release/kernlit")
    parser.add_argument("--count", type=int, default=300, help="of mutants, for `agreement`")
    parser.add_argument("--builds-only", action="store_true", help="launch no pasted mutant")
    parser.add_argument("--keep", type=Path, help="a new folder for the files that it writes")
    parser.add_argument(
        "--exclude", default="^$", help="the tests that `skeletons` does not mutate"
    )
    options = parser.parse_args()
    usual = "bench/develop.cl" if options.part == "speed" else "tests/cl/cookbook"
    path: Path = (options.path or REPOSITORY / usual).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder: Path = options.keep or Path(scratch)
        folder.mkdir(exist_ok=not options.keep)
        bench = Bench(options.kernlit.resolve(), folder.resolve())
        match options.part:
            case "speed":
                speed(bench, path, options.builds_only)
            case "agreement":
                agreement(bench, path, options.count)
            case "coverage":
                coverage(bench, path)
            case "skeletons":
                skeletons(bench, path, options.exclude)


if __name__ == "__main__":
    main()
