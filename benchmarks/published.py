"""Times published ONNX models in float32, bfloat16 and int8, and training in bfloat16."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.contestant import Contestant, python, race
from benchmarks.plan import PUBLISHED_CASES
from harness import BUILD
from harness.arrays import assert_close, random_batch

MODELS = BUILD / "published"


def measure(name: str, engines: Sequence[str], rounds: int) -> str:
    case = PUBLISHED_CASES[name]
    print(f"Timing {case.title}", file=sys.stderr)
    subprocess.run(
        [python("peers"), "-m", "benchmarks.published_models", MODELS, case.model],
        stdout=sys.stderr,
        check=True,
    )
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        is_text = len(case.shape) == 2
        words = np.random.default_rng(0).integers(1000, 20000, case.shape)
        np.save(folder / "data.npy", words if is_text else random_batch(case.shape, seed=0))
        model = MODELS / case.model / "model.onnx"
        # Moxie comes first, since the others take the int8 model that it writes.
        contestants = [
            stack.enter_context(
                closing(Contestant("published_worker", engine, settings, name, model, folder))
            )
            for engine, choices in case.settings.items()
            if engine in engines or engine == "moxie"
            for settings in choices
        ]
        for each in contestants[1:]:
            what = f"The output of {each.title}, against that of {contestants[0].title},"
            assert_close(what, each.output, contestants[0].output, case.tolerance)
        race(contestants, rounds)
        return report.table(
            case.title, contestants, case.shape[0], unit="Texts" if is_text else "Images"
        )
