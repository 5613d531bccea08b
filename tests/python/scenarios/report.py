"""Prints results as lines, for comparison between the two libraries."""

import copy
import pickle

import mxnet as mx
import numpy as np

MODULES = {"copy": copy, "mx": mx, "nd": mx.nd, "np": np, "pickle": pickle, "sym": mx.sym}
random = np.random.default_rng(0)


def spell(value):
    if isinstance(value, mx.nd.NDArray):
        numbers = value.asnumpy()
        return f"{numbers.dtype} {value.shape} {value.context} {numbers.ravel().tolist()}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.ravel().tolist()}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {spell(value[key])}' for key in sorted(value))}}}"
    return str(value)


def show(title, *values):
    print(title, *map(spell, values))


def lines_of(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


def show_each(expressions, **names):
    """Evaluates each line of the text."""
    for expression in lines_of(expressions):
        show(expression, eval(expression, MODULES | names))


def show_errors(statements, **names):
    """Runs each line of the text, which must fail, and shows the class of its error."""
    for statement in lines_of(statements):
        try:
            exec(statement, MODULES | names)
        except Exception as error:
            assert not isinstance(error, NameError | SyntaxError), statement
            show(statement, type(error).__name__)
        else:
            raise AssertionError(f"no error from {statement}")


def drawn(*shape, dtype="float32"):
    """Numbers from -1 to 1 that are the same on both libraries."""
    return mx.nd.array(random.uniform(-1, 1, shape), dtype=dtype)


class Drawn(mx.init.Initializer):
    def _init_weight(self, name, weight):
        weight[:] = random.uniform(-0.5, 0.5, weight.shape)
