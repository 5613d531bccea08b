"""Runs Perl programs as a user does, after `make bindings`."""

import os
import shutil
from pathlib import Path

from harness import BUILD, ROOT
from harness.packages import ACTIVATED, VERSION, output_of

EXAMPLES = ROOT / "examples/perl"
PERL = [*ACTIVATED, "perl"]


def install(folder: Path) -> list[object]:
    """Packs the distribution, and installs that. Returns a perl that knows only this copy."""
    paths = output_of(*ACTIVATED, "printenv", "PERL5LIB").strip().split(":")
    prerequisites = [path for path in paths if not path.startswith(str(BUILD))]
    plain = ["env", "-i", f"PATH={os.environ['PATH']}", f"PERL5LIB={':'.join(prerequisites)}"]
    unpacked = folder / "unpacked"
    output_of(
        *[*ACTIVATED, "env", "-u", "MAKEFLAGS", "make", "create_distdir"],
        f"DISTVNAME={unpacked}",
        "DIST_CP=cp",
        cwd=BUILD / "bindings/perl/AI-Moxie",
    )
    output_of(*plain, "perl", "Makefile.PL", f"INSTALL_BASE={folder}", "OPTIMIZE=-O0", cwd=unpacked)
    output_of(*plain, "make", "install", cwd=unpacked)
    shutil.rmtree(unpacked)
    perl = [*plain, "perl", f"-I{folder}/lib/perl5"]
    assert output_of(*perl, "-MAI::Moxie", "-e", "print AI::Moxie->VERSION") == VERSION
    return perl
