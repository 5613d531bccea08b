import numpy as np
import pytest
from pictures import distance, picture, write_records
from remote import LibraryError

KIND = "ImageDetRecordIter"
# Of a red and a green object, whose classes are their channels.
BOXES = np.array([[0.1, 0.2, 0.4, 0.6], [0.6, 0.5, 0.9, 0.9]])
LABELS = [3, 6, 42, 0, *BOXES[0], 70, 1, *BOXES[1], 71]
CROPS = {"rand_crop_prob": 1, "min_crop_scales": 0.4, "max_crop_scales": 0.8}


@pytest.fixture
def draws(moxie, records):
    """Gives images, and for each the boxes by class."""
    image = np.zeros((100, 100, 3), np.uint8)
    for channel, (left, top, right, bottom) in enumerate((BOXES * 100).round().astype(int)):
        image[top:bottom, left:right, channel] = 200

    def draw(**options):
        write_records(records, [image] * 60, [LABELS] * 60)
        result = moxie.read(
            KIND, path_imgrec=records, data_shape=(3, 50, 50), batch_size=60, **options
        )
        objects = [row[7 : 4 + int(row[3])].reshape(-1, 6) for row in result.labels]
        assert (result.labels[:, 4:7] == LABELS[:3]).all()
        assert all((rows[:, 5] == 70 + rows[:, 0]).all() for rows in objects)
        return result.data, [{int(row[0]): row[1:5] for row in rows} for rows in objects]

    return draw


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"resize_mode": "fit"},
        {"resize_mode": "shrink", "mean_g": 9},
        {"label_pad_width": 20, "label_pad_value": -7},
        {"rand_mirror_prob": 1, "mean_r": 50, "std_r": 2, "scale": 0.5},
        {"resize": 12, "resize_mode": "shrink"},
    ],
    ids=str,
)
def test_batches_are_mxnets(moxie, mxnet, records, options):
    write_records(records, [picture(16, 20), picture(64, 32)], [[2, 5, 1, *BOXES[0]], LABELS])
    options = {"path_imgrec": records, "data_shape": (3, 32, 40), "batch_size": 2, **options}
    ours, theirs = moxie.read(KIND, **options), mxnet.read(KIND, **options)
    assert distance(ours.data, theirs.data) <= 1
    assert distance(ours.labels, theirs.labels) < 1e-6


@pytest.mark.parametrize(
    "options",
    [
        {"rand_mirror_prob": 0.5},
        {"rand_pad_prob": 1, "max_pad_scale": 2, "fill_value": 0},
        CROPS,
        CROPS | {"min_crop_aspect_ratios": 0.5, "max_crop_aspect_ratios": 2, "rand_mirror_prob": 1},
        CROPS
        | {"num_crop_sampler": 2, "min_crop_overlaps": (0.1, 0.3), "crop_emit_mode": "overlap"},
    ],
    ids=str,
)
def test_boxes_follow_their_objects(draws, options):
    data, objects = draws(**options)
    assert len({image.tobytes() for image in data}) > 1
    for image, boxes in zip(data, objects, strict=True):
        assert boxes
        for channel, box in boxes.items():
            ys, xs = np.nonzero(image[channel] > 100)
            seen = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
            assert distance(box * 50, seen) <= 1


def test_crops_meet_their_conditions(draws):
    def largest_shares(**options):
        _, objects = draws(max_crop_trials=1000, **CROPS | options)
        return [max(np.prod(box[2:] - box[:2]) for box in boxes.values()) for boxes in objects]

    assert min(largest_shares()) < 0.3 <= min(largest_shares(min_crop_sample_coverages=0.301))
    assert min(largest_shares(min_crop_overlaps=0.401)) >= 0.4
    whole = largest_shares(
        min_crop_object_coverages=0.999, min_crop_scales=0.5, max_crop_scales=0.5
    )
    assert whole == pytest.approx([0.3 * 0.4 / 0.25] * 60, abs=1e-4)
    assert {len(boxes) for boxes in draws(**CROPS)[1]} == {1, 2}


@pytest.mark.parametrize(
    ("name", "most"), [("hue", 20), ("saturation", 60), ("illumination", 30), ("contrast", 0.25)]
)
def test_colors_change_as_often_as_asked(draws, name, most):
    plain, _ = draws()
    data, _ = draws(**{f"max_random_{name}": most, f"random_{name}_prob": 0.5})
    assert 8 < (data != plain).any((1, 2, 3)).sum() < 45


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (3, {}, "byte 0: expected detection labels"),
        ([2, float("nan"), 0], {}, "expected detection labels"),
        ([2, 5, 0, 0.1], {}, "objects of 5 each, found 4 labels"),
        (LABELS, {"label_pad_width": 3}, "label_pad_width of at least 15"),
        (LABELS, {"label_width": 7}, "label_width, 7, found 15"),
        (LABELS, {"min_crop_scales": (0.1, 0.2)}, "values of min_crop_scales, found 2"),
    ],
)
def test_bad_labels_are_refused(moxie, records, labels, options, message):
    write_records(records, [picture(8, 8)], [labels])
    with pytest.raises(LibraryError, match=message):
        moxie.read(KIND, path_imgrec=records, data_shape=(3, 8, 8), batch_size=1, **options)
