"""The README's example for each language runs, on a model like the demo's."""

import pytest

from harness import BUILD
from harness.packages import command_for, guide_blocks, output_of

SUFFIXES = {"java": "java", "scala": "scala", "r": "R", "julia": "jl", "perl": "pl", "cpp": "cc"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, mnist):
    folder = tmp_path_factory.mktemp("readme")
    train = [BUILD / "bin/moxie", "train", "lenet", "--data", mnist, "--epochs", 6]
    output_of(*train, "--output", "build/demo/lenet", cwd=folder)
    return folder


@pytest.mark.parametrize("language", SUFFIXES)
def test_example(language, folder):
    (program,) = guide_blocks("../README.md", language)
    source = folder / f"Score.{SUFFIXES[language]}"
    source.write_text(program)
    # The stripes have four classes.
    assert output_of(*command_for(source, folder), cwd=folder).split() == ["4"]
