"""Moxie, through its C ABI."""

from ctypes import byref, c_char_p
from pathlib import Path

from benchmarks.plan import SGD, Case, Run
from harness import MOXIE_LIBRARY
from harness.abi import Library, Module, Predictor

LIBRARY = Library(MOXIE_LIBRARY)


def version() -> str:
    text = c_char_p()
    LIBRARY.call("MoxieGetVersion", byref(text))
    return (text.value or b"").decode()


def prepare(case: Case, prefix: Path, settings: str) -> Run:
    if case.trains:
        return Module(LIBRARY, prefix, case.shape, SGD).step
    predictor = Predictor(LIBRARY, prefix, case.shape)
    return lambda data, _: predictor.predict(data)
