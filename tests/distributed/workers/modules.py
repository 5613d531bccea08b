"""Trains the checkpoint `net` through the C ABI. The argument names the job."""

import sys
from ctypes import CFUNCTYPE, byref, c_int, c_int64, c_void_p
from pathlib import Path

import numpy as np

from harness import MOXIE_LIBRARY
from harness.abi import EMPTY_LIST, Library, Module, c_list, c_strings
from harness.jobs import Store

CALLBACK = CFUNCTYPE(c_int, c_void_p, c_int64, c_int64)

library = Library(MOXIE_LIBRARY)
data, labels = np.load("data.npy"), np.load("labels.npy")


def module_on(store, rows):
    options = {"learning_rate": 0.05, "momentum": 0.9, "wd": 0.01}
    module = Module(library, Path("net"), (rows, *data.shape[1:]), options)
    library.call("MoxieModuleSetKVStore", module.handle, store.handle)
    return module


def iterator_over(rows):
    options = {"batch_size": 4, "shuffle": True}
    pairs = c_int64(len(options)), c_strings(options), c_strings(options.values())
    arrays = *c_list(library.array(data[rows])), *c_list(library.array(labels[rows]))
    return library.create("MoxieArrayIteratorCreate", *arrays, *pairs)


def fit(module, iterator, begin, end, after_batch=None):
    epochs = c_int64(begin), c_int64(end)
    library.call(
        "MoxieModuleFit", module.handle, iterator, *EMPTY_LIST, *epochs, after_batch, None, None
    )


def steps():
    """Batches of 12 rows, of which the workers have unequal shares."""
    store = Store(library, "dist_sync")
    own = np.split(np.arange(12), [2, 7][: store.workers - 1])[store.rank]
    for way in ("step", "step_in_parts"):
        module = module_on(store, len(own))
        for first in range(0, 48, 12):
            getattr(module, way)(data[first + own], labels[first + own])
        module.save(Path(f"{way}-{store.rank}-of-{store.workers}"))


def buckets():
    """The workers take turns with two networks on the same parameters."""
    store = Store(library, "dist_sync")
    module = module_on(store, 4)
    rest = c_int64(0), None, None, None
    module.handle = library.create("MoxieModuleCreateBucketing", module.handle, *rest)
    other = Path("net-symbol.json").read_bytes().replace(b'"tanh"', b'"sin"')
    symbol = library.create("MXSymbolCreateFromJSON", other)
    library.call("MoxieModuleAddBucket", module.handle, c_int64(1), symbol)
    for step in range(3):
        library.call("MoxieModuleSelectBucket", module.handle, c_int64((step + store.rank) % 2))
        module.step(data[step::12], labels[step::12])
    module.save(Path(f"buckets-{store.rank}"))


def unequal_epochs(kind):
    store = Store(library, kind)
    module = module_on(store, 4)
    fit(module, iterator_over(slice(12 + 4 * store.rank)), 0, 2 + 20 * store.rank)
    module.save(Path(f"unequal-{store.rank}"))


def resuming():
    """Each worker has its own seed, order of rows and residuals."""
    store = Store(library, "dist_sync", type="2bit", threshold=0.25)
    library.call("MXRandomSeed", store.rank)
    module, iterator = module_on(store, 4), iterator_over(slice(store.rank, 47, 2))
    checkpoint = module.handle, iterator, b"saved", c_int64(1)

    @CALLBACK
    def save(_, epoch, batches):
        if (epoch, batches) == (1, 2):
            library.call("MoxieModuleSaveTraining", *checkpoint)
        return 0

    begin, resumes = c_int64(), Path("saved-0001.params").exists()
    if resumes:
        library.call("MoxieModuleResumeTraining", *checkpoint, byref(begin), byref(c_int64()))
    fit(module, iterator, begin.value, 3, save)
    module.save(Path(f"{'resumed' if resumes else 'whole'}-{store.rank}"))


globals()[sys.argv[1]](*sys.argv[2:])
