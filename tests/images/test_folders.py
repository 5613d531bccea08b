"""Folders, lists, packing, and the Python package's own loaders."""

import os
import subprocess
import sys

import numpy as np
import pytest
from pictures import decode, distance, encode, picture, planes, write_files, write_records
from remote import LibraryError

from harness import MOXIE_LIBRARY, ROOT

NAMES = ["cat/A 1.PNG", "cat/old/b.jpeg", "cat/z.png", "dog/0.JPG", "猫 é/ü.png"]
LABELS = [0, 0, 0, 1, 3]
CLASSES = ["cat", "dog", "empty", "猫 é"]
BATCHES = {"data_shape": (3, 24, 32), "batch_size": 5}
LINES = ["7\t1.5\t-2\ta b.jpg", "3\t0.25\t4\tsub/c.png"]
ENTRIES = [(7, [1.5, -2], "a b.jpg"), (3, [0.25, 4], "sub/c.png")]


@pytest.fixture
def folder(tmp_path):
    files = {
        name: encode(picture(24, 32, i), "PNG" if name.lower().endswith("png") else "JPEG")
        for i, name in enumerate(NAMES)
    }
    strays = ["notes.txt", "dog/Thumbs.db", "dog/._0.JPG", ".git/a.png", "__MACOSX/x", "empty/x"]
    root = write_files(tmp_path / "my photos", files | dict.fromkeys(strays, b"stray"))
    (root / "cat/loop").symlink_to(root)
    return root


def pixels_of(folder):
    return np.array([planes(decode((folder / name).read_bytes())) for name in NAMES])


def test_subfolders_are_classes(moxie, folder):
    expected = [(i, [LABELS[i]], name) for i, name in enumerate(NAMES)]
    assert moxie.entries(folder) == (expected, CLASSES)
    result = moxie.read_with_notes("ImageFolderIter", path_root=folder, **BATCHES)
    assert distance(result.data, pixels_of(folder)) == 0
    assert result.labels.tolist() == LABELS
    assert (result.class_names, result.batch_count, result.skipped) == (CLASSES, 1, 0)


def test_a_folder_of_photos_is_scaled_to_fit_and_read_once_a_pass(moxie, folder):
    options = {"path_root": folder, "data_shape": (3, 6, 6), "batch_size": 3}
    for result in moxie.passes(2, "ImageFolderIter", **options):
        assert (result.ids.tolist(), result.pads.tolist()) == ([0, 1, 2, 3, 4, 0], [0, 1])
        blocks = pixels_of(folder)[0].reshape(3, 6, 4, 8, 4).mean((2, 4))
        assert distance(result.data[0], blocks[..., 1:7]) <= 0.5


def test_images_without_classes(moxie, folder, tmp_path):
    assert moxie.entries(folder / "dog") == ([(0, [0], "0.JPG")], [])
    assert moxie.read_list(folder / "dog", **BATCHES).pads.tolist() == [4]
    with pytest.raises(LibraryError, match="expected JPEG or PNG files in the folder"):
        moxie.entries(folder / "empty")
    with pytest.raises(LibraryError, match="did you mean 'shuffle'"):
        moxie.read_list(folder, shufle=True, **BATCHES)

    write_files(folder, {"cover.png": picture(8, 8)})
    with pytest.raises(LibraryError, match=r"found 'cover\.png' beside them"):
        moxie.read("ImageFolderIter", path_root=folder, **BATCHES)
    with pytest.raises(LibraryError, match=r"found 'cover\.png' beside them"):
        moxie.pack(folder, tmp_path / "out")


def test_a_saved_list_reads_back(moxie, folder):
    moxie.save_list(folder, folder / "all.lst")
    assert moxie.entries(folder / "all.lst") == moxie.entries(folder)
    result = moxie.read("ImageFolderIter", path_imglist=folder / "all.lst", **BATCHES)
    assert distance(result.data, pixels_of(folder)) == 0
    moxie.save_list({" a.jpg": [0.1, 1e-9]}, folder / "all.lst")
    assert (folder / "all.lst").read_text() == "0\t0.1\t1e-09\t./ a.jpg\n"
    assert moxie.entries(folder / "all.lst")[1] == []
    with pytest.raises(LibraryError, match="tab or line break"):
        moxie.save_list({"a\tb.jpg": [0]}, folder / "all.lst")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n".join(LINES) + "\r\n",
        "My images 2024\n\nid\tx\ty\tpath\n" + "\n\t\t\n".join(LINES),
        "\n".join(LINES).replace("\t", ","),
        "7;1,5;-2;a b.jpg\n3;0,25;4;sub/c.png",
        '"7"\t"1.500000"\t"-2"\t"a b.jpg"\t\n3\t2.5e-1\t4\tsub/c.png',
    ],
)
def test_lists_as_people_save_them(moxie, tmp_path, text):
    (tmp_path / "a.lst").write_bytes(text.encode())
    assert moxie.entries(tmp_path / "a.lst") == (ENTRIES, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\t1\ta.jpg\n1\tcat\tb.jpg", "line 2: expected a number as a label, found 'cat'"),
        ("0\t1\ta.jpg\n1\t\tb.jpg", "line 2: expected a number as a label, found ''"),
        ("0\t1,234\ta.jpg", "line 1: expected a number as a label"),
        ("O\t1\ta.jpg\n1\t1\tb.jpg", "line 1: expected a whole number from 0 as the id"),
        ("0\t1\t0.5\t", "line 1: expected a path after the labels, found the number"),
        ("a.jpg\t1", "line 1: expected an id, labels and a path"),
        ("a.jpg 1\nb.jpg 2", "expected a list of images, .* only lines such as 'b.jpg 2'"),
        ("", "expected a list of images, .* found nothing"),
    ],
)
def test_bad_lists_are_refused(moxie, tmp_path, text, message):
    (tmp_path / "a.lst").write_text(text)
    with pytest.raises(LibraryError, match=f"a.lst': {message}"):
        moxie.entries(tmp_path / "a.lst")


