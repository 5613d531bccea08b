"""Trains a network whose loss is written in NumPy."""

import mxnet as mx
import numpy as np
from common import CLASSES, SeededHe, noisy_patterns

Arrays = list[mx.nd.NDArray]
Shapes = list[list[int]]


class Softmax(mx.operator.CustomOp):
    def forward(
        self, is_train: bool, req: list[str], in_data: Arrays, out_data: Arrays, aux: Arrays
    ) -> None:
        scores = in_data[0].asnumpy()
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        self.assign(out_data[0], req[0], weights / weights.sum(axis=1, keepdims=True))

    def backward(
        self,
        req: list[str],
        out_grad: Arrays,
        in_data: Arrays,
        out_data: Arrays,
        in_grad: Arrays,
        aux: Arrays,
    ) -> None:
        truth = np.eye(CLASSES)[in_data[1].asnumpy().astype(int)]
        self.assign(in_grad[0], req[0], out_data[0].asnumpy() - truth)


class SoftmaxProperties(mx.operator.CustomOpProp):
    def __init__(self) -> None:
        super().__init__(need_top_grad=False)

    def list_arguments(self) -> list[str]:
        return ["data", "label"]

    def infer_shape(self, in_shape: Shapes) -> tuple[Shapes, Shapes]:
        scores = in_shape[0]
        return [scores, scores[:1]], [scores]

    def create_operator(self, ctx: mx.Context, in_shapes: Shapes, in_dtypes: list[int]) -> Softmax:
        return Softmax()


def main() -> None:
    mx.operator.register("numpy_softmax")(SoftmaxProperties)
    scores = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=CLASSES)
    module = mx.mod.Module(mx.sym.Custom(scores, op_type="numpy_softmax", name="softmax"))
    loss = mx.metric.CrossEntropy()
    module.fit(
        mx.io.NDArrayIter(*noisy_patterns(512, (100,)), batch_size=32),
        eval_metric=loss,
        initializer=SeededHe(),
        optimizer_params={"learning_rate": 0.1},
        epoch_end_callback=lambda epoch, *_: print(f"epoch {epoch} loss {loss.get()[1]:.5f}"),
        num_epoch=3,
    )


if __name__ == "__main__":
    main()
