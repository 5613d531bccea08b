"""Executors, the checkers of mx.test_utils, and the kinds of Module."""

import logging
import tempfile
import warnings

import mxnet as mx
import numpy as np
from mxnet import nd, sym, test_utils
from report import Drawn, drawn, random, show, show_errors

warnings.simplefilter("ignore")
logging.disable()
scratch = tempfile.TemporaryDirectory()
prefix = f"{scratch.name}/model"
CPU, TWO = mx.cpu(), [mx.cpu(0), mx.cpu(1)]
a, b, data = sym.var("a"), sym.var("b"), sym.var("data")


def dense(x, units, name, **options):
    return sym.FullyConnected(x, num_hidden=units, name=name, **options)


def batch_of(inputs, labels=None, **options):
    return mx.io.DataBatch([drawn(*shape) for shape in inputs], labels, **options)


def started(module, inputs, labels=None, **options):
    module.bind(inputs, labels, **options)
    module.init_params(Drawn())
    if module.for_training:
        module.init_optimizer(optimizer_params={"learning_rate": 0.1, "momentum": 0.9})
    return module


def step(module, batch):
    module.forward_backward(batch)
    module.update()
    return module.get_outputs(), module.get_params()


classifier = sym.SoftmaxOutput(
    dense(sym.BatchNorm(dense(data, 3, "f"), name="n"), 2, "g"), name="softmax"
)
labels = nd.array([0, 1, 1, 0])

for request in ("write", "add", "null", {"a": "add"}, ["null", "write"]):
    gradients = [nd.ones(2), nd.ones(2)]
    executor = sym.Group([a * b, a, sym.BlockGrad(b)]).bind(
        CPU, [drawn(2), drawn(2)], gradients, request
    )
    for _ in range(2):
        executor.forward(is_train=True)
        if request != "null":
            executor.backward([drawn(2), drawn(2), drawn(2)])
    show("bind", request, executor.outputs, gradients)

executor = (a * a + a).bind(CPU, {"a": drawn(2), "extra": drawn(1)}, {"a": nd.zeros(2)})
executor.forward(True, a=np.array([1, 2]))
executor.backward(drawn(2))
show("by name", executor.output_dict, executor.grad_dict)
executor = a.simple_bind(CPU, a=(2,))
executor.forward(True, a=drawn(2))
executor.backward(drawn(2))
show("a variable alone", executor.outputs, executor.grad_arrays)
executor = (sym.ones((2, 1)) * 3).simple_bind(CPU)
show("no arguments", executor.forward(True), executor.backward(nd.ones((2, 1))))
executor = sym.cast(a + b, "float64").simple_bind(CPU, a=(2,), type_dict={"a": "int32"})
show("integers", executor.forward(True, a=nd.array([1, 2], dtype="int32")), executor.grad_arrays)
executor.backward(nd.array([3, 4], dtype="float64"))
show("their gradients", executor.grad_arrays)
shared = drawn(2)
executor = (a * b).bind(CPU, [shared, shared], [nd.zeros(2), nd.zeros(2)])
executor.forward(True)
executor.backward(executor.outputs)
show("one array twice", executor.grad_arrays)

executor = dense(data, 2, "f").simple_bind(CPU, data=(4, 3), grad_req="null")
executor.copy_params_from({"f_weight": drawn(2, 3), "f_bias": drawn(2), "data": drawn(4, 3)})
smaller = executor.reshape(data=(2, 3))
larger = executor.reshape(allow_up_sizing=True, data=(5, 3))
larger.arg_dict["data"][:] = 1
smaller.arg_dict["data"][:] = 2
larger.arg_dict["f_bias"][:] = 0
smaller.forward()
show("shared outputs", executor.outputs[0][:2])
show("reshaped", smaller.forward(), larger.forward(), executor.forward())
show_errors(
    """
    executor.reshape(data=(5, 3))
    executor.reshape(data=(2, 2))
    (a + b).bind(CPU, [nd.ones(2), nd.ones(3)])
    (a + b).bind(CPU, [nd.ones(2), nd.ones(2, dtype="int32")])
    classifier.bind(CPU, classifier.simple_bind(CPU, data=(2, 2)).arg_arrays)
    sym.random.normal(0, -1, (2,)).eval()[0].asnumpy()
    sym.take(a, b, mode="raise").eval(a=nd.ones(2), b=nd.array([5]))[0].asnumpy()
    """,
    **globals(),
)

layer = sym.tanh(dense(data, 2, "f"))
place = {"data": drawn(2, 3).asnumpy(), "f_weight": drawn(2, 3).asnumpy(), "f_bias": np.zeros(2)}
test_utils.check_numeric_gradient(layer, place, numeric_eps=1e-2, atol=1e-2)
test_utils.check_numeric_gradient(layer, place, grad_nodes={"data": "add"}, dtype=np.float64)
x = drawn(2, 2).asnumpy()
for dtype in (np.float16, np.float32, np.float64):
    options = {"dtype": dtype, "rtol": 1e-2, "atol": 1e-2}
    test_utils.check_symbolic_forward(a * a, [x], [x * x], **options)
    test_utils.check_symbolic_backward(a * a, [x], [x], [2 * x * x], grad_req="add", **options)
