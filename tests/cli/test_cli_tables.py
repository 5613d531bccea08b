"""From a spreadsheet's CSV to predictions."""

import sys
from pathlib import Path

import numpy as np
import pytest
from cli_support import SPECIES, columns, error_of, moxie, records, run, score_of, trees, write_rows


@pytest.fixture(scope="module")
def models(tmp_path_factory) -> Path:
    """A folder with the checkpoints `species` and `height`, trained with all defaults."""
    folder = tmp_path_factory.mktemp("trees")
    write_rows(folder / "trees.csv", trees(150, seed=1))
    for label in ["species", "height"]:
        result = moxie(
            "train", "--data", folder / "trees.csv", "--label", label, "-o", folder / label
        )
        assert "Leaving out the columns 'id', 'note'" in result.stdout
        assert "on 120 rows" in result.stdout
    return folder


def predictions(model, *options):
    result = moxie("predict", model, "--data", "new.csv", *options)
    return [{k: v for k, v in row.items() if k != "label"} for row in records(result.stdout)]


def test_one_command_learns_named_classes(models):
    new = trees(30, seed=2)
    write_rows("new.csv", new)
    rows = records(moxie("predict", models / "species", "--data", "new.csv").stdout)
    assert [row["label"] for row in rows] == [row[2] for row in new[1:]]
    assert sum(row["class"] == row["label"] for row in rows) >= 29
    assert (models / "species-synset.txt").read_text().splitlines() == SPECIES


def test_one_command_learns_a_number_in_its_own_units(models):
    new = trees(30, seed=2)
    write_rows("new.csv", new)
    result = moxie("predict", models / "height", "--data", "new.csv")
    heights = np.array([row[-1] for row in new[1:]])
    error = np.sqrt(np.mean((columns(result.stdout)["prediction"] - heights) ** 2))
    assert error < heights.std() / 10
    assert float(result.stderr.split()[1]) == pytest.approx(error, rel=1e-3)


def test_mxnet_gives_the_same_predictions_from_raw_values(models):
    new = trees(6, seed=2)
    new[1][4] = "nan"
    write_rows("new.csv", new)
    raw = [
        [r[1], *(float(r[2] == s) for s in SPECIES), r[3] == "clay", r[3] == "sand", r[4]]
        for r in new[1:]
    ]
    np.save("raw.npy", np.array([[float(x) for x in row] for row in raw]))
    script = """
import sys, numpy, mxnet as mx
symbol = mx.sym.load(sys.argv[1] + "-symbol.json")
arrays = {name[4:]: array for name, array in mx.nd.load(sys.argv[2]).items()}
data = mx.nd.array(numpy.load("raw.npy"))
print(*symbol.eval(data=data, regression_label=mx.nd.zeros(6), **arrays)[0].asnumpy().ravel())
"""
    result = run(sys.executable, "-c", script, models / "height", *models.glob("height-*.params"))
    assert result.returncode == 0, result.stderr
    ours = [float(row["prediction"]) for row in predictions(models / "height", "--fill", "mean")]
    assert [float(word) for word in result.stdout.split()] == pytest.approx(ours, rel=1e-5)


def test_columns_are_matched_by_name_or_else_by_order(models):
    new = trees(9, seed=2)
    write_rows("new.csv", new)
    expected = predictions(models / "species")
    forms = [
        [[row[i] for i in (6, 4, 3, 1)] for row in new],
        [[row[i] for i in (1, 3, 4, 6)] for row in new[1:]],
        [["Survey, 2024"], [], new[0], *([*row[:2], "", *row[3:]] for row in new[1:])],
    ]
    for rows in forms:
        write_rows("new.csv", rows)
        assert predictions(models / "species") == expected
    write_rows("new.csv", [[str(cell).replace(".", ",") for cell in row] for row in new], ";")
    assert predictions(models / "species") == expected


