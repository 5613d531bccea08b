"""Data and first weights for the examples.

NumPy draws both, because Moxie's random numbers are not MXNet's. An example therefore prints the
same figures on either library.
"""

import math

import mxnet as mx
import numpy as np

CLASSES = 10


class SeededHe(mx.init.Initializer):
    """Normal weights whose variance suits ReLU."""

    def __init__(self) -> None:
        super().__init__()
        self.random = np.random.default_rng(0)

    def _init_weight(self, name: str, weight: mx.nd.NDArray) -> None:
        deviation = math.sqrt(2 / math.prod(weight.shape[1:]))
        weight[:] = self.random.normal(0, deviation, weight.shape)


def noisy_patterns(count: int, shape: tuple[int, ...]) -> tuple[mx.nd.NDArray, mx.nd.NDArray]:
    """Examples and their labels. Each class is one pattern under noise."""
    random = np.random.default_rng(1)
    patterns = random.standard_normal((CLASSES, *shape))
    labels = random.integers(CLASSES, size=count)
    examples = 0.5 * patterns[labels] + random.standard_normal((count, *shape))
    return mx.nd.array(examples), mx.nd.array(labels)
