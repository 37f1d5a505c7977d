#!/usr/bin/env python3
"""Times `kernlit run --watch` from the saving of a source to the printed result.

Usage: watch.py KERNLIT [OTHER_TESTS]

Each save gives the kernel a new constant, so that no cache has its program. The driver's time is
the `building` and `launching` rows of --timings, since some drivers compile again at launch.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

SAVES = 15
TEST = "/*!\n[config]\nsources: {source}\n[test]\narg_out: out buffer int[1] 1\n!*/\n"


@dataclass
class Sample:
    whole: float
    in_driver: float


def kernel(constant: int) -> str:
    return f"kernel void k(global int *out) {{ *out = get_global_id(0) != {constant}L; }}\n"


def read_run(lines: Iterable[str]) -> float:
    """Reads up to the end of a run, and returns the seconds that it spent in the driver."""
    seconds = 0.0
    for line in lines:
        if line.startswith("FAILED"):
            sys.exit("the test failed")
        if found := re.match(r"(?:building|launching) +([\d.]+) s", line):
            seconds += float(found[1])
        if line.startswith("watching for changes"):
            return seconds
    sys.exit("kernlit ended")


def measure(kernlit: Path, folder: Path, other_tests: int) -> list[Sample]:
    (folder / "other.h").write_text(kernel(1))
    for number in range(other_tests):
        (folder / f"other{number}.cl").write_text(TEST.format(source="other.h"))
    source = folder / "edited.h"
    source.write_text(kernel(1))
    (folder / "edited.cl").write_text(TEST.format(source=source.name))

    samples = []
    command = [str(kernlit), "run", ".", "--watch", "--timings"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as watch:
        assert watch.stdout is not None
        try:
            read_run(watch.stdout)
            for _ in range(SAVES):
                time.sleep(0.5)
                start = time.monotonic()
                source.write_text(kernel(time.time_ns()))
                in_driver = read_run(watch.stdout)
                samples.append(Sample(time.monotonic() - start, in_driver))
        finally:
            watch.terminate()
    return samples


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    other_tests = int(sys.argv[2]) if len(sys.argv) == 3 else 0
    with tempfile.TemporaryDirectory() as folder:
        samples = measure(Path(sys.argv[1]).resolve(), Path(folder), other_tests)
    beyond = [sample.whole - sample.in_driver for sample in samples]
    whole = statistics.median(sample.whole for sample in samples)
    print(f"{other_tests} other tests, {SAVES} saves: {whole:.3f} s in all (median)")
    print(f"beyond the driver: {statistics.median(beyond):.3f} s, and {max(beyond):.3f} s at most")


if __name__ == "__main__":
    main()
