"""C++: the typed functions of moxie::ops, and the same operators as mxnet-cpp spells them."""

import re
from collections.abc import Iterator

from generator.registry import Argument, Operator, Registry, capitalized

HEADER = "// Generated from the library's registry.\n#pragma once\n\n#include <{}>\n\n"
TYPES = {
    "bool": "bool",
    "int32": "int64_t",
    "int64": "int64_t",
    "float": "double",
    "string": "std::string",
    "dtype": "DType",
    "ints": "Shape",
    "floats": "std::vector<double>",
}
# Their functions give a vector, as do those with the attribute num_outputs.
SEVERAL_OUTPUTS = re.compile(
    "MultiBoxTarget|bipartite_matching|box_encode|hawkesll|gelqf|slogdet|syevd|zipfian|moments"
    "|reset_arrays|amp_multicast|multi_.*update"
)

OLD_TYPES = {
    "input": "const Symbol&",
    "input_list": "const std::vector<Symbol>&",
    "bool": "bool",
    "int32": "int",
    "int64": "int64_t",
    "float": "mx_float",
    "string": "const std::string&",
    "ints": "Shape",
    "floats": "nnvm::Tuple<mx_float>",
}
# MXNet has these in a dmlc::optional too, though their default is not None.
OLD_OPTIONALS = re.compile(
    r"Dropout\.cudnn_off|.*\.use_length|(pick|topk|sort|argsort)\.axis|slice_axis\.end"
)
# A function takes every input, so programs also pass those that an attribute switches off.
OLD_SWITCHES = {
    r"(FullyConnected|.*[cC]onvolution.*)\.bias": "!no_bias",
    r"LeakyReLU\.gamma": "act_type == LeakyReLUActType::kPrelu",
    r"RNN\.state_cell": "mode == RNNMode::kLstm",
    r"RNN\.sequence_length": "use_sequence_length",
}
# Programs include these too. Each stands for the whole package.
OLD_PARTS = "executor io kvstore monitor ndarray operator optimizer symbol"
OLD_HEADERS = {
    **{f"mxnet-cpp/{part}.hpp": "mxnet-cpp/MxNetCpp.h" for part in OLD_PARTS.split()},
    "mxnet-cpp/op_suppl.h": "mxnet-cpp/op.h",
    "dmlc/base.h": "dmlc/logging.h",
    "nnvm/tuple.h": "mxnet/tuple.h",
}


def comment(text: str) -> str:
    # A backslash at the end of a line would carry the comment on.
    return "".join(f"/// {line.rstrip(chr(92) + ' ')}\n" for line in text.splitlines())


