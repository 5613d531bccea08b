"""The fused recurrent layers."""

import numpy as np

from operators import DEFAULT, Case, cases

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


def stack(draw, mode, is_projected):
    """Inputs and attributes."""
    dtype = draw.dtype(("float32", "float32", "float64"))
    steps, batch, features, size, layers = draw.integers(5, 1, 3)
    directions = draw.integer(1, 2)
    projection = draw.integer(1, 3) if is_projected and mode == "lstm" else 0
    hidden, cells = projection or size, layers * directions
    columns = directions * (features + (layers - 1) * directions * hidden) + cells * (hidden + 2)
    shapes = [
        (steps, batch, features),
        (GATES[mode] * size * columns + cells * projection * size,),
        (cells, batch, hidden),
        (cells, batch, size),
    ]
    return [draw.array(shape, dtype, -1, 1) for shape in shapes[: 3 + (mode == "lstm")]], {
        "state_size": size,
        "num_layers": layers,
        "bidirectional": directions == 2,
        "mode": mode,
        "state_outputs": draw.flag(),
        "projection_size": projection or DEFAULT,
    }


@cases("RNN", weight=2)
def rnn(draw):
    mode, train = draw.choice(*GATES), draw.chance(0.7)
    inputs, attributes = stack(draw, mode, is_projected=False)
    attributes["p"] = DEFAULT if train else draw.number(0, 1)
    is_wrong = mode.startswith("rnn") and attributes["num_layers"] > 1 + attributes["bidirectional"]
    faults = {"gradient": is_wrong and "wrong for stacks of plain cells"}
    return Case(inputs, attributes, gradients=train, train=train, condition=4, faults=faults)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def advance(mode, from_input, from_hidden, hidden, memory, bound):
    if mode == "gru":
        (r, z, n), (hr, hz, hn) = np.split(from_input, 3), np.split(from_hidden, 3)
        keep = sigmoid(z + hz)
        return keep * hidden + (1 - keep) * np.tanh(n + sigmoid(r + hr) * hn), memory
    gates = from_input + from_hidden
    if mode != "lstm":
        return (np.tanh(gates) if mode == "rnn_tanh" else np.maximum(gates, 0)), memory
    i, f, g, o = np.split(gates, 4)
    memory = np.clip(sigmoid(f) * memory + sigmoid(i) * np.tanh(g), -bound, bound)
    return sigmoid(o) * np.tanh(memory), memory


def unrolled(attributes, bound, x, packed, *states, lengths):
    mode, size, directions = (
        attributes["mode"],
        attributes["state_size"],
        1 + attributes["bidirectional"],
    )
    hidden, memory = states[0].copy(), states[-1].copy()
    rows, width = GATES[mode] * size, hidden.shape[2]
    biases = packed[-2 * rows * len(hidden) :].reshape(-1, 2, rows)
    numbers = iter(packed)

    def matrix(*shape):
        return np.fromiter(numbers, float, shape[0] * shape[1]).reshape(shape)

    for layer in range(attributes["num_layers"]):
        y = np.zeros((*x.shape[:2], directions, width))
        for direction in range(directions):
            k = layer * directions + direction
            w, u = matrix(rows, x.shape[2]), matrix(rows, width)
            p = np.eye(size) if attributes["projection_size"] is DEFAULT else matrix(width, size)
            for n, length in enumerate(lengths):
                for t in range(length)[:: -1 if direction else 1]:
                    terms = w @ x[t, n] + biases[k, 0], u @ hidden[k, n] + biases[k, 1]
                    output, memory[k, n] = advance(mode, *terms, hidden[k, n], memory[k, n], bound)
                    y[t, n, direction] = hidden[k, n] = p @ output
        x = y.reshape(*y.shape[:2], -1)
    return [x, hidden, memory][: 1 + len(states) * (attributes["state_outputs"] is True)]


@cases("RNN", weight=0.5)
def beyond_mxnet(draw):
    """Lengths, clipping, projection and deep stacks, which MXNet mishandles on a CPU."""
    mode = draw.choice(*GATES, "lstm")
    inputs, attributes = stack(draw, mode, is_projected=draw.chance())
    count, (steps, batch, _), bound = len(inputs), inputs[0].shape, np.inf
    lengths = np.full(batch, steps)
    if mode == "lstm" and draw.chance():
        bound = draw.number(0.2, 0.6)
        attributes |= {"lstm_state_clip_min": -bound, "lstm_state_clip_max": bound}
        attributes["lstm_state_clip_nan"] = draw.flag()
    if draw.chance():
        lengths = draw.whole((batch,), "int32", 1, steps)
        inputs.append(lengths)
        attributes["use_sequence_length"] = True

    def reference(*given):
        return unrolled(attributes, bound, *given[:count], lengths=lengths)

    return Case(inputs, attributes, reference=reference, condition=4)
