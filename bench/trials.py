#!/usr/bin/env python3
"""Measures how many small trials run in a second, and whether memory grows with their number.

Usage: trials.py KERNLIT [OPTION...]

The options go to `kernlit run`. A rate is for the whole command, with its start and its build.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TRIALS = 20_000
REPEATS = 3
TEST = """/*!
[test]
vary: n = 1 to 1000
local_size: 16
global_size: (round_up(n, local))
arg_in:  n int (n)
arg_in:  x buffer float[n] random range -100 100 edges
arg_out: y buffer float[n] expr 2 * x[i] + 1 tolerance 1e-4
!*/
kernel void scale(int n, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] = 2 * x[i] + 1;
}
"""


@dataclass
class Sample:
    seconds: float
    parent_kib: int
    worker_kib: int


def peak_kib(process: int) -> int:
    """The most memory that a process has had so far. It is 0 once the process has ended."""
    try:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    except OSError:
        return 0
    return int(found[1]) if found else 0


def children(process: int) -> list[int]:
    try:
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return []
    return [int(word) for word in " ".join(lists).split()]


@dataclass
class Bench:
    command: list[str]
    folder: Path

    def run(self, trials: int, rounds: int) -> Sample:
        command = [*self.command, "--trials", str(trials), "--rounds", str(rounds)]
        parent_kib = worker_kib = 0
        start = time.monotonic()
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                parent_kib = max(parent_kib, peak_kib(run.pid))
                worker_kib = max([worker_kib, *map(peak_kib, children(run.pid))])
                time.sleep(0.05)
        seconds = time.monotonic() - start
        [result] = json.loads((self.folder / "run.json").read_text())["results"]
        if result["status"] != "pass" or result["trials"]["ran"] != trials:
            sys.exit(f"not all trials passed: {result['message']}")
        return Sample(seconds, parent_kib, worker_kib)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    kernlit = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench([kernlit, "run", "a.cl", "--json", "run.json", *sys.argv[2:]], Path(folder))
        (bench.folder / "a.cl").write_text(TEST)
        # This warms the driver's cache.
        bench.run(100, rounds=1)
        for rounds in (1, 4):
            rates = [TRIALS / bench.run(TRIALS, rounds).seconds for _ in range(REPEATS)]
            print(
                f"--rounds {rounds}: {statistics.median(rates):.0f} trials a second "
                f"({min(rates):.0f} to {max(rates):.0f})",
                flush=True,
            )
        for trials in (TRIALS, 10 * TRIALS):
            sample = bench.run(trials, rounds=1)
            print(
                f"{trials} trials: parent {sample.parent_kib / 1024:.1f} MiB, "
                f"worker {sample.worker_kib / 1024:.1f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main()
