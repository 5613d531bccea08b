"""Key-value stores."""

import ctypes
import itertools
import threading

import mxnet as mx
from mxnet import nd
from report import show


def on_devices(*numbers):
    return [nd.full(2, number, mx.cpu(i)) for i, number in enumerate(numbers)]


def pulled(store, key):
    arrays = [*on_devices(0, 0), nd.zeros(2, dtype="float16")]
    store.pull(key, arrays)
    return arrays


def add_twice(key, total, stored):
    show("update", key, total.asnumpy(), threading.current_thread().name)
    stored += 2 * total


for kind, (a, b, c) in itertools.product(["local", "device"], [(3, 5, 7), "abc"]):
    store = mx.kv.create(kind)
    show("store", store.type, store.rank, store.num_workers)
    first = on_devices(1, 2)
    store.init([a, b], first)
    first[0] += 10
    show("init", pulled(store, a), pulled(store, b))

    store.push([a, b], [on_devices(1, 2, 3), on_devices(4)])
    show("push", pulled(store, a), pulled(store, b))

    arrays = on_devices(0, 0)
    store.broadcast(c, nd.array([8, 9]), arrays)
    show("broadcast", arrays)
    store.pushpull(c, arrays)
    show("pushpull", arrays)

    store._set_updater(add_twice)
    store.push([b, a, b], on_devices(1, 2, 3))
    show("updater", pulled(store, a), pulled(store, b))

    store.set_optimizer(mx.optimizer.SGD(learning_rate=0.1, momentum=0.9))
    for _ in range(2):
        store.pushpull(b, on_devices(1, 2), arrays)
    show("optimizer", arrays)
    store._barrier()

show("older name", mx.kv.create("local_allreduce_cpu").type)


# Perl has string keys and an updater for integers.
@ctypes.CFUNCTYPE(None, ctypes.c_int, *[ctypes.c_void_p] * 3)
def by_number(key, total, stored, _):
    show(
        "number", key, *(nd.NDArray(ctypes.c_void_p(array)).asnumpy() for array in (total, stored))
    )


store = mx.kv.create()
store.init(["z", "y"], on_devices(1, 2))
mx.base.check_call(mx.base._LIB.MXKVStoreSetUpdater(store.handle, by_number, None))
store.push("y", on_devices(3, 4))


# Deep Java Library has only an updater for strings.
@ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_void_p] * 3)
def by_name(key, total, stored, _):
    show("name", key, *(nd.NDArray(ctypes.c_void_p(array)).asnumpy() for array in (total, stored)))


mx.base.check_call(mx.base._LIB.MXKVStoreSetUpdaterEx(store.handle, None, by_name, None))
store.push("z", on_devices(5))
