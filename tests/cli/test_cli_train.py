import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from cli_support import (
    MOXIE,
    checkpoints,
    columns,
    error_of,
    moxie,
    score_of,
    write_csv,
    write_linear_symbol,
    write_params,
)

TABLE = ["--data", "x.csv", "--label-file", "y.csv"]


@pytest.fixture
def blobs(in_empty_folder):
    """Three well separated clusters, sorted by label."""
    labels = np.repeat(np.arange(3), 50)
    write_csv("x.csv", 3 * np.eye(3, 5)[labels] + np.random.default_rng(2).normal(0, 0.3, (150, 5)))
    write_csv("y.csv", labels)


def test_lenet_learns_images(lenet, mnist):
    assert score_of(lenet, "--data", mnist) == 1


@pytest.mark.parametrize("optimizer", ["adam", "nag", "rmsprop", "sgd"])
def test_mlp_learns_a_sorted_table(blobs, optimizer):
    options = ["--optimizer", optimizer, "--holdout", 0.2, "--batch-size", 16, "--epochs", 10]
    result = moxie("train", "mlp", *TABLE, *options, "-o", "new/folder/m")
    lines = result.stdout.splitlines()
    assert "120 rows of 3 classes, validating on 30" in lines[0]
    assert re.fullmatch(r"epoch 10/10  loss .* val_accuracy 1.0000  [\d,]+ samples/s", lines[-2])
    assert result.stderr == ""
    assert score_of("new/folder/m", *TABLE) == 1


def test_validation_counts_each_row_once(linear):
    validation = ["--val-data", "x.csv", "--val-label-file", "y.csv"]
    result = moxie("train", "mlp", *TABLE, *validation, "--batch-size", 4, "--epochs", 1, "-o", "m")
    assert f"val_accuracy {score_of('m', *TABLE):.4f}" in result.stdout


def test_sgd_follows_its_formula_with_momentum_and_decay(linear):
    """On a symbol that has no loss of its own, from given weights, with one batch an epoch."""
    write_params(
        "linear-0010.params", {"arg:fc_weight": np.zeros((3, 5)), "arg:fc_bias": np.zeros(3)}
    )
    options = ["--optimizer", "sgd", "--learning-rate", 0.5, "--lr-decay", 0.25, "--epochs", 3]
    moxie("train", "linear", *TABLE, *options, "--batch-size", 11, "-o", "tuned")

    rows = np.c_[np.loadtxt("x.csv", delimiter=","), np.ones(11)]
    weights = velocity = np.zeros((6, 3))

    def softmax():
        scores = np.exp(rows @ weights)
        return scores / scores.sum(axis=1, keepdims=True)

    for epoch in range(3):
        gradient = rows.T @ (softmax() - np.eye(3)[np.arange(11) % 3]) / 11
        velocity = 0.9 * velocity - 0.5 * 0.25**epoch * gradient
        weights = weights + velocity
    table = columns(moxie("predict", "tuned", "--data", "x.csv", "--raw").stdout)
    np.testing.assert_allclose(table["output0_0"], softmax()[:, 0], atol=1e-5)


def test_the_seed_settles_the_weights(blobs):
    for prefix, seed in [("a", 1), ("b", 1), ("c", 2)]:
        moxie("train", "mlp", *TABLE, "--epochs", 1, "--seed", seed, "-o", prefix)
    a, b, c = (Path(f"{prefix}-0001.params").read_bytes() for prefix in "abc")
    assert a == b != c


def test_mixed_precision_learns_other_weights(blobs):
    precisions = ["float32", "float16", "bfloat16"]
    for name in precisions:
        moxie("train", "mlp", *TABLE, "--epochs", 10, "--precision", name, "-o", name)
        assert score_of(name, *TABLE) == 1
    assert len({Path(f"{name}-0010.params").read_bytes() for name in precisions}) == 3


def test_checkpoints_go_on_and_are_never_replaced(blobs):
    moxie("train", "mlp", *TABLE, "--epochs", 2, "-o", "m")
    saved = Path("m-0002.params").read_bytes()
    assert "m-0002.params" in error_of("train", "mlp", *TABLE, "-o", "m")
    assert "m-0002.params" in error_of("train", "m", "--epoch", 1, *TABLE, "-o", "m")
    assert "epoch 3/3" in moxie("train", "m", *TABLE, "--epochs", 1, "-o", "m").stdout
    assert checkpoints("m") == ["m-0001.params", "m-0002.params", "m-0003.params"]
    assert Path("m-0002.params").read_bytes() == saved


@pytest.mark.parametrize("data", ["table", "mnist", "photos"])
def test_resuming_gives_the_weights_of_an_unbroken_run(blobs, mnist, photos, data):
    source = {"table": TABLE, "mnist": ["mlp", "--data", mnist], "photos": ["--data", photos]}[data]
    command = ["train", *source, "--holdout", 0.2, "--lr-decay", 0.8, "--resume"]
    moxie(*command, "--epochs", 3, "-o", "whole")
    moxie(*command, "--epochs", 1, "-o", "parts")
    assert "epoch 1/" not in moxie(*command, "--epochs", 3, "-o", "parts").stdout
    for ending in ["0003.params", "history.csv"]:
        assert Path(f"parts-{ending}").read_bytes() == Path(f"whole-{ending}").read_bytes()
    assert [path.name for path in Path().glob("parts*.state")] == ["parts-0003.state"]


