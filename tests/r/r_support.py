"""Runs R programs as a user does, after `make bindings`."""

import os
from pathlib import Path

from harness import BUILD, ROOT
from harness.packages import ACTIVATED, output_of

EXAMPLES = ROOT / "examples/r"
RSCRIPT = [*ACTIVATED, "Rscript"]


def install_elsewhere(folder: Path) -> list[object]:
    """From a copy of the sources, which is then removed. Returns the command that runs a script."""
    source, library = folder / "moxie", folder / "library"
    library.mkdir()
    output_of("cp", "-r", BUILD / "bindings/r/moxie", source)
    quick = ["--no-docs", "--no-byte-compile"]
    output_of(*ACTIVATED, "R", "CMD", "INSTALL", *quick, f"--library={library}", source)
    output_of("rm", "-r", source)
    rscript = output_of(*ACTIVATED, "which", "Rscript").strip()
    return ["env", "-i", f"PATH={os.defpath}", f"R_LIBS={library}", rscript]


def last_number(report: str) -> float:
    return float(report.split()[-1])
