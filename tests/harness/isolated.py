"""Jobs that load a library in a process of their own, away from MXNet's Python package."""

import multiprocessing
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import MOXIE_LIBRARY
from harness.abi import Executor, Library, Module
from harness.arrays import Array


def new_process(**environment: str) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, context, _set_environment, (environment,))


def _set_environment(environment: Mapping[str, str]) -> None:
    os.environ.update(environment)


def differentiate(
    path: Path, graph: str, values: Mapping[str, Array], output_gradients: Sequence[Array]
) -> dict[str, Array]:
    """Everything that inference, a training pass and inference again compute, by description."""
    library = Library(path)
    executor = Executor(library, graph, values)
    results: dict[str, Array] = {}

    def forward(description: str, is_training: bool) -> None:
        for index, output in enumerate(executor.forward(is_training)):
            results[f"output {index} {description}"] = output

    forward("in inference", is_training=False)
    forward("in training", is_training=True)
    executor.backward(output_gradients)
    for kind, arrays in (("gradient of", executor.gradients), ("updated", executor.states)):
        results |= {f"{kind} {name}": library.read(array) for name, array in arrays.items()}
    forward("in inference after training", is_training=False)
    return results


def train(
    start: Path,
    end: Path,
    batches: Sequence[tuple[Array, Array]],
    options: Mapping[str, object],
    in_parts: bool,
    optimizer: str = "sgd",
) -> tuple[list[Array], Array]:
    """Trains from one checkpoint to another. Returns each step's output, and a last prediction."""
    first_data = batches[0][0]
    module = Module(Library(MOXIE_LIBRARY), start, first_data.shape, options, optimizer)
    module.predict(first_data)  # Packs and folds the weights that training is about to change.
    step = module.step_in_parts if in_parts else module.step
    outputs = [step(data, labels) for data, labels in batches]
    module.save(end)
    return outputs, module.predict(first_data)
