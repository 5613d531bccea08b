import json
import os
import sys

from harness import MOXIE_LIBRARY
from harness.packages import guide_blocks, output_of


def test_the_example_prints_tables_and_writes_a_trace(tmp_path):
    (program,) = guide_blocks("profiling.md", "python")
    environment = os.environ | {"MXNET_LIBRARY_PATH": str(MOXIE_LIBRARY)}
    assert "tanh" in output_of(sys.executable, "-c", program, cwd=tmp_path, env=environment)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [x["name"] for x in events if x["ph"] == "X"] == ["_ones", "tanh"]
