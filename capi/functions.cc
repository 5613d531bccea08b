// MXNet's two other ways of calling operators: its oldest functions, and packed calls.
#include <fmt/ranges.h>

#include "autograd/operators.h"
#include "base/process.h"
#include "base/text.h"
#include "mxnet/c_api.h"
#include "objects.h"
#include "ops/registry.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

std::vector<autograd::Tracked> call(std::string_view name,
                                    std::span<const autograd::Tracked> inputs,
                                    const AttributeMap& attributes,
                                    std::vector<autograd::Tracked> outputs = {}) {
  autograd::invoke(operator_named(name).configure(attributes), inputs, outputs);
  return outputs;
}

// An operator that has either one number as its attribute, or inputs.
struct OldFunction {
  static constexpr std::string_view kKind = "a function";

  explicit OldFunction(std::string_view name) : op(operator_named(name)) {
    std::vector<std::string> columns[3];
    for (const Operator::Argument& argument : op.arguments()) {
      columns[0].push_back(argument.name);
      columns[1].emplace_back(argument.attribute ? "real_t" : "NDArray");
      columns[2].push_back(argument.doc);
    }
    for (int i = 0; i < 3; ++i) arguments[i] = StringList(std::move(columns[i]));
  }

  const Operator& op;
  StringList arguments[3];  // names, types and descriptions
};

struct OldFunctions {
  std::vector<FunctionHandle> handles;

  OldFunctions() {
    for (const char* name : {"_set_value", "_onehot_encode", "fill_element_0index"}) {
      handles.push_back(new_handle(std::make_shared<OldFunction>(name), Lifetime::kPermanent));
    }
  }
};

void invoke_old(FunctionHandle handle, NDArrayHandle* inputs, float* numbers,
                NDArrayHandle* outputs) {
  const auto function = object_of<OldFunction>(handle);
  const Operator& op = function->op;
  AttributeMap attributes;
  if (op.has_attributes()) {
    attributes[op.arguments()[0].name] = fmt::to_string(required(numbers, "scalar_args"));
  }
  const auto output = object_of<ArrayObject>(required(outputs, "mutate_vars"));
  output->assign(call(op.name(), tracked_of(inputs, std::ssize(op.signature().inputs), "use_vars"),
                      attributes, {output->tracked()})[0]);
}

// The numbers are MXNet's.
enum TypeCode { kInteger = 0, kNull = 4, kObject = 8, kString = 11, kArray = 14 };

union PackedValue {
  int64_t integer;
  void* handle;
  const char* text;
};

// An integer or a tuple, as the text of an attribute.
struct PackedObject {
  static constexpr std::string_view kKind = "an object";

  std::string text;
  std::vector<std::string> items;
};

struct PackedArguments {
  std::span<const PackedValue> values;
  std::span<const int> codes;

  int code(size_t i) const {
    if (i >= codes.size()) refuse("expected {} arguments, found {}", i + 1, codes.size());
    return codes[i];
  }

  const PackedValue& at(size_t i, TypeCode wanted) const {
    if (code(i) != wanted) {
      refuse("expected type code {} for argument {}, found {}", int{wanted}, i, code(i));
    }
    return values[i];
  }

  PackedObject object(size_t i) const {
    if (code(i) == kInteger) return {fmt::to_string(values[i].integer)};
    return *object_of<PackedObject>(at(i, kObject).handle);
  }

  autograd::Tracked array(size_t i) const {
    return object_of<ArrayObject>(at(i, kArray).handle)->tracked();
  }
};

// Each sets the result, and returns its type.
using PackedBody = TypeCode (*)(const PackedArguments& in, PackedValue& result);

TypeCode pack_integer(const PackedArguments& in, PackedValue& result) {
  result.handle = new_handle(std::make_shared<PackedObject>(in.object(0)));
  return kObject;
}

TypeCode pack_tuple(const PackedArguments& in, PackedValue& result) {
  auto tuple = std::make_shared<PackedObject>();
  for (size_t i = 0; i < in.codes.size(); ++i) tuple->items.push_back(in.object(i).text);
  tuple->text = fmt::format("({})", fmt::join(tuple->items, ","));
  result.handle = new_handle(std::move(tuple));
  return kObject;
}

TypeCode zeros(const PackedArguments& in, PackedValue& result) {
  AttributeMap attributes{{"shape", in.object(0).text}};
  for (const auto& [i, name] : {std::pair(1, "dtype"), std::pair(2, "ctx")}) {
    if (in.code(i) != kNull) attributes[name] = text_of(in.at(i, kString).text, name);
  }
  return_tracked(&result.handle, call("_npi_zeros", {}, attributes)[0]);
  return kArray;
}

