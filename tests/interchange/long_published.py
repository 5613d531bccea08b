"""Published models, as PyTorch exports them, give what ONNX Runtime gives."""

import subprocess

import numpy as np
import pytest
from graphs import drawn, reference
from published import assert_fine_tunes_from_r, tokens

from harness import BUILD, ROOT
from harness.arrays import assert_close
from harness.models import Model, Session

pytestmark = pytest.mark.usefixtures("in_folder")

# One of each family.
TORCHVISION = """alexnet convnext_tiny densenet121 efficientnet_b0 efficientnet_v2_s googlenet
    inception_v3 maxvit_t mnasnet0_5 mobilenet_v2 mobilenet_v3_small regnet_y_400mf resnet18
    resnext50_32x4d shufflenet_v2_x0_5 squeezenet1_1 swin_t swin_v2_t vgg11_bn vit_b_32"""


def exported(name):
    folder = BUILD / "published"
    command = [ROOT / ".deps/peers/bin/python", "-m", "benchmarks.published_models", folder, name]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return folder / name / "model.onnx"


def assert_matches(model, path, batches):
    session = Session(model, list(batches[0]))
    for inputs in batches:
        (actual,), (expected,) = session.run(*inputs.values()), reference(path, inputs)
        print(f"largest {np.abs(expected).max():.3g}, off by {np.abs(actual - expected).max():.2g}")
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3)
        assert_close("The output", actual, expected, 1e-3)
    library = model.library
    library.call("MoxieModuleFree", session.handle)
    for array in model.parameters.values():
        library.call("MXNDArrayFree", array)


@pytest.mark.parametrize(
    "name", ["resnet50", "vit", *(f"torchvision-{x}" for x in TORCHVISION.split())]
)
def test_classifier(library, name):
    path = exported(name)
    # Seeded networks blow up on other noise than that which their batch norms have seen.
    batches = [{"data": drawn(rows, 3, 224, 224)} for rows in (1, 3)]
    assert_matches(Model.from_onnx(library, path), path, batches)


@pytest.mark.parametrize(("name", "layers"), [("distilbert", 6), ("gpt2", 12)])
def test_transformer(library, name, layers):
    path = exported(name)
    model = Model.from_onnx(library, path)
    assert model.operators().count("Attention") == layers
    assert_matches(model, path, [tokens(*shape, model.arguments()) for shape in [(1, 9), (2, 128)]])


def test_r_fine_tunes_resnet18():
    assert_fine_tunes_from_r(exported("resnet18"), 224)
