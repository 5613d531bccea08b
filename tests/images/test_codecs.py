import io
import struct
import subprocess
import zlib

import numpy as np
import pytest
from pictures import decode, distance, encode, picture, planes, write_records
from PIL import Image, ImageOps
from remote import LibraryError

from harness import MOXIE_LIBRARY

PIXELS = picture(37, 53)
RGB = Image.fromarray(PIXELS)
RGBA = np.dstack([PIXELS, picture(37, 53, 1)[..., 0]])
FILES = {
    "JPEG": encode(RGB, "JPEG"),
    "JPEG 4:4:4": encode(RGB, "JPEG", subsampling=0),
    "JPEG 4:2:2": encode(RGB, "JPEG", subsampling=1),
    "JPEG with restarts": encode(RGB, "JPEG", restart_marker_blocks=2),
    "progressive JPEG": encode(RGB, "JPEG", progressive=True),
    "grey JPEG": encode(RGB.convert("L"), "JPEG"),
    "CMYK JPEG": encode(Image.frombytes("CMYK", RGB.size, RGBA.tobytes()), "JPEG"),
    "PNG": encode(RGB),
    "grey PNG": encode(RGB.convert("L")),
    "grey PNG with alpha": encode(Image.fromarray(RGBA).convert("LA")),
    "1-bit PNG": encode(RGB.convert("1")),
    "palette PNG": encode(RGB.quantize(13), transparency=2),
    "PNG with alpha": encode(RGBA),
}


def png(width, height, depth, rows, interlaced=False):
    """An RGB file, of kinds that Pillow cannot write."""

    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, interlaced))
    data = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b"")


def turned(orientation, kind):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x112] = orientation
    data = encode(RGB, kind, exif=exif)
    return data, np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize("name", FILES)
def test_pixels_are_pillows(moxie, name):
    data = FILES[name]
    assert distance(moxie.decode(data), decode(data)) <= ("CMYK" in name)
    assert distance(moxie.decode(data, to_rgb=False), decode(data)[..., ::-1]) <= ("CMYK" in name)
    assert distance(moxie.decode(data, flag=0), decode(data, "L")) <= 1


@pytest.mark.parametrize("name", FILES)
def test_four_channels_have_the_alpha(moxie, records, name):
    write_records(records, [FILES[name]])
    batch = moxie.read(path_imgrec=records, data_shape=(4, 37, 53), batch_size=1)
    assert distance(batch.data[0], planes(decode(FILES[name], "RGBA"))) <= ("CMYK" in name)


def test_16_bits_become_8(moxie):
    deep = (PIXELS.astype(np.uint16) * 257).astype(">u2")
    assert distance(moxie.decode(png(53, 37, 16, deep)), PIXELS) == 0
    assert distance(moxie.decode(encode(deep[..., 0].astype("<u2")), flag=0), PIXELS[..., :1]) == 0


def test_interlaced_png(moxie):
    grids = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    rows = [row for y, dy, x, dx in [*grids, (1, 2, 0, 1)] for row in PIXELS[y::dy, x::dx]]
    assert distance(moxie.decode(png(53, 37, 8, rows, interlaced=True)), PIXELS) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_stand_upright(moxie, orientation, kind):
    data, upright = turned(orientation, kind)
    assert distance(moxie.decode(data), upright) == 0


def windows_of(pixels, shape):
    return np.lib.stride_tricks.sliding_window_view(planes(pixels), shape).reshape(-1, *shape)


@pytest.mark.parametrize("shape", [(3, 9, 11), (3, 2, 1), (3, 20, 32)])
def test_a_decoded_crop_is_a_crop_of_the_decoded_image(moxie, records, shape):
    files = [FILES[name] for name in FILES if "JPEG" in name]
    files += [turned(orientation, "JPEG")[0] for orientation in range(2, 9)]
    write_records(records, files)
    options = {"data_shape": shape, "batch_size": len(files), "rand_crop": True, "dtype": "uint8"}
    results = moxie.passes(25, path_imgrec=records, **options)
    for i, data in enumerate(files):
        windows = {window.tobytes() for window in windows_of(moxie.decode(data), shape)}
        assert all(result.data[i].tobytes() in windows for result in results), i


