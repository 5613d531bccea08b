"""Which of MXNet's operators Moxie must have, and how their descriptions must agree."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from operators.results import Description

Catalog = Mapping[str, Description]

OUT_OF_SCOPE = {
    "gradients": r".*_backward.*",
    "NumPy": r"_np[ix]?_.*",
    "sparse only": r"_sparse_retain|_sparse_adagrad_update|_square_sum|_contrib_getnnz"
    r"|_contrib_SparseEmbedding",
    "graph sampling": r"_contrib_dgl_.*|_contrib_edge_id",
    "control flow": r"_cond|_foreach|_while_loop",
    "quantized": r"_contrib_.*quantize.*|_contrib_calibrate_entropy",
    "broken in MXNet, whose calls cannot carry the image's bytes": r"_imdecode",
    "fused by a vendor": r"_sg_mkldnn_.*",
    "nodes that only MXNet itself makes, from pointers or between devices": r"_CachedOp.*"
    r"|_CustomFunction|_NDArray|_Native|_CrossDeviceCopy|_NoGradient",
}
# MXNet's Python package cannot be imported without these.
NUMPY_IN_SCOPE = (
    r"_np_(all|any|cumsum|transpose|dot|sum|copy|atleast_[123]d|reshape|roll|trace|squeeze|max|min"
    r"|prod|moveaxis|diag|diagonal|diagflat)|_npx_(nonzero|constraint_check|reshape)"
)


def in_scope(mxnet: Catalog) -> set[str]:
    excluded = "|".join(OUT_OF_SCOPE.values())
    names = {description.name for description in mxnet.values()}
    return {x for x in names if re.fullmatch(NUMPY_IN_SCOPE, x) or not re.fullmatch(excluded, x)}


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
