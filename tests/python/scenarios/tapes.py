"""Symbols made from the tape, and hybridized blocks whose shapes depend on the data."""

from mxnet import autograd, gluon, nd
from report import show

x, z = nd.array([[1, 2], [3, 4]]), nd.array([[5, 6], [7, 8]])
x.attach_grad()
z.attach_grad()
with autograd.record():
    y = x * x + 2 * z - 1
    row = (y * x)[1]
symbol = autograd.get_symbol(y)
show("of operators", len(symbol.list_arguments()), symbol.bind(x.context, [x, z]).forward())
show("of a view", autograd.get_symbol(row).bind(x.context, [x, z]).forward())


class Chosen(gluon.HybridBlock):
    def hybrid_forward(self, F, data, mask):
        return F.contrib.boolean_mask(data * 2, mask).square().sum(axis=1)


block = Chosen()
block.hybridize()
for mask in ([1, 0], [1, 1], [0, 1]):
    with autograd.record():
        y = block(x, nd.array(mask))
    y.backward()
    show("chosen rows", y, x.grad)
