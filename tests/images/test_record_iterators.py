import os
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from pictures import distance, encode, picture, write_records
from remote import LibraryError

from harness import MOXIE_LIBRARY

KINDS = [f"ImageRecord{name}Iter" for name in ("", "UInt8", "Int8")]
KINDS += ["ImageRecordIter_v1", "ImageRecordUInt8Iter_v1"]
STATISTICS = {"mean_r": 120.6, "mean_g": 100, "mean_b": 90, "std_r": 2, "std_b": 4, "scale": 0.5}


@pytest.fixture
def mixed(records):
    sizes = [(40, 60), (61, 45), (24, 32), (15, 50), (30, 20), (90, 70)]
    images = [encode(picture(*size), ["JPEG", "PNG"][i % 2]) for i, size in enumerate(sizes)]
    write_records(records, images)
    return {"path_imgrec": records, "data_shape": (3, 24, 32), "batch_size": 3}


def assert_same_batches(moxie, mxnet, tolerance=1, **attributes):
    ours, theirs = moxie.read(**attributes), mxnet.read(**attributes)
    assert ours.data.dtype == theirs.data.dtype
    assert distance(ours.data, theirs.data) <= tolerance
    assert ours.labels.tolist() == theirs.labels.tolist()
    assert ours.pads.tolist() == theirs.pads.tolist()


@pytest.mark.parametrize("kind", [*KINDS, "ImageDetRecordIter"])
def test_attributes_have_mxnets_names_and_defaults(moxie, mxnet, kind):
    def default(description):
        text = description.partition("default=")[2].strip("'").replace("(", "[").replace(")", "]")
        return float(f"{float(text):.6g}") if re.fullmatch(r"[-\d.e+]+", text) else text

    ours, theirs = moxie.attribute_types(kind), mxnet.attribute_types(kind)
    assert {name: default(ours[name]) for name in theirs} == {
        name: default(text) for name, text in theirs.items()
    }


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_mxnets_batches(moxie, mxnet, mixed, kind):
    assert_same_batches(moxie, mxnet, kind=kind, **mixed, **STATISTICS)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data_shape": (1, 24, 32)},
        {"mirror": True},
        {"dtype": "uint8"},
        {"pad": 7, "fill_value": 9},
        # MXNet overwrites its own source if the image has the shape of the data.
        {"min_crop_size": 14, "max_crop_size": 14, "data_shape": (3, 20, 30)},
        *({"resize": 35, "inter_method": method} for method in (0, 1, 2, 3, 4, 9)),
    ],
    ids=str,
)
def test_batches_are_within_a_grey_level_of_mxnets(moxie, mxnet, mixed, options):
    assert_same_batches(moxie, mxnet, **mixed | options)


def test_an_image_that_is_too_small_both_ways_is_resized_twice(moxie, mxnet, records):
    """And each resizing may round the other way."""
    write_records(records, [picture(20, 20)])
    options = {"path_imgrec": records, "data_shape": (3, 24, 32), "batch_size": 1}
    assert_same_batches(moxie, mxnet, tolerance=2, **options)


def test_the_last_batch_rolls_over(moxie, sixteen):
    """As in MXNet, when its prefetching does not get in the way."""
    results = moxie.passes(3, **sixteen)
    assert np.concatenate([result.labels for result in results]).tolist() == [*range(16)] * 3
    assert [result.pads.tolist() for result in results] == [[0, 0, 2], [0, 0, 4], [0, 0]]


def test_other_ends_of_a_pass(moxie, sixteen):
    for result in moxie.passes(2, round_batch=False, **sixteen):
        assert (result.ids - 100).tolist() == [*range(16), 0, 1]
        assert result.pads.tolist() == [0, 0, 2]
    assert moxie.read(last_batch_handle="discard", **sixteen).labels.tolist() == [*range(12)]


