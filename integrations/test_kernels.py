"""Makes each of kernlit's tests a test for pytest. Put it where kernlit finds its tests from."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SKIPPED = 77


def kernlit(*arguments: str) -> subprocess.CompletedProcess[str]:
    # kernlit reads and writes UTF-8 in any locale.
    command = ["kernlit", *(os.fsdecode(argument.encode()) for argument in arguments)]
    folder = Path(__file__).parent
    return subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", check=False
    )


def listed_tests() -> list[dict[str, str]]:
    listed = kernlit("list", "--json", "-")
    if not listed.stdout:
        raise RuntimeError(listed.stderr)
    tests: list[dict[str, str]] = json.loads(listed.stdout)["tests"]
    return tests


@pytest.mark.parametrize("test", listed_tests(), ids=lambda test: test["id"])
def test_kernel(test: dict[str, str]) -> None:
    ran = kernlit("run", test["argument"], "--no-reports", f"--skip-exit-code={SKIPPED}")
    if ran.returncode == SKIPPED:
        pytest.skip(ran.stdout)
    if ran.returncode != 0:
        pytest.fail(ran.stdout + ran.stderr, pytrace=False)
