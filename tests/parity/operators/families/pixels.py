"""Resizing images, transforming them and changing their colors."""

import colorsys

import numpy as np

from operators import DEFAULT, Case, Sampling, cases

PIXEL_TYPES = ("uint8", "uint8", "float32", "float64")
NO_SYMBOL = dict.fromkeys(("listed", "inferred", "partial", "bound"), "MXNet has only the call")
LUMA = np.array([0.299, 0.587, 0.114])


def pixels(draw, channels=3, dtypes=PIXEL_TYPES, *, batch=False, most=9):
    shape = (*draw.integers(int(batch and draw.chance()), 1, 3), *draw.integers(2, 1, most))
    return draw.whole((*shape, channels), draw.dtype(dtypes), 0, 255)


# OpenCV's integers are up to a grey level off, so test_grey_levels.py compares those.
def resizable(draw, *, batch):
    x = pixels(draw, draw.integer(1, 4), ("float32", "float64"), batch=batch, most=20) / 128
    return x, {"interp": draw.maybe(draw.integer(0, 5))}


@cases("_image_resize", weight=2)
def resize(draw):
    x, attributes = resizable(draw, batch=True)
    attributes["size"] = draw.integers(draw.integer(1, 2), 1, 20)
    return Case([x], attributes | {"keep_ratio": draw.flag()}, gradients=False, condition=10)


@cases("_cvimresize")
def opencv_resize(draw):
    x, attributes = resizable(draw, batch=False)
    attributes |= {"w": draw.integer(1, 20), "h": draw.integer(1, 20)}
    return Case([x], attributes, gradients=False, condition=10, faults=NO_SYMBOL)


@cases("_cvcopyMakeBorder", weight=2)
def border(draw):
    x = pixels(draw, draw.integer(1, 4), (*PIXEL_TYPES, "int32"))
    attributes = dict(zip(("top", "bot", "left", "right"), draw.integers(4, 0, 12), strict=True))
    attributes["type"] = draw.choice(DEFAULT, 0, 1, 2, 3, 4)
    attributes["value"] = draw.maybe(draw.number(-20, 300))
    attributes["values"] = draw.choice(DEFAULT, draw.integers(x.shape[2], -20, 300))
    return Case([x], attributes, gradients=False, faults=NO_SYMBOL)


@cases("_contrib_BilinearResize2D", weight=2)
def bilinear_resize(draw):
    inputs = [draw.array((*draw.integers(2, 1, 3), *draw.integers(2, 2, 9)), draw.dtype())]
    even_and_odd = ("to_even_down", "to_even_up", "to_odd_down", "to_odd_up")
    mode = draw.choice(DEFAULT, "size", "odd_scale", "like", draw.choice(*even_and_odd))
    attributes = {"mode": mode, "align_corners": draw.flag()}
    attributes |= {key: draw.maybe(draw.integer(1, 12)) for key in ("height", "width")}
    if mode == "odd_scale" or (mode == "size" and draw.chance()):
        attributes |= {key: draw.number(0.5, 3) for key in ("scale_height", "scale_width")}
    if mode == "like":
        inputs.append(draw.array(draw.integers(4, 1, 6), inputs[0].dtype))
    # MXNet's gradient corrupts the heap in mode 'like'.
    return Case(inputs, attributes, gradients=mode != "like", condition=8)


@cases("_contrib_AdaptiveAvgPooling2D")
def adaptive_pooling(draw):
    x = draw.array((*draw.integers(2, 1, 3), *draw.integers(2, 1, 9)), draw.dtype())
    size = draw.maybe(draw.integers(draw.integer(1, 2), 1, 7))
    return Case([draw.sprinkle(x) if draw.chance(0.2) else x], {"output_size": size}, condition=4)


@cases("_image_to_tensor")
def to_tensor(draw):
    return Case([pixels(draw, draw.choice(1, 3), batch=True)], gradients=False)


@cases("_image_normalize")
def normalize(draw):
    channels = draw.choice(1, 3)
    x = np.moveaxis(pixels(draw, channels, ("float32", "float64"), batch=True), -1, -3) / 255
    numbers = [[draw.number(0.1, 2) for _ in range(draw.choice(1, channels))] for _ in range(2)]
    return Case([x], {"mean": tuple(numbers[0]), "std": tuple(numbers[1])})


