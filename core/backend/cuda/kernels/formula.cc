// Writes an expression as device code.
#include <bitset>

#include "backend/cuda/kernels/map.h"

namespace moxie::cuda {
namespace {

struct Definition {
  std::string_view name;
  std::string_view domain;
  std::string_view formula;
};

#define MOXIE_DEFINITION(name, arity, domain, formula) {#name, #domain, #formula},
constexpr Definition kDefinitions[] = {MOXIE_SCALAR_FUNCTIONS(MOXIE_DEFINITION)};
#undef MOXIE_DEFINITION

std::string definition_of(Function function) {
  const auto& [name, domain, formula] = kDefinitions[static_cast<int>(function)];
  const bool is_special = function == Function::kDigamma || function == Function::kZeta;
  return fmt::format(
      "{}template <class T> __device__ T {}(T a, T b = 0, T c = 0) {{ return {}; }}\n",
      is_special ? "#include \"special_functions.cuh\"\n" : "", name,
      function == Function::kMultiply ? "multiply(a, b)" : formula);
}

std::string application_of(const Instruction& instruction, DType compute_type) {
  const auto& [name, domain, formula] = kDefinitions[static_cast<int>(instruction.function)];
  std::string arguments;
  for (int i = 0; i < arity(instruction.function); ++i) {
    arguments += fmt::format("{}t{}", i > 0 ? ", " : "", instruction.operands[i]);
  }
  return domain == "Real" && !is_floating(compute_type)
             ? fmt::format("convert<T>({}<double>({}))", name, arguments)
             : fmt::format("{}({})", name, arguments);
}

}  // namespace

int64_t Operands::widest_vector() const {
  int64_t widest = 1;
  for (const Layout& layout : layouts) {
    if (!layout.repeats_elements()) widest = std::max(widest, cuda::widest_vector(layout.dtype));
  }
  return widest > 1 ? widest : cuda::widest_vector(layouts[0].dtype);
}

Expression identity_expression(int inputs, DType compute_type) {
  Expression identity;
  identity.compute_type = compute_type;
  for (int i = 0; i < inputs; ++i) identity.results.push_back(identity.input(i));
  return identity;
}

void pass_formula(Call& call, const Expression& expression, const Operands& operands) {
  const auto& [instructions, results, type] = expression;
  const bool keeps_bits = type == DType::kUnknown;
  const size_t inputs = operands.layouts.size() - results.size();
  std::string lists[] = {"#define INPUTS(X)", "#define RESULTS(X)"};
  for (size_t i = 0; i < operands.layouts.size(); ++i) {
    lists[i >= inputs] +=
        fmt::format(" X({}, {})", i, keeps_bits ? "T" : device_type(operands.layouts[i].dtype));
    call.pass(operands.addresses[i]);
  }

  std::bitset<std::size(kDefinitions)> is_defined;
  std::string definitions;
  std::string body;
  int constants = 0;
  for (size_t i = 0; i < instructions.size(); ++i) {
    const auto& [function, arguments, constant] = instructions[i];
    std::string value;
    if (function == Function::kInput) {
      value = fmt::format("values[{}]", arguments[0]);
    } else if (function == Function::kConstant) {
      value = fmt::format("convert<T>(constants[{}].value)", constants++);
      type == DType::kFloat32 ? call.pass(static_cast<float>(constant)) : call.pass(constant);
    } else {
      value = application_of(instructions[i], type);
      if (!is_defined[static_cast<int>(function)]) definitions += definition_of(function);
      is_defined.set(static_cast<int>(function));
    }
    body += fmt::format("  const T t{} = {};\n", i, value);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    body += fmt::format("  values[{}] = t{};\n", inputs + i, results[i]);
  }
  if (constants == 0) call.pass(constants++);

  call.type("T", keeps_bits ? bits_type(operands.layouts[0].dtype) : device_type(type));
  call.constant("kInputs", inputs).constant("kOperands", operands.layouts.size());
  call.constant("kConstants", constants).code(lists[0]).code(lists[1]);
  call.code("#include \"functions.cuh\"").code(definitions);
  call.code("__device__ inline void evaluate(T* values, const Constant<T>* constants) {");
  call.code(body + "}");
}

}  // namespace moxie::cuda
