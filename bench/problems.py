"""The sizes, inputs and right outputs with which `sanitize.py` runs the kernels in kernels/.

Each kernel takes `n`, its inputs, and one output that starts as zeros. No float is ever rounded,
so the outputs are exact on any device.
"""

import random
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path

KERNELS = Path(__file__).resolve().parent / "kernels"
# These two are as in the kernels.
GROUP = 256
TILE = 16
BYTES_PER_ITEM = 64
TYPE_CODES = {"uchar": "B", "int": "i", "float": "f"}


class Buffer:
    def __init__(self, scalar: str, values: Iterable[float]) -> None:
        packed = array(TYPE_CODES[scalar], iter(values))
        self.declaration = f"buffer {scalar}[{len(packed)}]"
        self.data = packed.tobytes()


@dataclass
class Launch:
    global_size: tuple[int, int]
    local_size: tuple[int, int]
    inputs: list[Buffer]
    expected: Buffer


def random_bytes(count: int) -> bytes:
    return random.Random(0).randbytes(count)


def pieces(values: Sequence[int], length: int) -> Iterator[Sequence[int]]:
    return (values[start : start + length] for start in range(0, len(values), length))


def in_a_row(n: int, values_per_item: int, given: Buffer, expected: Buffer) -> Launch:
    groups = len(range(0, n, GROUP * values_per_item))
    return Launch((groups * GROUP, 1), (GROUP, 1), [given], expected)


def product(n: int) -> Launch:
    """Each matrix is the outer product of two vectors, so the right output is quick to work out."""
    a_down, a_across, b_down, b_across = pieces([byte % 8 for byte in random_bytes(4 * n)], n)
    inner = sum(left * right for left, right in zip(a_across, b_down, strict=True))

    def outer(down: Sequence[int], across: Sequence[int], factor: int = 1) -> Buffer:
        return Buffer("float", (factor * left * right for left in down for right in across))

    inputs = [outer(a_down, a_across), outer(b_down, b_across)]
    return Launch((n, n), (TILE, TILE), inputs, outer(a_down, b_across, inner))


def reduction(n: int) -> Launch:
    values = random_bytes(n)
    sums = map(sum, pieces(values, 2 * GROUP))
    return in_a_row(n, 2, Buffer("float", values), Buffer("float", sums))


def scan(n: int) -> Launch:
    values = random_bytes(n)
    sums = chain.from_iterable(accumulate(piece) for piece in pieces(values, GROUP))
    return in_a_row(n, 1, Buffer("int", values), Buffer("int", sums))


def sort(n: int) -> Launch:
    keys = array("i", random_bytes(4 * n))
    ordered = chain.from_iterable(sorted(piece) for piece in pieces(keys, 2 * GROUP))
    return in_a_row(n, 2, Buffer("int", keys), Buffer("int", ordered))


def stencil(n: int) -> Launch:
    cells = random_bytes(n * n)
    rows = list(pieces(cells, n))
    above, below = chain(rows[0], *rows[:-1]), chain(*rows[1:], rows[-1])
    left = chain.from_iterable((row[0], *row[:-1]) for row in rows)
    right = chain.from_iterable((*row[1:], row[-1]) for row in rows)
    around = map(sum, zip(above, below, left, right, strict=True))
    after = (cell / 2 + others / 8 for cell, others in zip(cells, around, strict=True))
    return Launch((n, n), (TILE, TILE), [Buffer("float", cells)], Buffer("float", after))


def histogram(n: int) -> Launch:
    values = random_bytes(n)
    counts = Counter(values)
    totals = Buffer("int", (counts[byte] for byte in range(256)))
    return in_a_row(n, BYTES_PER_ITEM, Buffer("uchar", values), totals)


# Each kernel has the `n` that suits a GPU.
PROBLEMS: dict[str, tuple[Callable[[int], Launch], int]] = {
    "product": (product, 1024),
    "reduction": (reduction, 1 << 24),
    "scan": (scan, 1 << 22),
    "sort": (sort, 1 << 22),
    "stencil": (stencil, 2048),
    "histogram": (histogram, 1 << 24),
}


@dataclass
class Problem:
    name: str
    n: int
    source: Path
    test: Path
    # What kernels/host.cu needs to make the same launch as the test.
    host_arguments: list[str]


def write_problem(folder: Path, name: str, size: int | None) -> Problem:
    make, usual_size = PROBLEMS[name]
    n = size or usual_size
    launch = make(n)
    sizes = [str(length) for length in (*launch.global_size, *launch.local_size)]
    lines = ["[test]", f"global_size: {' '.join(sizes[:2])}", f"local_size: {' '.join(sizes[2:])}"]
    lines.append(f"arg_in: 0 int {n}")
    files = []
    for index, buffer in enumerate([*launch.inputs, launch.expected], start=1):
        file = folder / f"{name}{index}.bin"
        file.write_bytes(buffer.data)
        files.append(str(file))
        argument = f"{index} {buffer.declaration}"
        if buffer is launch.expected:
            lines += [f"arg_in: {argument} repeat 0", f"arg_out: {argument} file {file.name}"]
        else:
            lines.append(f"arg_in: {argument} file {file.name}")
    source, test = KERNELS / f"{name}.cl", folder / f"{name}.cl"
    test.write_text("\n".join(["/*!", *lines, "!*/", source.read_text()]))
    return Problem(name, n, source, test, [str(n), *sizes, *files])
