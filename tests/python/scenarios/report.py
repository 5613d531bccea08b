"""Prints results as lines, for comparison between the two libraries."""

import mxnet as mx


def spell(value):
    if isinstance(value, mx.nd.NDArray):
        numbers = value.asnumpy()
        return f"{numbers.dtype} {value.shape} {value.context} {numbers.ravel().tolist()}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    return str(value)


def show(title, *values):
    print(title, *map(spell, values))


def show_each(expressions, **names):
    """Evaluates each line of the text."""
    for expression in expressions.strip().splitlines():
        show(expression.strip(), eval(expression.strip(), names))