@cases("_image_crop")
def crop(draw):
    image = pixels(draw, draw.integer(1, 4), batch=True)
    height, width = image.shape[-3:-1]
    x, y = draw.integer(0, width - 1), draw.integer(0, height - 1)
    size = {"width": draw.integer(1, width - x), "height": draw.integer(1, height - y)}
    return Case([image], {"x": x, "y": y} | size)


def even_sided(draw, most):
    """MXNet's flips leave the middle of an odd side unwritten."""
    x = pixels(draw, draw.choice(1, 3), most=most)
    return np.concatenate([np.concatenate([x, x // 2], 0), np.concatenate([x // 3, x // 4], 0)], 1)


@cases("_image_flip_left_right", "_image_flip_top_bottom")
def flip(draw):
    return Case([even_sided(draw, 4)], gradients=False)


@cases("_image_random_flip_left_right", "_image_random_flip_top_bottom", weight=0.2)
def random_flip(draw):
    return Case([even_sided(draw, 1)], random=Sampling(100, ()))


def factor_range(least, most):
    return {"min_factor": least, "max_factor": most}


@cases("_image_random_brightness", "_image_random_contrast")
def fixed_stretch(draw):
    factor = draw.integer(0, 16) / 8
    is_exact = draw.operator == "_image_random_brightness"
    x = pixels(draw, draw.choice(1, 3), PIXEL_TYPES if is_exact else ("float32", "float64"))
    return Case([x], factor_range(factor, factor), gradients=False, condition=10)


@cases("_image_random_saturation")
def fixed_saturation(draw):
    """MXNet's grey is only the share of the blue channel."""
    factor = draw.number(0, 2)

    def saturated(x):
        return x * factor + (1 - factor) * (x @ LUMA)[..., None]

    x = pixels(draw, dtypes=("float32", "float64"))
    return Case([x], factor_range(factor, factor), reference=saturated, condition=10)


@cases("_image_random_hue")
def fixed_hue(draw):
    turns = draw.number(0, 1)
    x = pixels(draw, dtypes=("float32",))
    x = draw.choice(x, x // 128 * 255)
    return Case([x], factor_range(turns, turns), gradients=False, condition=10)


@cases("_image_random_hue", weight=0.3)
def several_turns_of_hue(draw):
    turns = draw.number(1, 4)

    def turned(pixel):
        hue, saturation, value = colorsys.rgb_to_hsv(*pixel)
        return colorsys.hsv_to_rgb((hue + turns) % 1, saturation, value)

    x = draw.array((2, 3, 3), "float64", 0, 255)
    attributes = factor_range(turns, turns)
    return Case([x], attributes, reference=lambda x: np.apply_along_axis(turned, -1, x))


@cases("_image_random_brightness", "_image_random_contrast", "_image_random_hue", weight=0.15)
def random_change(draw):
    attributes = factor_range(draw.number(0, 0.4), draw.number(0.6, 1))
    return Case(
        [pixels(draw, dtypes=("float32",), most=2)],
        attributes,
        random=Sampling(150, ()),
        condition=10,
    )


@cases("_image_random_color_jitter", weight=0.25, fixed={"saturation": "MXNet's is wrong"})
def jitter(draw):
    attributes = {key: draw.choice(0, draw.number(0.2, 0.9)) for key in ("contrast", "hue")}
    attributes |= {"brightness": draw.number(0.1, 0.9), "saturation": 0}
    return Case([pixels(draw, most=2)], attributes, random=Sampling(150, ()))


@cases("_image_adjust_lighting")
def lighting(draw):
    alpha = tuple(draw.number(-2, 2) for _ in range(3))
    return Case([pixels(draw)], {"alpha": alpha}, gradients=False)


@cases("_image_random_lighting", weight=0.2)
def random_lighting(draw):
    x = pixels(draw, dtypes=("float32",), most=2)
    return Case([x], {"alpha_std": draw.maybe(draw.number(0.1, 1))}, random=Sampling(150, ()))
