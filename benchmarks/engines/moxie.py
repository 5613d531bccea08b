"""Moxie, through its C ABI."""

import json
import os
from ctypes import byref, c_char_p
from pathlib import Path

from benchmarks.plan import CHECKED_ROWS, SGD, Case, Run
from harness import MOXIE_LIBRARY
from harness.abi import Library, Module, Predictor, c_data

LIBRARY = Library(MOXIE_LIBRARY)


def version() -> str:
    text = c_char_p()
    LIBRARY.call("MoxieGetVersion", byref(text))
    return (text.value or b"").decode()


def flops(case: Case, prefix: Path) -> float:
    """By the layers' definitions, with a backward pass as twice a forward one."""
    symbol = LIBRARY.create("MXSymbolCreateFromFile", os.fsencode(f"{prefix}-symbol.json"))
    text = c_char_p()
    LIBRARY.call("MoxieSymbolSummarize", symbol, *c_data(case.shape), byref(text))
    return float(json.loads(text.value or b"")["flops"]) * (3 if case.trains else 1)


def prepare(case: Case, prefix: Path, settings: str) -> Run:
    if case.trains:
        return Module(LIBRARY, prefix, case.shape, SGD, rows=CHECKED_ROWS).step
    predictor = Predictor(LIBRARY, prefix, case.shape)
    return lambda data, _: predictor.predict(data)
