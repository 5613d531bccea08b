"""What the tests ask of a library. Each library has a process of its own, which imports this."""

import os
import random
import signal
import time
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_float, c_int, c_int64, c_uint64, c_void_p
from ctypes import string_at as bytes_at
from types import SimpleNamespace

import mxnet as mx
import numpy as np
from mxnet.gluon.data import DataLoader, vision

from harness.abi import c_array, c_strings


def call(name, *arguments):
    mx.base.check_call(getattr(mx.base._LIB, name)(*arguments))


def library_path():
    return mx.base._LIB._name


def pairs(options):
    return c_int64(len(options)), c_strings(options), c_strings(options.values())


def strings(name, *arguments):
    count, texts = c_int64(), POINTER(c_char_p)()
    call(name, *arguments, byref(count), byref(texts))
    return [text.decode() for text in texts[: count.value]]


def take(iterator):
    """The rest of a pass."""
    batches = [(b.data[0].asnumpy(), b.label[0].asnumpy(), b.index, [b.pad]) for b in iterator]
    columns = map(np.concatenate, zip(*batches, strict=True))
    return SimpleNamespace(**dict(zip(("data", "labels", "ids", "pads"), columns, strict=True)))


def passes(count, kind="ImageRecordIter", threads=2, **attributes):
    call("MXSetNumOMPThreads", threads)
    iterator = getattr(mx.io.io, kind)(verbose=False, **attributes)
    results = [take(iterator)]
    while len(results) < count:
        iterator.reset()
        results.append(take(iterator))
    return results


def read(kind="ImageRecordIter", **attributes):
    return passes(1, kind, **attributes)[0]


def read_with_notes(kind="ImageRecordIter", **attributes):
    iterator = getattr(mx.io.io, kind)(**attributes)
    batch_count, skipped = c_int64(), c_int64()
    call("MoxieDataIterGetBatchCount", iterator.handle, byref(batch_count))
    result = take(iterator)
    iterator.reset()
    take(iterator)
    result.messages = strings("MoxieDataIterGetSkipped", iterator.handle, byref(skipped))
    result.class_names = strings("MoxieDataIterGetClassNames", iterator.handle)
    result.batch_count, result.skipped = batch_count.value, skipped.value
    return result


def follow(steps, pause=0, **attributes):
    """For each "n" of the steps the next batch, or None; "r" resets."""
    iterator = mx.io.ImageRecordIter(**attributes)
    seen = []
    for step in steps:
        time.sleep(pause)
        if step == "r":
            iterator.reset()
        else:
            batch = next(iterator, None)
            seen.append(
                batch and (batch.index.tolist(), batch.pad, batch.data[0].asnumpy().tolist())
            )
    return seen


def resume(prefix, done, **attributes):
    """The rest of the second pass: from an iterator, and from a new one at its saved position."""
    first, second = (mx.io.ImageRecordIter(**attributes) for _ in range(2))
    first.reset()
    for _ in range(done):
        first.next()
    module, optimizer, nothing = c_void_p(), c_void_p(), (c_int64(0), None)
    network = mx.sym.relu(mx.sym.var("data"))
    inputs = c_int64(1), c_strings(["data"]), *nothing, *nothing
    call("MoxieModuleCreate", network.handle, *inputs, *pairs({}), byref(module))
    call("MoxieOptimizerCreate", b"sgd", *pairs({}), byref(optimizer))
    call("MoxieModuleSetOptimizer", module, optimizer)
    files = bytes(prefix), c_int64(0)
    call("MoxieModuleSaveTraining", module, first.handle, *files)
    progress = byref(c_int64()), byref(c_int64())
    call("MoxieModuleResumeTraining", module, second.handle, *files, *progress)
    second.first_batch = None
    return take(first), take(second)


def read_across_fork(**attributes):
    """Whether a child that is forked during prefetching reads the same pass as its parent."""
    iterator = mx.io.ImageRecordIter(**attributes)
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(100)
            os.write(writer, take(iterator).data.sum(dtype=float).tobytes())
        finally:
            os._exit(0)
    os.close(writer)
    total = take(iterator).data.sum(dtype=float).tobytes()
    os.waitpid(child, 0)
    return os.read(reader, 8) == total


def bytes_left_by_freeing(**attributes):
    before, after = c_int64(), c_int64()
    call("MoxieGetLiveBytes", byref(before))
    for _ in range(10):
        mx.io.ImageRecordIter(**attributes)
    mx.nd.waitall()
    call("MoxieGetLiveBytes", byref(after))
    return after.value - before.value


def write_raw(path, records):
    writer = mx.recordio.MXIndexedRecordIO(str(path.with_suffix(".idx")), str(path), "w")
    for key, record in enumerate(records):
        writer.write_idx(key, record)
    writer.close()


def read_raw(path, keys=None):
    if keys is None:
        return list(iter(mx.recordio.MXRecordIO(str(path), "r").read, None))
    reader = mx.recordio.MXIndexedRecordIO(str(path.with_suffix(".idx")), str(path), "r")
    return [reader.read_idx(key) for key in keys]


def unpack(path, keys=None):
    records = map(mx.recordio.unpack, read_raw(path, keys))
    return [(header.id, np.ravel(header.label).tolist(), image) for header, image in records]


