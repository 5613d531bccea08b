"""Runs networks of Gluon's model zoo: plain, hybridized, and from their exported files."""

import argparse
import tempfile

import mxnet as mx
from common import CLASSES, SeededHe, noisy_patterns
from mxnet import gluon

# The smallest member of each family, and a small size of image that it takes.
SIZES = {
    "resnet18_v1": 64,
    "resnet18_v2": 64,
    "vgg11": 32,
    "alexnet": 64,
    "densenet121": 224,
    "squeezenet1.1": 224,
    "inceptionv3": 299,
    "mobilenet0.25": 64,
    "mobilenetv2_0.25": 64,
}


def report(title: str, scores: mx.nd.NDArray) -> None:
    print(title, *(f"{score:.5f}" for score in (scores / scores.norm()).asnumpy().ravel()))


def run(name: str, size: int) -> None:
    image, _ = noisy_patterns(1, (3, size, size))
    net = gluon.model_zoo.vision.get_model(name, classes=CLASSES)
    for weight in net.collect_params(".*weight").values():
        weight.init = None  # VGG would draw its own, which differ between the libraries.
    net.initialize(SeededHe())
    report(f"{name} plain", net(image))
    net.hybridize()
    report(f"{name} hybridized", net(image))

    with tempfile.TemporaryDirectory() as folder:
        net.export(f"{folder}/net")
        loaded = gluon.SymbolBlock.imports(
            f"{folder}/net-symbol.json", "data", f"{folder}/net-0000.params"
        )
    report(f"{name} exported", loaded(image))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SIZES), help="by default, one a family")
    parser.add_argument("--size", type=int, help="the image's height and width")
    options = parser.parse_args()
    for name in options.names:
        run(name, options.size or SIZES.get(name, 224))


if __name__ == "__main__":
    main()