def test_a_table_without_a_header_goes_by_numbers():
    rows = [[row[2], row[1], row[3]] for row in trees(90, seed=1)[1:]]
    write_rows("new.csv", rows)
    moxie("train", "--data", "new.csv", "--label", 1, "--epochs", 10, "-o", "m")
    assert score_of("m", "--data", "new.csv") == 1
    expected = predictions("m")
    write_rows("new.csv", [row[1:] for row in rows])
    assert predictions("m") == expected
    write_rows("new.csv", [[*row, 7] for row in rows])
    assert "4 values in a row" in error_of("predict", "m", "--data", "new.csv")


def test_validation_data_may_lack_classes_and_differ_in_order(models):
    write_rows("new.csv", [row[::-1] for row in trees(30, seed=2) if row[2] != "birch"])
    options = ["--label", "species", "--val-data", "new.csv", "--epochs", 5]
    result = moxie("train", "--data", models / "trees.csv", *options, "-o", "m")
    score = score_of("m", "--data", "new.csv")
    assert score > 0.8
    assert f"val_accuracy {score:.4f}" in result.stdout.splitlines()[-2]


def test_a_trained_model_goes_on_with_its_own_columns_and_classes(models):
    write_rows("new.csv", [row[::-1] for row in trees(30, seed=2) if row[2] != "birch"])
    result = moxie("train", models / "species", "--data", "new.csv", "--epochs", 1, "-o", "m")
    assert "new last layer" not in result.stdout
    assert score_of("m", "--data", models / "trees.csv") > 0.9


@pytest.mark.parametrize(
    ("labels", "options", "task"),
    [
        ([-1, 1], [], "of 2 classes"),
        ([-1, 1], ["--task", "regress"], "a number"),
        ([0.5, 1.5], [], "a number"),
        (range(30), [], "a number"),
        (range(30), ["--task", "classify"], "of 30 classes"),
    ],
)
def test_the_labels_suggest_the_task(labels, options, task):
    write_rows("t.csv", [["x", "y"], *([i, labels[i % len(labels)]] for i in range(60))])
    assert (
        task
        in moxie(
            "train", "--data", "t.csv", "--label", "y", *options, "--epochs", 1, "-o", "m"
        ).stdout
    )


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ((4, 1), "", "set --label to one of 'id', 'girth'"),
        ((4, 1), "--label specis", "did you mean 'species'?"),
        (
            (4, ""),
            "--label species",
            "line 8, column 5 ('age'): expected a number, found an empty cell; to accept gaps",
        ),
        ((4, "9 years"), "--label species --fill 0", "found '9 years'"),
        ((2, ""), "--label species --fill 0", "line 8, column 3 ('species')"),
        ((6, "NA"), "--label height --fill mean", "line 8, column 7 ('height')"),
        ((4, 1), "--label species --label-file t.csv", "either a column"),
    ],
)
def test_mistakes_are_named_and_nothing_is_saved(cell, options, message):
    rows = trees(30, seed=1)
    rows[4][cell[0]] = cell[1]
    write_rows("t.csv", rows)
    assert message in error_of("train", "--data", "t.csv", *options.split(), "-o", "m")
    assert not list(Path().glob("*.params"))


def test_names_that_look_like_slips_are_pointed_out():
    rows = trees(30, seed=1)
    rows[4][2] = "Birch."
    write_rows("t.csv", rows)
    result = moxie("train", "--data", "t.csv", "--label", "species", "--epochs", 1, "-o", "m")
    assert "Taking 'Birch.', 'birch' in column 3 for different names" in result.stdout


def test_a_missing_column_or_new_category_is_named(models):
    new = trees(9, seed=2)
    write_rows("new.csv", [row[:4] for row in new])
    assert "expected a column 'age'" in error_of("predict", models / "species", "--data", "new.csv")
    new[1][3] = "peat"
    write_rows("new.csv", new)
    assert "found 'peat'" in error_of("predict", models / "species", "--data", "new.csv")
