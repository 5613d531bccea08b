"""Times a factorization machine on a LibSVM file, at two widths with the same entries."""

import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.contestant import Contestant, race
from harness.arrays import assert_close

WIDTHS = (10_000_000, 1_000_000)
FACTORS = 8
BATCH_SIZE = 200  # MXNet refuses a batch of 2^31 elements, stored or not.
ROWS = 100 * BATCH_SIZE
ENTRIES = 40  # in a row, one for each field
# Without a store, MXNet squares the whole table in each step.
CONTESTANTS = [("moxie", "Module"), ("mxnet", "Module, store")]


def write_file(path: Path, width: int) -> None:
    """Each field has its own columns, of which a few are common and most are rare."""
    rng = np.random.default_rng(0)
    field = width // ENTRIES
    columns = (field ** rng.random((ROWS, ENTRIES))).astype(int) - 1 + field * np.arange(ENTRIES)
    lines = [f"{row[0] % 2} {':1 '.join(map(str, row))}:1\n" for row in columns]
    path.write_text("".join(lines))
    Path(f"{path}.short").write_text("".join(lines[: 10 * BATCH_SIZE]))


def measure(rounds: int) -> str:
    return "\n\n".join(measure_width(width, rounds) for width in WIDTHS)


def measure_width(width: int, rounds: int) -> str:
    title = f"A factorization machine on {width:,} features, batch {BATCH_SIZE:,}"
    print(f"Timing {title}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        path = Path(folder, "data.libsvm")
        write_file(path, width)
        contestants = [
            stack.enter_context(
                closing(Contestant("factorization_worker", *each, path, str(width)))
            )
            for each in CONTESTANTS
        ]
        for each in contestants[1:]:
            assert_close(each.title, each.output, contestants[0].output, 1e-3)
        race(contestants, rounds)
    return report.table(title, contestants, ROWS, "pass", "Rows")
