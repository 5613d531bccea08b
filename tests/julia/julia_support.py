"""Runs Julia programs as a user does, after `make bindings`."""

import os
import shutil
from pathlib import Path

from harness import BUILD, ROOT
from harness.packages import ACTIVATED, output_of

EXAMPLES = ROOT / "examples/julia"
HERE = Path(__file__).parent
# These programs are short, and spend their time in the compiler.
JULIA = [*ACTIVATED, "julia", "--startup-file=no", "--optimize=0", "--depwarn=error"]

EMPTY_REGISTRY = 'name = "Empty"\nuuid = "7d6f2a40-3c1b-4e0e-8f6d-2f4f3f0c9b21"\n[packages]\n'


def write_empty_registry(depot: Path) -> None:
    """Pkg would download a registry if it found none."""
    registry = depot / "registries/Empty"
    registry.mkdir(parents=True)
    (registry / "Registry.toml").write_text(EMPTY_REGISTRY)


def install(home: Path, *flags: str) -> list[object]:
    """Has Pkg install a copy of the package for a new user. Returns that user's command."""
    package = shutil.copytree(BUILD / "bindings/julia/packages/Moxie", home / "Moxie")
    write_empty_registry(home / ".julia")
    bare = ["env", "-i", f"HOME={home}", f"PATH={os.defpath}"]
    julia = ROOT / ".deps/julia/bin/julia"
    develop = "using Pkg; Pkg.offline(); Pkg.develop(path=ARGS[1])"
    output_of(*bare, "JULIA_PKG_PRECOMPILE_AUTO=0", julia, "-e", develop, package)
    return [*bare, julia, *flags]
