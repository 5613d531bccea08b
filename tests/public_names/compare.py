"""Compares what the library and each package make public with the lists beside this file.

With --update it adds new names to the lists. It never removes one, since programs may use it.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from harness import BUILD, MOXIE_LIBRARY, ROOT
from harness.abi import Library
from harness.packages import command_for, output_of

HERE = Path(__file__).parent


def exports() -> list[str]:
    return output_of("nm", "--dynamic", "--defined-only", "--just-symbols", MOXIE_LIBRARY).split()


def operators() -> list[str]:
    return Library(MOXIE_LIBRARY).names("MXListAllOpNames")


def cpp() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "all.cc")
        source.write_text("#include <moxie/moxie.hpp>\n#include <mxnet-cpp/MxNetCpp.h>\n")
        options = "--public", "--format=json", f"--output={folder}"
        compiler = "-std=c++20", f"-I{BUILD}/include"
        output_of(ROOT / ".deps/lint/bin/clang-doc", *options, source, "--", *compiler)
        pages = [json.loads(page.read_text()) for page in Path(folder).glob("json/*/**/*.json")]
    for page in pages:
        scope = [*reversed(page.get("Namespace", [])), page["Name"]]
        if scope[0] not in ("moxie", "mxnet", "dmlc", "nnvm") or "detail" in scope:
            continue
        yield "::".join(scope)
        # The members of these classes are the operators' attributes.
        if "ops" not in scope[:-1]:
            kinds = "Functions|Enums|Concepts|(Public|Protected)(Methods|Members)"
            members = [each for key in page if re.fullmatch(kinds, key) for each in page[key]]
            yield from ("::".join([*scope, member["Name"]]) for member in members)


def search_index(path: str) -> Any:
    """The data in a script of Javadoc's or Scaladoc's, which starts by assigning it."""
    text = (BUILD / path).read_text().partition("=")[2]
    return json.JSONDecoder().raw_decode(text.lstrip())[0]


def java() -> Iterator[str]:
    for member in search_index("javadoc/member-search-index.js"):
        yield f"{member['p']}.{member['c']}"
        # The setters of these builders are the attributes of operators and iterators.
        if not re.fullmatch(r"(Ops|Iterators)\.\w+|\w+Param", member["c"]):
            yield f"{member['p']}.{member['c']}.{member['l'].partition('(')[0]}"


def scala() -> Iterator[str]:
    for entities in search_index("scaladoc/index.js").values():
        for entity in entities:
            yield entity["name"]
            for key, members in entity.items():
                if key.startswith("members_"):
                    yield from (
                        member["member"]
                        for member in members
                        if "label" in member and member["member"].startswith("ai.moxie")
                    )


def printed_by(script: str) -> Callable[[], list[str]]:
    return lambda: output_of(*command_for(HERE / script, BUILD)).splitlines()


LISTS: dict[str, Callable[[], Iterable[str]]] = {
    "c": exports,
    "operators": operators,
    "cpp": cpp,
    "java": java,
    "scala": scala,
    "perl": printed_by("list.pl"),
    "r": printed_by("list.R"),
    "julia": printed_by("list.jl"),
}


def differences(path: Path, found: set[str], updates: bool) -> Iterator[str]:
    listed = set(path.read_text().splitlines())
    for name in sorted(listed - found):
        yield f"{path.name}: {name} is gone, which breaks the programs that use it"
    if updates:
        path.write_text("".join(f"{name}\n" for name in sorted(listed | found)))
    else:
        for name in sorted(found - listed):
            yield f"{path.name}: {name} is new; to make it public, run `make public-names`"


if __name__ == "__main__":
    lines = [
        line
        for name, find in LISTS.items()
        for line in differences(HERE / f"{name}.txt", set(find()), "--update" in sys.argv)
    ]
    sys.exit("\n".join(lines) or None)
