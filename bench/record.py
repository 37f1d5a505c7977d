#!/usr/bin/env python3
"""Times an application's launches with and without `kernlit record`, once the quota is full.

Usage: record.py KERNLIT APPLICATION

APPLICATION is tests/application/main.c, built. Its kernel does almost nothing, so the recorder's
share is as large as it can be. Plain and recorded runs take turns, since a machine's speed drifts.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PAIRS = 15
FOLDER = Path(__file__).resolve().parent.parent / "tests" / "application"


def microseconds(command: list[str]) -> float:
    """The time for one launch, which the application prints last."""
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    kernlit, application = (str(Path(word).resolve()) for word in sys.argv[1:])
    plain, recorded = [], []
    for _ in range(PAIRS):
        plain.append(microseconds([application, "timed"]))
        with tempfile.TemporaryDirectory() as output:
            recorded.append(microseconds([kernlit, "record", "-o", output, application, "timed"]))
    for name, times in (("plain", plain), ("recorded", recorded)):
        middle = statistics.median(times)
        print(f"{name}: {middle:.3f} us a launch, from {min(times):.3f} to {max(times):.3f}")
    print(f"slowdown: {statistics.median(recorded) / statistics.median(plain) - 1:.1%}")


if __name__ == "__main__":
    main()
