"""Every function that the public headers declare, with bad handles and null pointers."""

import json
import os
import sys
from pathlib import Path

from harness import MOXIE_LIBRARY, ROOT
from harness.packages import output_of


def test_misuse_is_an_error_that_leaks_nothing(tmp_path):
    script = Path(__file__).with_name("misuse.py")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    results = json.loads(output_of(sys.executable, script, cwd=tmp_path, env=environment))

    exports = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", MOXIE_LIBRARY)
    assert set(results) == set(exports.split())
    problems = [f"{name}: {each}" for name in results for each in results[name]["problems"]]
    assert not problems, "\n".join(problems)
    # Otherwise the calls would be failing before they met the bad argument.
    assert sum(result["works"] for result in results.values()) > 280
