#pragma once

#include <mxnet-cpp/ndarray.h>

namespace mxnet {
namespace cpp {

class Executor;

/// A graph of operators. An empty one, `Symbol()`, stands for an input that is left out.
class Symbol : public ::moxie::ownership::Handle<SymbolHandle, MXSymbolFree> {
  using Names = std::vector<std::string>;
  using Arrays = std::map<std::string, NDArray>;
  using Requests = std::map<std::string, OpReqType>;
  using Shapes = std::vector<std::vector<mx_uint>>;

 public:
  Symbol() = default;
  explicit Symbol(SymbolHandle handle) : Handle(handle) {}
  /// These three make a variable.
  explicit Symbol(const char* name) : Symbol(make(MXSymbolCreateVariable, name)) {}
  explicit Symbol(const std::string& name) : Symbol(moxie_detail::c_string(name)) {}
  static Symbol Variable(const std::string& name = "") { return Symbol(name); }

  static Symbol Group(const std::vector<Symbol>& symbols) {
    return make(MXSymbolCreateGroup, static_cast<mx_uint>(symbols.size()),
                moxie_detail::handles_of(symbols).data());
  }
  static Symbol Load(const std::string& file_name) {
    return make(MXSymbolCreateFromFile, moxie_detail::c_string(file_name));
  }
  static Symbol LoadJSON(const std::string& json_str) {
    return make(MXSymbolCreateFromJSON, json_str.c_str());
  }
  void Save(const std::string& file_name) const {
    moxie_detail::check(MXSymbolSaveToFile(handle(), moxie_detail::c_string(file_name)));
  }
  std::string ToJSON() const {
    return moxie_detail::ask<const char*>(MXSymbolSaveToJSON, handle());
  }

  Symbol Copy() const { return make(MXSymbolCopy, handle()); }
  Symbol GetInternals() const { return make(MXSymbolGetInternals, handle()); }
  Symbol GetBackendSymbol(const std::string& backend) const {
    return make(MXGenBackendSubgraph, handle(), moxie_detail::c_string(backend));
  }
  Symbol operator[](int index) const {
    return make(MXSymbolGetOutput, handle(), static_cast<mx_uint>(index));
  }
  /// The first output of that name.
  Symbol operator[](const std::string& index) const {
    return (*this)[static_cast<int>(moxie_detail::output_index(ListOutputs(), index))];
  }

  SymbolHandle GetHandle() const { return handle(); }
  std::string GetName() const { return moxie_detail::symbol_name(handle()); }
  mx_uint GetNumOutputs() const {
    return moxie_detail::ask<mx_uint>(MXSymbolGetNumOutputs, handle());
  }
  Names ListArguments() const { return moxie_detail::names_from(MXSymbolListArguments, handle()); }
  Names ListInputs() const { return moxie_detail::names_from(NNSymbolListInputNames, handle(), 0); }
  Names ListOutputs() const { return moxie_detail::names_from(MXSymbolListOutputs, handle()); }
  Names ListAuxiliaryStates() const {
    return moxie_detail::names_from(MXSymbolListAuxiliaryStates, handle());
  }

  /// Those of the symbol's own node.
  std::map<std::string, std::string> ListAttributes() const {
    mx_uint count = 0;
    const auto pairs = moxie_detail::ask<const char**>(MXSymbolListAttrShallow, handle(), &count);
    std::map<std::string, std::string> attributes;
    for (size_t i = 0; i < count; ++i) attributes[pairs[2 * i]] = pairs[2 * i + 1];
    return attributes;
  }
  void SetAttribute(const std::string& key, const std::string& value) {
    moxie_detail::check(
        MXSymbolSetAttr(handle(), moxie_detail::c_string(key), moxie_detail::c_string(value)));
  }
  void SetAttributes(const std::map<std::string, std::string>& attrs) {
    for (const auto& attribute : attrs) SetAttribute(attribute.first, attribute.second);
  }

  /// Appends to the lists, unless some shape cannot be inferred.
  void InferShape(const std::map<std::string, std::vector<mx_uint>>& arg_shapes, Shapes* in_shape,
                  Shapes* aux_shape, Shapes* out_shape) const {
    const auto all = moxie_detail::infer_shapes<mx_uint>(handle(), arg_shapes);
    if (!all.is_complete) return;
    append(all.arguments, in_shape);
    append(all.auxiliary, aux_shape);
    append(all.outputs, out_shape);
  }

