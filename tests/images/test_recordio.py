import numpy as np
import pytest
from pictures import MAGIC
from remote import LibraryError


def awkward_records():
    """The magic number comes at every alignment, and first, last and twice."""
    random = np.random.default_rng(0)
    pieces = [MAGIC, MAGIC, b"a", b"bc", b"word", MAGIC[:2]]
    drawn = [
        b"".join(pieces[i] for i in random.integers(len(pieces), size=random.integers(1, 9)))
        for _ in range(200)
    ]
    return [MAGIC, MAGIC * 3, b"word" + MAGIC, random.bytes(70_001), *drawn]


def test_files_are_the_same_as_mxnets_and_read_both_ways(moxie, mxnet, tmp_path):
    records, ours, theirs = awkward_records(), tmp_path / "ours.rec", tmp_path / "theirs.rec"
    moxie.write_raw(ours, records)
    mxnet.write_raw(theirs, records)
    for suffix in (".rec", ".idx"):
        assert ours.with_suffix(suffix).read_bytes() == theirs.with_suffix(suffix).read_bytes()
    assert moxie.read_raw(theirs) == mxnet.read_raw(ours) == records
    assert moxie.read_raw(theirs, [7, 0, 203, 1]) == [records[i] for i in (7, 0, 203, 1)]


def test_an_empty_record_is_not_the_end(moxie, records):
    moxie.write_raw(records, [b"", b"a"])
    assert moxie.read_raw(records) == [b"", b"a"]


def test_a_file_cut_anywhere_names_the_record(moxie, records):
    moxie.write_raw(records, [b"word", b"word" + MAGIC + b"more"])
    whole = records.read_bytes()
    for size in range(13, len(whole)):
        records.write_bytes(whole[:size])
        with pytest.raises(LibraryError, match=r"data\.rec': record at byte 12: .* the file ends"):
            moxie.read_raw(records)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"0\t1\tcat.jpg\n", "byte 0: expected RecordIO's magic number"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (MAGIC + b"\xff\xff\xff\x1f", "expected 536870911 bytes, but the file ends after 0"),
        (MAGIC + b"\0\0\0\x60", "expected its start at byte 0, found a part with flag 3"),
    ],
)
def test_other_files_are_refused(moxie, records, contents, message):
    records.write_bytes(contents)
    with pytest.raises(LibraryError, match=message):
        moxie.read_raw(records)
