import shutil
from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    columns,
    error_of,
    moxie,
    records,
    stripes,
    write_csv,
    write_linear_symbol,
    write_params,
)


def raw_outputs(*arguments):
    table = columns(moxie("predict", *arguments, "--raw").stdout)
    return np.stack([values for name, values in table.items() if name.startswith("output")], 1)


@pytest.mark.parametrize("batch_size", [1, 4, 11, 64])
def test_every_row_is_predicted_at_any_batch_size(linear, batch_size):
    outputs = raw_outputs("linear", "--data", "x.csv", "--batch-size", batch_size)
    np.testing.assert_allclose(outputs, linear, atol=1e-5)


def test_top_classes_and_accuracy(linear):
    result = moxie("predict", "linear", "--data", "x.csv", "--label-file", "y.csv", "--top", 2)
    table = columns(result.stdout)
    ranking = np.argsort(-linear)
    assert list(table) == ["row", "label", "class", "score", "class2", "score2"]
    assert list(table["row"]) == list(range(1, 12))
    assert list(table["class"]) == list(ranking[:, 0])
    assert list(table["class2"]) == list(ranking[:, 1])
    np.testing.assert_allclose(table["score"], linear.max(axis=1), atol=1e-5)
    correct = sum(ranking[:, 0] == np.arange(11) % 3)
    assert result.stderr == f"accuracy {correct / 11:.4f} ({correct} of 11 rows)\n"


def test_images_give_the_same_as_their_csv(lenet, mnist):
    write_csv("images.csv", stripes(70, seed=70)[0].reshape(70, -1) / 256)
    expected = raw_outputs(lenet, "--data", "images.csv")
    assert expected.shape == (70, 4)
    for data in [mnist, mnist / "t10k-images-idx3-ubyte"]:
        np.testing.assert_array_equal(raw_outputs(lenet, "--data", data), expected)


def test_csv_as_a_spreadsheet_saves_it(linear):
    rows = Path("x.csv").read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    Path("sheet.csv").write_bytes(f"\ufeffa;b;c;d;e\r\n{rows}\r\n".encode())
    np.testing.assert_allclose(raw_outputs("linear", "--data", "sheet.csv"), linear, atol=1e-5)


def test_a_header_of_numbers_is_skipped_on_request(linear):
    Path("x.csv").write_text("0,1,2,3,4\n" + Path("x.csv").read_text())
    outputs = raw_outputs("linear", "--data", "x.csv", "--header-lines", 1)
    np.testing.assert_allclose(outputs, linear, atol=1e-5)


def test_an_ambiguous_number_needs_the_decimal_mark(linear):
    Path("x.csv").write_text("1,250\t0\t0\t0\t0\n")
    Path("plain.csv").write_text("1.25,0,0,0,0\n")
    assert "--decimal-mark" in error_of("predict", "linear", "--data", "x.csv")
    outputs = raw_outputs("linear", "--data", "x.csv", "--decimal-mark", "comma")
    np.testing.assert_array_equal(outputs, raw_outputs("linear", "--data", "plain.csv"))


@pytest.mark.parametrize(
    "model",
    [
        "linear --epoch 0010",
        "linear-0010.params",
        "linear-symbol.json --epoch 10",
        "graph.txt weights.bin",
        "weights.bin graph.txt",
    ],
)
def test_ways_to_name_a_model(linear, model):
    shutil.copy("linear-symbol.json", "graph.txt")
    shutil.copy("linear-0010.params", "weights.bin")
    write_params(
        "linear-0011.params", {"arg:fc_weight": np.zeros((3, 5)), "arg:fc_bias": np.zeros(3)}
    )
    np.testing.assert_allclose(raw_outputs(*model.split(), "--data", "x.csv"), linear, atol=1e-5)