TypeCode tensordot(const PackedArguments& in, PackedValue& result) {
  const std::array factors = {in.array(0), in.array(1)};
  const PackedObject axes = in.object(2);
  const bool is_count = in.code(2) == kInteger;
  MOXIE_REQUIRE(is_count || axes.items.size() == 2, ErrorKind::kValue,
                "tensordot: expected a count or a pair for 'axes', found {}", quoted(axes.text));
  return_tracked(
      &result.handle,
      is_count ? call("_npi_tensordot_int_axes", factors, {{"axes", axes.text}})[0]
               : call("_npi_tensordot", factors,
                      {{"a_axes_summed", axes.items[0]}, {"b_axes_summed", axes.items[1]}})[0]);
  return kArray;
}

struct PackedFunction {
  static constexpr std::string_view kKind = "a packed function";

  const char* name;
  PackedBody body;
};

constexpr PackedFunction kPackedFunctions[] = {
    {"_nop", [](const PackedArguments&, PackedValue&) { return kNull; }},
    {"_Integer", pack_integer},
    {"_ADT", pack_tuple},
    {"_npi.zeros", zeros},
    {"_npi.tensordot", tensordot},
};

}  // namespace

int MXListFunctions(uint32_t* out_size, FunctionHandle** out_array) {
  return guard([&] {
    std::vector<FunctionHandle>& handles = immortal<OldFunctions>().handles;
    required(out_size, "out_size") = handles.size();
    required(out_array, "out_array") = handles.data();
  });
}

int MXGetFunction(const char* name, FunctionHandle* out) {
  return guard([&] {
    FunctionHandle& found = required(out, "out") = nullptr;
    for (const FunctionHandle handle : immortal<OldFunctions>().handles) {
      if (object_of<OldFunction>(handle)->op.name() == text_of(name, "name")) found = handle;
    }
  });
}

int MXFuncGetInfo(FunctionHandle fun, const char** name, const char** description,
                  uint32_t* num_args, const char*** arg_names, const char*** arg_type_infos,
                  const char*** arg_descriptions, const char** return_type) {
  return guard([&] {
    const auto function = object_of<OldFunction>(fun);
    required(name, "name") = function->op.name().c_str();
    required(description, "description") = function->op.doc().c_str();
    required(num_args, "num_args") = function->arguments[0].size();
    required(arg_names, "arg_names") = function->arguments[0].data();
    required(arg_type_infos, "arg_type_infos") = function->arguments[1].data();
    required(arg_descriptions, "arg_descriptions") = function->arguments[2].data();
    if (return_type) *return_type = "";
  });
}

int MXFuncDescribe(FunctionHandle fun, uint32_t* num_use_vars, uint32_t* num_scalars,
                   uint32_t* num_mutate_vars, int* type_mask) {
  return guard([&] {
    constexpr int kArraysFirstAndOutputMayBeEmpty = 5;
    const auto function = object_of<OldFunction>(fun);
    const bool has_number = function->op.has_attributes();
    required(num_use_vars, "num_use_vars") = function->op.signature().inputs.size();
    required(num_scalars, "num_scalars") = has_number ? 1 : 0;
    required(num_mutate_vars, "num_mutate_vars") = 1;
    required(type_mask, "type_mask") = has_number ? 0 : kArraysFirstAndOutputMayBeEmpty;
  });
}

int MXFuncInvoke(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                 NDArrayHandle* mutate_vars) {
  return guard([&] { invoke_old(fun, use_vars, scalar_args, mutate_vars); });
}

int MXFuncInvokeEx(FunctionHandle fun, NDArrayHandle* use_vars, float* scalar_args,
                   NDArrayHandle* mutate_vars, int /*num_params*/, char** /*param_keys*/,
                   char** /*param_vals*/) {
  return guard([&] { invoke_old(fun, use_vars, scalar_args, mutate_vars); });
}

int MXNetFuncListGlobalNames(int* out_size, const char*** out_array) {
  return guard([&] {
    std::vector<std::string> names;
    for (const PackedFunction& function : kPackedFunctions) names.emplace_back(function.name);
    required(out_size, "out_size") = static_cast<int>(names.size());
    required(out_array, "out_array") = keep_strings<PackedFunction>(std::move(names));
  });
}

int MXNetFuncGetGlobal(const char* name, void** out) {
  return guard([&] {
    required(out, "out") = nullptr;
    for (const PackedFunction& function : kPackedFunctions) {
      if (function.name != text_of(name, "name")) continue;
      return_handle(out, std::make_shared<PackedFunction>(function));
    }
  });
}

int MXNetFuncCall(void* func, void* arg_values, int* type_codes, int num_args, void* ret_val,
                  int* ret_type_code) {
  return guard([&] {
    const PackedBody body = object_of<PackedFunction>(func)->body;
    const PackedArguments in{list_of(static_cast<PackedValue*>(arg_values), num_args, "arg_values"),
                             list_of(type_codes, num_args, "type_codes")};
    int& code = required(ret_type_code, "ret_type_code");
    code = body(in, required(static_cast<PackedValue*>(ret_val), "ret_val"));
  });
}

int MXNetFuncFree(void* func) {
  return guard([&] { free_handle<PackedFunction>(func); });
}

int MXNetObjectFree(void* obj) {
  return guard([&] { free_handle<PackedObject>(obj); });
}
