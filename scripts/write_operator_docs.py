"""Writes the reference of operators and iterators from what the library says about itself."""

import argparse
import ctypes
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Entry = dict[str, Any]


@dataclass(frozen=True)
class Family:
    page: str
    title: str
    summary: str
    pattern: str = ""


# An operator belongs to the first family whose pattern matches the start of its name.
FAMILIES = [
    Family("layers", "Layers", "The building blocks of networks, and loss heads.", "[A-Z]"),
    Family("optimizers", "Optimizer updates", "One step of an optimizer.", ".*_update"),
    Family("linalg", "Linear algebra", "Products, factorizations and solvers.", "_linalg_"),
    Family("random", "Random numbers", "Samplers and densities.", "_random_|_sample_|_shuffle"),
    Family("images", "Images", "Decoding, resizing and augmenting.", "_image_|_cv"),
    Family(
        "detection",
        "Detection",
        "Anchors, boxes and regions.",
        "_contrib_.*([Bb]ox|Proposal|ROI|matching)",
    ),
    Family("contrib", "Contributed", "The rest of MXNet's `contrib` namespace.", "_contrib_"),
    Family("numpy", "NumPy", "Operators that follow NumPy's rules.", "_np"),
    Family("arrays", "Arrays", "Arithmetic, reductions, shapes, indexing and ordering.", "[a-z]"),
    Family("internal", "Internal", "What bindings call for their own operators and methods."),
]
ITERATORS = Family("iterators", "Data iterators", "The sources of batches that are made by name.")

NOTICE = "<!-- Written by `make docs` from the declarations in core/. Edit those instead. -->"
INTRODUCTION = """\
Names, arguments and defaults are those of MXNet 1.9.1. Bindings drop the prefixes `_contrib_`,
`_linalg_`, `_image_` and `_random_` in favour of a namespace, as in `nd.contrib.box_nms`.
[migrating.md](../migrating.md) lists the operators that are missing or give other results.

Arguments are in the order in which bindings take them. A *state* is an input that the call changes,
and that symbols list as an auxiliary state. Attributes may drop inputs, add outputs or show hidden
ones. `MoxieGetOperators`, in `moxie/registry.h`, gives all of this as JSON."""
TYPE_NAMES = {"int32": "int", "int64": "int", "ints": "tuple of int", "floats": "tuple of float"}


def read_registry(library: Path) -> Entry:
    functions = ctypes.CDLL(str(library.resolve()))
    text = ctypes.c_char_p()
    if functions.MoxieGetOperators(ctypes.byref(text)) != 0:
        functions.MXGetLastError.restype = ctypes.c_char_p
        raise RuntimeError(functions.MXGetLastError().decode())
    return dict(json.loads(text.value or b""))


def escaped(text: str) -> str:
    """Markdown ignores an underscore inside a word."""
    return re.sub(r"[\\`*|<\[~$]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def accepted(argument: Entry) -> str:
    if argument["kind"] == "input_list":
        return "arrays"
    if argument["kind"] == "input":
        return "state" if argument["auxiliary"] else "array"
    kind: str = argument["type"]
    text = code(argument["choices"] or []) or TYPE_NAMES.get(kind, kind)
    match argument["minimum"], argument["maximum"]:
        case None, None:
            pass
        case least, None:
            text += f" ≥ {least}"
        case None, most:
            text += f" ≤ {most}"
        case least, most:
            text += f" from {least} to {most}"
    return f"{text} or `None`" if argument["nullable"] else text


def default_of(argument: Entry) -> str:
    if argument["kind"] != "attribute":
        return ""
    if argument["required"]:
        return "required"
    value = argument["default"]
    if isinstance(value, list):
        return f"`({', '.join(map(str, value))})`"
    return f"`{value}`" if value != "" else "empty"


def section(entry: Entry) -> Iterator[str]:
    yield f"## `{entry['name']}`"
    yield escaped(entry["doc"])
    if entry.get("aliases"):
        yield f"Also named {code(entry['aliases'])}."
    rows = [
        f"| `{x['name']}` | {accepted(x)} | {default_of(x)} | {escaped(x['doc'])} |"
        for x in entry["arguments"]
    ]
    if rows:
        yield "\n".join(["| Argument | Takes | Default | Meaning |", "|---|---|---|---|", *rows])
    outputs, hidden = entry.get("outputs", []), entry.get("hidden_outputs")
    if len(outputs) > 1 or hidden:
        yield f"Outputs: {code(outputs)}." + (f" Hidden: {code(hidden)}." if hidden else "")


def document(paragraphs: Iterable[str]) -> str:
    return "\n\n".join([NOTICE, *paragraphs]) + "\n"


def pages(registry: Entry) -> dict[str, str]:
    """The text of each file, by its name."""
    members: dict[Family, list[Entry]] = {family: [] for family in FAMILIES}
    for entry in sorted(registry["operators"], key=lambda entry: entry["name"].lower()):
        members[next(x for x in FAMILIES if re.match(x.pattern, entry["name"]))].append(entry)
    members[ITERATORS] = registry["iterators"]

    files = {}
    index = ["# Operators", INTRODUCTION]
    for family, listed in members.items():
        if not (entries := [entry for entry in listed if entry["implemented"]]):
            continue
        name = f"{family.page}.md"
        sections = (paragraph for entry in entries for paragraph in section(entry))
        opening = f"{family.summary} The [index](README.md) explains the tables."
        files[name] = document([f"# {family.title}", opening, *sections])
        links = (f"[`{x['name']}`]({name}#{x['name'].lower()})" for x in entries)
        index += [f"## [{family.title}]({name})", family.summary, ",\n".join(links)]
    return {"README.md": document(index), **files}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the path of libmoxie.so")
    parser.add_argument("folder", type=Path, help="where the pages go")
    options = parser.parse_args()
    files = pages(read_registry(options.library))
    options.folder.mkdir(parents=True, exist_ok=True)
    for path in options.folder.glob("*.md"):
        if path.name not in files and path.read_text("utf-8").startswith(NOTICE):
            path.unlink()
    for name, text in files.items():
        (options.folder / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
