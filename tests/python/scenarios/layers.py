"""Gluon's layers and losses, plain and hybridized."""

import mxnet as mx
from mxnet import autograd, nd
from mxnet.gluon import contrib, loss, nn
from report import Drawn, drawn, lines_of, show

# Each line is a block and its inputs.
BLOCKS = """
    nn.Dense(2, "relu"), drawn(2, 2, 2)
    nn.Dense(2, flatten=False, use_bias=False, dtype="float64"), drawn(2, 2, 3, dtype="float64")
    sequence(nn.HybridLambda("BlockGrad"), nn.Embedding(4, 2)), nd.array([[0, 3], [3, 1]])
    nn.Flatten(), drawn(3)
    nn.Dropout(0), drawn(2, 2)
    nn.BatchNorm(), drawn(3, 2, 2, 2)
    nn.BatchNorm(axis=-1, scale=False, center=False), drawn(3, 2, 2)
    nn.BatchNorm(use_global_stats=True), drawn(3, 2)
    nn.BatchNormReLU(), drawn(3, 2, 2, 2)
    nn.InstanceNorm(axis=2, scale=True), drawn(2, 3, 2)
    nn.LayerNorm(axis=1), drawn(2, 3, 2)
    nn.GroupNorm(2), drawn(2, 4, 2)
    nn.HybridLambda("tanh"), drawn(3)
    nn.HybridLambda(lambda F, x: x.reshape((-1, 2)).slice((1, 0), (3, 1))), drawn(2, 3)
    nn.Activation("softrelu"), drawn(3)
    nn.LeakyReLU(0.1), drawn(3)
    nn.PReLU(in_channels=2), drawn(2, 2, 2)
    nn.ELU(), drawn(4)
    nn.SELU(), nd.array([1, 2])
    nn.GELU(), drawn(4)
    nn.Swish(2), drawn(4)
    nn.Conv1D(2, 2, 2, 1, groups=2), drawn(1, 4, 5)
    nn.Conv2D(2, (2, 3), dilation=(2, 1), activation="tanh"), drawn(1, 2, 4, 4)
    nn.Conv3D(1, 2, use_bias=False), drawn(1, 2, 3, 2, 3)
    nn.Conv1DTranspose(2, 3, 2, 1, 1), drawn(1, 2, 3)
    nn.Conv2DTranspose(2, 2, groups=2, in_channels=2), drawn(1, 2, 2, 2)
    nn.Conv3DTranspose(1, 2), drawn(1, 2, 2, 1, 2)
    nn.MaxPool1D(3, 2, 1), drawn(1, 2, 5)
    nn.MaxPool2D(2, ceil_mode=True), drawn(1, 1, 3, 5)
    nn.MaxPool3D(2), drawn(1, 1, 2, 4, 2)
    nn.AvgPool1D(3, padding=1, count_include_pad=False), drawn(1, 2, 5)
    nn.AvgPool2D(2, 1, layout="NHWC"), drawn(1, 3, 3, 2)
    nn.AvgPool3D(2, ceil_mode=True), drawn(1, 1, 3, 2, 3)
    nn.GlobalMaxPool1D(), drawn(1, 2, 3)
    nn.GlobalMaxPool2D(layout="NHWC"), drawn(1, 2, 2, 2)
    nn.GlobalMaxPool3D(), drawn(1, 2, 2, 2, 2)
    nn.GlobalAvgPool1D(), drawn(1, 2, 3)
    nn.GlobalAvgPool2D(), drawn(1, 2, 2, 2)
    nn.GlobalAvgPool3D(), drawn(1, 2, 2, 2, 2)
    nn.ReflectionPad2D(1), drawn(1, 1, 2, 3)
    contrib.nn.PixelShuffle1D(2), drawn(1, 4, 2)
    contrib.nn.PixelShuffle2D((2, 1)), drawn(1, 2, 2, 2)
    contrib.nn.PixelShuffle3D((1, 2, 2)), drawn(1, 4, 1, 2, 1)
    contrib.nn.SyncBatchNorm(num_devices=1), drawn(3, 2, 2, 2)
    concurrent(nn.Dense(1), contrib.nn.Identity()), drawn(2, 2)
    loss.L1Loss(weight=2), drawn(2, 2), drawn(2, 2), drawn(2, 1)
    loss.L2Loss(batch_axis=1), drawn(2, 3), drawn(6)
    loss.SigmoidBCELoss(), drawn(2, 2), drawn(2, 2) > 0
    loss.SigmoidBCELoss(True), abs(drawn(2, 2)), drawn(2, 2) > 0, drawn(2, 1), abs(drawn(1, 2))
    loss.SoftmaxCELoss(), drawn(2, 3), nd.array([2, 0])
    loss.SoftmaxCELoss(axis=1, sparse_label=False), drawn(2, 2, 2), abs(drawn(2, 2, 2))
    loss.KLDivLoss(from_logits=False), drawn(2, 3), abs(drawn(2, 3))
    loss.HuberLoss(0.5), drawn(2, 3), drawn(2, 3)
    loss.HingeLoss(), drawn(4), drawn(4).sign()
    loss.SquaredHingeLoss(), drawn(2, 2), drawn(2, 2).sign()
    loss.LogisticLoss(label_format="binary"), drawn(4, 1), drawn(4) > 0
    loss.TripletLoss(), drawn(2, 2), drawn(2, 2), drawn(2, 2)
    loss.PoissonNLLLoss(), drawn(2, 2), abs(drawn(2, 2))
    loss.CosineEmbeddingLoss(), drawn(2, 3), drawn(2, 3), nd.array([1, -1])
    loss.CTCLoss(), drawn(2, 4, 3), nd.array([[0, 1], [1, -1]])
"""
# These cannot be hybridized.
PLAIN_BLOCKS = """
    loss.SDMLLoss(), drawn(3, 2), drawn(3, 2)
    nn.Lambda(lambda x: x[::-1, 1] * x[0, :2]), drawn(2, 3)
"""


def concurrent(*branches):
    block = contrib.nn.HybridConcurrent(axis=1)
    block.add(*branches)
    return block


def sequence(*layers):
    block = nn.HybridSequential()
    block.add(*layers)
    return block


def report(line, is_hybrid):
    block, x, *others = eval(line, {"loss": loss} | globals())
    block.initialize(Drawn())
    block.hybridize(is_hybrid)
    x.attach_grad()
    with autograd.record():
        y = block(x, *others)
    y.backward(drawn(*y.shape, dtype=y.dtype))
    parameters = block.collect_params().values()
    learned = [p.data() if p.grad_req == "null" else p.grad() for p in parameters]
    show(line, y, x.grad, learned, block(x, *others))


for line in lines_of(BLOCKS):
    report(line, is_hybrid=False)
    report(line, is_hybrid=True)
for line in lines_of(PLAIN_BLOCKS):
    report(line, is_hybrid=False)

truth, scores = nd.array([0, 1, 1, 0]), drawn(4, 2).softmax()
for name in ("acc", "f1", "mcc", "pcc", "ce", "nll_loss", "loss"):
    metric = mx.metric.create(name)
    metric.update([truth], [scores])
    show("metric", metric.get())
for metric in (mx.metric.Perplexity(1), mx.metric.TopKAccuracy(2)):
    metric.update([truth], [scores])
    show("metric", metric.get())