@pytest.mark.parametrize("side", [100, 50, 25])
def test_scaled_decoding_is_libjpegs(moxie, records, side):
    data = encode(picture(200, 400), "JPEG")
    write_records(records, [data])
    draft = Image.open(io.BytesIO(data))
    draft.draft("RGB", (2 * side, side))
    options = {"data_shape": (3, side, 2 * side), "resize": side, "scaled_decoding": True}
    assert (
        distance(moxie.read(path_imgrec=records, batch_size=1, **options).data[0], planes(draft))
        == 0
    )


def test_a_crop_can_be_scaled_too(moxie, records):
    data = encode(picture(200, 400), "JPEG")
    write_records(records, [data])
    draft = Image.open(io.BytesIO(data))
    draft.draft("RGB", (100, 50))
    options = {"data_shape": (3, 16, 16), "max_crop_size": 64, "scaled_decoding": True}
    batch = moxie.read(path_imgrec=records, batch_size=1, **options)
    assert distance(batch.data[0], planes(draft)[:, 17:33, 42:58]) == 0


@pytest.mark.parametrize(
    ("kind", "name"), [("GIF", "GIF"), ("BMP", "BMP"), ("TIFF", "TIFF"), ("WEBP", "WebP")]
)
def test_other_formats_are_named(moxie, tmp_path, kind, name):
    (tmp_path / "é 猫.jpg").write_bytes(encode(RGB, kind))
    with pytest.raises(LibraryError, match=f"é 猫.jpg': expected a JPEG or PNG .* {name} format"):
        moxie.imread(tmp_path / "é 猫.jpg")


def test_too_many_pixels_are_refused(moxie):
    jpeg = FILES["JPEG"].replace(struct.pack(">HH", 37, 53), struct.pack(">HH", 60000, 60000))
    for data in (jpeg, png(60000, 60000, 8, [])):
        with pytest.raises(LibraryError, match="1 to 268435456 pixels, found one 60000 wide"):
            moxie.decode(data)


@pytest.mark.parametrize("name", ["JPEG", "progressive JPEG", "PNG"])
def test_a_file_that_is_cut_short_is_refused(moxie, name):
    data = FILES[name]
    outcomes = moxie.outcomes_of_decoding([data[:size] for size in range(1, len(data) - 24, 3)])
    assert all("_cvimdecode" in outcome for outcome in outcomes)


def test_a_missing_end_marker_or_trailing_bytes_do_no_harm(moxie):
    for data in (FILES["JPEG"][:-2], FILES["JPEG"] + b"a video"):
        assert distance(moxie.decode(data), decode(FILES["JPEG"])) == 0


def test_damaged_files_give_an_image_or_an_error(moxie):
    random = np.random.default_rng(0)
    files = []
    for data in [*FILES.values(), turned(6, "JPEG")[0]] * 40:
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(min(len(data), 700), size=2)] = random.integers(256, size=2)
        files.append(damaged.tobytes())
    assert {type(outcome) for outcome in moxie.outcomes_of_decoding(files)} == {str, tuple}


def test_encoding(moxie):
    assert distance(decode(moxie.encode(PIXELS, format="png")), PIXELS) == 0
    assert distance(decode(moxie.encode(PIXELS[..., 0], format="png"), "L"), PIXELS[..., :1]) == 0
    large = picture(200, 300)
    for quality in (30, 95):
        expected = decode(encode(large, "JPEG", quality=quality))
        assert distance(decode(moxie.encode(large, quality=quality)), expected) == 0
    with pytest.raises(LibraryError, match=r"expected uint8 .* found float32"):
        moxie.encode(PIXELS.astype(np.float32))
    with pytest.raises(LibraryError, match="cannot encode the JPEG image: Maximum"):
        moxie.encode(np.zeros((1, 70000), np.uint8))


def test_no_symbol_can_be_mixed_up_with_a_hosts_libjpeg_or_libpng():
    libraries = [MOXIE_LIBRARY, MOXIE_LIBRARY.with_name("libmoxie_jpeg.so")]
    command = ["nm", "--dynamic", "--format=just-symbols", *libraries]
    names = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert any(name.startswith("moxie_jpeg_read_header") for name in names)
    assert not [name for name in names if name.startswith(("j", "png_", "inflate"))]
