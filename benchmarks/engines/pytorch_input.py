"""PyTorch's DataLoader. Its workers stay alive and send uint8, which is its fastest way."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torchvision import datasets, io
from torchvision.transforms import v2

from benchmarks.plan import CORES, InputCase


def decode_jpeg(path: str) -> Any:
    return io.decode_jpeg(io.read_file(path))


def prepare(case: InputCase, folder: Path, settings: str) -> Callable[[], Iterator[Any]]:
    steps = [v2.RandomCrop(case.batch_shape[2:]), v2.RandomHorizontalFlip()]
    load = Image.open if settings == "Pillow" else decode_jpeg
    if settings == "Pillow":
        steps.append(v2.PILToTensor())
    images = datasets.ImageFolder(folder / "images", v2.Compose(steps), loader=load)
    loader = torch.utils.data.DataLoader(
        images, case.batch_shape[0], shuffle=True, num_workers=CORES, persistent_workers=True
    )
    torch.set_num_threads(1)  # More would only spin beside the workers.
    converted = torch.empty(case.batch_shape)
    return lambda: (converted.copy_(data) for data, _ in loader)


def to_numpy(batch: Any) -> Any:
    return batch.numpy()