def test_several_labels_and_a_list_that_replaces_them(moxie, mxnet, records, tmp_path):
    write_records(records, [picture(8, 8)] * 2, [[1, 2, 3], [4, 5, 6]])
    options = {"path_imgrec": records, "data_shape": (3, 8, 8), "batch_size": 2}
    assert_same_batches(moxie, mxnet, label_width=3, **options)
    with pytest.raises(LibraryError, match=r"byte 0: expected as many labels .* 1, found 3"):
        moxie.read(skip_damaged=True, **options)
    (tmp_path / "new.lst").write_text("101\t7\t8\tb.png\n100\t9\t0.5\ta.png\n")
    options["path_imglist"] = tmp_path / "new.lst"
    assert moxie.read(label_width=2, **options).labels.tolist() == [[9, 0.5], [7, 8]]
    assert moxie.read(**options).labels.tolist() == [9, 7]


def test_a_mean_image_is_made_once_and_suits_mxnet(moxie, mxnet, mixed, tmp_path):
    path = tmp_path / "mean.nd"
    plain = moxie.read(**mixed).data
    assert distance(moxie.read(mean_img=path, **mixed).data, plain - plain.mean(0)) < 1e-3
    assert distance(mxnet.load(path)["mean_img"], plain.mean(0)) < 1e-3
    assert_same_batches(moxie, mxnet, mean_img=path, mirror=True, **mixed, **STATISTICS)
    with pytest.raises(
        LibraryError, match=r"mean\.nd': expected a mean image of float32 \(3, 8, 8"
    ):
        moxie.read(mean_img=path, **mixed | {"data_shape": (3, 8, 8)})


@pytest.mark.parametrize("indexed", [False, True])
def test_parts_are_even_and_have_each_record_once(moxie, sixteen, records, indexed):
    sixteen |= {"batch_size": 1, "shuffle": True, "num_parts": 5}
    if indexed:
        sixteen["path_imgidx"] = records.with_suffix(".idx")
    parts = [moxie.read(part_index=i, **sixteen).labels for i in range(5)]
    assert sorted(np.concatenate(parts)) == [*range(16)]
    assert {len(part) for part in parts} == {3, 4}


def test_several_files(moxie, tmp_path):
    for name, labels in {"a": [1, 2], "b": [3]}.items():
        write_records(tmp_path / f"{name}.rec", [picture(8, 8)] * len(labels), labels)
    for path in (tmp_path, f"{tmp_path}/a.rec;{tmp_path}/b.rec"):
        result = moxie.read(path_imgrec=path, data_shape=(3, 8, 8), batch_size=1)
        assert result.labels.tolist() == [1, 2, 3]


def test_shuffling_is_uniform_without_an_index(moxie, records):
    write_records(records, [picture(1, 1)] * 4)
    results = moxie.passes(1200, path_imgrec=records, data_shape=(3, 1, 1), batch_size=4, shuffle=1)
    counts = np.array(list(Counter(tuple(result.labels) for result in results).values()))
    assert len(counts) == 24
    assert ((counts - 50) ** 2 / 50).sum() < 49.7  # Chi-squared, at p = 0.001.
    assert all((result.ids - 100 == result.labels).all() for result in results)


def test_batches_depend_on_the_seeds_alone(moxie, sixteen):
    sixteen |= {"shuffle": True, "rand_crop": True, "rand_mirror": True, "brightness": 0.3}

    def data(**options):
        return np.concatenate([result.data for result in moxie.passes(2, **sixteen | options)])

    first = data(threads=1, prefetch_buffer=0)
    assert distance(data(threads=3), first) == 0
    assert distance(data(seed=1), first) > 0
    assert distance(data(seed_aug=1), first) > 0
    assert distance(data(seed=1, seed_aug=2, shuffle=0), data(seed=3, seed_aug=2, shuffle=0)) == 0


