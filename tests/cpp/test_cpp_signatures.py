"""The functions of mxnet-cpp/op.h, against MXNet's own description of its operators."""

import ctypes
import json
import re

import mxnet as mx
import pytest
from cpp_support import CXX

from harness import BUILD
from harness.packages import output_of

# For each of MXNet's types, a value of the C++ type that mxnet-cpp gives it.
VALUES = {
    "NDArray-or-Symbol": "Symbol()",
    "NDArray": "Symbol()",
    "NDArray-or-Symbol[]": 'std::vector<Symbol>{Symbol("x")}',
    "Symbol or Symbol[]": 'std::vector<Symbol>{Symbol("x")}',
    "boolean": "true",
    "int": "1",
    "int (non-negative)": "uint32_t{1}",
    "long (non-negative)": "uint64_t{1}",
    "float": "1.0F",
    "double": "1.0",
    "string": 'std::string("x")',
    "Shape(tuple)": "Shape(1, 1)",
    "tuple of <float>": "nnvm::Tuple<mx_float>{1}",
    "boolean or None": "dmlc::optional<bool>()",
    "int or None": "dmlc::optional<int>()",
    "float or None": "dmlc::optional<float>()",
    "double or None": "dmlc::optional<double>()",
    "Shape or None": "dmlc::optional<Shape>()",
}
# These make no node with only their defaults, and so get this many more arguments.
ALSO_NEEDED = {"Crop": 2, "GridGenerator": 1, "Pooling": 1, "Pooling_v1": 1, "Reshape": 1}
PROGRAM = """#include "mxnet-cpp/op.h"
using namespace mxnet::cpp;
void show(const char* op, Symbol (*make)()) try {
  std::ofstream(op) << make().ToJSON();
} catch (const dmlc::Error& error) {
  std::cout << op << ' ' << error.what() << std::endl;
}
int main() { LINES }
"""


def raised(word):
    return word[0].upper() + word[1:]


class Argument:
    def __init__(self, op, name, description):
        self.name = name
        kind, _, self.default = description.partition("default=")
        self.default = self.default.strip("'")
        self.choices = re.findall(r"\w+", kind.partition("}")[0]) if kind[0] == "{" else []
        enumeration = raised(op) + "".join(map(raised, name.split("_")))
        self.values = [f"{enumeration}::k{raised(choice)}" for choice in self.choices]
        self.values = self.values or [VALUES[kind.split(",")[0]]]


def describe(creator):
    name, ignored, count = ctypes.c_char_p(), ctypes.c_char_p(), ctypes.c_uint()
    names, types, docs = (ctypes.POINTER(ctypes.c_char_p)() for _ in range(3))
    results = map(ctypes.byref, [name, ignored, count, names, types, docs, ignored, ignored])
    mx.base.check_call(mx.base._LIB.MXSymbolGetAtomicSymbolInfo(ctypes.c_void_p(creator), *results))
    return name.value.decode(), [(names[i].decode(), types[i].decode()) for i in range(count.value)]


@pytest.fixture(scope="module")
def operators():
    """Their arguments in mxnet-cpp's order, which puts those with a default last."""
    count, creators = ctypes.c_uint(), ctypes.POINTER(ctypes.c_void_p)()
    mx.base._LIB.MXSymbolListAtomicSymbolCreators(ctypes.byref(count), ctypes.byref(creators))
    public = {
        op: sorted((Argument(op, *each) for each in arguments), key=lambda a: bool(a.default))
        for op, arguments in map(describe, creators[: count.value])
        if op[0] != "_"
    }
    assert len(public) > 200
    return public


def test_arguments_are_in_the_order_of_mxnet(operators):
    header = (BUILD / "include/mxnet-cpp/op.h").read_text()
    found = {
        op: re.findall(r"(\w+)(?: = [^ ]+)?(?:, |$)", parameters)
        for op, parameters in re.findall(r"Symbol (\w+)\(.* symbol_name, (.*)\) {", header)
    }
    for op, arguments in operators.items():
        assert found[op] == [argument.name for argument in arguments], op


def meaning(text):
    numbers = re.fullmatch(r"[\[(]?([-+.,\de]*)[\])]?", text)
    return [float(each) for each in numbers[1].split(",") if each] if numbers else text


def test_types_enumerators_and_defaults_are_those_of_mxnet(operators, tmp_path):
    """One program names every value, and then makes a node of each operator with its defaults."""
    lines, defaulted = [], {}
    for op, arguments in operators.items():
        every = ", ".join(argument.values[0] for argument in arguments)
        lines += [f"static_assert(sizeof({op}({every})) > 0);"]
        lines += [
            f"static_assert(sizeof({v}) > 0);" for a in arguments if a.choices for v in a.values
        ]
        count = sum(not argument.default for argument in arguments) + ALSO_NEEDED.get(op, 0)
        required = ", ".join(argument.values[0] for argument in arguments[:count])
        defaulted[op] = arguments[count:]
        lines += [f'show("{op}", [] {{ return {op}("node", {required}); }});']
    source = tmp_path / "all.cc"
    source.write_text(PROGRAM.replace("LINES", "\n".join(lines)))
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lmxnet"]
    output_of(*CXX, "-std=c++17", f"-I{BUILD}/include", source, *library, "-o", tmp_path / "all")
    errors = output_of(tmp_path / "all", cwd=tmp_path)
    refused = {line.split()[0] for line in errors.splitlines()}
    # They need a registered name, and an output.
    assert refused == {"Custom", "reset_arrays"}, errors
    for op in operators.keys() - refused:
        nodes = json.loads((tmp_path / op).read_text())["nodes"]
        for argument in defaulted[op]:
            expected = meaning(argument.default)
            found = meaning(nodes[-1]["attrs"][argument.name])
            assert found == pytest.approx(expected), (op, argument.name)
