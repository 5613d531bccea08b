"""Files from Hugging Face, and the examples that use published models."""

from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from graphs import reference
from PIL import Image

from harness import ROOT
from harness.packages import ACTIVATED, output_of


def download(repository, name):
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name))
    except OSError as error:
        pytest.skip(f"cannot download {repository}: {error}")


def tokens(rows, length, names):
    ids = np.random.default_rng(length).integers(1000, 20000, (rows, length))
    mask = np.ones_like(ids)
    mask[0, length // 2 + 1 :] = 0
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 1 - mask}
    return {name: value for name, value in inputs.items() if name in names}


def stripes(is_upright, side, rng):
    wave = np.sin(np.arange(side) * rng.uniform(20, 40) / side + rng.uniform(0, 6))
    pixels = 128 + 80 * wave[:, None, None] + rng.normal(0, 10, (side, side, 3))
    return np.uint8(np.clip(pixels.swapaxes(0, 1) if is_upright else pixels, 0, 255))


def assert_fine_tunes_from_r(model, side):
    """The tuned model must tell new images apart in ONNX Runtime."""
    rng = np.random.default_rng(0)
    for index in range(32):
        Path(f"photos/{index % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(stripes(index % 2, side, rng)).save(f"photos/{index % 2}/{index}.png")
    script = ROOT / "examples/r/fine_tune_onnx.R"
    report = output_of(*ACTIVATED, "Rscript", script, model, "photos", "tuned.onnx", side)
    assert report == "accuracy 1 \n"
    images = np.float32([stripes(index % 2, side, rng) for index in range(10)])
    batch = (images - np.float32([124, 116, 104])).transpose(0, 3, 1, 2) / 58
    assert reference("tuned.onnx", {"data": batch})[0].argmax(axis=1).tolist() == [0, 1] * 5