def test_a_real_detection_list(moxie):
    path = ROOT / "../shared/models/lst-pikachu/pikachu.lst"
    if not path.exists():
        pytest.skip("../shared/models/lst-pikachu is absent")
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    expected = [(int(row[0]), np.float32(row[1:-1]).tolist(), row[-1]) for row in rows]
    assert moxie.entries(path)[0] == expected


@pytest.mark.parametrize("options", [{"pass_through": True}, {"format": "png"}], ids=str)
def test_mxnet_reads_what_was_packed(moxie, mxnet, folder, records, options):
    packed, skipped, reports = moxie.pack(folder, records.with_suffix(""), **options)
    assert (packed, skipped, reports[-1]) == (5, [], (5, 5))
    result = mxnet.read(path_imgrec=records, path_imgidx=records.with_suffix(".idx"), **BATCHES)
    assert distance(result.data, pixels_of(folder)) <= 1
    assert result.labels.tolist() == LABELS
    assert moxie.entries(records.with_suffix(".lst")) == moxie.entries(folder)
    assert moxie.read_with_notes(path_imgrec=records, **BATCHES).class_names == CLASSES
    if "pass_through" in options:
        assert mxnet.unpack(records, [3]) == [(3, [1], (folder / NAMES[3]).read_bytes())]


def test_packing_resizes_shuffles_and_keeps_all_labels(moxie, mxnet, folder, records):
    boxes = {folder / name: [2, 5, i, 0.25, 0.25, 0.5, 0.75] for i, name in enumerate(NAMES)}

    def pack(**options):
        moxie.pack(boxes, records.with_suffix(""), **options)
        return mxnet.unpack(records)

    shuffled = pack(shuffle=True, seed=1, resize=12)
    assert [row[0] for row in shuffled] != sorted(row[0] for row in shuffled) == [*range(5)]
    assert all(labels == boxes[folder / NAMES[i]] for i, labels, _ in shuffled)
    assert pack(shuffle=True, seed=1, resize=12) == shuffled
    assert decode(shuffled[0][2]).shape == (12, 16, 3)
    assert decode(pack(resize=100, center_crop=True)[0][2]).shape == (24, 24, 3)
    assert len(pack(quality=20)[0][2]) < len(pack()[0][2])


def test_packing_changes_nothing_unless_it_ends(moxie, folder, tmp_path):
    output = write_files(tmp_path / "out", {"data.rec": b"old"})
    assert moxie.pack(folder, output / "data", answer=1)[0] == 0
    with pytest.raises(LibraryError, match="a callback failed with status 5"):
        moxie.pack(folder, output / "data", answer=5)
    write_files(folder, {"dog/1.jpg": (folder / NAMES[3]).read_bytes()[:-60]})
    with pytest.raises(LibraryError, match=r"dog/1\.jpg': cannot decode the JPEG image"):
        moxie.pack(folder, output / "data", pass_through=True)
    assert {path.name: path.read_bytes() for path in output.iterdir()} == {"data.rec": b"old"}

    packed, skipped, _ = moxie.pack(folder, output / "data", skip_damaged=True)
    assert (packed, ["dog/1.jpg" in message for message in skipped]) == (5, [True])


def test_packing_leaves_its_own_list_alone(moxie, folder):
    text = "id\tlabel\tpath\n5\t1.0\tdog/0.JPG\n"
    (folder / "some.lst").write_text(text)
    assert moxie.pack(folder / "some.lst", folder / "some")[0] == 1
    assert (folder / "some.lst").read_text() == text
    (folder / "some.lst").write_text(text + "5\t0\tcat/z.png")
    with pytest.raises(LibraryError, match="expected each id once, found 5"):
        moxie.pack(folder / "some.lst", folder / "some")


def test_the_python_packages_loaders_give_what_they_do_on_mxnet(moxie, mxnet, tmp_path, records):
    images = [encode(picture(30, 40, i), "JPEG") for i in range(6)]
    folder = write_files(tmp_path / "all", {f"{i % 2}/{i}.jpg": x for i, x in enumerate(images)})
    write_records(records, images)
    write_records(tmp_path / "boxes.rec", images, [[2, 5, 1, 0.2, 0.3, 0.7, 0.8]] * 6)
    ours, theirs = (
        library.use_python_loaders(folder, records, tmp_path / "boxes.rec")
        for library in (moxie, mxnet)
    )
    for name, (data, labels) in theirs.items():
        assert distance(ours[name][0], data) <= (1 if name != "ImageRecordDataset" else 1e-6), name
        assert distance(ours[name][1], labels) < 1e-6, name


def test_the_manuals_example(folder, tmp_path):
    script = (ROOT / "docs/data.md").read_text().split("```python")[1].split("```")[0]
    folder.rename(tmp_path / "photos")
    environment = os.environ | {"MXNET_LIBRARY_PATH": str(MOXIE_LIBRARY)}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert output.decode().splitlines() == [f"(4, 3, 224, 224) (4,) {pad}" for pad in (0, 3)]
