"""Java: the builders of Ops and Iterators, and the same operators in MXNet's spelling."""

import html
from collections.abc import Iterable, Iterator

from generator.registry import (
    Argument,
    Operator,
    Registry,
    camel_case,
    capitalized,
)

HEADER = "// Generated from the library's registry.\npackage ai.moxie.javaapi;\n\n"
TYPES = {
    "input": "T",
    "input_list": "java.util.List<T>",
    "bool": "boolean",
    "int32": "int",
    "int64": "long",
    "float": "double",
    "string": "String",
    "dtype": "DType",
    "ints": "Shape",
    "floats": "double[]",
}
# Null asks for the default, and MXNet takes a dtype by its name and any tuple of floats.
OLD_TYPES = TYPES | {
    "input": "NDArray",
    "input_list": "NDArray[]",
    "bool": "Boolean",
    "int32": "Integer",
    "int64": "Number",
    "float": "Number",
    "dtype": "Object",
    "floats": "Object",
}


def javadoc(text: str, parameters: Iterable[tuple[str, str]] = ()) -> str:
    def plain(words: str) -> str:
        escaped = html.escape(words, quote=False)
        return escaped.translate({ord(mark): f"&#{ord(mark)};" for mark in "*@\\"})

    tags = "".join(f"\n * @param {name} {plain(doc)}" for name, doc in parameters)
    return f"/**\n * {plain(text)}{tags}\n */\n"


def field(argument: Argument) -> str:
    return camel_case(argument.jvm_name)


def setter(owner: str, argument: Argument) -> Iterator[str]:
    call = "input" if argument.is_input else "set"
    spellings = [TYPES[argument.type].replace("[]", "...")]
    for spelling in spellings + ["long..."] * (argument.type == "ints"):
        yield javadoc(argument.description)
        yield (
            f"public {owner} {field(argument)}({spelling} value) {{\n"
            f'  return {call}("{argument.name}", value);\n}}\n'
        )


def factory(method: str, op: Operator, result: str, given: list[Argument]) -> str:
    """A static method that makes a builder, with these arguments set."""
    generic = "<T extends Tensor<T>> " if "<T>" in result else ""
    parameters = ", ".join(f"{TYPES[each.type]} {field(each)}" for each in given)
    calls = {"input": 'input("{}", ', "input_list": "inputs("}
    chain = "".join(
        "." + calls.get(each.type, 'set("{}", ').format(each.name) + field(each) + ")"
        for each in given
    )
    return (
        javadoc(op.doc, [(field(each), each.description) for each in given])
        + f"public static {generic}{result} {method}({parameters}) {{\n"
        + f"  return new {result}(){chain};\n}}\n"
    )


def builder(op: Operator, methods: list[str]) -> Iterator[str]:
    name = capitalized(methods[0]) + "Op"
    own = f"{name}<T>" if op.inputs else name
    attributes = [each for each in op.attributes if each.name != op.count_attribute]
    required = [each for each in attributes if each.required]
    for method in methods:
        # A symbol makes variables for the inputs that are left out.
        for count in sorted({min(1, len(op.inputs)), len(op.inputs)}):
            yield factory(method, op, own, op.inputs[:count] + required)

    inputs = [each for each in op.inputs if each.type == "input"]
    yield javadoc(f"A call of {op.name}.")
    yield f"public static final class {own.replace('<T>', '<T extends Tensor<T>>')}"
    yield f" extends Operator<{'T' if op.inputs else 'NDArray'}, {own}> {{\n"
    names = ", ".join(f'"{each}"' for each in [op.name, *(each.name for each in inputs)])
    yield f"private {name}() {{\n  super({names});\n}}\n"
    for argument in inputs[1:] + [each for each in attributes if not each.required]:
        yield from setter(own, argument)
    yield "}\n"


def ops(registry: Registry) -> Iterator[str]:
    yield javadoc(
        "Every operator, for arrays and for symbols. A method takes the inputs and the required "
        "attributes. Set the others on its result, and then get the output."
    )
    yield "public final class Ops {\nprivate Ops() {}\n"
    for op, methods in registry.by_spelling(camel_case):
        yield from builder(op, methods)
    yield "}\n"