@pytest.mark.parametrize("model", ["linear", "linear-symbol.json"])
def test_latest_epoch_is_the_largest_number(linear, model):
    for name, bias in [("linear-9999", 1), ("linear-10000", 2), ("linear-big-20000", 3)]:
        write_params(
            f"{name}.params", {"arg:fc_weight": np.zeros((3, 5)), "arg:fc_bias": np.full(3, bias)}
        )
    assert (raw_outputs(model, "--data", "x.csv") == 2).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nothing --data x.csv", "nothing-symbol.json"),
        ("lenet --data x.csv", "no weights"),
        ("linear --epoch 3 --data x.csv", "'linear-0003.params'; the latest is 10"),
        ("linear-symbol.json linear-symbol.json --data x.csv", "of one kind"),
        ("linear --data missing.csv", "missing.csv"),
        ("linear --data x.csv --fill mean", "give a number"),
        ("linear --data x.csv --synset y.csv", "3 classes, but its synset has 11"),
        ("linear --data y.csv", "y.csv"),
        ("linear --data x.csv --top 4", "3 classes"),
        ("linear --data x.csv --shape 1,4", "5 values in a row"),
        ("linear --data x.csv --shape image=1,5", "no input 'image'"),
    ],
)
def test_mistakes_are_named(linear, line, message):
    assert message in error_of("predict", *line.split())


@pytest.mark.parametrize(
    "labels", [[0] * 10, [0] * 12, [0] * 10 + [3], [0] * 10 + [-1], [0] * 10 + [0.5]]
)
@pytest.mark.parametrize("batch_size", [4, 64])
def test_labels_must_fit_the_rows_and_classes(linear, labels, batch_size):
    write_csv("y.csv", np.array(labels))
    arguments = ["--data", "x.csv", "--label-file", "y.csv", "--batch-size", batch_size]
    assert "label" in error_of("predict", "linear", *arguments)


@pytest.mark.parametrize("last_line", ["1,2,3,4", "1,2,,4,5", "1,2,three,4,5"])
def test_a_bad_row_is_not_skipped(linear, last_line):
    Path("x.csv").write_text(Path("x.csv").read_text() + last_line + "\n")
    assert "line 12" in error_of("predict", "linear", "--data", "x.csv")


def test_a_missing_value_spelled_nan_is_an_error(linear):
    Path("x.csv").write_text("1,2,3,4,5\n1,2,nan,4,5\n")
    assert "line 2, column 3" in error_of("predict", "linear", "--data", "x.csv", "--raw")


def test_empty_data_is_an_error(linear):
    Path("x.csv").write_text("")
    assert "x.csv" in error_of("predict", "linear", "--data", "x.csv")


@pytest.mark.parametrize("name", ["linear-symbol.json", "linear-0010.params"])
def test_a_cut_model_file_is_named(linear, name):
    Path(name).write_bytes(Path(name).read_bytes()[:-9])
    assert name in error_of("predict", "linear", "--data", "x.csv")


def test_a_missing_weight_is_an_error(linear):
    write_params("linear-0010.params", {"arg:fc_weight": np.zeros((3, 5))})
    assert "fc_bias" in error_of("predict", "linear", "--data", "x.csv")


def test_nan_has_no_best_class(linear):
    write_params(
        "linear-0010.params", {"arg:fc_weight": np.zeros((3, 5)), "arg:fc_bias": np.full(3, np.nan)}
    )
    assert "NaN" in error_of("predict", "linear", "--data", "x.csv")


def test_a_single_output_is_the_prediction(linear):
    write_linear_symbol("linear-symbol.json", units=1)
    write_params(
        "linear-0010.params", {"arg:fc_weight": np.zeros((1, 5)), "arg:fc_bias": np.full(1, 7)}
    )
    assert (columns(moxie("predict", "linear", "--data", "x.csv").stdout)["prediction"] == 7).all()


def test_a_synset_beside_the_model_names_its_classes(linear):
    names = ["n01 tench, Tinca", "n02 goldfish", "n03 shark"]
    Path("synset.txt").write_text("\ufeff" + "\r\n".join(names) + "\r\n\r\n")
    rows = records(moxie("predict", "linear", "--data", "x.csv").stdout)
    assert [row["class"] for row in rows] == [names[i] for i in linear.argmax(axis=1)]
