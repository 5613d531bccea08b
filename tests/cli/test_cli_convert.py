"""moxie convert and moxie quantize."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import columns, error_of, moxie, score_of

from harness.packages import guide_blocks


def raw(*model):
    return np.array(list(columns(moxie("predict", *model, "--raw").stdout).values()))


def test_a_model_passes_through_onnx(lenet, mnist):
    assert moxie("convert", lenet, "out/net.onnx").stdout == "Wrote out/net.onnx\n"
    report = moxie("convert", "out/net.onnx", "back").stdout
    assert report == "Wrote back-symbol.json and back-0000.params\n"
    expected = raw(lenet, "--data", mnist)
    for model in ("out/net.onnx", "back"):
        np.testing.assert_allclose(raw(model, "--data", mnist), expected, atol=1e-5)
    assert "Convolution" in moxie("inspect", "out/net.onnx").stdout


def test_an_onnx_model_is_fine_tuned(lenet, mnist):
    moxie("convert", lenet, "net.onnx")
    moxie("train", "net.onnx", "--data", mnist, "--new-head", "--epochs", 3, "-o", "tuned")
    assert score_of("tuned", "--data", mnist) > 0.9


def test_weights_pass_through_safetensors(lenet, mnist):
    moxie("convert", f"{lenet}-0003.params", "net.safetensors")
    moxie("convert", "net.safetensors", "net.params")
    for weights in ("net.safetensors", "net.params"):
        found = raw(f"{lenet}-symbol.json", weights, "--data", mnist)
        np.testing.assert_array_equal(found, raw(lenet, "--data", mnist))


def test_nothing_trained_is_replaced(lenet, mnist):
    moxie("convert", lenet, "net.onnx")
    assert "-0003.params' exists; choose another prefix" in error_of("convert", "net.onnx", lenet)
    moxie("convert", "net.onnx", "net")
    assert "is being read" in error_of("quantize", "net", "--data", mnist, "-o", "net")


def test_an_onnx_file_is_not_taken_for_a_symbol(lenet):
    moxie("convert", lenet, "net.onnx")
    Path("net.onnx").rename("net.json")
    assert "may be an ONNX model, which 'moxie convert'" in error_of("inspect", "net.json")


def test_quantizing_keeps_the_accuracy_in_a_quarter_of_the_bytes(lenet, mnist):
    report = moxie("quantize", lenet, "--data", mnist, "--rows", 32, "-o", "int8").stdout
    assert report.startswith("Calibrated on 32 rows\nWrote int8-symbol.json")
    assert score_of("int8", "--data", mnist) >= score_of(lenet, "--data", mnist) - 0.015
    sizes = [Path(name).stat().st_size for name in ("int8-0000.params", f"{lenet}-0003.params")]
    assert sizes[0] < 0.26 * sizes[1]
    assert "int8 " in moxie("bench", "int8", "--runs", 1, "--profile").stdout


def test_predicting_in_bfloat16(lenet, mnist):
    wide, narrow = (raw(lenet, "--data", mnist, "--precision", x) for x in ("float32", "bfloat16"))
    assert 0 < np.abs(wide - narrow).max() < 0.02


@pytest.mark.parametrize("page", ["onnx.md", "precision.md"])
def test_the_guides_commands_run(page, lenet, mnist):
    for path in lenet.parent.glob("net-*"):
        Path(path.name.replace("net", "lenet")).symlink_to(path)
    Path("fashion-mnist").symlink_to(mnist)
    commands = "".join(guide_blocks(page, "sh")).splitlines()
    assert len(commands) > 2
    for command in commands:
        moxie(*command.partition("#")[0].split()[1:])
