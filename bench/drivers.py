"""The drivers on which the benchmarks' failures show, and environments that hold only some.

Intel's runtime and PoCL 7.1 are looked for where .ci/run installs them. INTEL_ICD, POCL7_ICD
and POCL_ICD may name other folders with a driver's .icd file.
"""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
SYSTEM = Path("/etc/OpenCL/vendors")


@dataclass(frozen=True)
class Driver:
    name: str
    # What `--device` finds it by.
    device: str
    # The library as an .icd file names it. It is empty if the driver is not installed.
    library: str


def library_in(folder: Path, pattern: str) -> str:
    files = sorted(folder.glob(pattern))
    return files[0].read_text().strip() if files else ""


def conda_library(variable: str, prefix: str) -> str:
    usual = REPOSITORY / "target" / prefix / "etc/OpenCL/vendors"
    return library_in(Path(os.environ.get(variable, usual)), "*.icd")


INTEL = Driver("intel", "intel(r) opencl", conda_library("INTEL_ICD", "intel-opencl"))
POCL = Driver("pocl", "portable", library_in(Path(os.environ.get("POCL_ICD", SYSTEM)), "pocl.icd"))
POCL7 = Driver("pocl7", "portable", conda_library("POCL7_ICD", "pocl-7"))
RUSTICL = Driver("rusticl", "rusticl", library_in(SYSTEM, "rusticl.icd"))
# CUDA's containers have the library but no .icd file, so only a run shows whether it is there.
NVIDIA = Driver("nvidia", "nvidia", "libnvidia-opencl.so.1")
DRIVERS = {driver.name: driver for driver in (INTEL, POCL, POCL7, RUSTICL, NVIDIA)}


def driver_of(test: Path) -> Driver:
    """A test's name starts with that of the driver on which it fails."""
    return DRIVERS[test.name.partition("-")[0]]


def all_beside(driver: Driver) -> list[Driver]:
    """Two versions of PoCL cannot be loaded together, because their libraries have one name."""
    left_out = POCL if driver == POCL7 else POCL7
    return [other for other in DRIVERS.values() if other != left_out]


def vendors(drivers: list[Driver], scratch: Path) -> str:
    """A value for OCL_ICD_VENDORS."""
    folder = tempfile.mkdtemp(prefix="vendors-", dir=scratch)
    for driver in drivers:
        if driver.library:
            Path(folder, f"{driver.name}.icd").write_text(driver.library + "\n")
    return folder + "/"


def environment(drivers: list[Driver], scratch: Path) -> dict[str, str]:
    """It shows only these drivers, whose caches are in the scratch folder."""
    caches = ("POCL_CACHE_DIR", "MESA_SHADER_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME")
    return {
        **{name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"},
        **{name: str(scratch / name.lower()) for name in caches},
        "OCL_ICD_VENDORS": vendors(drivers, scratch),
        "RUSTICL_ENABLE": "llvmpipe",
        "TMPDIR": str(scratch),
    }
