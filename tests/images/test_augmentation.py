"""Each random change has the effect and the range that its attributes state."""

import colorsys

import numpy as np
import pytest
from pictures import distance, picture, planes, write_records
from PIL import Image

COLOR = np.array([150, 110, 70], np.uint8)
LUMA = np.array([0.299, 0.587, 0.114])
# A pixel's red is four times its x, and its green four times its y.
RULER = np.dstack([*np.meshgrid(np.arange(64) * 4, np.arange(48) * 4), np.zeros((48, 64))])
RULER = RULER.astype(np.uint8)


@pytest.fixture
def draws(moxie, records):
    def draw(image, size=None, count=200, **options):
        write_records(records, [image] * count)
        shape = (3, *(size or image.shape[:2]))
        return moxie.read(path_imgrec=records, data_shape=shape, batch_size=count, **options).data

    return draw


def assert_spans(values, least, most, error=0.03):
    """The values come near both ends, and pass neither by more than the error of measuring."""
    width = most - least
    assert least - error * width <= np.min(values) < least + 0.15 * width
    assert most - 0.15 * width < np.max(values) <= most + error * width


def source_steps(data):
    """How far the ruler's x and y advance for a step right, and for a step down, in the middle."""
    middle = data[:, :2] / 4
    right = (middle[..., 24, 40] - middle[..., 24, 24]) / 16
    down = (middle[..., 32, 32] - middle[..., 16, 32]) / 16
    return right.T, down.T


def test_crops_and_mirrors(draws):
    data = draws(RULER, (45, 60), rand_crop=True, rand_mirror=True) / 4
    corners = {(image[0, 0].min(), image[1, 0, 0]) for image in data}
    assert corners == {(x, y) for x in range(5) for y in range(4)}
    assert 70 < (data[:, 0, 0, 0] > data[:, 0, 0, 1]).sum() < 130


def test_crop_sizes(draws):
    data = draws(RULER, (48, 48), min_crop_size=10, max_crop_size=20) / 4
    sides = np.ptp(data[:, :2], axis=(2, 3)) + 1
    assert set(sides[:, 0]) == set(range(10, 21))
    assert (sides[:, 0] == sides[:, 1]).all()


def test_random_resized_crop(draws):
    options = {"min_random_area": 0.2, "max_random_area": 0.4, "random_resized_crop": True}
    data = draws(RULER, min_aspect_ratio=1, max_aspect_ratio=1.5, **options) / 4
    width, height = (np.ptp(data[:, :2], axis=(2, 3)) + 1).T
    assert_spans(width * height / (48 * 64), 0.2, 0.4, error=0.08)
    assert_spans(np.log(width / height), -np.log(1.5), np.log(1.5), error=0.05)
    assert len({image[0, 0, 0] for image in data}) > 20


def test_rotation_is_counterclockwise_about_the_middle(draws):
    image = picture(20, 20)
    assert distance(draws(image, count=1, rotate=90)[0], planes(np.rot90(image))) == 0
    ours = draws(image, count=1, rotate=30, fill_value=7)[0]
    theirs = planes(Image.fromarray(image).rotate(30, Image.Resampling.BILINEAR))
    assert distance(ours[:, 4:16, 4:16], theirs[:, 4:16, 4:16]) <= 1
    assert ours[:, 0, 0].tolist() == [7, 7, 7]
    turns = {x.astype(np.uint8).tobytes() for x in draws(image, count=30, rotate_list="0,180")}
    assert turns == {planes(np.rot90(image, k)).tobytes() for k in (0, 2)}


def test_random_rotation_shear_and_stretch(draws):
    (x, y), _ = source_steps(draws(RULER, max_rotate_angle=30))
    assert_spans(np.degrees(np.arctan2(y, x)), -30, 30)
    _, (x, _) = source_steps(draws(RULER, max_shear_ratio=0.4))
    assert_spans(x, -0.4, 0.4)
    (x, _), (_, y) = source_steps(draws(RULER, max_aspect_ratio=0.4))
    assert_spans(y / x, 0.6, 1.4)


def test_random_scale_and_its_limits(draws):
    (x, _), (_, y) = source_steps(draws(RULER, min_random_scale=1.2, max_random_scale=2))
    assert_spans(2 / (x + y), 1.2, 2, error=0.08)
    framed = draws(RULER, (70, 70), count=1, min_img_size=70)[0]
    assert distance(framed[:, 11:59, 3:67], planes(RULER)) == 0
    assert (
        distance(draws(RULER, (20, 20), count=1, max_img_size=20)[0], framed[:, 25:45, 25:45]) == 0
    )


def test_random_interpolation(draws):
    data = draws(picture(30, 30), (19, 19), count=60, resize=19, inter_method=10)
    assert len({image.tobytes() for image in data}) == 5


def test_brightness_contrast_and_saturation(draws):
    image = np.array([[COLOR, COLOR // 2]])
    pixels, grey = planes(image)[:, 0].astype(float), image[0] @ LUMA
    for name, origin in {"brightness": 0, "contrast": grey.mean(), "saturation": grey}.items():
        offsets, changed = pixels - origin, draws(image, **{name: 0.4})[:, :, 0] - origin
        factors = (changed * offsets).sum((1, 2)) / (offsets**2).sum()
        assert_spans(factors, 0.6, 1.4)
        assert distance(changed, factors[:, None, None] * offsets) <= 1


@pytest.mark.parametrize(("name", "axis"), [("random_h", 0), ("random_l", 1), ("random_s", 2)])
def test_hue_lightness_and_saturation(draws, name, axis):
    colors = draws(COLOR[None, None], **{name: 40}).reshape(-1, 3)
    shifts = np.array([colorsys.rgb_to_hls(*x / 255) for x in colors])
    shifts = ((shifts - colorsys.rgb_to_hls(*COLOR / 255) + 0.5) % 1 - 0.5) * [180, 255, 255]
    assert_spans(shifts[:, axis], -40, 40)
    assert np.abs(np.delete(shifts, axis, 1)).max() < 3


def test_pca_noise_is_mostly_along_grey(draws):
    shifts = draws(COLOR[None, None], count=500, pca_noise=0.3).reshape(-1, 3) - COLOR
    _, spreads, axes = np.linalg.svd(shifts / np.sqrt(500), full_matrices=False)
    assert spreads[:2] == pytest.approx([0.3 * 55.46, 0.3 * 4.794], rel=0.15)
    assert abs(axes[0].sum()) == pytest.approx(np.sqrt(3), rel=0.01)


def test_contrast_and_illumination_after_the_mean(draws):
    options = {"mean_r": 100, "scale": 0.1}
    assert_spans(draws(COLOR[None, None], max_random_contrast=0.2, **options)[:, 0], 4, 6, 0)
    assert_spans(draws(COLOR[None, None], max_random_illumination=30, **options)[:, 0], 2, 8, 0)
