"""Trains a small convolutional network with Gluon's Trainer."""

import argparse

import mxnet as mx
from common import CLASSES, SeededHe, noisy_patterns
from mxnet import autograd, gluon

BATCH_SIZE = 32


def network() -> gluon.HybridBlock:
    net = gluon.nn.HybridSequential()
    net.add(
        gluon.nn.Conv2D(8, 3, use_bias=False),
        gluon.nn.BatchNorm(),
        gluon.nn.Activation("relu"),
        gluon.nn.MaxPool2D(),
        gluon.nn.Dense(CLASSES),
    )
    return net


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hybridize", action="store_true", help="compile the network")
    parser.add_argument("--devices", type=int, default=1, help="contexts that share each batch")
    parser.add_argument("--workers", type=int, default=0, help="processes that make the batches")
    options = parser.parse_args()
    contexts = [mx.cpu(i) for i in range(options.devices)]

    images, labels = noisy_patterns(640, (1, 12, 12))
    examples = gluon.data.ArrayDataset(images[:512], labels[:512])
    batches = gluon.data.DataLoader(examples, BATCH_SIZE, num_workers=options.workers)

    net = network()
    net.initialize(SeededHe(), contexts)
    net.hybridize(options.hybridize)
    trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.01})
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()

    for epoch in range(3):
        mean_loss = mx.metric.Loss()
        for batch in batches:
            xs, ys = (gluon.utils.split_and_load(part, contexts) for part in batch)
            with autograd.record():
                losses = [cross_entropy(net(x), y) for x, y in zip(xs, ys, strict=True)]
            autograd.backward(losses)
            trainer.step(BATCH_SIZE)
            mean_loss.update(None, losses)
        print(f"epoch {epoch} loss {mean_loss.get()[1]:.5f}")

    accuracy = mx.metric.Accuracy()
    accuracy.update(labels[512:], net(images[512:]))
    print(f"accuracy {accuracy.get()[1]:.5f}")


if __name__ == "__main__":
    main()