def iterators(registry: Registry) -> Iterator[str]:
    yield javadoc("The iterators that read files. Set the attributes, and then open one.")
    yield "public final class Iterators {\nprivate Iterators() {}\n"
    for kind in registry.iterators:
        name = capitalized(camel_case(kind.name))
        required = [each for each in kind.arguments if each.required]
        yield factory(camel_case(kind.name), kind, name, required)
        yield javadoc(f"The attributes of a {kind.name}.")
        yield f"public static final class {name} extends IteratorBuilder<{name}> {{\n"
        yield f'private {name}() {{\n  super("{kind.name}");\n}}\n'
        for argument in kind.arguments:
            if not argument.required:
                yield from setter(name, argument)
        yield "}\n"
    yield "}\n"


def old_parameters(arguments: Iterable[Argument]) -> list[str]:
    return [f"{OLD_TYPES[each.type]} {each.jvm_name}" for each in arguments]


def takes_object(op: Operator) -> bool:
    return sum(not argument.required for argument in op.arguments) >= 2


def old_method(name: str, op: Operator) -> str:
    prefix = "po." if takes_object(op) else ""
    pairs = "".join(f', "{each.name}", {prefix}{each.jvm_name}' for each in op.attributes)
    inputs = ", ".join(prefix + each.jvm_name for each in op.inputs)
    if takes_object(op):
        doc, parameters = javadoc(op.doc), [f"{name}Param po"]
    else:
        doc = javadoc(op.doc, [(each.jvm_name, each.description) for each in op.arguments])
        parameters = [*old_parameters(op.arguments), "NDArray out"]
    return (
        f"{doc}public static NDArray[] {name}({', '.join(parameters)}) {{\n"
        f'  return OldCalls.invoke("{op.name}", new Object[] {{{inputs}}}, {prefix}out{pairs});\n'
        "}\n"
    )


def old_constructor(name: str, op: Operator, given: list[Argument]) -> Iterator[str]:
    yield javadoc(op.doc, [(each.jvm_name, each.description) for each in given])
    yield f"public {name}Param({', '.join(old_parameters(given))}) {{\n"
    yield from (f"  this.{each.jvm_name} = {each.jvm_name};\n" for each in given)
    yield "}\n"


def old_parameter_class(name: str, op: Operator) -> Iterator[str]:
    out = Argument("out", "Where the result goes.", "input", False, None, ())
    required = [each for each in op.arguments if each.required]
    yield javadoc(f"The arguments of NDArray.{name}.")
    yield f"public class {name}Param {{\n"
    yield from old_constructor(name, op, required)
    # An input such as softmax's length counts only if its switch is on.
    switches = {each.name for each in op.attributes}
    if (needed := [each for each in required if f"use_{each.name}" not in switches]) != required:
        yield from old_constructor(name, op, needed)
    for argument in (*op.arguments, out):
        spelling, member = OLD_TYPES[argument.type], argument.jvm_name
        doc, suffix = javadoc(argument.description), capitalized(member)
        yield f"{spelling} {member};\n"
        yield f"{doc}public {spelling} get{suffix}() {{\n  return {member};\n}}\n"
        if not argument.required:
            yield f"{doc}public {name}Param set{suffix}({spelling} {member}) {{\n"
            yield f"  this.{member} = {member};\n  return this;\n}}\n"
    yield "}\n"


def old_operators(named: dict[str, Operator]) -> Iterator[str]:
    yield javadoc("The operators in MXNet's spelling. Null stands for an attribute's default.")
    yield "public abstract class NDArrayBase extends Tensor<NDArray> {\n"
    yield "NDArrayBase(long handle) {\n  super(Kind.ARRAY, handle);\n}\n"
    yield from (old_method(name, op) for name, op in named.items())
    yield "}\n"


def sources(registry: Registry) -> dict[str, str]:
    named = registry.by_plain_name()
    classes = {
        "Ops": ops(registry),
        "Iterators": iterators(registry),
        "NDArrayBase": old_operators(named),
        **{f"{n}Param": old_parameter_class(n, op) for n, op in named.items() if takes_object(op)},
    }
    return {f"ai/moxie/javaapi/{n}.java": HEADER + "".join(parts) for n, parts in classes.items()}