def decode(data, **options):
    buffer = mx.nd.array(np.frombuffer(data, np.uint8), dtype=np.uint8)
    return mx.nd._internal._cvimdecode(buffer, **options).asnumpy()


def outcomes_of_decoding(files):
    def outcome(data):
        try:
            return decode(data).shape
        except mx.MXNetError as error:
            return str(error)

    return [outcome(data) for data in files]


def imread(path, **options):
    return mx.image.imread(str(path), **options).asnumpy()


def encode(pixels, **options):
    array, size, data = mx.nd.array(pixels, dtype=pixels.dtype), c_int64(), c_void_p()
    call("MoxieImageEncode", array.handle, *pairs(options), byref(size), byref(data))
    return bytes_at(data, size.value)


def load(path):
    return {name: array.asnumpy() for name, array in mx.nd.load(str(path)).items()}


@contextmanager
def image_list(source):
    """Of a folder, a .lst file, or a dictionary from paths to labels."""
    handle = c_void_p()
    if isinstance(source, dict):
        counts = c_array(c_int64, [len(labels) for labels in source.values()])
        labels = c_array(c_float, [x for labels in source.values() for x in labels])
        entries = c_int64(len(source)), c_strings(source), None, counts, labels
        call("MoxieImageListCreate", None, *entries, c_int64(0), None, byref(handle))
    elif source.suffix == ".lst":
        call("MoxieImageListLoad", bytes(source), None, byref(handle))
    else:
        call("MoxieImageListFromFolder", bytes(source), byref(handle))
    try:
        yield handle
    finally:
        call("MoxieImageListFree", handle)


def entries(source):
    size, id_, path, count, labels = (
        c_int64(),
        c_uint64(),
        c_char_p(),
        c_int64(),
        POINTER(c_float)(),
    )
    found = []
    with image_list(source) as handle:
        call("MoxieImageListGetSize", handle, byref(size))
        for i in range(size.value):
            call(
                "MoxieImageListGetEntry",
                handle,
                c_int64(i),
                *map(byref, (id_, path, count, labels)),
            )
            found.append((id_.value, labels[: count.value], path.value.decode()))
        return found, strings("MoxieImageListGetClassNames", handle)


def save_list(source, path):
    with image_list(source) as handle:
        call("MoxieImageListSave", handle, bytes(path))


def read_list(source, **options):
    iterator = c_void_p()
    with image_list(source) as handle:
        call("MoxieImageIteratorCreate", handle, *pairs(options), byref(iterator))
    return take(mx.io.MXDataIter(iterator))


def pack(source, prefix, answer=0, **options):
    """How many were packed, the messages about the others, and what the callback was told."""
    reports, packed = [], c_int64()

    @CFUNCTYPE(c_int, c_void_p, c_int64, c_int64)
    def progress(_, done, total):
        reports.append((done, total))
        return answer

    with image_list(source) as handle:
        arguments = handle, bytes(prefix), *pairs(options), progress, None, byref(packed)
        skipped = strings("MoxieImageListPack", *arguments)
    return packed.value, skipped, reports


def use_python_loaders(folder, records, boxes):
    """What mx.image and Gluon make of a folder, its records, and records with boxes."""

    def first_batch(kind, path, **options):
        random.seed(1)
        np.random.seed(1)
        files = {"path_imgrec": str(path), "path_imgidx": str(path.with_suffix(".idx"))}
        batch = kind(batch_size=3, data_shape=(3, 16, 20), **files, **options).next()
        return batch.data[0], batch.label[0]

    jitter = {"rand_mirror": True, "brightness": 0.2, "contrast": 0.2, "saturation": 0.2}
    jitter |= {"hue": 0.1, "pca_noise": 0.1, "shuffle": True, "inter_method": 1}
    moves = {"rand_crop": 1, "rand_pad": 1, "rand_mirror": True, "inter_method": 1}
    to_tensor = vision.transforms.ToTensor()
    results = {
        "ImageIter": first_batch(mx.image.ImageIter, records, resize=24, inter_method=1),
        "augmented": first_batch(mx.image.ImageIter, records, rand_crop=True, **jitter),
        "ImageDetIter": first_batch(mx.image.ImageDetIter, boxes, **moves),
        "ImageFolderDataset": vision.ImageFolderDataset(str(folder))[4],
        "grey": vision.ImageFolderDataset(str(folder), flag=0)[1],
        "ImageRecordDataset": next(
            iter(DataLoader(vision.ImageRecordDataset(str(records)).transform_first(to_tensor), 4))
        ),
    }
    return {
        name: [x.asnumpy() if hasattr(x, "asnumpy") else np.asarray(x) for x in pair]
        for name, pair in results.items()
    }


def attribute_types(kind):
    count, creators = mx.base.mx_uint(), POINTER(c_void_p)()
    call("MXListDataIters", byref(count), byref(creators))
    for creator in creators[: count.value]:
        name, doc, size = c_char_p(), c_char_p(), mx.base.mx_uint()
        columns = [POINTER(c_char_p)() for _ in range(3)]
        call("MXDataIterGetIterInfo", c_void_p(creator), *map(byref, (name, doc, size, *columns)))
        if name.value.decode() == kind:
            return {columns[0][i].decode(): columns[1][i].decode() for i in range(size.value)}
    raise KeyError(kind)
