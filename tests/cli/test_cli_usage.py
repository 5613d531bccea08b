import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from cli_support import MOXIE, columns, error_of, moxie, run, shell, trees, write_photos, write_rows

from harness import BUILD, ROOT


def test_version_is_the_projects():
    assert moxie("--version").stdout.split() == ["moxie", (ROOT / "VERSION").read_text().strip()]


@pytest.mark.parametrize("command", ["pack", "train", "predict", "inspect", "bench"])
def test_help_has_an_example(command):
    assert command in moxie("--help").stdout
    assert f"\n  moxie {command} " in moxie(command, "--help").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "command"),
        ("trian lenet", "trian"),
        ("inspect", "MODEL"),
        ("inspect lenet --dto", "--dto"),
        ("train lenet --data x.csv", "--output"),
        ("bench lenet --batch-size 0", "found '0'"),
        ("bench lenet --runs 1.5", "found '1.5'"),
        ("bench lenet --threads 99999999999", "--threads"),
        ("train mlp --data x -o m --learning-rate nan", "found 'nan'"),
        ("train mlp --data x -o m --learning-rate 0,1", "found '0,1'"),
        ("train mlp --data x -o m --optimizer adma", "adam"),
        ("train mlp --data x -o m --holdout 0.1 --val-data y", "excludes"),
        ("train --data x -o m --fill median", "a number, or mean"),
        ("pack photos -o p --pass-through --resize 9", "excludes"),
        ("predict m --data x --raw --top 2", "excludes"),
    ],
)
def test_bad_command_lines(line, message):
    assert message in error_of(*line.split(), status=2)


def test_output_that_cannot_be_written_is_an_error():
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([MOXIE, "inspect", "lenet"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"No space left" in result.stderr


def examples(page, language="sh"):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    return "".join(blocks)


def test_examples_in_the_manual_run(mnist):
    Path("mnist").symlink_to(mnist)
    write_photos(Path("photos"), ["cats", "dogs"], 6, seed=1)
    write_rows("trees.csv", trees(60, seed=1))
    shell("bash", "-euc", examples("cli.md"))
    assert len(Path("predictions.csv").read_text().splitlines()) == 1 + 70


def test_examples_on_tables_run_and_python_predicts_the_same():
    rows = trees(60, seed=1)
    write_rows("trees.csv", rows)
    shell("bash", "-euc", examples("tables.md"))

    rows[5][4] = ""
    write_rows("trees.csv", rows)
    (epoch,) = (int(path.stem[-4:]) for path in Path("out").glob("height-*.params"))
    script = f"""epoch = {epoch}
{examples("tables.md", "python")}
module = mx.mod.Module(symbol, label_names=["regression_label"])
module.bind(rows.provide_data, [("regression_label", (16,))], for_training=False)
module.set_params(weights, states)
print(*module.predict(rows).asnumpy().ravel())
"""
    library = {"MXNET_LIBRARY_PATH": str(BUILD / "lib" / "libmoxie.so")}
    result = run(sys.executable, "-c", script, env=os.environ | library)
    assert result.returncode == 0, result.stderr
    expected = columns(moxie("predict", "out/height", "--data", "trees.csv").stdout)["prediction"]
    assert [float(word) for word in result.stdout.split()] == pytest.approx(expected, rel=1e-5)
