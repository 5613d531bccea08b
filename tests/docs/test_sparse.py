import os
import sys

from harness import MOXIE_LIBRARY
from harness.packages import guide_blocks, output_of


def test_the_example_learns(tmp_path):
    (program,) = guide_blocks("sparse.md", "python")
    environment = os.environ | {"MXNET_LIBRARY_PATH": str(MOXIE_LIBRARY)}
    assert output_of(sys.executable, "-c", program, cwd=tmp_path, env=environment) == "[1. 0.]\n"
