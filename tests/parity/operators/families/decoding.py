"""Reading image files."""

import io
import tempfile

import numpy as np
from PIL import Image

from operators import Case, cases

FOLDER = tempfile.TemporaryDirectory()
ONLY_ON_ARRAYS = dict.fromkeys(
    ["listed", "bound", "inferred", "partial", "recorded"], "MXNet has this only as a plain call"
)


@cases("_cvimdecode", "_cvimread")
def image_file(draw):
    height, width = draw.choice(1, 7, 16, 33), draw.choice(1, 8, 21)
    image = Image.fromarray(draw.rng.integers(256, size=(height, width, 3), dtype=np.uint8))
    kind, mode = draw.choice(("JPEG", "RGB"), ("JPEG", "L"), ("PNG", "RGBA"), ("PNG", "P"))
    file = io.BytesIO()
    image.convert(mode).save(file, kind)
    attributes = {"flag": draw.maybe(draw.choice(0, 1)), "to_rgb": draw.flag()}
    if draw.operator == "_cvimdecode":
        inputs = [np.frombuffer(file.getvalue(), np.uint8)]
    else:
        with tempfile.NamedTemporaryFile(dir=FOLDER.name, delete=False) as saved:
            saved.write(file.getvalue())
        inputs, attributes["filename"] = [], saved.name
    return Case(inputs, attributes, gradients=False, faults=ONLY_ON_ARRAYS)
