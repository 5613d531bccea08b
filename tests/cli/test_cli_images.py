"""From a folder of photos to predictions, by way of records and other models."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    columns,
    error_of,
    moxie,
    records,
    run,
    score_of,
    shell,
    write_linear_symbol,
    write_params,
    write_photos,
)
from PIL import Image

from harness import ROOT

CLASSES = ["cats", "dogs", "猫, big"]


@pytest.fixture(scope="module")
def model(photos, tmp_path_factory) -> Path:
    prefix = tmp_path_factory.mktemp("convnet") / "net"
    result = moxie("train", "--data", photos, "--epochs", 10, "-o", prefix)
    assert "on 48 64x64 images of 3 classes, validating on 12" in result.stdout
    return prefix


def test_one_command_learns_a_folder(model):
    write_photos(Path("new"), CLASSES, 5, seed=2)
    shutil.rmtree("new/cats")
    result = moxie("predict", model, "--data", "new")
    rows = records(result.stdout)
    assert [row["label"] for row in rows] == [Path(row["file"]).parent.name for row in rows]
    correct = sum(row["class"] == row["label"] for row in rows)
    assert correct >= 9
    assert f"({correct} of 10 rows)" in result.stderr


def test_images_and_folders_need_no_labels(model, photos):
    result = moxie("predict", model, "--data", photos / "dogs/0.PNG", photos / "cats", "--top", 2)
    rows = records(result.stdout)
    assert list(rows[0]) == ["file", "class", "score", "class2", "score2"]
    assert (rows[0]["file"], rows[0]["class"]) == (str(photos / "dogs/0.PNG"), "dogs")
    assert len(rows) == 21
    assert result.stderr == ""


def test_mean_and_std_apply_to_each_channel():
    Image.new("RGB", (4, 4), (10, 20, 30)).save("a.png")
    write_linear_symbol("m-symbol.json", units=3)
    write_params("m-0000.params", {"arg:fc_weight": np.eye(3), "arg:fc_bias": np.zeros(3)})
    options = ["--shape", "1,3,1,1", "--mean", "2,4,6", "--std", 4, "--raw"]
    assert moxie("predict", "m", "--data", "a.png", *options).stdout.endswith("a.png,2,4,6\n")


def test_records_hold_what_the_folder_did(model, photos):
    moxie("pack", photos, "--pass-through", "--holdout", 0.25, "-o", "packed/p")
    parts = [
        records(moxie("predict", model, "--data", f"packed/{name}.rec").stdout)
        for name in ["p", "p-val"]
    ]
    assert [len(rows) for rows in parts] == [45, 15]
    packed = {Path(photos, row["file"]): row for row in parts[0] + parts[1]}
    for row in records(moxie("predict", model, "--data", photos).stdout):
        same = packed[Path(row["file"])]
        assert (same["label"], same["class"]) == (row["label"], row["class"])
        assert float(same["score"]) == pytest.approx(float(row["score"]), abs=1e-4)


def test_mxnet_reads_what_a_list_packs(photos):
    moxie("pack", photos, "--list-only", "-o", "list")
    moxie("pack", "list.lst", "--root", photos, "--resize", 32, "--center-crop", "-o", "p")
    script = """
import mxnet as mx
file = mx.recordio.MXIndexedRecordIO("p.idx", "p.rec", "r")
for key in sorted(file.keys):
    header, image = mx.recordio.unpack(file.read_idx(key))
    print(int(header.label), *mx.image.imdecode(image).shape)
"""
    result = run(sys.executable, "-c", script)
    assert result.stdout.splitlines() == [f"{i // 20} 32 32 3" for i in range(60)], result.stderr
    assert "would be replaced" in error_of("pack", "list.lst", "--root", photos, "-o", "list")
    assert "pack --holdout" in error_of("train", "--data", "p.rec", "--holdout", 0.2, "-o", "m")


@pytest.mark.parametrize("command", ["pack photos -o p", "train --data photos --epochs 1 -o m"])
def test_a_damaged_image_is_named_or_counted(command):
    write_photos(Path("photos"), CLASSES[:2], 6, seed=1)
    shutil.copy("photos/cats/1.jpg", "photos/cover.jpg")
    Path("photos/dogs/1.jpg").write_bytes(Path("photos/dogs/1.jpg").read_bytes()[:200])
    assert "dogs/1.jpg" in error_of(*command.split())
    result = moxie(*command.split(), "--skip-damaged")
    assert "Leaving out 'cover.jpg'" in result.stdout
    assert "dogs/1.jpg" in result.stderr
    assert result.stderr.endswith("damaged images skipped: 1\n")


def test_folders_that_are_no_classes_are_refused(photos):
    assert "a subfolder of images for each class" in error_of(
        "train", "--data", photos / "cats", "-o", "m"
    )
    for split in ["train", "valid"]:
        write_photos(Path("data", split), CLASSES, 1, seed=1)
    assert "--val-data" in error_of("train", "--data", "data", "-o", "m")
    Path("empty").mkdir()
    assert "empty" in error_of("train", "--data", "empty", "-o", "m")
    assert "no columns" in error_of("train", "--data", photos, "--label", "x", "-o", "m")


def test_freezing_changes_only_the_new_last_layer(model):
    write_photos(Path("new"), ["rows", "columns"], 10, seed=2)
    options = ["--freeze", "--learning-rate", 0.01, "--epochs", 5]
    result = moxie("train", model, "--data", "new", *options, "-o", "m")
    assert "a new last layer after 'pool4'" in result.stdout
    assert score_of("m", "--data", "new") >= 0.9
    script = """
import sys, mxnet as mx
old, new = map(mx.nd.load, sys.argv[1:])
print(*sorted(k for k in new if k not in old or (old[k] != new[k]).sum() > 0))
"""
    changed = run(sys.executable, "-c", script, f"{model}-0010.params", "m-0005.params")
    assert changed.stdout.split() == ["arg:head_bias", "arg:head_weight"], changed.stderr


def test_the_example_fine_tunes_a_real_model(photos):
    folder = ROOT.parent / "shared/models/mobileface-v3"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    shell(ROOT / "examples/fine-tune", folder / "MobileFace_Identification_V3", photos, "out/tuned")
    losses = columns(Path("out/tuned-head-history.csv").read_text())["val_loss"]
    assert losses[-1] < losses[0]
    assert len(records(Path("out/tuned-predictions.csv").read_text())) == 60
    write_photos(Path("new"), CLASSES, 10, seed=2)
    assert score_of("out/tuned", "--data", "new") >= 0.8
