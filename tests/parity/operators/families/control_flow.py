"""Loops and conditions, as the Python package builds them."""

from functools import partial

import numpy as np

from operators import Case, cases

ATTRIBUTES = (
    "num_args num_outputs num_out_data in_state_locs in_data_locs remain_locs max_iterations "
    "cond_input_locs func_input_locs func_var_locs then_input_locs else_input_locs"
)
BUILT = dict.fromkeys(ATTRIBUTES.split(), "they follow from the subgraphs")


def recurrence(sym, data, state, weight, *others):
    def step(rows, states):
        new = sym.tanh(sym.add_n(*rows) * weight + states[0])
        return [new * 2, *rows[1:]], [new]

    outputs, states = sym.contrib.foreach(step, [data, *others], [state], name="op")
    return sym.Group([*outputs, *states])


@cases("_foreach", fixed=BUILT)
def foreach(draw):
    row, dtype = draw.shape(1, 2), draw.dtype(("float32", "float64"))
    whole = (draw.integer(1, 4), *row)
    shapes = [whole, row, row] + [whole] * draw.integer(0, 2)
    return Case([draw.array(shape, dtype) for shape in shapes], graph=recurrence, condition=4)


def countdown(most, sym, count, state, weight):
    outputs, states = sym.contrib.while_loop(
        lambda count, _: count > 0,
        lambda count, state: ([state * weight], [count - 1, sym.tanh(state * weight)]),
        [count, state],
        max_iterations=most,
        name="op",
    )
    return sym.Group([*outputs, *states])


@cases("_while_loop", fixed=BUILT)
def while_loop(draw):
    most, steps, shape = draw.integer(1, 4), draw.integer(1, 5), draw.shape(1, 2)
    return Case(
        [np.array([steps], "float32"), draw.array(shape), draw.array(shape)],
        graph=partial(countdown, most),
        gradients=[1, 2],
        condition=4,
        faults={"output 0": steps < most and "MXNet leaves the rows of other steps unwritten"},
    )


def choice(sym, flag, x, y):
    outputs = sym.contrib.cond(flag > 0, lambda: [x * y, x + 1], lambda: [x - y, y * y], name="op")
    return sym.Group(outputs)


@cases("_cond", fixed=BUILT)
def condition(draw):
    shape = draw.shape()
    inputs = [draw.array((1,)), draw.array(shape), draw.array(shape)]
    return Case(inputs, graph=choice, gradients=[1, 2])
