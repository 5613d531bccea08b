"""Operators that are only for sparse arrays, graphs among them."""

import numpy as np

from operators import Case, cases


def with_empty_rows(draw, shape, low=-2):
    x = draw.array(shape, "float32", low)
    x[draw.rng.random(shape[0]) < 0.4] = 0
    return x


def with_holes(draw, shape):
    return draw.array(shape) * (draw.rng.random(shape) < 0.5)


def edges(draw, count, density=0.5):
    """Numbered from 1, since 0 is no edge."""
    is_edge = draw.rng.random((count, count)) < density
    return (is_edge * np.arange(1, count**2 + 1).reshape(count, count)).astype("int64")


def some_rows(draw, count, dtype="int64"):
    return np.sort(draw.rng.permutation(count)[: draw.integer(1, count)]).astype(dtype)


@cases("_sparse_retain")
def retain(draw):
    x = with_empty_rows(draw, draw.shape(1, 3))
    rows = some_rows(draw, len(x), draw.choice("int64", "float32"))
    return Case([x, rows], storage=["row_sparse"], gradients=False)


@cases("_square_sum", fixed={"exclude": "MXNet's kernels ignore it"})
def square_sum(draw):
    attributes = {"axis": draw.choice(0, 1), "keepdims": draw.flag()}
    x = with_empty_rows(draw, draw.shape(2, 2))
    return Case([x], attributes, storage=["row_sparse"], gradients=False)


@cases("_contrib_getnnz")
def count(draw):
    return Case(
        [with_holes(draw, draw.shape(2, 2)).astype("float32")],
        {"axis": draw.maybe(1)},
        storage=["csr"],
        gradients=False,
    )


@cases(
    "_contrib_SparseEmbedding",
    fixed={"sparse_grad": "MXNet refuses it"},
    misdescribed="it lists sparse_grad, and takes deterministic",
)
def embedding(draw):
    table = draw.array(draw.shape(2, 2), dtype := draw.choice("float32", "float64"))
    attributes = {
        "input_dim": table.shape[0],
        "output_dim": table.shape[1],
        "dtype": dtype,
        "deterministic": draw.flag(),
    }
    keys = draw.whole(draw.shape(1, 2), "float32", 0, len(table) - 1)
    return Case([keys, table], attributes, storage=["default", "row_sparse"], gradients=False)


@cases("_sparse_adagrad_update", fixed={"wd": "MXNet takes only 0"})
def adagrad(draw):
    shape = draw.shape(2, 2)
    inputs = [draw.array(shape), with_empty_rows(draw, shape), draw.array(shape, "float32", 1)]
    attributes = {key: draw.maybe(draw.number(0.1, 1)) for key in ("epsilon", "clip_gradient")}
    attributes |= {"lr": draw.number(0.1, 1), "rescale_grad": draw.maybe(draw.number(0.5, 2))}
    faults = {"bound": not inputs[1].any() and "without a gradient, MXNet writes no output"}
    return Case(inputs, attributes, False, out=[0], storage=["row_sparse"] * 3, faults=faults)


@cases("_contrib_edge_id")
def edge_id(draw):
    size, pairs = draw.integer(1, 5), draw.shape(1, 1)
    ends = [draw.whole(pairs, "int64", 0, size - 1) for _ in "uv"]
    return Case([edges(draw, size), *ends], storage=["csr"])


@cases("_contrib_dgl_adjacency")
def adjacency(draw):
    return Case([edges(draw, draw.integer(2, 5), 0.8)], storage=["csr"])


@cases("_contrib_dgl_subgraph")
def induced(draw):
    size = draw.integer(3, 6)
    sets = [some_rows(draw, size) for _ in range(draw.integer(1, 2))]
    attributes = {"return_mapping": draw.chance()}
    return Case([edges(draw, size, 0.9), *sets], attributes, storage=["csr"])


@cases("_contrib_dgl_csr_neighbor_uniform_sample", "_contrib_dgl_csr_neighbor_non_uniform_sample")
def neighbours(draw):
    """Every edge is taken, so nothing is left to chance."""
    size = draw.integer(3, 5)
    weights = [draw.array((size,), "float32", 0.5, 1)] * ("non_" in draw.operator)
    seeds = [some_rows(draw, size) for _ in range(draw.integer(1, 2))]
    attributes = {
        "num_hops": draw.integer(1, 3),
        "num_neighbor": size + draw.integer(0, 2),
        "max_num_vertices": size + draw.integer(1, 3),
    }
    return Case(
        [edges(draw, size, 1), *weights, *seeds],
        attributes,
        storage=["csr"],
        gradients=False,
        rows=size,
    )


@cases("_contrib_dgl_graph_compact")
def compaction(draw):
    graphs, vertices, sizes = [], [], []
    for _ in range(draw.integer(1, 2)):
        chosen = some_rows(draw, 6)
        graph = np.zeros((7, 6), "int64")
        graph[: len(chosen), chosen] = edges(draw, len(chosen), 1)
        graphs.append(graph)
        vertices.append(np.array([*chosen, *[0] * (7 - len(chosen)), len(chosen)], "int64"))
        sizes.append(len(chosen))
    attributes = {"graph_sizes": tuple(sizes), "return_mapping": draw.chance()}
    faults = {f"output {len(graphs) + i}": "MXNet leaves it empty" for i in range(len(graphs))}
    return Case([*graphs, *vertices], attributes, storage=["csr"] * len(graphs), faults=faults)