@pytest.mark.parametrize("policy", ["roll_over", "pad", "discard"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_a_reset_gives_the_same_batches_whenever_it_comes(moxie, sixteen, policy, shuffle):
    """In MXNet, 16 records in batches of 6 gave other batches after a pause."""
    sixteen |= {"last_batch_handle": policy, "shuffle": shuffle, "rand_crop": True}
    steps = "rnnrrnnnrnnnnnrrnrnnnrrnn"
    expected = moxie.follow(steps, prefetch_buffer=0, **sixteen)
    assert moxie.follow(steps, **sixteen) == expected
    assert moxie.follow(steps, pause=0.004, **sixteen) == expected
    if not shuffle:
        assert expected[0][0] == [*range(100, 106)]


@pytest.mark.parametrize("skip_damaged", [False, True])
def test_a_saved_position_goes_on_with_the_same_batches(moxie, records, tmp_path, skip_damaged):
    write_records(
        records, [b"" if skip_damaged and i % 3 == 0 else picture(9, 9, i) for i in range(20)]
    )
    options = {"path_imgrec": records, "data_shape": (3, 4, 4), "batch_size": 3, "shuffle": True}
    options |= {"rand_crop": True, "skip_damaged": skip_damaged}
    expected, resumed = moxie.resume(tmp_path / "saved", 2, **options)
    assert resumed.ids.tolist() == expected.ids.tolist()
    assert distance(resumed.data, expected.data) == 0


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("damage", ["magic", "length", "labels", "image"])
def test_damage_is_named_or_skipped_and_counted(moxie, records, damage, indexed):
    offsets = write_records(records, [picture(8, 8, i) for i in range(7)])
    options = {"path_imgrec": records, "data_shape": (3, 8, 8), "batch_size": 3}
    if indexed:
        options["path_imgidx"] = records.with_suffix(".idx")
    whole = moxie.read(**options)
    contents = bytearray(records.read_bytes())
    contents[offsets[2] + {"magic": 0, "length": 6, "labels": 10, "image": 80}[damage]] ^= 0x55
    records.write_bytes(contents)

    place = f"data.rec': record at byte {offsets[2]}: "
    with pytest.raises(LibraryError, match=place):
        moxie.read(**options)
    result = moxie.read_with_notes(skip_damaged=True, **options)
    assert result.labels.tolist() == [0, 1, 3, 4, 5, 6]
    assert distance(result.data, whole.data[[0, 1, 3, 4, 5, 6]]) == 0
    assert result.skipped == 1
    assert [place in message for message in result.messages] == [True]


def test_a_jpeg_that_is_cut_below_the_crop_is_damaged_too(moxie, records):
    write_records(records, [encode(picture(200, 40), "JPEG")[:-100]])
    with pytest.raises(LibraryError, match="cannot decode the JPEG image"):
        moxie.read(path_imgrec=records, data_shape=(3, 8, 8), batch_size=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data_shape": (2, 8, 8)}, "1, 3 or 4 channels"),
        ({"data_shape": (3, 1 << 40, 1 << 40)}, "268435456 pixels"),
        ({"resize": 60000}, "268435456 pixels"),
        ({"part_index": 2, "num_parts": 2}, "part_index below"),
        ({"num_parts": 17}, "found only 16"),
        ({"inter_method": 7}, "inter_method 0 to 4, 9 or 10"),
        ({"min_crop_size": 9, "max_crop_size": 8}, "min_crop_size to be at most"),
        ({"max_shear_ratio": "nan"}, "max_shear_ratio"),
        ({"rotate_list": "90,up"}, "rotate_list"),
        ({"path_imgrec": "absent.rec"}, "absent.rec': cannot open"),
    ],
    ids=str,
)
def test_bad_attributes_are_refused(moxie, sixteen, options, message):
    with pytest.raises(LibraryError, match=message):
        moxie.read(**sixteen | options)


def test_forking_freeing_and_exiting_during_prefetch(moxie, sixteen):
    sixteen |= {"resize": 300, "batch_size": 2, "path_imgrec": str(sixteen["path_imgrec"])}
    assert moxie.read_across_fork(**sixteen)
    assert moxie.bytes_left_by_freeing(**sixteen) == 0
    script = f"import ctypes, mxnet; it = mxnet.io.ImageRecordIter(**{sixteen})"
    environment = os.environ | {"MXNET_LIBRARY_PATH": str(MOXIE_LIBRARY)}
    command = [sys.executable, "-c", f"{script}; ctypes.CDLL(None).exit(0)"]
    process = subprocess.run(command, env=environment, capture_output=True, timeout=100)
    assert (process.returncode, process.stdout, process.stderr) == (0, b"", b"")
