#include "base/text.h"
#include "base/tuple.h"
#include "ops/onnx/call.h"
#include "ops/primitives/elementwise.h"
#include "ops/registry.h"

namespace moxie::onnx_ops {
namespace {

struct OnnxOperator : Operation {
  std::string type;
  int opset = kNewestOpset;
  std::string operands = "(data)";
  int results = 1;

  void declare(Declaration& op) override {
    op.name("_onnx");
    op.doc("One of ONNX's operators, with its attributes under their own names.");
    op.input_list("data", "The operands that are present.");
    op.attribute("type", type, "ONNX's name for it.").required();
    op.attribute("opset", opset, "The version of its definition.").range(1, kNewestOpset);
    op.attribute("operands", operands,
                 "A list with one word for each: data, weight, constant or none.");
    op.attribute("results", results, "The number of outputs.").range(1, Declaration::kMaxPorts);
    op.ignore_other_attributes();
  }

  void configure(Signature& signature) override {
    definition_ = find_definition(type);
    MOXIE_REQUIRE(definition_, ErrorKind::kNotImplemented, "ONNX's {} is not implemented",
                  quoted(type));
    for (const auto& [key, value] : attributes()) {
      MOXIE_REQUIRE(op().has_attribute(key) || is_annotation(key) || definition_->understands(key),
                    "{} has no attribute {}", type, quoted(key));
    }
    signature.inputs.clear();
    for (const std::string_view item : tuple_items(operands)) add_operand(trim(item), signature);
    if (results == 1) return;
    signature.outputs.clear();
    for (int i = 0; i < results; ++i) signature.outputs.push_back(fmt::format("output{}", i));
  }

  bool needs_arrays() const override { return definition_->nature == Nature::kSizedByData; }

  Predictability predictability() const override {
    if (definition_->nature == Nature::kReadsShapes) return Predictability::kFromShapes;
    return definition_->nature == Nature::kPure ? Predictability::kFromElements
                                                : Predictability::kNone;
  }

  void infer_types(TypeFacts& types) const override {
    std::vector<DType> known;
    for (const int place : places_)
      known.push_back(place < 0 ? DType::kUnknown : types.input(place));
    for (int i = 0; i < results; ++i) {
      types.set_output(i, definition_->types(Attributes(attributes()), known, i));
    }
  }

  Values compute(Inputs& in) const override {
    return in_context([&] { return type; },
                      [&] {
                        Values outputs = definition_->body({attributes(), opset, in, places_});
                        MOXIE_REQUIRE(std::ssize(outputs) >= results,
                                      "expected at most {} outputs, found {}", outputs.size(),
                                      results);
                        outputs.resize(results);
                        for (int i = 0; i < results; ++i)
                          outputs[i] = cast(outputs[i], in.expected[i].dtype);
                        return outputs;
                      });
  }

 private:
  using Nature = Definition::Nature;

  // A constant is saved with the weights, as an auxiliary state, so that nothing trains it.
  void add_operand(std::string_view kind, Signature& signature) {
    MOXIE_REQUIRE(kind == "data" || kind == "weight" || kind == "constant" || kind == "none",
                  "attribute 'operands': expected data, weight, constant or none, found {}",
                  quoted(kind));
    MOXIE_REQUIRE(places_.size() < Declaration::kMaxPorts, "expected at most {} operands",
                  Declaration::kMaxPorts);
    const InputRole role = definition_->reads(places_.size()) ? InputRole::kKnown
                           : kind == "weight"                 ? InputRole::kWeight
                           : kind == "constant"               ? InputRole::kState
                                                              : InputRole::kData;
    places_.push_back(kind == "none" ? -1 : static_cast<int>(signature.inputs.size()));
    if (kind != "none")
      signature.inputs.push_back({fmt::format("arg{}", places_.size() - 1), role});
  }

  const Definition* definition_ = nullptr;
  std::vector<int> places_;
};

const Register<OnnxOperator> onnx_operator;

}  // namespace
}  // namespace moxie::onnx_ops