def test_resuming_refuses_other_data(blobs):
    moxie("train", *TABLE, "--epochs", 1, "-o", "m")
    assert "--resume needs" in error_of("train", *TABLE, "--ignore", 2, "--resume", "-o", "m")


def test_training_stops_early_and_keeps_the_best_epoch():
    random = np.random.default_rng(3)
    write_csv("x.csv", random.normal(size=(100, 8)))
    write_csv("y.csv", random.integers(0, 2, 100))
    moxie("train", *TABLE, "--holdout", 0.4, "--patience", 4, "-o", "m")
    losses = columns(Path("m-history.csv").read_text())["val_loss"]
    best = len(losses) - 4
    assert checkpoints("m") == [f"m-{best:04}.params"]
    assert losses[best - 1] == pytest.approx(losses.min(), abs=1e-3)
    assert losses[-1] > losses[best - 1]


def test_the_learning_curve_shows_each_epoch_and_keeps_text_as_text(blobs):
    prefix = '<b>&amp; "é\x01'
    moxie("train", *TABLE, "--holdout", 0.2, "--epochs", 5, "-o", prefix)
    chart = ElementTree.parse(f"{prefix}-curve.svg")
    assert chart.findtext("{*}text") == '<b>&amp; "é\\x01'
    curves = [line.get("points").split() for line in chart.iterfind(".//{*}polyline")]
    assert [len(points) for points in curves] == [5] * 4
    heights = [float(point.split(",")[1]) for point in curves[0]]
    losses = columns(Path(f"{prefix}-history.csv").read_text())["loss"]
    assert np.corrcoef(heights, losses)[0, 1] < -0.9999


def test_a_saved_symbol_can_start_afresh(blobs):
    moxie("train", *TABLE, "--epochs", 1, "-o", "m")
    moxie("train", "m-symbol.json", *TABLE, "--epochs", 1, "-o", "again")
    assert Path("again-0001.params").read_bytes() == Path("m-0001.params").read_bytes()
    moxie("bench", "m-symbol.json", "--runs", 1)


def test_another_models_symbol_is_not_replaced(blobs):
    write_linear_symbol("m-symbol.json", units=3)
    assert "m-symbol.json" in error_of("train", "mlp", *TABLE, "-o", "m")
    moxie("train", "m-symbol.json", *TABLE, "--epochs", 1, "-o", "m")
    assert checkpoints("m") == ["m-0001.params"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_keeps_every_finished_epoch(blobs, stop):
    command = [MOXIE, "train", "mlp", *TABLE, "--epochs", "5000", "--batch-size", "1", "-o", "m"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        next(line for line in process.stdout if line.startswith("epoch 2/"))
        process.send_signal(stop)
        message = process.communicate()[1]
    assert process.returncode == -stop
    assert message == f"moxie: stopped; --resume goes on from {checkpoints('m')[-1]}\n"
    assert not list(Path().glob(".*"))
    assert score_of("m", *TABLE) == 1


@pytest.mark.parametrize("width", [30, 100])
def test_progress_bar_fits_the_terminal(blobs, width):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    command = [MOXIE, "train", "mlp", *TABLE, "--epochs", "1", "--batch-size", "64", "-o", "m"]
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal reports its end
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)

    _, *frames, cleared = shown.decode().replace("\x1b[K", "").split("\r")
    assert cleared == ""
    assert frames
    assert all(frame.startswith("epoch 1/1") and len(frame) < width for frame in frames)
    if width == 100:
        assert re.search(r"█+░+ +42%  accuracy .* samples/s  \d+:\d\d left", frames[0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mlp --data x.csv -o m", "--label-file"),
        ("mlp {table} --val-data x.csv -o m", "--val-label-file"),
        ("mlp {table} --val-data y.csv --val-label-file y.csv -o m", "1 values in a row"),
        ("mlp {table} --epoch 3 -o m", "--epochs"),
        ("mlp {table} --holdout 1 -o m", "none to train on"),
        ("mlp {table} -o x.csv/m", "cannot write"),
        ("mlp {table} -o out/", "out/name"),
        ("lenet {table} -o m", "conv1"),
        ("two.json {table} -o m", "classes 0 to 1, but the labels of 'x.csv' go up to 2"),
        ("mlp {table} --patience 2 -o m", "--holdout"),
        ("mlp {table} --freeze -o m", "a model with weights"),
        ("mlp {table} --optimizer sgd --learning-rate 1e30 -o m", "NaN"),
    ],
)
def test_mistakes_are_named(blobs, line, message):
    write_linear_symbol("two.json", units=2)
    assert message in error_of("train", *line.format(table=" ".join(TABLE)).split())
