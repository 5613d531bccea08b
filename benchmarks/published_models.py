"""Writes published models as ONNX, with their own weights. It runs among the peers.

Usage: python -m benchmarks.published_models FOLDER NAME...
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import huggingface_hub
import timm
import torch
import torchvision
import transformers

TEXT = {"distilbert": "distilbert/distilbert-base-uncased", "gpt2": "openai-community/gpt2"}
TIMM = {"resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}


def first_output(model: Any) -> Any:
    """Exporters want a module that gives a plain tensor."""
    model.config.use_cache = False
    model.register_forward_hook(lambda module, inputs, outputs: outputs[0])
    return model


def classifier(name: str) -> Any:
    if name in TIMM:
        return timm.create_model(TIMM[name], pretrained=True)
    if name == "vit":
        kind = transformers.AutoModelForImageClassification
        return first_output(kind.from_pretrained("google/vit-base-patch16-224"))
    # torchvision's own weights are on no hub. Batch norms learn their statistics from noise, and
    # weights that start as 0 get values, or the outputs would forget the input.
    torch.manual_seed(0)
    model = torchvision.models.get_model(name.removeprefix("torchvision-")).eval()
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.train().momentum = None
    with torch.no_grad():
        for weight in model.parameters():
            if not weight.any():
                weight.normal_(std=0.02)
        model(torch.randn(16, 3, 224, 224))
    return model


def write(name: str, path: Path) -> None:
    if name == "minilm":
        source = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
        shutil.copyfile(source, path)
        return
    if name in TEXT:
        kind = transformers.AutoModelForCausalLM if name == "gpt2" else transformers.AutoModel
        model = first_output(kind.from_pretrained(TEXT[name]))
        inputs = {
            key: torch.ones(2, 16, dtype=torch.long) for key in ("input_ids", "attention_mask")
        }
        axes: Any = {key: {0: "batch", 1: "length"} for key in inputs}
        example: dict[str, Any] = {"kwargs": inputs, "input_names": list(inputs)}
    else:
        model, axes = classifier(name), [{0: "batch"}]
        example = {"args": (torch.randn(2, 3, 224, 224),), "input_names": ["data"]}
    options = {"opset_version": 18, "dynamic_shapes": axes, "verbose": False}
    torch.onnx.export(model.eval(), f=path, output_names=["result"], **example, **options)


def main(folder: str, *names: str) -> None:
    for name in names:
        place = Path(folder, name)
        if place.is_dir():
            continue
        partial = place.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        write(name, partial / "model.onnx")
        partial.rename(place)


if __name__ == "__main__":
    main(*sys.argv[1:])
