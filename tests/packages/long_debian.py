"""A fresh clone on Debian, with no conda tool."""

import os
import subprocess

from new_user import git, publish


def test_the_demo_works_and_says_what_the_faster_path_needs(tmp_path):
    clone = tmp_path / "moxie"
    git("clone", "--quiet", publish(tmp_path / "repository"), clone, cwd=tmp_path)
    (clone / ".deps").unlink(missing_ok=True)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("MAKE")}
    result = subprocess.run(
        ["make", "demo"],
        cwd=clone,
        env={**environment, "PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
    assert not (clone / "build/lib/libmoxie_dnnl.so").exists()
    assert "For the faster path, install micromamba" in " ".join(result.stderr.split())
    assert float(result.stdout.split()[-1]) >= 0.90
