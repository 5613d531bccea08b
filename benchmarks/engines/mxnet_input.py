"""The iterators of MXNet's Python package, on its own library or on Moxie's."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mxnet as mx

from benchmarks.plan import CORES, InputCase


def open_iterator(case: InputCase, folder: Path, settings: str) -> Any:
    shape = {"batch_size": case.batch_shape[0], "data_shape": case.batch_shape[1:]}
    if settings == "CSVIter":
        return mx.io.CSVIter(data_csv=folder / "data.csv", **shape)
    options = {"shuffle": True, "rand_crop": True, "rand_mirror": True, **shape}
    if settings == "folder":
        return mx.io.io.ImageFolderIter(path_root=folder / "images", resize=-1, **options)
    return mx.io.ImageRecordIter(
        path_imgrec=folder / "data.rec",
        path_imgidx=folder / "data.idx",
        preprocess_threads=CORES,
        ctx="cpu" if "ctx=cpu" in settings else "gpu",
        **options,
    )


def prepare(case: InputCase, folder: Path, settings: str) -> Callable[[], Iterator[Any]]:
    iterator = open_iterator(case, folder, settings)
    for _ in iterator:  # After a reset within a pass, MXNet's CSVIter may repeat rows.
        pass

    def one_pass() -> Iterator[Any]:
        iterator.reset()
        for batch in iterator:
            batch.data[0].wait_to_read()
            yield batch.data[0]
        mx.nd.waitall()

    return one_pass


def to_numpy(batch: Any) -> Any:
    return batch.asnumpy()
