"""Sparse arrays: their parts, operators, gradients and files."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np
from mxnet import autograd, nd
from report import MODULES, drawn, lines_of, show, show_errors


def parts(x):
    """MXNet cannot convert a part that has no elements."""
    kept = {"default": [], "row_sparse": ["indices"], "csr": ["indices", "indptr"]}[x.stype]
    return [x.stype, x, *(getattr(x, name) for name in kept if x.asnumpy().any())]


holes = nd.array([[0, 1, 0, 1], [0, 0, 0, 0], [1, 0, 1, 1]])
names = {
    "c": (drawn(3, 4) * holes).tostype("csr"),
    "c2": (drawn(3, 4) * holes[::-1]).tostype("csr"),
    "r": nd.sparse.row_sparse_array((drawn(2, 4), [0, 2]), shape=(3, 4)),
    "r2": nd.sparse.row_sparse_array((drawn(2, 4), [1, 2]), shape=(3, 4)),
    "d": drawn(3, 4),
    "w": drawn(4, 2),
    "v": drawn(3, 2),
    "rw": nd.sparse.row_sparse_array((drawn(2, 2), [1, 3]), shape=(4, 2)),
    "sp": nd.sparse,
}
for expression in lines_of("""
    sp.csr_matrix(([1, 2, 3], [0, 2, 1], [0, 2, 2, 3]), shape=(3, 3))
    sp.csr_matrix(np.eye(2), dtype="float64")
    sp.row_sparse_array(np.array([[0, 0], [1, 2]]))
    sp.zeros("csr", (2, 2))
    sp.zeros("row_sparse", (2, 2, 2), dtype="int32")
    nd.zeros_like(c)
    c.tostype("default")
    r.tostype("default")
    c.copy()
    r.astype("float64")
    c.astype("float16")
    c.copyto(mx.cpu(1))
    d.copyto(sp.zeros("csr", (3, 4)))
    c.data
    r.data
    c[1:3]
    c[2]
    nd.slice(c, begin=(0, 1), end=(2, 4))
    nd.take(c, nd.array([2, 0, 2]))
    nd.concat(c, c2, dim=0)
    sp.retain(r, nd.array([0, 1]))
    -c
    c * 2
    r / 4
    r + 1
    nd.square(r)
    nd.relu(c)
    nd.clip(c, -0.3, 0.3)
    nd.exp(r)
    sp.subtract(r, r2)
    nd.elemwise_mul(r, d)
    nd.elemwise_mul(d, c)
    nd.elemwise_add(d, c)
    nd.elemwise_sub(r, d)
    nd.add_n(r, r2, r)
    nd.broadcast_mul(c, w[:, 0].reshape(1, 4))
    nd.broadcast_div(c, v[:, :1])
    nd.broadcast_add(c, w[:, 0].reshape(1, 4))
    nd.dot(c, w)
    nd.dot(c, rw)
    nd.dot(c, v, transpose_a=True)
    nd.dot(c, v, transpose_a=True, forward_stype="default")
    nd.dot(v.T, c, forward_stype="default")
    nd.dot(d, c, transpose_b=True, forward_stype="default")
    nd.sum(c, axis=0)
    nd.sum(c, axis=1)
    nd.mean(c, axis=1)
    nd.sum(r, axis=1)
    nd.norm(r)
    nd.norm(c)
    nd.where(c, d, -d)
    nd.Embedding(nd.array([[3, 1], [1, 3]]), rw, input_dim=4, output_dim=2)
    pickle.loads(pickle.dumps(c))
"""):
    show(expression, parts(eval(expression, MODULES | names)))

# MXNet stores more here, and not in order.
for result in (names["c"] + names["c2"], names["r"] * names["r2"]):
    show("values", result.stype, result)

for stype, expression in [
    ("row_sparse", "nd.dot(c, w)"),
    ("default", "nd.dot(c, w)"),
    ("row_sparse", "nd.Embedding(nd.array([3, 0, 3]), w, 4, 2, sparse_grad=True) * v"),
    ("default", "nd.dot(c, w * w) + nd.sum(w)"),
]:
    names["w"].attach_grad(stype=stype)
    with autograd.record():
        result = eval(expression, MODULES | names)
    result.backward()
    show(expression, parts(names["w"].grad))

target = names["r"].copy()
target += names["r2"]
target *= 2
show("in place", parts(target))
target[:] = names["d"]
show("assigned", parts(target))

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/sparse.params"
    nd.save(path, {name: names[name] for name in ("c", "r", "d")})
    show("bytes", hashlib.sha256(Path(path).read_bytes()).hexdigest())
    show("loaded", {name: parts(x) for name, x in nd.load(path).items()})
    nd.save(path, [nd.sparse.zeros(stype, (2, 3)) for stype in ("csr", "row_sparse")])
    show("zeros", [parts(x) for x in nd.load(path)])

show_errors(
    """
    sp.csr_matrix(([1, 2], [1, 0], [0, 2]), shape=(1, 2)).check_format()
    sp.csr_matrix(([1, 2], [0, 2], [0, 2]), shape=(1, 2)).check_format()
    sp.csr_matrix(([1, 2], [0, 1], [0, 2, 1]), shape=(2, 2)).check_format()
    sp.row_sparse_array(([[1], [2]], [1, 1]), shape=(2, 1)).check_format()
    sp.row_sparse_array(([[1]], [-1]), shape=(2, 1)).check_format()
    nd.dot(c, v).asnumpy()
    """,
    **names,
)
assert np.array_equal(names["c"].asnumpy() != 0, holes.asnumpy())
