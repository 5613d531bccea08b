"""The shards of an iterator, side by side, are the batches of one with all their rows."""

import io
import itertools
from ctypes import c_int64

import mxnet as mx
import numpy as np
from PIL import Image


def shard(iterator, index, count):
    status = mx.base._LIB.MoxieDataIterShard(iterator.handle, c_int64(index), c_int64(count))
    mx.base.check_call(status)
    return iterator


def passes(iterator):
    """Three lists of (rows, padding)."""
    result = []
    for _ in range(3):
        iterator.reset()
        result.append([(batch.data[0].asnumpy(), batch.pad) for batch in iterator])
    return result


def table(size, **options):
    return mx.io.CSVIter(data_csv="rows.csv", data_shape=(1,), batch_size=size, **options)


def images(size, **options):
    options |= {"data_shape": (3, 6, 6), "rand_crop": True, "rand_mirror": True}
    return mx.io.ImageRecordIter(path_imgrec="images.rec", batch_size=size, **options)


ROWS = 13
np.savetxt("rows.csv", np.arange(ROWS))
records = mx.recordio.MXRecordIO("images.rec", "w")
for pixels in np.random.default_rng(0).integers(256, size=(ROWS, 8, 8, 3), dtype=np.uint8):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    records.write(mx.recordio.pack(mx.recordio.IRHeader(0, 0, 0, 0), file.getvalue()))
records.close()

for make, shuffle, round_batch, (size, count) in itertools.product(
    (table, images), (False, True), (False, True), [(1, 2), (2, 3), (3, 2), (3, 4), (1, 13)]
):
    options = {"shuffle": shuffle, "round_batch": round_batch, "seed": 1}
    shards = [passes(shard(make(size, **options), index, count)) for index in range(count)]
    for whole, *parts in zip(passes(make(size * count, **options)), *shards, strict=True):
        for (rows, padding), *batches in zip(whole, *parts, strict=True):
            np.testing.assert_equal(np.concatenate([own for own, _ in batches]), rows)
            assert sum(own for _, own in batches) == padding

iterator = table(ROWS)
try:
    shard(iterator, 2, 2)
except ValueError as error:
    print(error)
np.testing.assert_equal(passes(iterator)[0][0][0].ravel(), np.arange(ROWS))
