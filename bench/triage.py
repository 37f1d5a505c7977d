#!/usr/bin/env python3
"""Counts how often `kernlit triage` names the right suspect for the tests in bench/failures.

A test's folder is its right suspect, and its name starts with the driver on which it fails. The
first line of its header gives the cause. All installed drivers are visible, but only one PoCL.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import drivers
from drivers import REPOSITORY

FAILURES = Path(__file__).resolve().parent / "failures"
NO_DEVICE = 3


@dataclass
class Bench:
    kernlit: Path
    scratch: Path

    def result(self, command: str, test: Path) -> dict[str, Any] | None:
        """There is none if the test's driver is absent."""
        driver = drivers.driver_of(test)
        if not driver.library:
            return None
        # A compiler that crashes may leave files beside the test.
        copy = shutil.copy(test, self.scratch / "test.cl")
        report = self.scratch / "report.json"
        report.unlink(missing_ok=True)
        # Asked alone, a driver that does not load leaves no device at all.
        visible = [driver] if command == "run" else drivers.all_beside(driver)
        done = subprocess.run(
            [self.kernlit, command, copy, "--device", driver.device, "--json", report],
            cwd=self.scratch,
            env=drivers.environment(visible, self.scratch),
            capture_output=True,
            text=True,
            check=False,
        )
        if command == "run" and done.returncode == NO_DEVICE:
            return None
        results = json.loads(report.read_text())["results"] if report.exists() else []
        if len(results) != 1 or results[0]["status"] == "error":
            raise SystemExit(f"`{command}` broke on {test}:\n{done.stdout}{done.stderr}")
        return dict(results[0])

    def reason_to_pass_over(self, test: Path) -> str | None:
        result = self.result("run", test)
        if result is None:
            return "its driver is absent"
        if result["status"] in ("pass", "skip"):
            return "it does not fail on this version of its driver"
        return None

    def suspect(self, test: Path) -> str:
        return str((self.result("triage", test) or {}).get("suspect", "none"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="take only tests whose paths hold one of these")
    parser.add_argument("--kernlit", type=Path, default=REPOSITORY / "target/release/kernlit")
    options = parser.parse_args()
    tried: Counter[str] = Counter()
    right: Counter[str] = Counter()
    passed_over = wrongly_blamed = 0
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.kernlit.resolve(), Path(scratch))
        for test in sorted(FAILURES.glob("*/*.cl")):
            kind = test.parent.name
            name = f"{kind}/{test.name}"
            if options.words and not any(word in name for word in options.words):
                continue
            if reason := bench.reason_to_pass_over(test):
                print(f"passed over {name}: {reason}", flush=True)
                passed_over += 1
                continue
            start = time.monotonic()
            suspect = bench.suspect(test)
            accepted = kind.split("-or-")
            tried[kind] += 1
            right[kind] += suspect in accepted
            wrongly_blamed += "kernel" in accepted and suspect == "driver"
            verdict = "right" if suspect in accepted else "WRONG"
            print(f"{verdict} {name}: {suspect}, in {time.monotonic() - start:.1f} s", flush=True)
    print()
    for kind, count in tried.items():
        print(f"{kind}: {right[kind]} of {count}")
    print(f"{right.total()} of {tried.total()} are right, and {passed_over} were passed over")
    print(f"{wrongly_blamed} bugs of a kernel were blamed on the driver")


if __name__ == "__main__":
    main()
