"""Changing cpu() to gpu() is all that a program needs. The GPU here is the emulator."""

import os
import subprocess
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

from harness import BUILD, MOXIE_LIBRARY, ROOT, jobs, networks
from harness.packages import command_for, output_of

HERE = Path(__file__).parent
EMULATED = {
    "LD_LIBRARY_PATH": str(BUILD / "emulator"),
    "MOXIE_CACHE_DIR": str(BUILD / "gpu-cache"),
    "MOXIE_TF32": "0",
    "MXNET_LIBRARY_PATH": str(MOXIE_LIBRARY),
}

pytestmark = pytest.mark.skipif(
    not (BUILD / "emulator/libcuda.so.1").exists(), reason="the GPU's tests are not built"
)


@pytest.fixture(autouse=True)
def in_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="scores")
    mx.sym.SoftmaxOutput(scores, name="softmax").save("net-symbol.json")
    data = np.random.default_rng(0).normal(size=(48, 5)).astype(np.float32)
    labels = np.arange(48, dtype=np.float32) % 3
    networks.save_parameters(tmp_path / "data.params", {"data": data, "label": labels})
    np.savetxt("rows.csv", np.c_[data, labels], "%.6g", ",", header="a,b,c,d,e,kind", comments="")


@pytest.fixture
def emulated(monkeypatch):
    for name, value in EMULATED.items():
        monkeypatch.setenv(name, value)


def take_saved():
    saved = {path.name: networks.load_parameters(path) for path in Path().glob("*-000?.params")}
    for name in saved:
        Path(name).unlink()
    return saved


def assert_close(found, expected):
    assert found.keys() == expected.keys() != set()
    for file, arrays in expected.items():
        assert any(np.any(array) for array in arrays.values())
        for name, array in arrays.items():
            np.testing.assert_allclose(found[file][name], array, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("source", sorted(path.name for path in (HERE / "languages").iterdir()))
def test_a_language_trains_as_on_the_cpu_or_says_why_not(source, tmp_path):
    command = [str(word) for word in command_for(HERE / "languages" / source, tmp_path)]
    results = []
    for device in ("gpu", "cpu"):
        output_of(*command, env=os.environ | EMULATED | {"DEVICE": device})
        results.append(take_saved())
    assert_close(*results)

    without = os.environ | {"DEVICE": "gpu", "CUDA_VISIBLE_DEVICES": ""}
    refusal = subprocess.run(command, env=without, capture_output=True, text=True)
    assert refusal.returncode > 0
    assert "gpu(0) was asked for, but no GPU can be used" in refusal.stderr


@pytest.mark.usefixtures("emulated")
@pytest.mark.parametrize("workers", [1, 2])
def test_the_cli_trains_and_predicts_as_on_the_cpu(workers):
    moxie, data = BUILD / "bin/moxie", ["--data", "rows.csv"]
    train = [moxie, "train", *data, "--label", "kind", "--epochs", "1", "--batch-size", "8"]
    output_of(*train, "mlp", "-o", "start/net")
    results, predictions = [], []
    for device in ("gpu", "cpu"):
        options = ["start/net", "--optimizer", "sgd", "--device", device, "-o", device]
        if workers > 1:
            jobs.run(workers, *train, *options, "--kvstore", "dist_sync")
        else:
            output_of(*train, *options)
        lines = output_of(moxie, "predict", device, *data, "--device", device).splitlines()
        predictions.append([line.split(",")[:2] for line in lines])
        results.append({name.removeprefix(device): saved for name, saved in take_saved().items()})
    assert_close(*results)
    assert predictions[0] == predictions[1]


@pytest.mark.usefixtures("emulated")
def test_mxnets_python_package_runs_on_gpus():
    assert output_of(sys.executable, HERE / "python_client.py", cwd=ROOT) == "agreed\n"
