"""Prints the licences of conda packages, for the archives that hold their code."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

INTRODUCTION = "This package of Moxie holds code of the projects below, under their own licences."
# What a licence asks to be said, beyond its own text.
NOTICES = {
    "libjpeg-turbo": "This software is based in part on the work of the Independent JPEG Group."
}
RULE = "=" * 80


def paragraphs(environment: Path, name: str) -> Iterator[str]:
    records = (json.loads(path.read_bytes()) for path in environment.glob(f"conda-meta/{name}-*"))
    record = next((record for record in records if record["name"] == name), None)
    if record is None:
        sys.exit(f"{environment} has no conda package {name}")
    # conda leaves licences in its cache, and out of the environment.
    folder = Path(record["extracted_package_dir"]) / "info/licenses"
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if not files:
        sys.exit(f"{folder} has no licence; delete {environment}, and it will be fetched again")

    yield f"{RULE}\n{name} {record['version']} ({record['license']})\n{RULE}"
    if name in NOTICES:
        yield NOTICES[name]
    for path in files:
        yield f"--- {path.relative_to(folder)} ---"
        yield path.read_text("utf-8", errors="replace").strip("\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, nargs="+", metavar="ENVIRONMENT/NAME")
    packages = parser.parse_args().packages
    texts = [text for package in packages for text in paragraphs(package.parent, package.name)]
    sys.stdout.buffer.write("\n\n".join([INTRODUCTION, *texts]).encode() + b"\n")


if __name__ == "__main__":
    main()
