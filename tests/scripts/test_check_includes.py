import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_includes.py"
HEADERS = ["core/base/shape.h", "core/ops/value.h", "capi/guard.h", "capi/include/moxie/moxie.h"]


@pytest.mark.parametrize(
    ("source", "header", "complaint"),
    [
        ("core/ops/nn/a.cc", '"base/shape.h"', None),
        ("core/ops/a.cc", "<vector>", None),
        ("core/base/a.cc", '"ops/value.h"', "core/base sees only base"),
        ("core/base/a.cc", '"../ops/value.h"', "core/base sees only base"),
        ("core/train/a.cc", "<moxie/moxie.h>", "core/train sees only"),
        ("core/misc/a.cc", '"base/shape.h"', "not one of the layers"),
        ("core/backend/cpu/a.cc", "<oneapi/dnnl/dnnl.hpp>", None),
        ("core/ops/a.cc", "<hwy/highway.h>", "vendor headers"),
        ("cli/a.cc", "<moxie/moxie.h>", None),
        ("cli/a.cc", '"base/shape.h"', "cli/ sees only"),
        ("examples/c/a.c", '"../../capi/guard.h"', "examples/ sees only"),
        ("bindings/java/a.cc", '"base/shape.h"', "bindings/ sees only"),
    ],
)
def test_include(tmp_path, source, header, complaint):
    for name in [*HEADERS, source]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / source).write_text(f"#include {header}\n")

    result = subprocess.run([sys.executable, SCRIPT], cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == (1 if complaint else 0), result.stderr
    if complaint:
        assert result.stderr.startswith(f"{source}:1:")
        assert complaint in result.stderr
