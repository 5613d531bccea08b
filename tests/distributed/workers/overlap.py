"""Rank 0 calls for a barrier in a backward pass. The error shows how far the sums have come."""

from pathlib import Path

import mxnet as mx
import numpy as np

from harness import MOXIE_LIBRARY, networks
from harness.abi import Library, Module
from harness.jobs import Store

library = Library(MOXIE_LIBRARY)
store = Store(library, "dist_sync")


class Probe(mx.operator.CustomOp):
    def forward(self, is_train, req, in_data, out_data, aux):
        self.assign(out_data[0], req[0], in_data[0])

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        if store.rank == 0:
            store.barrier()
        self.assign(in_grad[0], req[0], out_grad[0])


@mx.operator.register("probe")
class ProbeProperties(mx.operator.CustomOpProp):
    def create_operator(self, ctx, shapes, dtypes):
        return Probe()


# The gradients of the layers after the probe fill exactly one bucket.
x = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=300, name="fc1")
x = mx.sym.FullyConnected(mx.sym.Custom(x, op_type="probe"), num_hidden=300, name="fc2")
prefix = networks.save_seeded(networks.classifier(x), (2, 5), Path(f"net{store.rank}"), gain=1)
module = Module(library, prefix, (2, 5), {})
library.call("MoxieModuleSetKVStore", module.handle, store.handle)
module.step(np.ones((2, 5)), np.ones(2))
