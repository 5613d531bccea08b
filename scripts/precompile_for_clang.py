"""Compiles a build's precompiled headers again with clang, since clang-tidy cannot read GCC's.

Usage: precompile_for_clang.py CLANG BUILD
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path


def main(clang: Path, build: Path) -> None:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        header, _ = entry["file"].rsplit(".", 1)
        if not header.endswith("cmake_pch.hxx"):
            continue
        words = shlex.split(entry["command"])[1:]
        # clang prefers HEADER.pch to the HEADER.gch beside it.
        words[words.index("-o") + 1] = f"{header}.pch"
        words[words.index("-include")] = "-fpch-instantiate-templates"
        words[words.index(header)] = f"-Wp,-include,{header}"
        subprocess.run([clang, *words], cwd=entry["directory"], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
