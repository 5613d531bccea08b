import os

import pytest
from cli_support import MOXIE, run


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("4", ""),
        ("3", "expected at most 3 nodes and outputs in a graph, found 4"),
        ("many", "MOXIE_MAX_GRAPH_NODES: expected a number from 1 to"),
    ],
)
def test_the_environment_sets_a_limit(linear, value, complaint):
    environment = {**os.environ, "MOXIE_MAX_GRAPH_NODES": value}
    result = run(MOXIE, "inspect", "linear-symbol.json", env=environment)
    assert result.returncode == (1 if complaint else 0)
    assert complaint in result.stderr
