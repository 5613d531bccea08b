"""The functions of the C ABI, as its public headers declare them."""

import re
from dataclasses import dataclass

from harness import ROOT


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # without const and stars
    stars: int
    is_const: bool


def _text() -> str:
    headers = sorted((ROOT / "capi/include").rglob("*.h"))
    text = "\n".join(header.read_text() for header in headers)
    return re.sub(r"/\*.*?\*/|//[^\n]*|DEFAULT\(\w*\)", "", text, flags=re.S)


def _parameter(declaration: str) -> Parameter:
    words = re.findall(r"\w+", declaration)
    *kind, name = (word for word in words if word not in ("const", "struct"))
    return Parameter(name, " ".join(kind), declaration.count("*"), "const" in words)


def functions() -> dict[str, list[Parameter]]:
    pattern = r"^(?:MXNET_DLL|NNVM_DLL|MOXIE_API)\s[^(;]*?(\w+)\(([^;]*)\);"
    return {
        name: [] if listed.strip() in ("", "void") else list(map(_parameter, listed.split(",")))
        for name, listed in re.findall(pattern, _text(), re.M)
    }


def handle_types() -> set[str]:
    return set(re.findall(r"typedef (?:const )?(?:void|struct \w+)\* (\w+);", _text()))


def callback_types() -> set[str]:
    return set(re.findall(r"typedef [\w *]+\(\*?(\w+)\)\(", _text()))
