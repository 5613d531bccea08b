"""MXNet's library, and the C program that runs a model on it or on Moxie's."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mxnet as mx
import numpy as np

from harness import BUILD

MXNET_LIBRARY = Path(mx.libinfo.find_lib_path()[0])


def predict(library, symbol, params, batches):
    """Returns, for each batch, the list of the model's outputs."""
    environment = dict(os.environ)
    if library == MXNET_LIBRARY:
        environment["LD_LIBRARY_PATH"] = str(Path(sys.prefix, "lib"))  # For libquadmath.
        # MXNet fuses a convolution, a sum and a ReLU even if others read the sum, which gives
        # wrong outputs for lffd-plate-small.
        environment["MXNET_SUBGRAPH_BACKEND"] = "NONE"
    with tempfile.NamedTemporaryFile() as inputs:
        np.stack(batches).tofile(inputs.name)
        command = [BUILD / "bin/parity_predict", library, symbol, params, inputs.name]
        command += map(str, batches[0].shape)
        written = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, check=True
        ).stdout

    stream = io.BytesIO(written)
    outputs = []
    while rank := stream.read(4):
        shape = np.frombuffer(stream.read(4 * int.from_bytes(rank, sys.byteorder)), np.uint32)
        outputs.append(np.frombuffer(stream.read(4 * int(shape.prod())), np.float32).reshape(shape))
    count = len(outputs) // len(batches)
    return [outputs[start : start + count] for start in range(0, len(outputs), count)]
