import os
import re
import subprocess
from pathlib import Path

import pytest
from cli_support import MOXIE, error_of, moxie, run

from harness import ROOT


def test_version_is_the_projects():
    assert moxie("--version").stdout.split() == ["moxie", (ROOT / "VERSION").read_text().strip()]


@pytest.mark.parametrize("command", ["train", "predict", "inspect", "bench"])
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


def test_examples_in_the_manual_run(mnist):
    Path("mnist").symlink_to(mnist)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/cli.md").read_text(), re.DOTALL)
    assert len(blocks) >= 4
    path = f"{MOXIE.parent}:{os.environ['PATH']}"
    result = run("bash", "-euc", "".join(blocks), env={**os.environ, "PATH": path})
    assert result.returncode == 0, result.stderr
    assert len(Path("predictions.csv").read_text().splitlines()) == 1 + 70
