"""What is timed, and on which engines."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness.arrays import Array

# Takes data and labels from the host's memory, does one batch, and returns the network's output.
Run = Callable[[Array, Array], Array]

CORES = len(os.sched_getaffinity(0))

# A little decay keeps the momenta of dead units from becoming denormal, which some CPUs punish.
SGD = {"learning_rate": 0.01, "momentum": 0.9, "wd": 1e-4}
# A training step gives so many rows of its output, since a language model's is too large to fetch.
CHECKED_ROWS = 64

PEERS = ("onnxruntime", "openvino", "pytorch", "mxnet")
PHOTO = (3, 224, 224)


@dataclass(frozen=True)
class Case:
    title: str
    network: str
    shape: tuple[int, ...]
    trains: bool = False
    engines: tuple[str, ...] = ("moxie", *PEERS)

    @property
    def tolerances(self) -> tuple[float, ...]:
        """For the outputs of the first runs, in which wrong gradients or rates would show.

        Batch norms amplify rounding. Every engine is 2e-3 from float64 after four steps of
        ResNet-20, and 3e-2 to 7e-2 after two of ResNet-50.
        """
        deep = {"resnet20": (1e-3, 1e-3), "resnet50_v1": (1e-3, 0.1)}
        return deep.get(self.network, (1e-3,) * 4) if self.trains else (1e-4,)


CASES = {
    "resnet50-1": Case("ResNet-50, batch 1", "resnet50_v1", (1, *PHOTO)),
    "resnet50-16": Case("ResNet-50, batch 16", "resnet50_v1", (16, *PHOTO)),
    "resnet18": Case("ResNet-18, batch 1", "resnet18_v1", (1, *PHOTO)),
    "vgg16": Case("VGG-16, batch 1", "vgg16", (1, *PHOTO)),
    "mobilenet": Case("MobileNet-v2, batch 1", "mobilenetv2_1.0", (1, *PHOTO)),
    "inception": Case("Inception-v3, batch 1", "inceptionv3", (1, 3, 299, 299)),
    "lstm": Case("2x650 LSTM, 35 steps, batch 1", "lstm", (1, 35, 650)),
    "mlp": Case("64-128-64-10 MLP, batch 1", "mlp", (1, 64)),
    "resnet50-train": Case("ResNet-50 training, batch 16", "resnet50_v1", (16, *PHOTO), True),
    "resnet20-train": Case("ResNet-20 training, batch 64", "resnet20", (64, 3, 32, 32), True),
    "lenet-train": Case("LeNet training, batch 64", "lenet", (64, 1, 28, 28), True),
    "mlp-train": Case("784-128-64-10 MLP training, batch 64", "mlp", (64, 784), True),
    "lstm-train": Case("LSTM language model training, batch 20", "language_model", (20, 35), True),
    "java-resnet18": Case(
        "ResNet-18 from Java, batch 1",
        "resnet18_v1",
        (1, 3, 224, 224),
        engines=("moxie", "moxie-java"),
    ),
    "java-mlp": Case(
        "A 64-128-64-10 MLP from Java, batch 1",
        "mlp",
        (1, 64),
        engines=("moxie-java", "onnxruntime-java"),
    ),
}


@dataclass(frozen=True)
class Engine:
    """Where the best settings depend on the machine, each is timed as a contestant of its own."""

    title: str
    environment: str
    inference: tuple[str, ...]
    training: tuple[str, ...] = ()

    def settings_for(self, case: Case) -> list[str]:
        is_fit = {
            "channels last": len(case.shape) == 4,
            "oneDNN layout": case.network.startswith("resnet"),  # It lacks others' operators.
            "one thread": case.network == "mlp",
        }
        chosen = self.training if case.trains else self.inference
        return [settings for settings in chosen if is_fit.get(settings, True)]


# Each has a module in engines/, with `version()` and `prepare(case, prefix, settings) -> Run`, or
# is in java/Worker.java.
ENGINES = {
    "moxie": Engine("Moxie", "oracle", ("predict API",), ("Module",)),
    "mxnet": Engine("MXNet", "oracle", ("Module", "Gluon, static"), ("Module", "Gluon, static")),
    "onnxruntime": Engine("ONNX Runtime", "peers", ("all cores", "one thread")),
    "openvino": Engine("OpenVINO", "peers", ("all cores", "one thread")),
    "pytorch": Engine(
        "PyTorch",
        "peers",
        ("folded", "oneDNN layout", "compiled"),
        ("contiguous", "channels last", "compiled"),
    ),
    "moxie-java": Engine("Moxie for Java", "java", ("Predictor",)),
    "onnxruntime-java": Engine("ONNX Runtime for Java", "java", ("all cores", "one thread")),
}


@dataclass(frozen=True)
class InputCase:
    """A pass over a data set, from files to float32 batches."""

    title: str
    unit: str
    count: int
    batch_shape: tuple[int, ...]
    settings: Mapping[str, tuple[str, ...]]  # By engine; each is a reader of input_worker.py.


INPUT_CASES = {
    "jpeg": InputCase(
        "500x375 JPEG images to 224x224, with a random crop and mirror, batch 32",
        "Images",
        1024,
        (32, 3, 224, 224),
        {
            "moxie": ("records", "folder"),
            "mxnet": ("records", "records, ctx=cpu"),
            "pytorch": ("Pillow", "decode_jpeg"),
        },
    ),
    "csv": InputCase(
        "CSV of 100 columns, batch 256",
        "Rows",
        25600,
        (256, 100),
        {"moxie": ("CSVIter",), "mxnet": ("CSVIter",)},
    ),
}


@dataclass(frozen=True)
class PublishedCase:
    """A model of published_models.py, which every engine reads as ONNX."""

    title: str
    model: str
    shape: tuple[int, ...]
    settings: Mapping[str, tuple[str, ...]]  # By engine; published_worker.py knows each.
    tolerance: float = 1e-4
    trains: bool = False


TEXT_ENGINES = {
    "moxie": ("float32",),
    "onnxruntime": ("float32", "float32, transformer optimizer"),
    "openvino": ("float32",),
}
BFLOAT16_ENGINES = {
    "moxie": ("bfloat16", "float32"),
    "openvino": ("bfloat16",),
    "pytorch": ("bfloat16", "bfloat16, compiled"),
}
INT8_ENGINES = {
    "moxie": ("int8",),
    "onnxruntime": ("int8",),
    "openvino": ("int8", "int8 and bfloat16"),
}
PUBLISHED_CASES = {
    "distilbert": PublishedCase(
        "DistilBERT, one text of 128 tokens", "distilbert", (1, 128), TEXT_ENGINES
    ),
    "minilm": PublishedCase(
        "all-MiniLM-L6-v2, one text of 128 tokens", "minilm", (1, 128), TEXT_ENGINES
    ),
    "resnet50-bf16": PublishedCase(
        "ResNet-50 in bfloat16, batch 1", "resnet50", (1, *PHOTO), BFLOAT16_ENGINES, 0.1
    ),
    "resnet50-int8": PublishedCase(
        "ResNet-50 in int8, batch 1", "resnet50", (1, *PHOTO), INT8_ENGINES, 0.1
    ),
    "resnet50-bf16-train": PublishedCase(
        "ResNet-50 training in bfloat16, batch 16",
        "resnet50",
        (16, *PHOTO),
        {"moxie": ("bfloat16", "float32")},
        0.2,
        True,
    ),
}
