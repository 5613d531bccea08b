#include "operator.h"

#include <unordered_map>

#include "autograd/operators.h"
#include "base/process.h"
#include "base/settings.h"
#include "invocation.h"
#include "mxnet/c_api.h"
#include "nnvm/c_api.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

class OperatorObject {
 public:
  static constexpr std::string_view kKind = "an operator";

  explicit OperatorObject(const Operator& described) : op(described) {
    std::vector<std::string> columns[3];
    for (Operator::Argument& argument : op.arguments()) {
      columns[0].push_back(std::move(argument.name));
      columns[1].push_back(std::move(argument.type));
      columns[2].push_back(std::move(argument.doc));
    }
    argument_names = StringList(std::move(columns[0]));
    argument_types = StringList(std::move(columns[1]));
    argument_docs = StringList(std::move(columns[2]));
  }

  // Most eager calls have no attributes, and those are configured once.
  OperationPtr configure(const AttributeMap& attributes) {
    if (!attributes.empty() || numpy_shapes()) return op.configure(attributes);
    if (const OperationPtr* cached = plain_) return *cached;
    auto made = std::make_unique<const OperationPtr>(op.configure({}));
    const OperationPtr* winner = nullptr;
    return plain_.compare_exchange_strong(winner, made.get()) ? *made.release() : *winner;
  }

  const Operator& op;
  StringList argument_names;
  StringList argument_types;
  StringList argument_docs;

 private:
  std::atomic<const OperationPtr*> plain_{nullptr};
};

struct Catalog {
  StringList names{all_operator_names()};
  std::vector<AtomicSymbolCreator> creators;
  std::unordered_map<const Operator*, AtomicSymbolCreator> creator_of;

  Catalog() {
    for (const Operator* op : all_operators()) {
      creators.push_back(new_handle(std::make_shared<OperatorObject>(*op), Lifetime::kPermanent));
      creator_of[op] = creators.back();
    }
  }
};

void list_names(uint32_t* out_size, const char*** out_array) {
  StringList& names = for_current_operators<Catalog>().names;
  required(out_size, "out_size") = names.size();
  required(out_array, "out_array") = names.data();
}

void invoke_operator(AtomicSymbolCreator creator, const std::vector<autograd::Tracked>& inputs,
                     AttributeMap attributes, int* output_count, NDArrayHandle** outputs) {
  const auto object = object_of<OperatorObject>(creator);
  // Gluon itself gives attributes to operators that have none, and MXNet ignores them.
  if (!object->op.has_attributes()) attributes.clear();
  if (object->op.is_variadic()) attributes["num_args"] = std::to_string(inputs.size());
  const OperationPtr operation = object->configure(attributes);
  invoke_into(output_count, outputs,
              [&](auto& results) { autograd::invoke(operation, inputs, results); });
}

}  // namespace

const Operator& capi::operator_of(const void* creator) {
  return object_of<OperatorObject>(creator)->op;
}

int MXListAllOpNames(uint32_t* out_size, const char*** out_array) {
  return guard([&] { list_names(out_size, out_array); });
}

int NNListAllOpNames(nn_uint* out_size, const char*** out_array) {
  return guard([&] { list_names(out_size, out_array); });
}

int NNGetOpHandle(const char* op_name, OpHandle* op_out) {
  return guard([&] {
    const Operator& op = operator_named(text_of(op_name, "op_name"));
    required(op_out, "op_out") = for_current_operators<Catalog>().creator_of.at(&op);
  });
}

int MXSymbolListAtomicSymbolCreators(uint32_t* out_size, AtomicSymbolCreator** out_array) {
  return guard([&] {
    std::vector<AtomicSymbolCreator>& creators = for_current_operators<Catalog>().creators;
    required(out_size, "out_size") = creators.size();
    required(out_array, "out_array") = creators.data();
  });
}

int MXSymbolGetAtomicSymbolName(AtomicSymbolCreator creator, const char** name) {
  return guard([&] { required(name, "name") = operator_of(creator).name().c_str(); });
}

int MXSymbolGetAtomicSymbolInfo(AtomicSymbolCreator creator, const char** name,
                                const char** description, uint32_t* num_args,
                                const char*** arg_names, const char*** arg_type_infos,
                                const char*** arg_descriptions, const char** key_var_num_args,
                                const char** return_type) {
  return guard([&] {
    const auto object = object_of<OperatorObject>(creator);
    required(name, "name") = object->op.name().c_str();
    required(description, "description") = object->op.doc().c_str();
    required(num_args, "num_args") = object->argument_names.size();
    required(arg_names, "arg_names") = object->argument_names.data();
    required(arg_type_infos, "arg_type_infos") = object->argument_types.data();
    required(arg_descriptions, "arg_descriptions") = object->argument_docs.data();
    required(key_var_num_args, "key_var_num_args") = object->op.is_variadic() ? "num_args" : "";
    if (return_type) *return_type = nullptr;
  });
}

int MXImperativeInvoke(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle* inputs,
                       int* num_outputs, NDArrayHandle** outputs, int num_params,
                       const char** param_keys, const char** param_vals) {
  return guard([&] {
    invoke_operator(creator, tracked_of(inputs, num_inputs, "inputs"),
                    attributes_of(num_params, param_keys, param_vals), num_outputs, outputs);
  });
}

int MXImperativeInvokeEx(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle* inputs,
                         int* num_outputs, NDArrayHandle** outputs, int num_params,
                         const char** param_keys, const char** param_vals, const int** out_stypes) {
  return guard([&] {
    const int*& storage_types = required(out_stypes, "out_stypes");
    invoke_operator(creator, tracked_of(inputs, num_inputs, "inputs"),
                    attributes_of(num_params, param_keys, param_vals), num_outputs, outputs);
    storage_types = storage_types_of(*outputs, *num_outputs);
  });
}
