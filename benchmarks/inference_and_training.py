"""Times one network on every engine, after checking that all give the same output."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks import models
from benchmarks.contestant import Contestant, race
from benchmarks.plan import CASES, ENGINES
from harness.arrays import assert_close


def measure(name: str, engines: Sequence[str], rounds: int) -> list[Contestant]:
    case = CASES[name]
    entrants = [
        (engine, settings)
        for engine in engines
        if engine in case.engines
        for settings in ENGINES[engine].settings_for(case)
    ]
    print(f"Timing {case.title}", file=sys.stderr)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        prefix = models.write_files(case, folder, with_onnx=not case.trains)
        contestants = [
            stack.enter_context(closing(Contestant("worker", *entrant, name, folder, prefix)))
            for entrant in entrants
        ]
        for each in contestants[1:]:
            what = f"The output of {each.title}, against that of {contestants[0].title},"
            runs = (np.split(one.output, len(case.tolerances)) for one in (each, contestants[0]))
            for found, expected, tolerance in zip(*runs, case.tolerances, strict=True):
                assert_close(what, found, expected, tolerance)
        race(contestants, rounds)
        return contestants
