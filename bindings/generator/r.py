"""R's mx.nd.*, mx.symbol.* and mx.io.* functions, with their help pages."""

import json
import re
from collections.abc import Iterable

from generator.registry import Argument, Operator, Registry

HAND_WRITTEN = {"mx.nd.slice", "mx.symbol.concat", "mx.symbol.Concat"}
# NumPy's operators follow rules for shapes that the package does not have.
LEFT_OUT = ("_np", "_backward")
RANDOM = re.compile("random|sample_|shuffle|^Dropout$|^RNN$|^LeakyReLU$|^_contrib_.*[Tt]arget$")
RESERVED = {"break", "else", "for", "function", "if", "in", "next", "repeat", "while"}
AXES = "A vector is in R's order of axes; a single axis counts from 0, from R's last one."


def _vector(items: Iterable[str]) -> str:
    return f"c({', '.join(items)})"


def _strings(names: Iterable[str]) -> str:
    return _vector(map(json.dumps, names))


def _rd(text: str) -> str:
    return re.sub(r"([\\%{}])", r"\\\1", text)


def _public(name: str) -> str:
    return f"internal.{name[1:]}" if name[0] == "_" else name


def _usage(function: str, parameters: list[str]) -> str:
    return f"{function}(\n  " + ",\n  ".join(parameters) + "\n)"


def _page(operator: Operator, usages: dict[str, str], items: dict[str, str], value: str) -> str:
    lines = [
        f"\\name{{{next(iter(usages))}}}",
        *(f"\\alias{{{function}}}" for function in usages),
        f"\\title{{{_rd(operator.name)}}}",
        f"\\description{{{_rd(operator.doc)}}}",
        "\\usage{",
        *usages.values(),
        "}\n\\arguments{",
        *(f"\\item{{{name}}}{{{_rd(text)}}}" for name, text in items.items()),
        f"}}\n\\details{{{AXES}}}\n\\value{{{value}}}",
        "\\keyword{internal}" if all(name[0] == "_" for name in operator.names) else "",
    ]
    return "\n".join(["\\encoding{UTF-8}", *lines]) + "\n"


def _formal(argument: Argument) -> str:
    return f"`{argument.name}`" if argument.name in RESERVED else argument.name


def _pairs(arguments: list[Argument]) -> str:
    return f"list({', '.join(f'{name} = {name}' for name in map(_formal, arguments))})"


def _operator(operator: Operator) -> tuple[dict[str, str], str]:
    """Its functions by name, and its help page."""
    parameters = [f"{_formal(argument)} = NULL" for argument in operator.arguments] + ["out = NULL"]
    is_variadic = any(argument.type == "input_list" for argument in operator.arguments)
    inputs = "NULL" if is_variadic else _strings(argument.name for argument in operator.inputs)
    functions, usages = {}, {}
    for name in operator.names:
        on_arrays = f"mx.nd.{_public(name).replace('_', '.')}"
        on_symbols = f"mx.symbol.{_public(name)}"
        if not name.startswith(LEFT_OUT) and on_arrays not in HAND_WRITTEN:
            call = (
                f'invoke("{name}", {_pairs(operator.inputs)}, {_pairs(operator.attributes)}, out)'
            )
            functions[on_arrays] = f"function({', '.join(parameters)}) {call}"
            usages[on_arrays] = _usage(on_arrays, parameters)
        if not name.startswith(LEFT_OUT) and on_symbols not in HAND_WRITTEN:
            functions[on_symbols] = f'function(...) compose("{name}", list(...), {inputs})'
            usages[on_symbols] = f"{on_symbols}(...)"
    items = {argument.name: argument.description for argument in operator.arguments}
    items["out"] = "An array, or a list of them, to write the result to."
    items["..."] = "For a symbol: the same inputs and options, and the node's name."
    value = "An array, or a list if there are several; or a symbol."
    return functions, _page(operator, usages, items, value) if usages else ""


def _iterator(iterator: Operator) -> tuple[dict[str, str], str]:
    name = f"mx.io.{iterator.name}"
    options = [f"{each.name.replace('_', '.')}: {each.description}" for each in iterator.arguments]
    items = {"...": "\n\n".join(["Options, by name.", *options])}
    page = _page(iterator, {name: f"{name}(...)"}, items, "An iterator: see \\link{iterators}.")
    return {name: f'function(...) open_iterator("{iterator.name}", list(...))'}, page


def _tables(operators: list[Operator]) -> dict[str, str]:
    """What the hand-written code needs to know of the operators."""
    named = [(name, operator) for operator in operators for name in operator.names]
    float_lists = {each.name for op in operators for each in op.arguments if each.type == "floats"}
    return {
        "float_lists": _strings(sorted(float_lists)),
        "random_operators": _strings(name for name, op in named if RANDOM.search(op.name)),
        "count_attributes": _vector(
            f'"{name}" = "{op.count_attribute}"' for name, op in named if op.count_attribute
        ),
    }


def sources(registry: Registry) -> dict[str, str]:
    definitions = _tables(registry.operators)
    files = {}
    parts = [*map(_operator, registry.operators), *map(_iterator, registry.iterators)]
    for number, (functions, page) in enumerate(parts):
        definitions |= functions
        if page:
            # Numbered, since names that differ only in case are not portable.
            files[f"man/generated-{number}.Rd"] = page
    lines = [f"{name} <- {definition}\n" for name, definition in definitions.items()]
    return {**files, "R/generated.R": "# Generated from the library's registry.\n" + "".join(lines)}
