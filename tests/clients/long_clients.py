"""Other people's programs print the same on Moxie's library as on MXNet's."""

import os
import sysconfig
from pathlib import Path

import pytest

from harness import BUILD, ROOT
from harness.packages import output_of
from python.test_python_package import agree

HERE = Path(__file__).parent
PYTHON = ROOT / ".deps/clients/bin/python"
LIBRARIES = [BUILD / "lib/libmxnet.so", Path(sysconfig.get_path("purelib"), "mxnet/libmxnet.so")]
JAVA = [Path(os.environ["JDK"], "bin/java"), "-cp", f"{BUILD}/clients/*"]


def printed(command, library, folder):
    environment = os.environ | {
        "MXNET_LIBRARY_PATH": str(library),
        "MXNET_SUBGRAPH_BACKEND": "NONE",
        "HOME": str(folder),
        "DJL_OFFLINE": "true",
        "OPT_OUT_TRACKING": "true",
    }
    assert library.is_file()
    return output_of(*command, env=environment, cwd=folder).splitlines()


@pytest.mark.parametrize(
    "command",
    [[*JAVA, HERE / "Mlp.java"], [PYTHON, HERE / "detectors.py"], [PYTHON, HERE / "forecasts.py"]],
    ids=["Deep Java Library", "GluonCV", "GluonTS"],
)
def test_client(command, tmp_path):
    ours, theirs = (printed(command, library, tmp_path) for library in LIBRARIES)
    assert len(ours) == len(theirs) >= 4
    assert all(agree(a, b, 1e-3) for a, b in zip(ours, theirs, strict=True)), (ours, theirs)
    losses = [float(line.split()[-1]) for line in ours if line.startswith("epoch")]
    assert not losses or losses[-1] < 0.8 * losses[0]
