"""Arrays at their edges: dtypes, files, scalars, empty arrays and errors."""

import tempfile
import threading
from pathlib import Path

import mxnet as mx
from mxnet import nd
from report import show, show_each, show_errors

DTYPES = ["float32", "float64", "float16", "uint8", "int8", "int32", "int64", "bool"]
scratch = tempfile.TemporaryDirectory()
path = Path(scratch.name, "arrays")


def saved(arrays):
    nd.save(str(path), arrays)
    return path.read_bytes()


def reloaded(arrays):
    return nd.load_frombuffer(saved(arrays)), nd.load(str(path))


def assigned(array, key, value):
    array = array.copy()
    array[key] = value
    return array


x = nd.arange(24).reshape(2, 3, 4)
v = nd.array([3, 1, 2])
typed = [nd.array([0, 1, 100], dtype=dtype) for dtype in DTYPES]
numbers = typed[:-1]

VALUES = """
    [[array.astype(dtype) for dtype in DTYPES] for array in typed]
    [array.copyto(nd.zeros(3, dtype="float64")) for array in numbers], v.copyto(mx.cpu(1))
    [(t + 1, t * t, t / 2, t % 7, t > 1, -t, t.sum(), t.max(), t[::-1], t[1]) for t in numbers]
    [assigned(t, 1, 5) for t in typed], [assigned(t, slice(None), 1) for t in typed]
    [assigned(t, slice(0, 3, 2), v[:2]) for t in numbers], [assigned(t, [0, 2], 9) for t in numbers]
    [(nd.zeros(1, dtype=d), nd.ones(1, dtype=d), nd.full(1, 3, dtype=d)) for d in DTYPES]
    reloaded(typed), reloaded({"b": v, "": x}), reloaded(v), reloaded([]), reloaded({})
    saved({"name": v, "view": x[1, 1:]}).hex(), v.__getstate__()["handle"].hex()
    pickle.loads(pickle.dumps(typed)), copy.deepcopy(x[1]), copy.copy(v)
    pickle.loads(pickle.dumps(v.as_in_context(mx.cpu(2)))), reloaded(v.as_in_context(mx.cpu(2)))
    v.as_in_context(mx.cpu_pinned()), nd.ones(2, mx.cpu_pinned(1))
    repr(v), str(x[0]).split(), bool(v[0]), [row.shape for row in x], v[1].asscalar(), v.T
    x.reshape(-1, 0, reverse=True), x.reshape(-4, 1, 2, -2).shape, x.reshape(shape=(0, -3)).shape
    x.reshape_like(nd.zeros((4, 6))).shape, x.expand_dims(-1, inplace=True).shape
    x.flatten(inplace=True).shape, x[:1].squeeze(0, inplace=True).shape
    x[np.int64(1)], x[np.int32(0) : np.int64(1)], x[v[1:2]], x[:, v - 1], x[(1,)], x[()].shape
    x[-2, -3, -4], x[:, :, 5:-9:-2], x[[-1], [-2]], x[..., None, 0], x[None, ..., None].shape
    x[nd.array([[0, 1]]), 1:, nd.array([[3], [0]])], x[(0, 1), (1, 2)], x[1:, [0], None]
    assigned(x, (0, slice(None), None), v.reshape(3, 1, 1)), assigned(x, ..., [1, 2, 3, 4])
    assigned(x, (slice(None), 1), np.ones((1, 1, 2, 4))), assigned(x, (), 1), assigned(x, -1, x[0])
    assigned(x, slice(1, 1), 5), assigned(v, slice(None), v[::-1])
    x.slice_assign_scalar(1, (0, 0, 0), (1, 2, 2), (1, 1, 1)).sum()
    x.broadcast_axes(axis=(), size=()).shape, v.reshape(1, 3).broadcast_like(nd.zeros((2, 3)))
    nd.choose_element_0index(x[0], v), nd.fill_element_0index(x[0], -v, v)
    nd._internal._set_value(2.5, out=nd.zeros(2)), nd._internal._copyto(v, out=nd.zeros(3))
    nd.relu(v, unheard_of=1), nd.broadcast_maximum(v, -v, axis=1)
    nd.true_divide(v, 2), nd.modulo(-v, 2), nd.power(2, v), nd.equal(1, v), nd.add(1, 2)
    nd.arange(5, step=2), nd.arange(3, 0, -1, dtype="int32"), nd.linspace(1, 2, 2, endpoint=False)
    nd.histogram(v, 2, (0, 4)), nd.histogram(v, nd.array([0, 2, 5])), nd.unravel_index(v, (2, 2))
    nd.contrib.isnan(v / 0 * 0), nd.contrib.isinf(v / 0), nd.contrib.isfinite(v)
    nd.array(2), nd.array([]).shape, nd.array([[]]).shape
    nd.empty(()).shape, nd.array(np.zeros((0, 2))).asnumpy()
    nd.NDArray(mx.nd.ndarray._new_empty_handle()).shape, v.tostype("default"), v.grad
    nd.zeros((1,) * 8).shape, nd.ones((1,) * 8) + 1, nd.array([2**40], dtype="int64") + 1
    nd.full(1, 2**24 + 1, dtype="int32"), assigned(typed[6], 0, 2**40 + 1), nd.full(1, np.inf)
    v.astype("float32", copy=False) is v, v._fresh_grad, v.detach(), v.writable
    mx.test_utils.same_array(v, v.reshape(3)), mx.test_utils.same_array(v, v.copy())
    mx.context.num_gpus(), mx.cpu().empty_cache(), mx.test_utils.list_gpus()
    sorted(mx.runtime.Features()), mx.runtime.Features().is_enabled("cuda")
"""
NUMPY_SHAPES = """
    nd.array(2), nd.zeros(()), nd.ones((2, 0)), nd.full((), 3) + 1, nd.zeros((0, 3)).sum(axis=0)
    reloaded([nd.array(2), nd.zeros((2, 0, 3)), v]), saved([nd.array(2), nd.zeros((0,))]).hex()
    pickle.loads(pickle.dumps([nd.array(2), nd.zeros((0, 1))]))
    nd.concat(nd.zeros((0, 4)), x[0], dim=0), nd.array(2).reshape(1, 1), v[1], v.sum(), v[1:1]
    nd.ones((0, 2)).T, nd.ones((2, 0)).astype("int32"), assigned(nd.array(2), (), 3), x[0, 0, 0]
    nd.NDArray(mx.nd.ndarray._new_empty_handle()).shape, nd.array(2).asscalar()
"""
ERRORS = """
    x[2]
    x[-3]
    x[0, 3]
    x[0, 0, 0, 0]
    x[::0]
    x[:, 2:1].asnumpy()
    x[[0, 2]].asnumpy()
    x[0, [7]].asnumpy()
    x[0] = v
    x.reshape(5, 5)
    x.reshape(-1, -1)
    x.reshape(0, 0, 0, 0)
    x + v
    v + typed[1]
    v.copyto(x)
    v.asscalar()
    bool(v)
    x.sum(axis=3)
    x.expand_dims(5)
    x.squeeze(0)
    v.broadcast_to((2, 2))
    nd.relu(v, out=x)
    nd.relu(v, out=typed[1])
    nd.dot(v, x).asnumpy()
    nd.ones(2, mx.gpu()).asnumpy()
    nd.take(v, nd.array([5]), mode="raise").asnumpy()
    nd.random.normal(0, -1, (2,)).asnumpy()
    nd.load(str(path) + "absent")
    nd.load_frombuffer(saved(x)[:-9])
    nd.load_frombuffer(b"")
    mx.runtime.Features().is_enabled("absent")
    mx.context.gpu_memory_info()
"""
show_each(VALUES, **globals())
show_errors(ERRORS, **globals())
legacy_file = saved(v)
with mx.np_shape():
    show_each(NUMPY_SHAPES, **globals())
    numpy_file = saved(v)
    other = threading.Thread(target=lambda: show("another thread", mx.is_np_shape()))
    other.start()
    other.join()
    show_errors("nd.load_frombuffer(legacy_file)", **globals())
show_errors("nd.load_frombuffer(numpy_file)", **globals())

with mx.engine.bulk(4):
    total = nd.zeros(2)
    for _ in range(9):
        total += 1
show("bulk", total)
scratch.cleanup()
