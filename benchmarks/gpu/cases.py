"""What is timed."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.arrays import Array

WORDS, UNITS = 10000, 650
LEARNING_RATE, MOMENTUM = 0.01, 0.9
CHECKED_ROWS = 16


@dataclass(frozen=True)
class Case:
    title: str
    network: str
    shape: tuple[int, ...]
    precision: str
    trains: bool


CASES = {
    "resnet50-1": Case("ResNet-50, fp16, batch 1", "resnet50", (1, 3, 224, 224), "float16", False),
    "resnet50-128": Case(
        "ResNet-50, fp16, batch 128", "resnet50", (128, 3, 224, 224), "float16", False
    ),
    "resnet50-train": Case(
        "ResNet-50 training, bf16, batch 256", "resnet50", (256, 3, 224, 224), "bfloat16", True
    ),
    "lstm-train": Case("LSTM training, TF32, batch 64", "lstm", (35, 64), "float32", True),
}


@dataclass(frozen=True)
class Runner:
    """An engine with the case's input on its device."""

    version: str
    queue: Callable[[], None]
    wait: Callable[[], None]
    probabilities: Callable[[], Array]  # of the last run, with a row for each label
    used_bytes: Callable[[], int]  # of the whole card
