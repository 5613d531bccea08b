"""Perl's Gluon and cells against MXNet's, and their examples and guide."""

import gzip
import json
import re
import struct

import mxnet as mx
import numpy as np
import pytest
from mxnet import gluon

from harness import ROOT
from harness.arrays import assert_close, random_batch
from harness.packages import ACTIVATED, guide_blocks, output_of

EXAMPLES = ROOT / "examples" / "perl"

# Trains what Gluon saved, and runs a stack of symbolic cells on MXNet's checkpoint.
JOB = """
use v5.26;
use AI::Moxie qw(mx);
use AI::Moxie::Gluon qw(gluon);
use JSON::PP;

package Tagger {
    use AI::Moxie::Gluon::Mouse;
    use AI::Moxie::Function::Parameters;
    extends 'AI::Moxie::Gluon::HybridBlock';

    method BUILD(@) {
        $self->name_scope(sub {
            $self->body(gluon->nn->HybridSequential);
            $self->body->add(gluon->nn->Conv1D(3, 1, use_bias => 0), gluon->nn->BatchNorm,
                gluon->rnn->LSTM(4, 2, 'NTC', bidirectional => 1));
            $self->cell(gluon->rnn->BidirectionalCell(gluon->rnn->GRUCell(2),
                gluon->rnn->ResidualCell(gluon->rnn->LSTMCell(8))));
            $self->gain($self->params->get('gain', shape => [1]));
        });
    }

    method hybrid_forward($F, $x, :$gain) {
        my ($steps) = $self->cell->unroll(3, $self->body->($x), merge_outputs => 1);
        return $F->broadcast_mul($steps, $gain);
    }
}

my ($x, $y) = @{mx->nd->load('batch.nd')};
my $net = Tagger->new(prefix => 'tagger_');
$net->load_parameters('start.params');
my $trainer = gluon->Trainer($net->collect_params, 'sgd', {learning_rate => 0.5, wd => 0.01});
for my $is_compiled (0, 1) {
    $net->hybridize($is_compiled);
    mx->autograd->record(sub { gluon->loss->L2Loss->($net->($x), $y) })->backward;
    $trainer->step(2);
}
$net->save_parameters('end.params');
$net->export('perl');

my $stack = mx->rnn->SequentialRNNCell;
$stack->add($_)
    for mx->rnn->FusedRNNCell(4, 2, 'gru', 1), mx->rnn->LSTMCell(5), mx->rnn->RNNCell(2);
my ($symbol) = $stack->unroll(3, inputs => mx->sym->var('data'), merge_outputs => 1);
my (undef, $weights) = mx->rnn->load_rnn_checkpoint($stack, 'cells', 1);
mx->nd->save('cells.nd', $symbol->bind(ctx => mx->cpu, args => {%$weights, data => $x})->forward);
mx->rnn->save_rnn_checkpoint($stack, 'cells', 2, $symbol, $weights, {});
print encode_json([$net->collect_params->keys]);
"""


class Tagger(gluon.HybridBlock):
    def __init__(self):
        super().__init__(prefix="tagger_")
        with self.name_scope():
            self.body = gluon.nn.HybridSequential()
            self.body.add(
                gluon.nn.Conv1D(3, 1, use_bias=False),
                gluon.nn.BatchNorm(),
                gluon.rnn.LSTM(4, 2, "NTC", bidirectional=True),
            )
            self.cell = gluon.rnn.BidirectionalCell(
                gluon.rnn.GRUCell(2), gluon.rnn.ResidualCell(gluon.rnn.LSTMCell(8))
            )
            self.gain = self.params.get("gain", shape=(1,), init="ones")

    def hybrid_forward(self, space, x, gain):
        steps, _ = self.cell.unroll(3, self.body(x), merge_outputs=True)
        return space.broadcast_mul(steps, gain)


def perl(folder, *arguments):
    return output_of(*ACTIVATED, "perl", *arguments, cwd=folder)


