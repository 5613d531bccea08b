"""Trains a symbol with Module.fit, saves a checkpoint, and scores what it loads back."""

import argparse
import tempfile

import mxnet as mx
from common import CLASSES, SeededHe, noisy_patterns

EPOCHS = 3


def network() -> mx.sym.Symbol:
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=8, name="convolution")
    x = mx.sym.Pooling(mx.sym.tanh(x), kernel=(2, 2), stride=(2, 2), pool_type="avg")
    x = mx.sym.FullyConnected(x, num_hidden=CLASSES, name="scores")
    return mx.sym.SoftmaxOutput(x, name="softmax")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=1, help="contexts that share each batch")
    contexts = [mx.cpu(i) for i in range(parser.parse_args().devices)]

    images, labels = noisy_patterns(640, (1, 12, 12))
    training = mx.io.NDArrayIter(images[:512], labels[:512], batch_size=32)
    held_out = mx.io.NDArrayIter(images[512:], labels[512:], batch_size=32)

    def report(event: mx.model.BatchEndParam) -> None:
        print(f"epoch {event.epoch} loss {event.eval_metric.get()[1]:.5f}")

    with tempfile.TemporaryDirectory() as folder:
        prefix = f"{folder}/model"
        mx.mod.Module(network(), context=contexts).fit(
            training,
            held_out,
            eval_metric="ce",
            initializer=SeededHe(),
            optimizer_params={"learning_rate": 0.05, "momentum": 0.9, "wd": 1e-4},
            num_epoch=EPOCHS,
            eval_end_callback=report,
            epoch_end_callback=mx.callback.do_checkpoint(prefix),
        )
        loaded = mx.mod.Module.load(prefix, EPOCHS)
    loaded.bind(held_out.provide_data, held_out.provide_label, for_training=False)
    print(f"accuracy {loaded.score(held_out, 'acc')[0][1]:.5f}")


if __name__ == "__main__":
    main()
