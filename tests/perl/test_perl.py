import re
import signal
import subprocess
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from perl_support import EXAMPLES, PERL, install
from PIL import Image

from cli.cli_support import stripes, write_params
from harness import ROOT
from harness.arrays import assert_close, write_idx
from harness.mxnet_module import MXNetModule
from harness.packages import guide_blocks, output_of

PREDICT = """
my ($prefix, $epoch) = @ARGV;
my $batch = mx->nd->load('batch.params')->{data};
my ($symbol, $arguments, $states) = mx->model->load_checkpoint($prefix, $epoch);
my $model = mx->mod->Module(symbol => $symbol, context => mx->cpu, label_names => undef);
$model->bind(for_training => 0, data_shapes => [['data', $batch->shape]]);
$model->set_params($arguments, $states);
$model->forward(mx->io->DataBatch(data => [$batch]));
say for $model->get_outputs->[0]->aspdl->list;
"""
ENDLESS_FIT = """
my $net = mx->sym->var('data')->FullyConnected(num_hidden => 2)->SoftmaxOutput(name => 'softmax');
my $rows = mx->io->NDArrayIter(mx->nd->ones([1000, 2]), mx->nd->ones([1000]));
my $model = mx->mod->Module($net);
END { say 'ended with ', scalar keys %{($model->get_params)[0]} }
$| = 1;
$model->fit($rows, num_epoch => 1e9, epoch_end_callback => sub { say 'running'; exit 3 if @ARGV });
"""

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture(scope="module")
def installed_perl(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


def script(perl, text, *arguments):
    return [str(word) for word in (*perl, "-MAI::Moxie=mx", "-wE", text, *arguments)]


def check_prediction(perl, prefix, batch):
    write_params("batch.params", {"data": batch})
    found = np.array(output_of(*script(perl, PREDICT, prefix, 0)).split(), np.float32)
    expected = MXNetModule(prefix, batch.shape).predict(batch)
    assert_close("The output", found.reshape(expected.shape), expected, 1e-4)


def test_an_installed_copy_trains_a_model_that_mxnet_opens(installed_perl):
    for stem, count in [("train", 300), ("t10k", 70)]:
        images, labels = stripes(count, seed=count)
        write_idx(Path(f"{stem}-images-idx3-ubyte.gz"), images)
        write_idx(Path(f"{stem}-labels-idx1-ubyte.gz"), labels)
    report = output_of(*installed_perl, EXAMPLES / "train_lenet.pl", ".", "lenet", 3)
    assert float(report.split()[-1]) > 0.95
    Path("lenet-0003.params").rename("lenet-0000.params")
    batch = stripes(3, seed=1)[0].reshape(3, 1, 28, 28).astype(np.float32) / 256
    check_prediction(installed_perl, Path("lenet"), batch)


def test_an_installed_copy_runs_a_published_model(installed_perl):
    prefix = ROOT.parent / "shared/models/mobileface-v3/MobileFace_Identification_V3"
    if not prefix.parent.is_dir():
        pytest.skip("needs ../shared/models")
    faces = np.random.default_rng(0).random((2, 3, 112, 112), np.float32)
    check_prediction(installed_perl, prefix, faces)


def test_the_small_examples():
    assert output_of(*PERL, EXAMPLES / "arrays.pl") == "y = 3.000 x + 2.000\n"
    assert output_of(*PERL, EXAMPLES / "calculator.pl") == "6 * 7 = 42.00\n"


def test_the_classifier_example():
    Image.new("RGB", (200, 100), (120, 250, 10)).save("photo.png")
    mx.sym.mean(mx.sym.var("data"), axis=(2, 3)).save("net-symbol.json")
    write_params("net-0000.params", {})
    Path("synset.txt").write_text("red\ngreen\nblue\n")
    lines = output_of(*PERL, EXAMPLES / "classify.pl", "net", 0, "photo.png", 32).splitlines()
    assert lines == ["250.0000 green", "120.0000 red", "10.0000 blue"]


def test_the_guide_prints_what_its_comments_say():
    program = "".join(guide_blocks("perl.md", "perl"))
    Path("guide.pl").write_text(program)
    expected = re.findall(r"^say .*; +# (.*)", program, re.M)
    assert output_of(*PERL, "guide.pl").splitlines() == expected


def test_the_benchmark_prints_a_time_for_each_epoch():
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2)
    mx.sym.SoftmaxOutput(net, name="softmax").save("net.json")
    write_params("data.params", {"data": np.ones((100, 2)), "label": np.ones(100)})
    times = output_of(*PERL, ROOT / "benchmarks/epoch/epoch.pl", "net.json", "data.params", 2)
    assert [float(line) > 0 for line in times.splitlines()] == [True, True]


def test_mxnet_reads_records_that_perl_wrote():
    writer = """mx->recordio->MXIndexedRecordIO('a.idx', 'a.rec', 'w')
        ->write_idx(5, mx->recordio->pack([0, [1.5, 2], 9, 0], 'bytes'))"""
    output_of(*script(PERL, writer))
    header, rest = mx.recordio.unpack(
        mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r").read_idx(5)
    )
    assert (list(header.label), header.id, rest) == ([1.5, 2], 9, b"bytes")


def test_ctrl_c_ends_a_fit():
    with subprocess.Popen(
        script(PERL, ENDLESS_FIT),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"running\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


def test_a_callback_may_exit():
    result = subprocess.run(script(PERL, ENDLESS_FIT, "exit"), capture_output=True, timeout=60)
    assert (result.returncode, result.stdout) == (3, b"running\nended with 2\n")
