import json
import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import error_of, moxie, write_linear_symbol, write_params

from harness import ROOT

REAL_MODELS = ROOT.parent / "shared" / "models"
AWKWARD_NAME = 'a"];\\N&lt;\x1b[2J\n\x9b\u202e层'


def lines(*arguments):
    """Each line's cells, by its first."""
    rows = [re.split(r"  +", line) for line in moxie(*arguments).stdout.splitlines()]
    return {row[0]: row[1:] for row in rows}


def test_layers_of_lenet():
    table = lines("inspect", "lenet", "--shape", "data=2,1,28,28")
    # 50 filters of 20x5x5 and a bias, at 8x8 places of 2 images
    assert table["conv2"] == ["Convolution", "(2, 50, 8, 8)", "25,050", "6.40 M"]
    assert table["Parameters"] == [f"{20 * 26 + 50 * 501 + 500 * 801 + 10 * 501:,}"]


def test_without_shapes_it_lists_attributes(linear):
    table = lines("inspect", "linear-symbol.json")
    assert table["fc"] == ["FullyConnected", "num_hidden=3"]
    assert table["FLOPs"] == ["unknown without --shape data=..."]
    assert lines("inspect", "linear")["Parameters"] == ["18"]


def test_a_stored_constant_is_a_parameter():
    nodes = [{"op": "null", "name": name, "inputs": []} for name in ("data", "scale")]
    nodes.append({"op": "broadcast_mul", "name": "mul", "inputs": [[0, 0], [1, 0]]})
    graph = {"nodes": nodes, "arg_nodes": [0, 1], "heads": [[2, 0]]}
    Path("m.json").write_text(json.dumps(graph))
    write_params("m.params", {"arg:scale": np.ones((1, 7))})
    table = lines("inspect", "m.json", "m.params", "--shape", "3,7")
    assert "scale" not in table
    assert table["Parameters"] == ["7"]


def test_a_trained_model_knows_its_shape(lenet):
    assert lines("inspect", lenet, "--batch-size", 5)["softmax"] == ["SoftmaxOutput", "(5, 4)"]


def test_arrays_of_a_params_file(linear):
    table = lines("inspect", "linear-0010.params")
    assert table["arg:fc_weight"] == ["float32", "(3, 5)", "15"]
    assert table["Elements"] == ["18"]


@pytest.mark.parametrize("shape", ["", "1,x", "1,,5", "1,0", "1,-5", "1,99999999999", "1;5"])
def test_bad_shapes(linear, shape):
    assert "--shape" in error_of("inspect", "linear", "--shape", f"data={shape}")


def test_shapes_must_fit_the_weights(linear):
    assert "fc" in error_of("inspect", "linear", "--shape", "1,6")


def test_control_characters_never_reach_the_terminal():
    write_linear_symbol("m.json", units=2, name=AWKWARD_NAME)
    write_params("m.params", {AWKWARD_NAME: np.zeros(1)})
    for text in [
        moxie("inspect", "m.json").stdout,
        moxie("inspect", "m.params").stdout,
        moxie("bench", "m.json", "--shape", "1,2", "--runs", 1, "--profile").stdout,
        error_of("inspect", AWKWARD_NAME),
    ]:
        assert 'a"];\\N&lt;\\x1b[2J\\n\\x9b\\u202e层' in text


def test_dot_has_the_graph_and_names_stay_text():
    write_linear_symbol("m.json", units=2, name=AWKWARD_NAME)
    dot = moxie("inspect", "m.json", "--shape", "1,5", "--dot").stdout
    assert r'n3 [label="a\"];\\N&amp;lt;\\x1b[2J\\n\\x9b\\u202e层\nFullyConnected\n' in dot
    assert re.findall(r"n\d+ -> .*", dot) == ['n0 -> n3 [label=" (1, 5)"];']


@pytest.mark.parametrize("mode", [[], ["--train"]])
def test_bench_figures_agree(mode):
    table = lines("bench", "lenet", "--batch-size", 8, "--runs", 4, "--threads", 1, *mode)
    assert table["Runs"][0].startswith("4 training steps" if mode else "4 forward passes")
    median, fast, slow = map(float, re.findall(r"\d+\.\d+", table["Latency"][0]))
    assert 0 < fast <= median <= slow
    throughput = float(table["Throughput"][0].split()[0])
    assert 8000 / throughput == pytest.approx(median, rel=0.01, abs=0.001)


def test_profile_shares_add_up():
    text = moxie("bench", "lenet", "--runs", 2, "--profile").stdout
    *shares, total = map(float, re.findall(r"(\d+\.\d)%", text))
    assert len(shares) >= 4
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(total, abs=0.05 * len(shares))


def test_bench_needs_shapes_and_not_weights(linear):
    assert "--shape data=" in error_of("bench", "linear")
    for model, weights in [("linear", "linear-0010.params"), ("linear-symbol.json", "random")]:
        table = lines("bench", model, "--shape", "2,5", "--runs", 1, "--train")
        assert table["Weights"] == [weights]


@pytest.mark.skipif(not REAL_MODELS.is_dir(), reason="../shared/models is absent")
@pytest.mark.parametrize(
    ("pattern", "shape", "output"),
    [
        ("lffd-plate-small/*", "1,3,480,640", "(1, 4, 29, 39)"),
        ("legacy/save_000800.json", "2,200", "(2, 10)"),
        ("mobileface-v1/*", "1,1,100,100", "(1, 256)"),
        ("squeezenet-v11/*", "1,3,224,224", "(1, 1000)"),
    ],
)
def test_real_models(pattern, shape, output):
    files = list(REAL_MODELS.glob(pattern))
    assert output in moxie("inspect", *files, "--shape", shape).stdout
    assert "Latency" in lines("bench", *files, "--shape", shape, "--runs", 1)
