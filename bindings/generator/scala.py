"""Scala: the operators of NDArray and Symbol, untyped and in their `api` and `random`."""

import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from generator.registry import Argument, Operator, Registry

HEADER = "// Generated from the library's registry.\npackage ai.moxie\n\n"
TYPES = {
    "bool": "Boolean",
    "int32": "Int",
    "int64": "Long",
    "float": "Double",
    "string": "String",
    "dtype": "String",
    "ints": "Shape",
    "floats": "Any",
    "parameter": "Any",  # Of a distribution: a number or a tensor.
}
# Attributes decide whether an operator has these inputs.
CONDITIONAL = {"bias", "length", "sequence_length", "state_cell", "data_lengths", "label_lengths"}


@dataclass(frozen=True)
class Kind:
    tensor: str
    result: str
    more_parameters: str
    call: str


ARRAYS = Kind("NDArray", "NDArrayFuncReturn", "out: Option[NDArray] = None", "typed({}, out)")
SYMBOLS = Kind(
    "Symbol",
    "Symbol",
    "name: String = null, attr: Map[String, String] = null",
    "typedSymbol({}, name, attr)",
)


def scaladoc(text: str, arguments: Iterable[Argument] = ()) -> str:
    def plain(words: str) -> str:
        marks = {ord(mark): f"&#{ord(mark)};" for mark in "*@\\$[]{}^_,'`="}
        return html.escape(words, quote=False).translate(marks)

    tags = "".join(f"\n * @param {each.jvm_name} {plain(each.description)}" for each in arguments)
    return f"/** {plain(text)}{tags}\n */\n"


def parameter(kind: Kind, op: Operator, argument: Argument) -> str:
    if argument.type == "input_list":
        spelling = f"Array[{kind.tensor}]"
    elif argument.type == "input" and kind is SYMBOLS:
        spelling = "Option[Symbol] = None"
    elif argument.type == "input":
        may_lack = argument.name in CONDITIONAL or (op.name, argument.name) == (
            "LeakyReLU",
            "gamma",
        )
        spelling = "NDArray" + " = null" * may_lack
    else:
        spelling = TYPES[argument.type]
        spelling = spelling if argument.required else f"Option[{spelling}] = None"
    return f"{argument.jvm_name}: {spelling}"


def call(kind: Kind, op: Operator, values: Iterable[Argument]) -> str:
    names = " ".join(each.name for each in op.arguments)
    target = kind.call.format(f'"{op.name}", "{names}"')
    return f"Calls.{target}({', '.join(each.jvm_name for each in values)})"


def typed(kind: Kind, name: str, op: Operator, body: str = "") -> str:
    parameters = [*(parameter(kind, op, each) for each in op.arguments), kind.more_parameters]
    return (
        f"{scaladoc(op.doc, op.arguments)}def {name}({', '.join(parameters)}): {kind.result} =\n"
        f"  {body or call(kind, op, op.arguments)}\n"
    )


def untyped(kind: Kind, name: str, op: Operator) -> Iterator[str]:
    yield scaladoc(op.doc)
    if kind is SYMBOLS:
        yield f"def {name}({kind.more_parameters})(args: Symbol*)(kwargs: Map[String, Any] = null)"
        yield f': Symbol =\n  Calls.symbol("{op.name}", name, attr, args, kwargs)\n'
        return
    start = f'Calls.untyped("{op.name}", "{" ".join(each.name for each in op.attributes)}"'
    yield f"def {name}(args: Any*): {kind.result} =\n  {start}, null, args)\n"
    yield f"def {name}(kwargs: Map[String, Any])(args: Any*): {kind.result} =\n"
    yield f"  {start}, kwargs, args)\n"


def sampler(kind: Kind, name: str, of_numbers: Operator, of_tensors: Operator) -> str:
    """One function for both forms. The parameters have the names that they have as tensors."""
    own = [replace(each, type="parameter", required=False) for each in of_tensors.inputs]
    merged = replace(of_numbers, arguments=(*own, *of_numbers.arguments[len(own) :]))
    body = (
        f"if (Calls.holdsTensors({own[0].jvm_name})) "
        f"{call(kind, of_tensors, of_tensors.arguments)}\n"
        f"  else {call(kind, of_numbers, merged.arguments)}"
    )
    return typed(kind, name, merged, body)


def samplers(kind: Kind, named: dict[str, Operator]) -> Iterator[str]:
    prefixes = ("_random_", "_sample_")
    for name in sorted({name.split("_", 2)[2] for name in named if name.startswith(prefixes)}):
        forms = [named[prefix + name] for prefix in prefixes if prefix + name in named]
        yield sampler(kind, name, *forms) if len(forms) == 2 else typed(kind, name, forms[0])


CUSTOM_SYMBOL = """/** Applies a registered operator. `kwargs` has its inputs and attributes. */
def Custom(op_type: String, kwargs: collection.Map[String, Any], name: String = null,
    attr: Map[String, String] = null): Symbol =
  Calls.symbol("Custom", name, attr, Nil, kwargs.toList :+ ("op_type" -> op_type))
"""


def definitions(kind: Kind, registry: Registry) -> Iterator[str]:
    named = {name: op for op in registry.operators for name in op.names}
    plain = {name: op for name, op in named.items() if name[0] != "_"}
    yield scaladoc(f"The untyped operators of {kind.tensor}.")
    yield f"abstract class {kind.tensor}Base private[moxie] ()"
    yield f" extends TensorFunctions[{kind.tensor}] {{\n"
    for name, op in plain.items():
        yield from untyped(kind, name, op)
    yield f"}}\n{scaladoc('The operators, with typed arguments.')}object {kind.tensor}API {{\n"
    for name, op in plain.items():
        yield CUSTOM_SYMBOL if (kind, name) == (SYMBOLS, "Custom") else typed(kind, name, op)
    yield f"}}\n{scaladoc('The samplers.')}object {kind.tensor}RandomAPI {{\n"
    yield from samplers(kind, named)
    yield "}\n"


def sources(registry: Registry) -> dict[str, str]:
    return {
        f"ai/moxie/{kind.tensor}Operators.scala": HEADER + "".join(definitions(kind, registry))
        for kind in (ARRAYS, SYMBOLS)
    }
