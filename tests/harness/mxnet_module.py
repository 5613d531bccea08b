"""MXNet's own Module, behind the methods of `abi.Module`."""

from collections.abc import Mapping
from pathlib import Path

import mxnet as mx

from harness.arrays import Array, Shape


class MXNetModule:
    """A checkpoint of epoch 0. Given an optimizer's options, it is a classifier to train."""

    def __init__(
        self,
        prefix: Path,
        shape: Shape,
        options: Mapping[str, object] | None = None,
        optimizer: str = "sgd",
    ) -> None:
        self.module = mx.mod.Module.load(
            str(prefix), 0, label_names=["softmax_label"] * bool(options)
        )
        shapes = self.module.symbol.infer_shape(data=tuple(shape))[0]
        labels = [("softmax_label", shapes[-1])] if options else []
        self.module.bind([("data", tuple(shape))], labels or None, for_training=bool(options))
        if options:
            self.module.init_optimizer(optimizer=optimizer, optimizer_params=dict(options))

    def train(self, data: Array, labels: Array) -> mx.nd.NDArray:
        self.module.forward_backward(mx.io.DataBatch([mx.nd.array(data)], [mx.nd.array(labels)]))
        self.module.update()
        return self.module.get_outputs()[0]

    def step(self, data: Array, labels: Array) -> Array:
        self.train(data, labels)
        return self._output()

    def predict(self, data: Array) -> Array:
        self.module.forward(mx.io.DataBatch([mx.nd.array(data)]), is_train=False)
        return self._output()

    def save(self, prefix: Path) -> None:
        self.module.save_checkpoint(str(prefix), 0)

    def _output(self) -> Array:
        output: Array = self.module.get_outputs()[0].asnumpy()
        return output