@pytest.mark.filterwarnings("ignore:NTC layout")
def test_gluon_and_the_cells_agree_with_mxnets(tmp_path, in_folder):
    mx.random.seed(0)
    x, y = (mx.nd.array(random_batch(shape, seed=0)) for shape in [(2, 3, 5), (2, 3, 10)])
    mx.nd.save("batch.nd", [x, y])
    net = Tagger()
    net.initialize(mx.init.Uniform(0.5))
    net(x)
    net.save_parameters("start.params")

    stack = mx.rnn.SequentialRNNCell()
    for cell in mx.rnn.FusedRNNCell(4, 2, "gru", True), mx.rnn.LSTMCell(5), mx.rnn.RNNCell(2):
        stack.add(cell)
    symbol, _ = stack.unroll(3, mx.sym.var("data"), merge_outputs=True)
    shapes = zip(symbol.list_arguments(), symbol.infer_shape(data=x.shape)[0], strict=True)
    weights = {name: mx.nd.random.uniform(-1, 1, shape) for name, shape in shapes if name != "data"}
    mx.rnn.save_rnn_checkpoint(stack, "cells", 1, symbol, weights, {})

    assert json.loads(perl(tmp_path, "-we", JOB)) == list(net.collect_params())

    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.5, "wd": 0.01})
    for _ in range(2):
        with mx.autograd.record():
            loss = gluon.loss.L2Loss()(net(x), y)
        loss.backward()
        trainer.step(2)
    loaded = Tagger()
    loaded.load_parameters("end.params")
    for name, parameter in net.collect_params().items():
        ours = loaded.collect_params()[name].data()
        assert_close(name, ours.asnumpy(), parameter.data().asnumpy(), 1e-4)
    imported = gluon.SymbolBlock.imports("perl-symbol.json", ["data"], "perl-0000.params")
    assert set(imported.collect_params()) == set(net.collect_params())
    assert_close("the export", imported(x).asnumpy(), net(x).asnumpy(), 1e-4)

    expected = symbol.eval(data=x, **weights)[0].asnumpy()
    assert_close("the cells", mx.nd.load("cells.nd")[0].asnumpy(), expected, 1e-4)
    ours, arguments, _ = mx.rnn.load_rnn_checkpoint(stack, "cells", 2)
    assert_close("their checkpoint", ours.eval(data=x, **arguments)[0].asnumpy(), expected, 1e-4)


def test_lenet_learns_and_opens_in_mxnets_gluon(tmp_path):
    """An image's class is the row of its bright stripe."""
    random = np.random.default_rng(0)
    for part, count in ("train", 640), ("t10k", 100):
        labels = random.integers(10, size=count, dtype=np.uint8)
        images = random.integers(100, size=(count, 28, 28), dtype=np.uint8)
        images[np.arange(count), 4 + 2 * labels] = 255
        for name, array in ("images", images), ("labels", labels):
            header = struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape)
            path = tmp_path / f"{part}-{name}-idx{array.ndim}-ubyte.gz"
            path.write_bytes(gzip.compress(header + array.tobytes(), 1))
    accuracy = float(perl(tmp_path, EXAMPLES / "gluon_mnist.pl", ".", 2).split()[-1])
    assert accuracy > 0.9

    net = gluon.nn.HybridSequential()
    for channels in 20, 50:
        net.add(gluon.nn.Conv2D(channels, 5, activation="relu"), gluon.nn.MaxPool2D(2))
    net.add(gluon.nn.Dense(500, activation="relu"), gluon.nn.Dense(10))
    net.load_parameters(str(tmp_path / "lenet.params"))
    scores = net(mx.nd.array(images[:, None] / 255)).asnumpy()
    assert np.mean(scores.argmax(axis=1) == labels) == pytest.approx(accuracy)


def test_a_character_lstm_learns_lines_in_buckets(tmp_path):
    lines = ["a tensor", "buckets of lines", "cells take one step at a time"]
    (tmp_path / "lines.txt").write_text("\n".join(lines * 32) + "\n")
    printed = perl(tmp_path, EXAMPLES / "char_lstm_bucketing.pl", "lines.txt", 20, "c")
    perplexity, text = printed.splitlines()[-2:]
    assert float(perplexity.split()[-1]) < 1.2
    assert text == lines[2]
    assert "arg:lstm_l0_i2h_f_weight" in mx.nd.load(str(tmp_path / "char-lstm-0020.params"))


def test_the_guide_prints_what_it_says(tmp_path):
    code = "".join(guide_blocks("perl-gluon.md", "perl"))
    assert perl(tmp_path, "-we", code).splitlines() == re.findall(r";    # (.*)", code)