def snake_case(name: str) -> str:
    """fully_connected, roi_pooling, leaky_relu, contrib_bilinear_resize2d."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z])", "_", name.replace("LU", "lu"))
    return words.strip("_").lower()


def pascal_case(name: str) -> str:
    return "".join(map(capitalized, name.split("_")))


def attribute_struct(op: Operator, struct: str) -> Iterator[str]:
    attributes = [each for each in op.attributes if each.name != op.count_attribute]
    yield comment(f"The attributes of {op.name}.")
    yield f'struct {struct} {{\n  static constexpr const char* kOperator = "{op.name}";\n'
    yield "  /// The name of a symbol's new node.\n  std::string name{};\n"
    for each in attributes:
        kind, default = ("Required", "") if each.required else ("Optional", "{}")
        yield f"  {comment(each.description)}  {kind}<{TYPES[each.type]}> {each.name}{default};\n"
    visits = "".join(f'    visitor("{each.name}", {each.name});\n' for each in attributes)
    yield "  template <class Visitor>\n"
    yield f"  void visit([[maybe_unused]] const Visitor& visitor) const {{\n{visits}  }}\n}};\n"


def function(op: Operator, name: str, struct: str, inputs: list[Argument]) -> str:
    takes_list = any(each.type == "input_list" for each in inputs)
    kind = "std::vector<T>" if takes_list else "T"
    is_required = any(each.required and each.name != op.count_attribute for each in op.attributes)
    parameters = [f"const {kind}& {each.name}" for each in inputs]
    parameters.append(f"const {struct}& attributes" + ("" if is_required else " = {}"))
    names = ", ".join(each.name for each in inputs)
    gives_list = SEVERAL_OUTPUTS.search(op.name) or "num_outputs" in (a.name for a in op.attributes)
    result, call = ("std::vector<T>", "v1::invoke") if gives_list else ("T", "detail::invoke_one")
    return (
        comment("\n".join([op.doc, *(f"@param {each.name} {each.doc}" for each in inputs)]))
        + f"template <Tensor T = Array>\n{result} {name}({', '.join(parameters)}) {{\n"
        + f"  return {call}<T>(attributes, {names if takes_list else '{' + names + '}'});\n}}\n"
    )


def ops(registry: Registry) -> Iterator[str]:
    yield HEADER.format("moxie/cpp/operators.h") + "namespace moxie::inline v1::ops {\n\n"
    for op, names in registry.by_spelling(snake_case):
        struct = pascal_case(names[0])
        yield from attribute_struct(op, struct)
        # A layer's symbol makes variables for the inputs that are left out, and a switch such as
        # use_length drops its input.
        is_layer = not op.name.islower() or any(a.name.startswith("use_") for a in op.attributes)
        total = len(op.inputs)
        for count in range(min(1, total) if is_layer else total, total + 1):
            yield from (function(op, name, struct, op.inputs[:count]) for name in names)
        yield "\n"
    yield "}  // namespace moxie::inline v1::ops\n"


def old_choices(argument: Argument) -> list[str]:
    return ["None"] * (argument.default == "None") + sorted(argument.choices)


def old_enumeration(op: Operator, argument: Argument) -> str:
    return capitalized(op.name) + pascal_case(argument.name)


def old_parameter(op: Operator, argument: Argument) -> str:
    default = argument.default or ""
    if argument.choices:
        kind = old_enumeration(op, argument)
        default = f"{kind}::k{capitalized(default)}"
    elif default == "None" or OLD_OPTIONALS.fullmatch(f"{op.name}.{argument.name}"):
        plain = {"int64": "int", "float": "double"}.get(argument.type, OLD_TYPES[argument.type])
        kind = f"dmlc::optional<{plain}>"
        default = f"{kind}({default.replace('None', '')})"
    else:
        kind = OLD_TYPES[argument.type]
        spellings = {"ints": "Shape({})", "floats": "{{{}}}", "string": '"{}"', "float": "{}F"}
        if argument.type == "float":
            default = repr(float(default or 0))
        default = spellings.get(argument.type, "{}").format(default.strip("[]"))
    return f"{kind} {argument.name}" + ("" if argument.required else f" = {default}")


def old_step(op: Operator, argument: Argument) -> str:
    if argument.type == "input_list":
        return f"({argument.name})"
    value = argument.name
    for pattern, is_on in OLD_SWITCHES.items():
        if re.fullmatch(pattern, f"{op.name}.{argument.name}"):
            value = f"{is_on} ? {value} : Symbol()"
    if argument.choices:
        choices = ", ".join(f'"{choice}"' for choice in old_choices(argument))
        value = f"moxie_detail::choice({{{choices}}}, static_cast<size_t>({value}))"
    return f'.{"SetInput" if argument.is_input else "SetParam"}("{argument.name}", {value})'


def old_functions(op: Operator) -> Iterator[str]:
    for each in op.attributes:
        if each.choices:
            values = ", ".join(f"k{capitalized(choice)}" for choice in old_choices(each))
            yield f"enum class {old_enumeration(op, each)} {{ {values} }};\n"
    arguments = sorted(op.arguments, key=lambda each: not each.required)
    parameters = [old_parameter(op, each) for each in arguments]
    named = ", ".join(["const std::string& symbol_name", *parameters])
    passed = ", ".join(["std::string()", *(each.name for each in arguments)])
    steps = "".join(f"\n      {old_step(op, each)}" for each in op.arguments)
    yield comment("\n".join([op.doc, *(f"@param {a.name} {a.description}" for a in arguments)]))
    yield f"inline Symbol {op.name}({named}) {{\n"
    yield f'  return Operator("{op.name}"){steps}\n      .CreateSymbol(symbol_name);\n}}\n'
    yield f"inline Symbol {op.name}({', '.join(parameters)}) {{\n"
    yield f"  return ::mxnet::cpp::{op.name}({passed});\n}}\n\n"


def old_ops(registry: Registry) -> Iterator[str]:
    yield HEADER.format("mxnet-cpp/symbol.h") + "namespace mxnet {\nnamespace cpp {\n\n"
    for op in registry.operators:
        # As in MXNet, an alias gets none: programs have their own `pad`, `flip` and `normal`.
        if op.name[0] != "_":
            yield from old_functions(op)
    yield "}  // namespace cpp\n}  // namespace mxnet\n"


def sources(registry: Registry) -> dict[str, str]:
    return {
        "moxie/cpp/ops.h": "".join(ops(registry)),
        "mxnet-cpp/op.h": "".join(old_ops(registry)),
        **{name: HEADER.format(whole) for name, whole in OLD_HEADERS.items()},
    }
