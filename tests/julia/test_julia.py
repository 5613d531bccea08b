import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from julia_support import EXAMPLES, HERE, JULIA, install

from cli.cli_support import moxie, stripes
from harness import ROOT, networks
from harness.arrays import assert_close, write_idx
from harness.mxnet_module import MXNetModule
from harness.packages import guide_blocks, output_of

PUBLISHED = ROOT.parent / "shared/models/mobileface-v3/MobileFace_Identification_V3"
FACES = np.random.default_rng(0).random((2, 3, 112, 112), np.float32)


def write_inputs(folder):
    (folder / "mnist").mkdir()
    for stem, count in [("train", 300), ("t10k", 70)]:
        images, labels = stripes(count, seed=count)
        write_idx(folder / f"mnist/{stem}-images-idx3-ubyte.gz", images)
        write_idx(folder / f"mnist/{stem}-labels-idx1-ubyte.gz", labels)
    x = np.random.default_rng(0).normal(size=(300, 2))
    table = np.column_stack([x * [1, 100], np.abs(x[:, 0]) + x[:, 1]])
    np.savetxt(folder / "table.csv", table, delimiter=",", header="a,b,y", comments="")
    (folder / "text.txt").write_text("the quick brown fox jumps over the lazy dog. " * 30)
    (folder / "guide.jl").write_text("".join(guide_blocks("julia.md", "julia")))
    networks.save_parameters(folder / "faces.params", {"data": FACES})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where all the programs have run, in one process, with an empty home folder."""
    folder = tmp_path_factory.mktemp("julia")
    write_inputs(folder)
    settings = ["--epochs", 2, "--batch-size", 32, "--holdout", 0, "--seed", 7]
    moxie("train", "lenet", "--data", folder / "mnist", *settings, "-o", folder / "cli")
    programs = [
        ["guide.jl"],
        [HERE / "old_style.jl"],
        [HERE / "same_as_cli.jl", "mnist", "cli-symbol.json", 7],
        [EXAMPLES / "arrays.jl"],
        [EXAMPLES / "lenet.jl", "mnist", "lenet", 3],
        [EXAMPLES / "regression.jl", "table.csv"],
        [EXAMPLES / "char_lstm.jl", "text.txt", 10],
    ]
    if PUBLISHED.parent.is_dir():
        programs.append([EXAMPLES / "predict.jl", PUBLISHED, 0, "faces.params", "features.params"])
    words = [word for program in programs for word in ("then", *program)][1:]
    (folder / "home").mkdir()
    variables = [f"HOME={folder}/home", f"MOXIE_DATA_DIR={folder}"]
    output_of("env", *variables, *JULIA, HERE / "in_turn.jl", *words, cwd=folder)
    return folder


def printed(folder, program):
    return (folder / f"{program}.jl.out").read_text().splitlines()


def last_number(folder, program):
    return float(printed(folder, program)[-1].split()[-1])


def test_the_home_folder_is_left_alone(folder):
    assert list((folder / "home").iterdir()) == []


def test_the_guide(folder):
    """A comment after a println is what that prints."""
    promised = re.findall(r"^println\(.*\) # (.*)", (folder / "guide.jl").read_text(), re.M)
    assert printed(folder, "guide") == promised


def test_a_script_for_mxnet(folder):
    accuracy, *lines = printed(folder, "old_style")
    assert float(accuracy) > 0.95
    assert lines == ["Float32[2.0 -1.0]"] * 2


def test_julia_and_the_cli_end_with_identical_weights(folder):
    cli, julia = (networks.load_parameters(folder / f"{x}-0002.params") for x in ("cli", "julia"))
    assert len(cli) == 8
    np.testing.assert_equal(julia, cli)


def test_arrays(folder):
    assert printed(folder, "arrays") == ["Float32[2.0 -3.0 0.5]"]


def test_lenet_learns_and_opens_in_mxnet(folder):
    assert last_number(folder, "lenet") > 0.95
    (folder / "lenet-0003.params").rename(folder / "lenet-0000.params")
    images, labels = stripes(20, seed=1)
    batch = images.reshape(20, 1, 28, 28) / 256
    scores = MXNetModule(folder / "lenet", batch.shape).predict(batch)
    np.testing.assert_equal(scores.argmax(axis=1), labels)


def test_regression(folder):
    assert last_number(folder, "regression") > 0.95


def test_char_lstm(folder):
    assert last_number(folder, "char_lstm") < 1.5


@pytest.mark.skipif(not PUBLISHED.parent.is_dir(), reason="needs ../shared/models")
def test_a_published_model(folder):
    expected = MXNetModule(PUBLISHED, FACES.shape).predict(FACES)
    found = networks.load_parameters(folder / "features.params")["output"]
    assert_close("The features", found, expected, 1e-4)
    assert printed(folder, "predict")[1].startswith(f"sample 2: class {expected[1].argmax()},")


def test_ctrl_c_stops_training_and_scoring():
    command = [str(word) for word in (*JULIA, HERE / "interrupted.jl")]
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as julia:
        for line in julia.stdout:
            if line == "ready\n":
                time.sleep(0.5)  # for it to be inside the library, though either place must do
                julia.send_signal(signal.SIGINT)
            else:
                lines.append(line.strip())
    assert lines == ["InterruptException", "[(:accuracy, 1.0)]"] * 2
    assert julia.returncode == 0


def test_pkg_installs_it_elsewhere_and_it_keeps_the_hosts_allocator(tmp_path):
    """Without precompiling, which `make test-long` waits for."""
    julia = install(tmp_path, "--compiled-modules=existing", "--compile=min")
    program = """
        using Libdl
        before = cglobal(:free)
        using Moxie
        println(mx.ones(2) .+ 1, before == dlsym(dlopen(mx.library), :free))
        println(only(filter(endswith("libmoxie.so"), dllist())))
    """
    result, library = output_of(*julia, "-e", program, cwd=tmp_path).splitlines()
    assert result == "NDArray(Float32[2.0, 2.0])true"
    assert Path(library) == tmp_path / "Moxie/lib/libmoxie.so"
