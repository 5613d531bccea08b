"""Runs programs in each language as a user does, after `make bindings`."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

from harness import BUILD, ROOT

VERSION = (ROOT / "VERSION").read_text().strip()
ACTIVATED: list[object] = ["bash", "-c", 'source "$0" && exec "$@"', BUILD / "activate"]

LANGUAGES = {
    ".c": "C",
    ".cc": "C++",
    ".java": "Java",
    ".scala": "Scala",
    ".pl": "Perl",
    ".R": "R",
    ".jl": "Julia",
}
INTERPRETERS = {".java": "java", ".scala": "scala", ".pl": "perl", ".R": "Rscript", ".jl": "julia"}
COMPILERS = {
    ".c": [os.environ.get("CC", "cc"), "-std=c11"],
    ".cc": [os.environ.get("CXX", "c++"), "-std=c++20"],
}


def output_of(*command: object, **options: Any) -> str:
    """What a command prints, which must succeed without a warning."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, timeout=900, **options)
    everything = result.stdout + result.stderr
    assert result.returncode == 0, everything
    assert not re.search("^warning", everything, re.I | re.M), everything
    return str(result.stdout)


def command_for(source: Path, folder: Path, *options: str) -> list[object]:
    """What runs a source file. C and C++ are compiled into the folder, with the options."""
    if source.suffix in INTERPRETERS:
        return [*ACTIVATED, INTERPRETERS[source.suffix], source]
    program = folder / source.name.replace(".", "_")
    flags = output_of(*ACTIVATED, "pkg-config", "--cflags", "--libs", "moxie").split()
    output_of(
        *COMPILERS[source.suffix],
        "-Wall",
        "-Wextra",
        "-Werror",
        *options,
        source,
        *flags,
        "-o",
        program,
    )
    return [program]


def guide_blocks(page: str, language: str) -> list[str]:
    """The code blocks of one language in a page of docs/."""
    guide = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", guide, re.S | re.M)
