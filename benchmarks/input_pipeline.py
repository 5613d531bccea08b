"""Times passes over data sets, and compares peak memory at one and ten times the data."""

import io
import itertools
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import mxnet as mx
import numpy as np
from PIL import Image

from benchmarks import report
from benchmarks.contestant import TURN_SECONDS, Contestant, race
from benchmarks.plan import ENGINES, INPUT_CASES

DISTINCT_PHOTOS = 64
GROWTH = 10


def photo(seed: int) -> bytes:
    """Noise whose spectrum falls as a photograph's does, so that it compresses like one."""
    frequency = np.hypot(np.fft.fftfreq(375, 1)[:, None], np.fft.rfftfreq(500, 1)) + 0.002
    noise = np.random.default_rng(seed).normal(size=(4, 375, 500))
    fields = np.fft.irfft2(np.fft.rfft2(noise) / frequency**1.3, (375, 500))
    fields /= fields.std(axis=(1, 2), keepdims=True)
    pixels = np.array([140, 120, 90]) + (45 * fields[0] + 15 * fields[1:]).transpose(1, 2, 0)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=95)
    return file.getvalue()


def write_images(folder: Path, count: int) -> None:
    """As records, and as a folder with one class."""
    photos = [photo(seed) for seed in range(DISTINCT_PHOTOS)]
    files = folder / "images/class"
    files.mkdir(parents=True)
    records = mx.recordio.MXIndexedRecordIO(f"{folder}/data.idx", f"{folder}/data.rec", "w")
    for i, data in zip(range(count), itertools.cycle(photos)):
        records.write_idx(i, mx.recordio.pack(mx.recordio.IRHeader(0, 0, i, 0), data))
        if i < DISTINCT_PHOTOS:
            (files / f"{i}.jpg").write_bytes(data)
        else:
            (files / f"{i}.jpg").hardlink_to(files / f"{i % DISTINCT_PHOTOS}.jpg")
    records.close()


def write_table(folder: Path, count: int) -> None:
    rows, columns = INPUT_CASES["csv"].batch_shape
    block = io.BytesIO()
    np.savetxt(block, np.random.default_rng(0).normal(120, 50, (rows, columns)), "%.6g", ",")
    with (folder / "data.csv").open("wb") as file:
        file.writelines(itertools.repeat(block.getvalue(), count // rows))


def start(stack: ExitStack, name: str, engines: Sequence[str], count: int) -> list[Contestant]:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (write_images if name == "jpeg" else write_table)(folder, count)
    contestants = [
        stack.enter_context(closing(Contestant("input_worker", engine, settings, name, folder)))
        for engine in engines
        for settings in INPUT_CASES[name].settings.get(engine, ())
    ]
    # Crops are random, so only the count and the means can agree.
    for each in contestants:
        if each.output[0] != count or not np.allclose(each.output, contestants[0].output, 0.03):
            raise SystemExit(
                f"{each.title} gave the count and means {each.output}, and "
                f"{contestants[0].title} {contestants[0].output}."
            )
    return contestants


def peak_memory(name: str, engines: Sequence[str], count: int) -> dict[tuple[str, str], float]:
    with ExitStack() as stack:
        contestants = start(stack, name, engines, count)
        for each in contestants:
            each.take_turn(TURN_SECONDS)
        return {(each.engine, each.settings): each.peak_mib for each in contestants}


def measure(name: str, engines: Sequence[str], rounds: int) -> str:
    case = INPUT_CASES[name]
    print(f"Timing {case.title}", file=sys.stderr)
    with ExitStack() as stack:
        contestants = start(stack, name, engines, case.count)
        race(contestants, rounds)
        speeds = report.table(case.title, contestants, case.count, "pass", case.unit)

    # PyTorch's memory is spread over its worker processes.
    engines = [engine for engine in engines if engine != "pytorch"]
    small, large = (peak_memory(name, engines, n) for n in (case.count, GROWTH * case.count))
    memory = [
        f"| Engine | Settings | Peak MiB, {case.count:,} {case.unit.lower()} "
        f"| {GROWTH} times as many |",
        "|---|---|--:|--:|",
        *(
            f"| {ENGINES[engine].title} | {how} | {mib:,.0f} | {large[engine, how]:,.0f} |"
            for (engine, how), mib in small.items()
        ),
    ]
    return "\n".join([speeds, "", *memory])
