"""Images of bytes are within one grey level of MXNet's, which rounds on the way."""

import contextlib

import numpy as np
import pytest
from operators.case import Case, Variation
from operators.library import Library


@pytest.fixture(scope="module")
def difference():
    with (
        contextlib.closing(Library("MXNet")) as mxnet,
        contextlib.closing(Library("Moxie")) as moxie,
    ):

        def largest(operator, image, attributes):
            results = []
            for library in (mxnet, moxie):
                library.send(operator, Case([image], attributes), Variation.PLAIN, kernels=True)
                results.append(library.receive()["eager output 0"])
            assert (results[0].shape, results[0].dtype) == (results[1].shape, results[1].dtype)
            return np.abs(results[0].astype(int) - results[1]).max()

        yield largest


@pytest.mark.parametrize("interpolation", range(6))
def test_resizing(difference, interpolation):
    rng = np.random.default_rng(interpolation)
    sizes = [(375, 500, 224, 224), (64, 48, 24, 32), *rng.integers(1, 50, (20, 4)).tolist()]
    for height, width, *size in sizes:
        image = rng.integers(0, 256, (height, width, rng.integers(1, 5)), np.uint8)
        found = difference("_image_resize", image, {"size": tuple(size), "interp": interpolation})
        assert found <= (0 if interpolation == 0 else 1), (image.shape, size)


@pytest.mark.parametrize("change", ["brightness", "contrast", "hue"])
def test_colors(difference, change):
    image = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    for factor in (0.1, 0.45, 0.9):
        attributes = {"min_factor": factor, "max_factor": factor}
        assert difference(f"_image_random_{change}", image, attributes) <= 1