np.random.seed(0)
stack = sym.Pooling(
    sym.Convolution(data, kernel=(2, 2), num_filter=2), kernel=(2, 2), pool_type="avg"
)
contexts = [
    {"ctx": context, "data": (2, 2, 4, 4), "type_dict": {"data": dtype}}
    for context, dtype in zip(TWO, (np.float64, np.float32), strict=True)
]
show("consistent", test_utils.check_consistency(stack, contexts))
show("simple forward", test_utils.simple_forward(sym.relu(a), a=x))

for contexts, store in ((CPU, "local"), (TWO, "local"), (TWO, "device"), (TWO, None)):
    module = mx.mod.Module(classifier, context=contexts)
    module.bind([("data", (4, 2))], [("softmax_label", (4,))], inputs_need_grad=True)
    module.init_params(Drawn())
    module.init_optimizer(store, "adam", {"epsilon": 1e-2})
    show("module", store, step(module, batch_of([(4, 2)], [labels])), module.get_input_grads())
    show("another batch size", step(module, batch_of([(6, 2)], [nd.zeros(6)])))
    module.save_checkpoint(prefix, 1, save_optimizer_states=True)
    module = mx.mod.Module.load(prefix, 1, load_optimizer_states=True, context=contexts)
    module.bind([("data", (4, 2))], [("softmax_label", (4,))])
    module.init_optimizer(store, "adam", {"epsilon": 1e-2})
    show("loaded", step(module, batch_of([(4, 2)], [labels])))
    module.reshape([("data", (2, 2))], [("softmax_label", (2,))])
    module.forward(batch_of([(2, 2)]), is_train=False)
    show("reshaped", module.get_outputs(merge_multi_context=False))

module = mx.mod.Module(
    classifier, fixed_param_names=["f_weight"], context=TWO, work_load_list=[1, 3]
)
started(module, [("data", (8, 2))], [("softmax_label", (8,))], grad_req="add")
show("fixed and added", [step(module, batch_of([(8, 2)], [nd.ones(8)])) for _ in range(2)])
borrower = mx.mod.Module(classifier, context=TWO)
borrower.bind([("data", (2, 2))], for_training=False, shared_module=module)
borrower.forward(batch_of([(2, 2)]))
show("shared", borrower.get_outputs())

module = mx.mod.Module(
    sym.Group([data * 2 + a, a + 1]), label_names=None, state_names=["a"], context=TWO
)
started(module, [mx.io.DataDesc("data", (2, 3), "float16")], for_training=False)
module.set_states(value=1)
for _ in range(2):
    module.forward(mx.io.DataBatch([nd.ones((2, 3), dtype="float16")]))
    module.set_states(module.get_outputs(merge_multi_context=False)[1:])
show("states", module.get_outputs(), module.get_states(merge_multi_context=False))

time_first = sym.relu(data, attr={"__layout__": "TNC"})
module = mx.mod.Module(time_first, label_names=None, context=TWO)
module.bind([mx.io.DataDesc("data", (3, 2, 1), layout="TNC")], inputs_need_grad=True)
module.init_params()
module.forward(batch_of([(3, 2, 1)]))
module.backward([drawn(3, 2, 1)])
show("time first", module.get_outputs(merge_multi_context=False), module.get_input_grads())

examples = mx.io.NDArrayIter(drawn(10, 2), nd.array(random.integers(2, size=10)), 4)
chain = mx.mod.SequentialModule()
chain.add(mx.mod.Module(dense(data, 2, "before"), label_names=None))
chain.add(mx.mod.Module(classifier), take_labels=True, auto_wiring=True)
chain.fit(examples, initializer=Drawn(), num_epoch=2)
show(
    "sequential", chain.get_params(), chain.predict(examples), chain.score(examples, ["acc", "ce"])
)

for contexts in (CPU, TWO):
    model = mx.model.FeedForward(classifier, contexts, 2, initializer=Drawn(), learning_rate=0.1)
    model.fit(examples, eval_data=examples)
    model.save(prefix)
    model = mx.model.FeedForward.load(prefix, 2)
    show("feed-forward", model.predict(examples), model.score(examples))


def language_model(steps):
    cell = mx.rnn.GRUCell(2)
    words = sym.Embedding(data, input_dim=4, output_dim=2, name="words")
    outputs, _ = cell.unroll(steps, words, merge_outputs=True)
    scores = dense(outputs.reshape((-1, 2)), 4, "scores")
    loss = sym.SoftmaxOutput(scores, sym.var("softmax_label").reshape((-1,)), name="softmax")
    return loss, ["data"], ["softmax_label"]


def sentences(steps):
    words = nd.array(random.integers(4, size=(2, steps)))
    shapes = {
        "provide_data": [("data", words.shape)],
        "provide_label": [("softmax_label", words.shape)],
    }
    return mx.io.DataBatch([words], [words], bucket_key=steps, **shapes)


for contexts, request in ((CPU, "write"), (TWO, "add")):
    buckets = mx.mod.BucketingModule(language_model, 3, context=contexts)
    started(buckets, sentences(3).provide_data, sentences(3).provide_label, grad_req=request)
    for steps in (2, 3, 4, 2):
        show("bucket", steps, step(buckets, sentences(steps)))
    sizes = [buckets._buckets[key]._total_exec_bytes for key in (2, 3)]
    show("a smaller bucket takes no more memory", sizes[0] <= sizes[1])
    buckets.save_checkpoint(prefix, 0)
scratch.cleanup()
