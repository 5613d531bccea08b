"""Runs a network of Gluon's model zoo, exports it, and runs the exported files."""

import argparse
import tempfile

import mxnet as mx
from common import CLASSES, SeededHe, noisy_patterns
from mxnet import gluon


def report(title: str, scores: mx.nd.NDArray) -> None:
    print(title, *(f"{score:.5f}" for score in (scores / scores.norm()).asnumpy().ravel()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="resnet18_v1")
    parser.add_argument("--size", type=int, default=224, help="the image's height and width")
    options = parser.parse_args()

    image, _ = noisy_patterns(1, (3, options.size, options.size))
    net = gluon.model_zoo.vision.get_model(options.name, classes=CLASSES)
    net.initialize(SeededHe())
    report("plain", net(image))
    net.hybridize()
    report("hybridized", net(image))

    with tempfile.TemporaryDirectory() as folder:
        net.export(f"{folder}/net")
        loaded = gluon.SymbolBlock.imports(
            f"{folder}/net-symbol.json", "data", f"{folder}/net-0000.params"
        )
    report("exported", loaded(image))


if __name__ == "__main__":
    main()
