"""MXNet's own tools for 8 and 16 bits work on Moxie, and keep a network's outputs."""

import mxnet as mx
import numpy as np
from mxnet import nd, sym
from mxnet.contrib import amp, quantization

mx.random.seed(0)
x = sym.Convolution(sym.var("data"), kernel=(3, 3), num_filter=8, name="conv")
x = sym.Activation(sym.BatchNorm(x, fix_gamma=False, name="norm"), "relu", name="relu")
x = sym.Pooling(x, kernel=(2, 2), name="pool")
x = sym.concat(
    sym.elemwise_add(x, sym.Activation(x, "tanh", name="tanh"), name="sum"), x, name="join"
)
scores = sym.FullyConnected(sym.Flatten(x, name="flat"), num_hidden=5, name="fc")
net = sym.Group([scores, sym.softmax(scores, name="softmax")])

batch = nd.random.normal(shape=(16, 3, 6, 6))
shapes = dict(zip(net.list_arguments(), net.infer_shape(data=batch.shape)[0], strict=True))
weights = {
    name: nd.random.normal(0, 0.2, shape) for name, shape in shapes.items() if name != "data"
}
states = {name: nd.ones(8) for name in net.list_auxiliary_states()}


def scores_of(symbol, arguments, states):
    outputs = symbol.bind(mx.cpu(), arguments | {"data": batch}, aux_states=states).forward()
    assert [output.dtype for output in outputs] == [np.float32] * 2
    return outputs[0].asnumpy()


def assert_near(model, least, most):
    exact = scores_of(net, weights, states)
    error = np.linalg.norm(scores_of(*model) - exact) / np.linalg.norm(exact)
    assert least < error < most, error


def names_in(symbol):
    return {output.name for output in symbol.get_internals()}


for dtype, mode in [("auto", "full"), ("int8", "smart")]:
    options = {"calib_mode": "naive", "quantized_dtype": dtype, "quantize_mode": mode}
    data = mx.io.NDArrayIter(batch, batch_size=8)
    model = quantization.quantize_model(
        net, weights, states, label_names=[], calib_data=data, **options
    )
    assert_near(model, 1e-3, 0.1)
    assert model[1]["conv_weight_quantize"].dtype == np.int8
    assert {"quantized_norm", "quantized_sum", "requantize_fc", "tanh"} < names_in(model[0])

model = quantization.quantize_model(
    net, weights, states, excluded_sym_names=["conv"], calib_mode="none"
)
assert_near(model, 1e-3, 0.1)
assert {"conv", "norm", "quantized_fc"} < names_in(model[0])

assert_near(amp.convert_model(net, weights, states), 1e-5, 5e-3)
assert_near(amp.convert_model(net, weights, states, target_dtype="bfloat16"), 1e-3, 3e-2)
conditions = [("Activation", "act_type", ["tanh"])]
half = amp.convert_symbol(net, conditional_fp32_ops=conditions, excluded_sym_names=["fc"])
inner = half.get_internals()
given = dict.fromkeys(inner.list_arguments(), np.float32)
dtypes = dict(zip(inner.list_outputs(), inner.infer_type(**given)[1], strict=True))
found = [dtypes[f"{name}_output"] for name in ("conv", "pool", "tanh", "sum", "fc")]
assert found == [np.float16] * 2 + [np.float32] * 3, found
narrowed = amp.convert_model(net, dict(weights), states, cast_optional_params=True)
assert [narrowed[1][name].dtype for name in ("fc_weight", "norm_gamma")] == [np.float16, np.float32]
assert_near(narrowed, 1e-5, 5e-3)

print(mx.base._LIB._name)
