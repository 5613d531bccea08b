"""A small LeNet, exported and run through the C ABI of any release of MXNet or Moxie.

Usage: lenet.py LIBRARY PREFIX [--numpy-shapes]

This writes a checkpoint and that library's outputs for it. Each new format gets such files in
files/, and none that is there is ever written again.
"""

import sys
from ctypes import byref, c_int, c_uint, c_void_p
from pathlib import Path

import numpy as np

from harness.abi import CPU, Library, c_array, c_strings

IMAGES = np.cos(np.arange(2 * 14 * 14, dtype=np.float32) ** 2 % 97).reshape(2, 1, 14, 14)
POOLING = {"kernel": "(2, 2)", "stride": "(2, 2)"}
LAYERS = {
    "conv1": ("Convolution", {"kernel": "(3, 3)", "num_filter": 3}),
    "norm1": ("BatchNorm", {"fix_gamma": False}),
    "tanh1": ("Activation", {"act_type": "tanh"}),
    "pool1": ("Pooling", {**POOLING, "pool_type": "max"}),
    "conv2": ("Convolution", {"kernel": "(3, 3)", "num_filter": 4}),
    "relu2": ("Activation", {"act_type": "relu"}),
    "pool2": ("Pooling", {**POOLING, "pool_type": "avg"}),
    "flat": ("Flatten", {}),
    "drop": ("Dropout", {"p": 0.5}),
    "fc": ("FullyConnected", {"num_hidden": 5}),
    "softmax": ("SoftmaxOutput", {}),
}
SHAPES = {
    "arg:conv1_weight": (3, 1, 3, 3),
    "arg:conv1_bias": (3,),
    "arg:norm1_gamma": (3,),
    "arg:norm1_beta": (3,),
    "aux:norm1_moving_mean": (3,),
    "aux:norm1_moving_var": (3,),
    "arg:conv2_weight": (4, 3, 3, 3),
    "arg:conv2_bias": (4,),
    "arg:fc_weight": (5, 16),
    "arg:fc_bias": (5,),
}


def open_library(path, numpy_shapes):
    library = Library(path)
    if numpy_shapes:
        library.call("MXSetIsNumpyShape", 1, byref(c_int()))
    return library


def export(library, prefix):
    net = library.create("MXSymbolCreateVariable", b"data")
    for name, (operator, attributes) in LAYERS.items():
        creator = library.create("NNGetOpHandle", operator.encode())
        pairs = len(attributes), c_strings(attributes), c_strings(attributes.values())
        layer = library.create("MXSymbolCreateAtomicSymbol", creator, *pairs)
        library.call("MXSymbolCompose", layer, name.encode(), 1, None, byref(net))
        net = layer
    library.call("MXSymbolSaveToFile", net, f"{prefix}-symbol.json".encode())
    random = np.random.default_rng(0)
    values = [random.uniform(-0.5, 0.5, SHAPES[name]) + name.endswith("var") for name in SHAPES]
    arrays = c_array(c_void_p, [library.array(value) for value in values])
    path = f"{prefix}-0000.params".encode()
    library.call("MXNDArraySave", path, len(arrays), arrays, c_strings(SHAPES))


def predict(library_path, prefix, numpy_shapes):
    library = open_library(library_path, numpy_shapes)
    params = Path(f"{prefix}-0000.params").read_bytes()
    model = Path(f"{prefix}-symbol.json").read_bytes(), params, len(params)
    inputs = 1, c_strings(["data"]), c_array(c_uint, [0, 4]), c_array(c_uint, IMAGES.shape)
    predictor = library.create("MXPredCreate", *model, *CPU, *inputs)
    outputs = np.empty((2, 5), np.float32)
    library.call("MXPredSetInput", predictor, b"data", IMAGES.ctypes, IMAGES.size)
    library.call("MXPredForward", predictor)
    library.call("MXPredGetOutput", predictor, 0, outputs.ctypes, outputs.size)
    return outputs


if __name__ == "__main__":
    path, prefix, *options = sys.argv[1:]
    export(open_library(path, bool(options)), prefix)
    np.savetxt(f"{prefix}-outputs.txt", predict(path, prefix, bool(options)), "%.8f")
