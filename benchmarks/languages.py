"""Times an epoch of LeNet in each language against `moxie train`.

Each program in epoch/ takes SYMBOL.json, DATA.params and a number of epochs. It fits the symbol as
is usual in its language, with the CLI's defaults, and prints the seconds of each epoch on a line.
"""

import random
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks.contestant import ENVIRONMENT
from harness import BUILD, networks
from harness.arrays import write_idx
from harness.packages import LANGUAGES, command_for

ROWS = 3200
ENOUGH_EPOCHS = 10_000
WARM_UP_EPOCHS = 3


class Trainer:
    """A program that trains for ever, and is paused between its turns."""

    def __init__(self, command: Sequence[object]) -> None:
        self.times: list[float] = []
        self._process = subprocess.Popen(
            [str(word) for word in command],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env=ENVIRONMENT,
        )
        self.take_turn(WARM_UP_EPOCHS)

    def take_turn(self, skipped: int = 1) -> float:
        """The first epoch of a turn includes the pause before it."""
        self._process.send_signal(signal.SIGCONT)
        seconds = [self._next_epoch() for _ in range(skipped + 1)][-1]
        self._process.send_signal(signal.SIGSTOP)
        return seconds

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _next_epoch(self) -> float:
        for line in self._process.stdout or ():
            if rate := re.search(r"([\d,]+) samples/s$", line):
                return ROWS / float(rate[1].replace(",", ""))
            if re.fullmatch(r"[\d.e-]+\s*", line):
                return float(line)
        raise SystemExit(f"{self._process.args!r} ended with status {self._process.wait()}.")


def commands(folder: Path) -> dict[str, list[object]]:
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(ROWS, 28, 28)).astype(np.float32)
    labels = rng.integers(10, size=ROWS).astype(np.float32)
    write_idx(folder / "train-images-idx3-ubyte", images)
    write_idx(folder / "train-labels-idx1-ubyte", labels)
    data, symbol = folder / "data.params", folder / "lenet-symbol.json"
    networks.save_parameters(data, {"data": images[:, np.newaxis] / 256, "label": labels})
    networks.lenet().save(str(symbol))
    options = ["--data", folder, "--holdout", 0, "--batch-size", 64, "--output", folder / "cli"]
    result = {"CLI": [BUILD / "bin/moxie", "train", symbol, "--epochs", ENOUGH_EPOCHS, *options]}
    for source in sorted(Path(__file__).with_name("epoch").iterdir()):
        program = command_for(source, folder, "-O2")
        result[LANGUAGES[source.suffix]] = [*program, symbol, data, ENOUGH_EPOCHS]
    return result


def measure(rounds: int) -> str:
    print("Timing an epoch in each language", file=sys.stderr)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        trainers = {
            name: stack.enter_context(closing(Trainer(command)))
            for name, command in commands(folder).items()
        }
        order = random.Random(0)
        for _ in range(rounds):
            for trainer in order.sample(list(trainers.values()), len(trainers)):
                trainer.times.append(trainer.take_turn())

    lines = [
        f"### An epoch of LeNet on {ROWS:,} images, in each language",
        "",
        "| From | ms per epoch | Against the CLI |",
        "|---|--:|--:|",
    ]
    for name, trainer in trainers.items():
        low, median, high = 1e3 * np.percentile(trainer.times, [25, 50, 75])
        ratio = median / (1e3 * np.median(trainers["CLI"].times))
        lines.append(f"| {name} | {median:.0f} ({low:.0f} to {high:.0f}) | {ratio:.3f} |")
    return "\n".join(lines)
