"""Images and record files, made without either library."""

import io
import struct

import numpy as np
from PIL import Image

MAGIC = struct.pack("<I", 0xCED7230A)


def picture(height, width, seed=0):
    """Smooth patches of color, with some grain."""
    random = np.random.default_rng(seed)
    patches = Image.fromarray(random.integers(30, 226, (5, 6, 3), np.uint8))
    smooth = np.asarray(patches.resize((width, height), Image.Resampling.BILINEAR))
    return (smooth + random.integers(-8, 9, smooth.shape)).astype(np.uint8)


def encode(image, kind="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def decode(data, mode="RGB"):
    return np.atleast_3d(Image.open(io.BytesIO(data)).convert(mode))


def planes(pixels):
    return np.asarray(pixels).transpose(2, 0, 1)


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).max()


def write_records(path, images, labels=None):
    """Ids count from 100, and labels from 0. Writes the .idx too, and gives its offsets."""
    contents, offsets = b"", []
    for i, image in enumerate(images):
        label = i if labels is None else labels[i]
        if np.isscalar(label):
            header = struct.pack("<IfQQ", 0, label, 100 + i, 0)
        else:
            header = struct.pack(f"<IfQQ{len(label)}f", len(label), 0, 100 + i, 0, *label)
        record = header + (image if isinstance(image, bytes) else encode(image))
        assert MAGIC not in record
        offsets.append(len(contents))
        contents += MAGIC + struct.pack("<I", len(record)) + record + bytes(-len(record) % 4)
    path.write_bytes(contents)
    lines = (f"{100 + i}\t{offset}\n" for i, offset in enumerate(offsets))
    path.with_suffix(".idx").write_text("".join(lines))
    return offsets


def write_files(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents if isinstance(contents, bytes) else encode(contents))
    return folder
