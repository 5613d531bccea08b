"""Checks that each C and C++ file includes only what its place in the architecture allows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of core/ may include itself and the folders before it.
LAYERS = [
    "base",
    "storage",
    "engine",
    "array",
    "backend",
    "image",
    "ops",
    "graph",
    "executor",
    "autograd",
    "formats",
    "extensions",
    "io",
    "kvstore",
    "train",
    "profiler",
]
CLIENTS = ["bindings", "cli", "examples"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
VENDOR = re.compile(r"oneapi/|dnnl|hwy/|cblas|openblas|lapack|cuda|cudnn|cublas|nvrtc|omp\.h")
VENDOR_HOMES = ["core/backend", "tests/gpu/emulator"]


def locate(root: Path, source: Path, header: str) -> Path | None:
    """The project's file that `header` names, relative to `root`; None for anyone else's."""
    for folder in (source.parent, "core", "capi/include", "capi"):
        path = (root / folder / header).resolve()
        if path.is_file() and path.is_relative_to(root):
            return path.relative_to(root)
    return None


def broken_rule(source: Path, header: str, target: Path | None) -> str | None:
    top = source.parts[0]
    if target is None:
        if VENDOR.match(header) and not any(map(source.is_relative_to, VENDOR_HOMES)):
            return "vendor headers belong in core/backend"
    elif top in CLIENTS:
        if not (target.is_relative_to(top) or target.is_relative_to("capi/include")):
            return f"{top}/ sees only capi/include"
    elif top == "core":
        layer = source.parts[1]
        if layer not in LAYERS:
            return f"core/{layer} is not one of the layers in scripts/check_includes.py"
        allowed = LAYERS[: LAYERS.index(layer) + 1]
        if not any(target.is_relative_to(f"core/{folder}") for folder in allowed):
            return f"core/{layer} sees only {', '.join(allowed)}"
    return None


def violations(root: Path) -> Iterator[str]:
    for top in ("core", "capi", *CLIENTS, "tests"):
        for path in sorted((root / top).rglob("*")):
            if path.suffix not in (".c", ".cc", ".h"):
                continue
            source = path.relative_to(root)
            for number, line in enumerate(path.read_text("utf-8").splitlines(), start=1):
                if include := INCLUDE.match(line):
                    header = include[1]
                    if rule := broken_rule(source, header, locate(root, source, header)):
                        yield f"{source}:{number}: includes {header}, but {rule}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path.cwd())) or None)