  /// Sets every argument in the map: to its known array, or else to a new one from N(0, 1).
  void InferArgsMap(const Context& context, Arrays* args_map, const Arrays& known_args) const {
    const Names names = ListArguments();
    const Shapes shapes = infer(known_args).arguments;
    for (size_t i = 0; i < names.size(); ++i) {
      const NDArray array = known_or_random(known_args, names[i], shapes[i], context);
      (*CHECK_NOTNULL(args_map))[names[i]] = array;
    }
  }

  /// Appends what `Bind` takes. Gradients are written, except of names with "data" or "label".
  void InferExecutorArrays(const Context& context, std::vector<NDArray>* arg_arrays,
                           std::vector<NDArray>* grad_arrays, std::vector<OpReqType>* grad_reqs,
                           std::vector<NDArray>* aux_arrays, const Arrays& args_map,
                           const Arrays& arg_grad_store = {}, const Requests& grad_req_type = {},
                           const Arrays& aux_map = {}) const {
    CHECK(arg_arrays && grad_arrays && grad_reqs && aux_arrays) << "expected four lists to fill";
    const auto shapes = infer(args_map);
    auto shape = shapes.arguments.begin();
    for (const std::string& name : ListArguments()) {
      const NDArray array = known_or_random(args_map, name, *shape, context);
      const bool is_input = contains(name, "data") || contains(name, "label");
      arg_arrays->push_back(array);
      grad_arrays->push_back(arg_grad_store.count(name) > 0
                                 ? arg_grad_store.at(name)
                                 : NDArray(*shape, context, false, array.GetDType()));
      grad_reqs->push_back(grad_req_type.count(name) > 0 ? grad_req_type.at(name)
                           : is_input                    ? kNullOp
                                                         : kWriteTo);
      ++shape;
    }
    shape = shapes.auxiliary.begin();
    for (const std::string& name : ListAuxiliaryStates()) {
      aux_arrays->push_back(known_or_random(aux_map, name, *shape++, context));
      // A negative variance would make inference give NaN.
      if (aux_map.count(name) == 0 && contains(name, "var")) aux_arrays->back() = 1;
    }
  }

  /// These two share the given arrays, and give an executor that the caller deletes.
  Executor* SimpleBind(const Context& context, const Arrays& args_map,
                       const Arrays& arg_grad_store = {}, const Requests& grad_req_type = {},
                       const Arrays& aux_map = {}) const;
  Executor* Bind(const Context& context, const std::vector<NDArray>& arg_arrays,
                 const std::vector<NDArray>& grad_arrays, const std::vector<OpReqType>& grad_reqs,
                 const std::vector<NDArray>& aux_arrays,
                 const std::map<std::string, Context>& group_to_ctx = {},
                 Executor* shared_exec = nullptr) const;

 private:
  template <class Function, class... Arguments>
  static Symbol make(Function function, Arguments... arguments) {
    return Symbol(moxie_detail::ask<SymbolHandle>(function, arguments...));
  }
  static void append(const Shapes& shapes, Shapes* list) {
    if (list) list->insert(list->end(), shapes.begin(), shapes.end());
  }
  static bool contains(const std::string& name, const char* part) {
    return name.find(part) != std::string::npos;
  }
  // Arrays that are not arguments are ignored.
  moxie_detail::Inferred<mx_uint> infer(const Arrays& known) const {
    std::map<std::string, std::vector<mx_uint>> shapes;
    for (const std::string& name : ListArguments()) {
      if (known.count(name) > 0) shapes[name] = known.at(name).GetShape();
    }
    return moxie_detail::infer_all_shapes<mx_uint>(handle(), shapes);
  }
  static NDArray known_or_random(const Arrays& known, const std::string& name,
                                 const std::vector<mx_uint>& shape, const Context& context) {
    if (known.count(name) > 0) return known.at(name);
    NDArray array(shape, context, false);
    NDArray::SampleGaussian(0, 1, &array);
    return array;
  }
};

}  // namespace cpp
}  // namespace mxnet

// These define the rest of a symbol's functions and its arithmetic.
#include <mxnet-cpp/executor.h>
#include <mxnet-cpp/operator.h>
