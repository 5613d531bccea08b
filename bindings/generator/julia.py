"""Declares every operator and iterator for the macros of bindings/julia."""

import json

from generator.registry import Operator, Registry

# The operators of NumPy's and of sparse arrays, which follow other rules.
LEFT_OUT_PREFIXES = ("_np", "_sparse_")


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("$", "\\$")


def _docstring(signature: str, operator: Operator) -> str:
    items = [f"- `{argument.name}`: {argument.description}" for argument in operator.arguments]
    return _text("\n".join([f"    {signature}", "", operator.doc, "", *items]))


def _operator(name: str, operator: Operator) -> str:
    inputs = [each.name + ("..." if each.type == "input_list" else "") for each in operator.inputs]
    required = [each.name for each in operator.attributes if each.required]
    keywords = [each for each in required if each != operator.count_attribute] + ["options..."]
    doc = _docstring(f"mx.{name}({', '.join(inputs)}; {', '.join(keywords)})", operator)
    names = ", ".join(f":{each.name}" for each in operator.inputs)
    count = f":{operator.count_attribute}" if operator.count_attribute else "nothing"
    return f"@operator {name} Symbol[{names}] {count} {doc}\n"


def _providers(iterator: Operator) -> str:
    names = [iterator.name, iterator.name.replace("Iter", "Provider")]
    signature = "mx.{}(; data_name=:data, label_name=:softmax_label, options...)"
    return "".join(
        f"@provider {name} {_text(iterator.name)} {_docstring(signature.format(name), iterator)}\n"
        for name in names
    )


def sources(registry: Registry) -> dict[str, str]:
    operators = [
        _operator(name, operator)
        for operator in registry.operators
        for name in operator.names
        if not name.startswith(LEFT_OUT_PREFIXES)
    ]
    header = "# Written by bindings/generator from the library's registry.\n"
    return {"registry.jl": "".join([header, *operators, *map(_providers, registry.iterators)])}
