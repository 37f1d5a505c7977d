#!/usr/bin/env python3
"""Measures kernlit on very small and very large inputs, and at its stated limits.

The part `linear` fails if a cost grows faster than its input. The parts `data` and `growth` need
GNU time.
"""

import argparse
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
COPY = (
    "kernel void k(global const float *in, global float *out) "
    "{ out[get_global_id(0)] = in[get_global_id(0)] * 2; }"
)
CASE = "[test]\narg_in: 0 buffer float[1] 1\narg_out: 1 buffer float[1] 2\n"
# A refusal must come within these.
LIMIT_BYTES = 2 << 30
LIMIT_SECONDS = 20
# An input this many times as large may cost SLACK times more than in proportion.
FACTOR = 4
SLACK = 1.5
LINEAR_SECONDS = 120


def test_file(header: str) -> str:
    return f"/*!\n{header}\n!*/\n{COPY}\n"


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (LIMIT_BYTES, LIMIT_BYTES))


@dataclass
class Bench:
    kernlit: Path
    scratch: Path

    def folder(self, files: int, text: str) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for number in range(files):
            (folder / f"{number}.cl").write_text(text)
        return folder

    def run(self, title: str, text: str, files: int = 1) -> None:
        """The parent's peak is watched while it lives; GNU time gives the largest of all."""
        folder = self.folder(files, text)
        command = [
            str(self.kernlit),
            "run",
            "--timings",
            "--json",
            "run.json",
            "--junit",
            "junit.xml",
        ]
        subprocess.run(
            [*command, "0.cl", "--filter", "::case 1$|tile"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        parent_kib = 0
        with (folder / "out").open("w") as out:
            timer = subprocess.Popen(
                ["time", "-f", "%M", "-o", "peak", *command, "."], cwd=folder, stdout=out
            )
            while timer.poll() is None:
                try:
                    parent = (
                        Path(f"/proc/{timer.pid}/task/{timer.pid}/children").read_text().split()[0]
                    )
                    parent_kib = int(
                        re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{parent}/status").read_text())[0]
                    )
                except (OSError, IndexError):
                    pass
                time.sleep(0.02)
        assert timer.returncode == 0, title
        times = {
            name: float(value)
            for name, value in re.findall(
                r"^([a-z -]+?) +([\d.]+) s  ", (folder / "out").read_text(), re.M
            )
        }
        host, largest = (
            times["preparing"] + times["comparing"],
            int((folder / "peak").read_text()) / 1024,
        )
        print(
            f"{title:42} {times['wall clock']:7.2f} s, {host:5.2f} s of data; "
            f"parent {parent_kib / 1024:4.0f} MiB, largest process {largest:5.0f} MiB",
            flush=True,
        )

    def refuse(self, title: str, text: str) -> None:
        folder, start = self.folder(1, text), time.monotonic()
        done = subprocess.run(
            [self.kernlit, "check", "."],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=LIMIT_SECONDS,
            preexec_fn=limit_memory,
            check=False,
        )
        assert done.returncode == 1, (title, done.returncode, done.stderr[-300:])
        print(
            f"{title:42} {time.monotonic() - start:7.2f} s: {done.stdout.splitlines()[0][:70]}",
            flush=True,
        )

    def seconds(self, folder: Path, *arguments: str, exit_code: int = 0) -> float:
        start = time.monotonic()
        done = subprocess.run(
            [str(self.kernlit), *arguments],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=LINEAR_SECONDS,
            check=False,
        )
        assert done.returncode == exit_code, (arguments, done.stdout[-300:], done.stderr[-300:])
        return time.monotonic() - start

    def best_seconds(self, folder: Path, *arguments: str) -> float:
        """The best of three, so that neither a cold build nor a busy moment counts."""
        return min(self.seconds(folder, *arguments) for _ in range(3))


@dataclass
class Growth:
    """A cost that must grow no faster than the input. `{}` in the title stands for its size."""

    title: str
    size: int
    unit: str
    cost: Callable[[Bench, int], float]

    def is_linear(self, bench: Bench) -> bool:
        title = self.title.format(f"{self.size} and {self.size * FACTOR}")
        try:
            small, large = self.cost(bench, self.size), self.cost(bench, self.size * FACTOR)
        except subprocess.TimeoutExpired:
            print(f"{title:54} over {LINEAR_SECONDS} s: NOT LINEAR", flush=True)
            return False
        holds = large <= small * FACTOR * SLACK
        print(
            f"{title:54} {small:7.3f} and {large:7.3f} {self.unit}, "
            f"{large / small:4.1f} times: {'linear' if holds else 'NOT LINEAR'}",
            flush=True,
        )
        return holds


def data(bench: Bench) -> None:
    def doubling(count: int, source: str) -> str:
        sizes = f"[test]\nglobal_size: {count}\nlocal_size: NULL\n"
        return test_file(
            f"{sizes}arg_in: in buffer float[global] {source}\n"
            "arg_out: out buffer float[global] expr 2 * in[i] tolerance 1 ulp"
        )

    bench.run("one element", doubling(1, "expr i % 7 + 1"))
    bench.run("2^20 elements, expr in and out", doubling(1 << 20, "expr i % 7 + 1"))
    bench.run("2^26 elements, expr in and out", doubling(1 << 26, "expr i % 7 + 1"))
    bench.run("2^26 elements, random in and expr out", doubling(1 << 26, "random"))
    product = (REPOSITORY / "tests/cl/cookbook/matrix_product.cl").read_text()
    one_size = re.sub(r"\[test\]\nname: any three sizes\n(vary: .*\n)+", "", product)
    bench.run(
        "512x512 product against its reference",
        one_size.replace("= 37", "= 512").replace("4 16", "16").replace("1e-4", "1e-3"),
    )


def growth(bench: Bench) -> None:
    for count in (1_000_000, 10_000_000):
        values = f"buffer float[{count // 2}]"
        bench.run(
            f"{count} literals",
            test_file(
                f"[test]\nglobal_size: {count // 2}\nlocal_size: NULL\n"
                f"arg_in: 0 {values} {'1.5 ' * (count // 2)}\n"
                f"arg_out: 1 {values} {'3.0 ' * (count // 2)}"
            ),
        )
    for count in (10_000, 100_000):
        bench.run(f"{count} cases in one file", test_file(CASE * count))
    for count in (1_000, 10_000):
        bench.run(f"{count} files of 10 cases", test_file(CASE * 10), count)


def lists_against_cases(bench: Bench, count: int) -> float:
    """The lists name other tests, so each case must be ruled out against all of their lines."""
    folder = bench.folder(1, test_file(CASE * count))
    lines = (f"other\\.cl::case {number}$\n" for number in range(count))
    (folder / "list").write_text("".join(lines))
    return bench.best_seconds(folder, "run", "-j1", "0.cl", "--skips", "list", "--flakes", "list")


def linked_folders(bench: Bench, levels: int) -> float:
    """Each level has two links to the next, so the paths to the only test double with each."""
    below = bench.folder(1, test_file(CASE))
    for _ in range(levels):
        above = bench.folder(0, "")
        for name in ("a", "b"):
            (above / name).symlink_to(below)
        below = above
    return bench.best_seconds(below, "list", ".")


def launches(bench: Bench, count: int) -> float:
    folder = bench.folder(1, test_file(CASE + "[launch]\n" * count))
    return bench.best_seconds(folder, "run", "0.cl")


def log_against_cases(bench: Bench, count: int) -> float:
    """The megabytes of JUnit for a failed build whose log grows with the number of cases."""
    # A compiler stops after 20 errors, so the log grows by warnings.
    warnings = f"#warning {'y' * 60}\n" * (count // 10)
    folder = bench.folder(1, test_file(CASE * count) + warnings + "#error broken\n")
    bench.seconds(folder, "run", "-j1", "0.cl", "--junit", "junit.xml", exit_code=1)
    return (folder / "junit.xml").stat().st_size / 1e6


GROWTHS = [
    Growth("{} cases, and lines in each list", 2_500, "s", lists_against_cases),
    Growth("{} levels of linked folders", 4, "s", linked_folders),
    Growth("{} launches in one case", 5_000, "s", launches),
    Growth("one failed build's log in {} cases", 750, "MB", log_against_cases),
]


def linear(bench: Bench) -> None:
    too_steep = [check for check in GROWTHS if not check.is_linear(bench)]
    if too_steep:
        raise SystemExit(f"{len(too_steep)} of {len(GROWTHS)} costs grow faster than their input")


def limits(bench: Bench) -> None:
    axes = "".join(f"matrix: A{axis} = 0 1 2 3 4 5 6 7 8 9\n" for axis in range(5))
    bench.refuse("a file past 256 MiB", " " * (256 << 20) + "x")
    bench.refuse("100,001 cases", test_file(CASE * 100_001))
    bench.refuse("ten million empty cases", test_file("[test]\n" * 10_000_000))
    bench.refuse("ten million bad lines", test_file("[test]\n" + "a: b\n" * 10_000_000))
    bench.refuse("a matrix of 200,000 results", test_file(f"[config]\n{axes}[test]\n[test]"))
    bench.refuse(
        "a matrix that expands past 256 MiB", test_file(f"[config]\n{axes}name: {'x' * 10_000}")
    )
    for title, text in (
        ("parentheses", "(" * 10**6),
        ("signs", "-" * 10**6),
        ("additions", "1+" * 10**6),
    ):
        bench.refuse(
            f"a million {title}", test_file(f"[test]\narg_out: 0 buffer int[1] expr {text}1")
        )
    nested = "".join(f"[struct s{level}]\nfield: inner s{level + 1}\n" for level in range(10_000))
    bench.refuse("structs 10,000 deep", test_file(nested + "[struct s10000]\nfield: a int"))
    bench.refuse(
        "a struct of 2^40 components", test_file("[struct s]\nfield: a int[1099511627776]")
    )
    bench.refuse(
        "a regular expression that explodes",
        test_file("[config]\ndevice_regex: ((a{1000}){1000}){1000}"),
    )


def main() -> None:
    parts = {part.__name__: part for part in (data, growth, linear, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--kernlit", type=Path, default=REPOSITORY / "target/release/kernlit")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[options.part](Bench(options.kernlit.resolve(), Path(scratch)))


if __name__ == "__main__":
    main()
