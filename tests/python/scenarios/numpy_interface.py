"""The np and npx namespaces, and Gluon on their arrays."""

import mxnet as mx
from mxnet import autograd, gluon, np, npx
from report import Drawn, drawn, show, show_each, show_errors

x, y = drawn(3, 4).as_np_ndarray(), drawn(4).as_np_ndarray()
npx.set_np()
NAMES = {"np": np, "npx": npx, "x": x, "y": y}

show_each(
    """
    np.zeros((2, 0)), np.zeros(3, dtype="int32"), np.zeros(()), np.ones((1, 2)), np.eye(2, 3)
    np.tensordot(x, y, 1), np.tensordot(x, x, [[0, 1], [0, 1]]), np.inner(x, y), np.outer(y, y)
    x + y, 2 - x, x / 3, x**2, x @ y, -x, abs(x), x > y, (x > 0).sum(), x.astype("int32") + 1.5
    x[x > 0], x[1:, ::-2], x[[0, 2], 1], x[..., None].shape, x.T, x.reshape(-1, 2), x[1, 2].item()
    x.mean(0), x.std(), x.var(axis=1, ddof=1), x.argmax(1), np.percentile(x, 40), np.average(y)
    np.concatenate([x, x], 1), np.stack([y, y]), np.vstack([x, y]), np.split(x, 2, 1)
    np.where(x > 0, x, 0), np.clip(x, 0, None), np.flipud(x), np.tril(x), np.delete(x, 1, 0)
    np.unique(np.around(abs(x)), return_counts=True), np.sort(y), np.nonzero(x > 0), np.diff(y)
    np.einsum("ij,kj->ik", x, x), np.linalg.norm(x), np.linalg.norm(x, 2), np.linalg.pinv(x)
    np.linalg.solve(x @ x.T, y[:3]), np.linalg.eigvalsh(x @ x.T), np.linalg.svd(x)[1]
    np.shares_memory(x, x[1]), np.shares_memory(x[0], x[1]), np.arange(2, 9, 3), np.zeros_like(y)
    np.random.uniform(size=(2, 3)).shape, np.random.normal(y, 1).shape, np.random.choice(5).dtype
    npx.relu(x), npx.sigmoid(y), npx.softmax(x), npx.one_hot(np.arange(2), 3)
    """,
    **NAMES,
)
show_errors(
    """
    (x + x.T).asnumpy()
    np.tensordot(x, x, 1).asnumpy()
    np.einsum("ij,j", x).asnumpy()
    """,
    **NAMES,
)

changed = x.copy()
changed[changed > 0] = 7
changed[changed < 0] = np.arange(int((changed < 0).sum()))
show("assigned by masks", changed)


class Gated(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.dense = gluon.nn.Dense(4)

    def hybrid_forward(self, F, data):
        hidden = self.dense(data)
        return F.np.concatenate([F.np.tanh(hidden) * data, 1 / (1 + hidden**2)], axis=1).mean(1)


for is_hybrid in (False, True):
    network = Gated()
    network.initialize(Drawn())
    network.hybridize(is_hybrid)
    trainer = gluon.Trainer(network.collect_params(), "adam", {"learning_rate": 0.05})
    for _ in range(3):
        with autograd.record():
            loss = gluon.loss.L2Loss()(network(x), y[:3])
        loss.backward()
        trainer.step(3)
        show("loss", loss)
mx.nd.waitall()
