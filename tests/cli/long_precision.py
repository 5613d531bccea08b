"""A ResNet on Fashion-MNIST loses under half a point of accuracy in bfloat16 and in int8."""

from cli_support import moxie, score_of

from harness import ROOT, networks

DATA = ["--data", ROOT / ".deps/fashion-mnist"]
TRAINING = [*DATA, "--epochs", 4, "--learning-rate", 0.005, "--lr-decay", 0.4]


def test_narrow_types_keep_the_accuracy():
    networks.small_resnet().save("resnet.json")
    for precision in ("float32", "bfloat16"):
        moxie("train", "resnet.json", *TRAINING, "--precision", precision, "-o", precision)
    moxie("quantize", "float32", *DATA, "-o", "int8")
    scores = {
        "float32": score_of("float32", *DATA),
        "inference in bfloat16": score_of("float32", *DATA, "--precision", "bfloat16"),
        "training in bfloat16": score_of("bfloat16", *DATA, "--precision", "bfloat16"),
        "int8": score_of("int8", *DATA),
    }
    print(scores)
    assert scores["float32"] > 0.9
    assert min(scores.values()) > scores["float32"] - 0.005
