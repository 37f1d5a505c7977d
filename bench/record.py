#!/usr/bin/env python3
"""Measures what `kernlit record` costs, while the application runs and after it has ended."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PAIRS = 15
FOLDER = Path(__file__).resolve().parent.parent / "tests" / "application"

FFMPEG = (
    "ffmpeg -v error -init_hw_device opencl=device -filter_hw_device device "
    "-f lavfi -i testsrc2=s=1920x1080:r=5:d=1 -vf format={0},hwupload,{1},hwdownload,format={0} "
    "-f null -"
)
FILTERS = "avgblur_opencl=3,unsharp_opencl,sobel_opencl,erosion_opencl,transpose_opencl"
APPLICATIONS = {
    # The hash is that of "abc".
    "hashcat": "hashcat -m 0 -a 3 --force -D 1 --potfile-disable "
    "900150983cd24fb0d6963f7d28e17f72 '?l?l?l'",
    "ffmpeg": FFMPEG.format("yuv420p", FILTERS),
    "ffmpeg-floats": FFMPEG.format("grayf32le", FILTERS),
}


def microseconds(command: list[str]) -> float:
    """The time for one launch, which the application prints last."""
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def time_launches(kernlit: str, application: str) -> None:
    """Plain and recorded runs take turns, since a machine's speed drifts."""
    plain, recorded = [], []
    for _ in range(PAIRS):
        plain.append(microseconds([application, "timed"]))
        with tempfile.TemporaryDirectory() as output:
            recorded.append(microseconds([kernlit, "record", "-o", output, application, "timed"]))
    for name, times in (("plain", plain), ("recorded", recorded)):
        middle = statistics.median(times)
        print(f"{name}: {middle:.3f} us a launch, from {min(times):.3f} to {max(times):.3f}")
    print(f"slowdown: {statistics.median(recorded) / statistics.median(plain) - 1:.1%}")


@dataclass
class Finished:
    said: str
    start: float
    end: float
    cpu_seconds: float

    def number(self, pattern: str) -> float:
        found = re.search(pattern, self.said, re.MULTILINE)
        if found is None:
            sys.exit(f"kernlit did not print /{pattern}/:\n{self.said}")
        return float(found[1])


def cache_variables(folder: Path) -> dict[str, str]:
    return {"POCL_CACHE_DIR": str(folder), "CUDA_CACHE_PATH": str(folder)}


def run_cold(command: list[str], folder: Path) -> Finished:
    """Runs it with a home and a driver's cache that are both empty."""
    home = Path(tempfile.mkdtemp(dir=folder))
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"], str(home))
    variables = os.environ | homes | cache_variables(home / "driver")
    before, start = os.times(), time.time()
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, check=False
    )
    after, end = os.times(), time.time()
    said = done.stdout + done.stderr
    if done.returncode != 0 or "is kept in" in said:
        sys.exit(f"{' '.join(command)} did not do all of its work:\n{said}")
    user = after.children_user - before.children_user
    return Finished(said, start, end, user + after.children_system - before.children_system)


def replay_once(kernlit: str, application: str, scratch: Path) -> dict[str, float]:
    """The application has a driver's cache of its own, so it warms nothing for the replay."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    own_cache = " ".join(f"{name}='{path}'" for name, path in cache_variables(scratch).items())
    script = f"{own_cache} {application} && LC_ALL=C times > ended"
    recorded = run_cold([kernlit, "record", "-o", "tests", "bash", "-c", script], folder)
    ended = folder / "ended"
    own_times = re.findall(r"(\d+)m([\d.]+)s", ended.read_text())
    own_seconds = sum(60 * int(minutes) + float(seconds) for minutes, seconds in own_times)
    replay = recorded.end - ended.stat().st_mtime

    # hashcat writes to buffers that it has made read-only, so some of its tests fail until this.
    for test in (folder / "tests").glob("*.cl"):
        if "allow: flags(" in (text := test.read_text()):
            test.write_text(text.replace("[config]", "[config]\nallow: flags"))
    ran = run_cold([kernlit, "run", "--timings", "tests"], folder)
    in_driver = ran.number(r"^building +(\S+)") + ran.number(r"^launching +(\S+)")
    floor = in_driver / ran.number(r"^start-up .* (\d+) workers?,")
    return {
        "cases": recorded.number(r"^recorded (\d+) of"),
        "after the application, s": replay,
        "in the driver, summed over the workers, s": in_driver,
        "floor, s": floor,
        "ratio to the floor": replay / floor,
        "kernlit run, s": ran.end - ran.start,
        "CPU after the application, s": recorded.cpu_seconds - own_seconds,
        "CPU of kernlit run, s": ran.cpu_seconds,
    }


def time_replay(kernlit: str, application: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = [replay_once(kernlit, application, Path(scratch)) for _ in range(count)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name}: {statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})")


def absolute(word: str) -> str:
    return str(Path(word).resolve())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernlit", type=absolute)
    parts = parser.add_subparsers(dest="part", required=True)
    launches = parts.add_parser("launches", help="time a launch once the quota is full")
    launches.add_argument("application", type=absolute, help="tests/application/main.c, built")
    replay = parts.add_parser("replay", help="time the replay against the driver's own time")
    replay.add_argument("application", choices=APPLICATIONS)
    replay.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.part == "launches":
        time_launches(arguments.kernlit, arguments.application)
    else:
        time_replay(arguments.kernlit, APPLICATIONS[arguments.application], arguments.runs)


if __name__ == "__main__":
    main()
