"""The library's description of its operators and iterators. moxie/registry.h defines it."""

import ctypes
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Operators under these prefixes are for users, though their names start with an underscore.
PUBLIC_PREFIXES = ("_contrib_", "_image_", "_linalg_", "_random_", "_sample_")
# Scala's keywords, and what MXNet's Java and Scala packages call those arguments.
JVM_RESERVED = {"var": "vari", "type": "typeOf"}


@dataclass(frozen=True)
class Argument:
    name: str
    doc: str
    type: str  # That of an attribute, or else "input" or "input_list".
    required: bool
    default: str | None
    choices: tuple[str, ...]

    @property
    def is_input(self) -> bool:
        return self.type in ("input", "input_list")

    @property
    def jvm_name(self) -> str:
        return JVM_RESERVED.get(self.name, self.name)

    @property
    def description(self) -> str:
        choices = f" One of: {', '.join(self.choices)}." if self.choices else ""
        default = f" Default: {self.default}." if self.default else ""
        return self.doc + choices + default


@dataclass(frozen=True)
class Operator:
    """Also an iterator, which has only attributes."""

    name: str
    names: tuple[str, ...]  # Its own, and its aliases.
    doc: str
    arguments: tuple[Argument, ...]
    count_attribute: str | None

    @property
    def inputs(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.is_input]

    @property
    def attributes(self) -> list[Argument]:
        return [argument for argument in self.arguments if not argument.is_input]


@dataclass(frozen=True)
class Registry:
    operators: list[Operator]
    iterators: list[Operator]

    def by_plain_name(self) -> dict[str, Operator]:
        """Those that MXNet's JVM packages have: no underscore first, and of two cases the lower."""
        named = {name: op for op in self.operators for name in op.names if name[0] != "_"}
        return {
            name: op for name, op in named.items() if name.islower() or name.lower() not in named
        }

    def by_spelling(self, spell: Callable[[str], str]) -> Iterator[tuple[Operator, list[str]]]:
        """The public operators, each with those of its names that it owns in a language's spelling.

        Where two are spelled alike, an operator's own name wins over an alias, and then the
        operator with more arguments.
        """
        owners: dict[str, Operator] = {}
        candidates = [(name, op) for op in self.operators for name in op.names]
        for name, op in sorted(candidates, key=lambda c: (c[0] != c[1].name, -len(c[1].arguments))):
            if name[0] != "_" or name.startswith(PUBLIC_PREFIXES):
                owners.setdefault(spell(name), op)
        for op in self.operators:
            if names := [name for name, owner in owners.items() if owner is op]:
                yield op, names


def camel_case(name: str) -> str:
    """fullyConnected, roiPooling, csvIter, contribBoxNms."""
    first, *rest = name.strip("_").split("_")
    first = re.sub("^[A-Z]+(?![a-z])|^[A-Z]", lambda match: match[0].lower(), first)
    return first + "".join(map(capitalized, rest))


def capitalized(name: str) -> str:
    return name[:1].upper() + name[1:]


def _argument(entry: dict[str, Any]) -> Argument:
    return Argument(
        entry["name"],
        entry["doc"],
        entry.get("type", entry["kind"]),
        entry.get("required", True),
        entry.get("default_text"),
        tuple(entry.get("choices") or ()),
    )


def _operators(entries: list[dict[str, Any]]) -> list[Operator]:
    return [
        Operator(
            entry["name"],
            (entry["name"], *entry.get("aliases", ())),
            entry["doc"],
            tuple(map(_argument, entry["arguments"])),
            entry.get("count_attribute"),
        )
        for entry in entries
        if entry["implemented"]
    ]


def load(library: Path) -> Registry:
    text = ctypes.c_char_p()
    if ctypes.CDLL(str(library.resolve())).MoxieGetOperators(ctypes.byref(text)) != 0:
        raise RuntimeError(f"{library} cannot describe its operators")
    described = json.loads(text.value or b"")
    return Registry(_operators(described["operators"]), _operators(described["iterators"]))
