"""Which of MXNet's operators Moxie must have, and how their descriptions must agree."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from operators.results import Description

Catalog = Mapping[str, Description]

OUT_OF_SCOPE = {
    "gradients": r".*_backward.*",
    "quantized recurrent layers": r"_contrib_quantize_asym|_contrib_quantized_rnn",
    "broken in MXNet, whose calls cannot carry the image's bytes": r"_imdecode",
    "fused layers, which only saved graphs hold; see test_quantized_models.py": r"_sg_mkldnn_.*",
    "nodes that only MXNet itself makes, from pointers or between devices": r"_CachedOp.*"
    r"|_CustomFunction|_NDArray|_Native|_CrossDeviceCopy|_NoGradient",
}


def forward_operators(mxnet: Catalog) -> set[str]:
    names = {description.name for description in mxnet.values()}
    return {x for x in names if not re.fullmatch(OUT_OF_SCOPE["gradients"], x)}


def in_scope(mxnet: Catalog) -> set[str]:
    excluded = "|".join(OUT_OF_SCOPE.values())
    return {x for x in forward_operators(mxnet) if not re.fullmatch(excluded, x)}


def is_implemented(operator: str, moxie: Catalog) -> bool:
    return operator in moxie and moxie[operator].doc != "Not implemented."


def choices(kind: str) -> set[str]:
    listed = re.match(r"\{(.*?)\}", kind)
    return set(re.findall(r"\w+", listed[1])) if listed else set()


def normal_form(text: str) -> str:
    """Of an attribute's value."""
    text = re.sub(r"[' ]", "", text).replace("(", "[").replace(",)", "]").replace(")", "]")
    text = {"True": "1", "False": "0", "[]": "None"}.get(text, text)
    with contextlib.suppress(ValueError):
        return f"{float(text):.6g}"
    return text


def default_of(kind: str) -> str:
    return normal_form(kind.partition("default=")[2]) if "default=" in kind else "required"


def summary(description: Description) -> list[str]:
    attributes = description.attributes()
    return [
        f"{key}={default_of(kind)}" if key in attributes else key + "[]" * kind.endswith("[]")
        for key, kind in description.arguments.items()
    ]


def alias_differences(operator: str, mxnet: Catalog, moxie: Catalog) -> Iterator[str]:
    for alias in (name for name in mxnet if mxnet[name].name == operator):
        if alias not in moxie or moxie[alias].name != operator:
            yield f"{alias} is not a name of {operator}"


def argument_differences(theirs: Description, ours: Description) -> Iterator[str]:
    if summary(ours) != summary(theirs):
        yield f"the arguments are {summary(ours)}, and MXNet's {summary(theirs)}"
    for key, kind in ours.attributes().items():
        if choices(kind) and (lacking := choices(theirs.arguments.get(key, "")) - choices(kind)):
            yield f"{key} lacks the choices {sorted(lacking)}"
