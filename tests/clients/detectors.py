"""Runs two of GluonCV's detectors with seeded weights, and prints their best boxes."""

import mxnet as mx
import numpy as np
from gluoncv import model_zoo

random = np.random.default_rng(0)


class Seeded(mx.init.Initializer):
    def _init_weight(self, name, weight):
        weight[:] = random.standard_normal(weight.shape) * (1.5 / np.prod(weight.shape[1:])) ** 0.5


# GluonCV would draw some of these, and each library has its own random numbers.
INITIALIZERS = {"weight": Seeded(), ("gamma", "var"): "ones", ("beta", "mean", "bias"): "zeros"}

for name, side in [("ssd_512_mobilenet1.0_voc", 512), ("yolo3_mobilenet1.0_voc", 320)]:
    net = model_zoo.get_model(name, pretrained=False, pretrained_base=False)
    for key, parameter in net.collect_params().items():
        for ending, initializer in INITIALIZERS.items():
            if key.endswith(ending):
                parameter.init = initializer
    net.initialize(force_reinit=True)
    image = mx.nd.array(random.standard_normal((1, 3, side, side)))
    for hybridizes in (False, True):
        net.hybridize(hybridizes)
        classes, scores, boxes = (x.asnumpy()[0, :5] for x in net(image))
        assert (scores > 0).all()
        print(name, classes.ravel().tolist(), scores.ravel().tolist(), (boxes / side).tolist())
