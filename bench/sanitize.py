#!/usr/bin/env python3
"""Measures the sanitizer: what it costs, and how much of real programs it checks.

Select one driver through the environment, such as OCL_ICD_VENDORS=pocl.icd. The part `oclgrind`
needs that simulator, and `piglit` needs Debian's piglit. `darktable` and `hashcat` need the kernels
of Debian's darktable and hashcat-data, which are read where they lie.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
PRODUCT = """
kernel void tiled(uint n, global const float *a, global const float *b, global float *c) {
    local float of_a[16][16], of_b[16][16];
    uint x = get_global_id(0), y = get_global_id(1);
    uint column = get_local_id(0), row = get_local_id(1);
    float sum = 0;
    for (uint start = 0; start < n; start += 16) {
        of_a[row][column] = a[y * n + start + column];
        of_b[row][column] = b[(start + row) * n + x];
        if (mixes_phases) sum += 0 * of_a[row][column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < 16; k++) sum += of_a[row][k] * of_b[k][column];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[y * n + x] = sum;
}
"""
REPEATS = 5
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
class Ran:
    seconds: float
    kernel_seconds: float
    results: list[Result]


@dataclass
class Bench:
    kernlit: Path
    scratch: Path

    def run(self, *arguments: str | Path) -> Ran:
        report = self.scratch / "run.json"
        command = [str(self.kernlit), "run", "--timings", "--timeout", "10m", "--json", str(report)]
        start = time.monotonic()
        done = subprocess.run(
            [*command, *arguments], cwd=self.scratch, capture_output=True, text=True, check=False
        )
        seconds = time.monotonic() - start
        on_device = re.search(r"which ran for ([\d.]+) s", done.stdout)
        if not on_device:
            raise SystemExit(done.stdout + done.stderr)
        results = []
        for result in json.loads(report.read_text())["results"]:
            gaps = [it for it in result.get("warnings", []) if it.endswith("[not-sanitized]")]
            results.append(Result(result["id"], result["status"], result.get("message", ""), gaps))
        return Ran(seconds, float(on_device[1]), results)

    def product(self, size: int, *flags: str, mixes_phases: bool = False) -> Ran:
        """One run of the product, which must pass with nothing left unchecked.

        With `mixes_phases` it reads and writes local memory between the same barriers, which costs
        the sanitizer more.
        """
        (self.scratch / "product.cl").write_text(
            f"/*!\n[test]\nglobal_size: {size} {size}\nlocal_size: 16 16\narg_in: n uint {size}\n"
            "arg_in: a buffer float[n * n] expr floor(i / n) % 3\n"
            "arg_in: b buffer float[n * n] expr i % n % 5\n"
            "arg_out: c buffer float[n * n] expr n * (floor(i / n) % 3) * (i % n % 5)\n"
            f"!*/\n#define mixes_phases {int(mixes_phases)}{PRODUCT}"
        )
        ran = self.run("product.cl", *flags)
        if [(result.status, result.gaps) for result in ran.results] != [("pass", [])]:
            raise SystemExit(f"the product does not pass with {flags}: {ran.results}")
        return ran

    def warm_product(self, size: int, *flags: str, mixes_phases: bool = False) -> Ran:
        """The median of several runs, after one that fills the driver's cache."""
        self.product(size, *flags, mixes_phases=mixes_phases)
        runs = [self.product(size, *flags, mixes_phases=mixes_phases) for _ in range(REPEATS)]
        seconds = statistics.median(run.seconds for run in runs)
        return Ran(seconds, statistics.median(run.kernel_seconds for run in runs), [])


def against_oclgrind(bench: Bench) -> None:
    """Times whole commands. Oclgrind gets one round, and the sanitizer its four plain ones too."""
    sanitized = bench.warm_product(192, "--sanitize").seconds
    simulated = bench.product(192, "--oclgrind", "--rounds", "1").seconds
    print(f"192x192: {sanitized:.2f} s with --sanitize, and {simulated:.1f} s with --oclgrind")
    print(f"the sanitizer is {simulated / sanitized:.0f} times as fast")


def slowdown(bench: Bench, size: int) -> None:
    """Compares the device's own times. A sanitized run has the plain kernel's too."""
    plain = bench.warm_product(size, "--rounds", "1").kernel_seconds
    print(f"{size}x{size}, plain: {plain * 1000:.2f} ms on the device")
    for flag, mixes in (("--sanitize=bounds", False), ("--sanitize", False), ("--sanitize", True)):
        ran = bench.warm_product(size, "--rounds", "1", flag, mixes_phases=mixes)
        checked, kind = ran.kernel_seconds - plain, ", with mixed phases" if mixes else ""
        print(f"{flag}{kind}: {checked * 1000:.2f} ms, {checked / plain:.1f} times as long")
    print(f"the whole command with --sanitize: {bench.product(size, '--sanitize').seconds:.2f} s")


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
    parser.add_argument("part", choices=["oclgrind", "slowdown", *USUAL_FOLDERS])
    parser.add_argument("--kernlit", type=Path, default=REPOSITORY / "target/release/kernlit")
    parser.add_argument("--size", type=int, default=1024, help="of the product, for `slowdown`")
    parser.add_argument("--folder", type=Path, help="where the package's files lie")
    options = parser.parse_args()
    folder: Path = (options.folder or USUAL_FOLDERS.get(options.part, Path())).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.kernlit.resolve(), Path(scratch))
        match options.part:
            case "oclgrind":
                against_oclgrind(bench)
            case "slowdown":
                slowdown(bench, options.size)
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
