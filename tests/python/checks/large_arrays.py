"""Sizes and indices past 2**31. At most two arrays of 2 GiB exist at a time."""

import mxnet as mx
import numpy as np
from mxnet import nd, sym

LARGE = 2**31 + 8


def inferred(symbol, shape):
    return symbol.infer_shape(x=shape)[1][0]


x = sym.var("x")
assert inferred(sym.concat(x, x, dim=0), (LARGE, 3)) == (2 * LARGE, 3)
assert inferred(sym.tile(x, reps=(4,)), (LARGE,)) == (4 * LARGE,)
assert inferred(sym.repeat(x, repeats=LARGE), (2,)) == (2 * LARGE,)
assert inferred(sym.reshape(x, (-1,)), (2**20, 2**13)) == (2**33,)
assert inferred(sym.flatten(x), (2, 2**20, 2**13)) == (2, 2**33)
assert inferred(sym.broadcast_to(x, (LARGE, 2)), (1, 2)) == (LARGE, 2)
assert inferred(sym.slice_axis(x, axis=0, begin=LARGE - 3, end=None), (LARGE,)) == (3,)
assert inferred(sym.slice(x, begin=(1,), end=(LARGE,)), (2 * LARGE,)) == (LARGE - 1,)
assert inferred(sym.split(x, 2, axis=0), (2 * LARGE,)) == (LARGE,)
assert inferred(sym.dot(x, sym.ones((2, 3))), (LARGE, 2)) == (LARGE, 3)
assert inferred(sym.topk(x, k=LARGE - 1, dtype="int64"), (LARGE,)) == (LARGE - 1,)

ends = nd.array(np.array([0, LARGE - 2, LARGE - 1]), dtype="int64")
array = nd.ones(LARGE, dtype="uint8")
array[LARGE - 1] = 7
assert array.size == nd.size_array(array).asscalar() == LARGE
assert array[LARGE - 3 :].asnumpy().tolist() == [1, 1, 7]
assert nd.take(array, ends).asnumpy().tolist() == [1, 1, 7]
assert nd.take(array + 2, ends).asnumpy().tolist() == [3, 3, 9]
assert array.reshape(8, -1).max(axis=1).asnumpy().tolist() == [1] * 7 + [7]

print(mx.base._LIB._name)
