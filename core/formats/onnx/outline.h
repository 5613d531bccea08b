// An ONNX graph as plain data, on its way to a Symbol.
#pragma once

#include <list>
#include <map>
#include <optional>

#include "array/array.h"
#include "formats/checkpoint.h"
#include "ops/onnx/call.h"

namespace moxie::onnx_format {

using Names = std::vector<std::string>;

struct Outline;

struct Step {
  std::string type;
  Names inputs;  // an absent one has the empty name
  Names outputs;
  AttributeMap attributes;
  int opset = 0;  // 0 if `type` is an operator of Moxie's own
  std::string name;
  std::vector<Outline> subgraphs;

  bool is(std::string_view onnx_type) const { return opset > 0 && type == onnx_type; }
  onnx_ops::Attributes typed() const { return onnx_ops::Attributes(attributes); }
};

struct Tensor {
  Array array;
  bool is_weight = false;  // or else a constant, which is never trained
};

struct Outline {
  struct Input {
    std::string name;
    TensorType type;  // as far as it is known
  };

  std::vector<Input> inputs;
  std::map<std::string, Tensor, std::less<>> tensors;
  std::list<Step> steps;  // each comes after those that it reads
  Names outputs;

  // Null if there is none.
  const Tensor* tensor(std::string_view name) const {
    const auto found = tensors.find(name);
    return found == tensors.end() ? nullptr : &found->second;
  }
};

// The stages of an import, in order.
Outline read_outline(const std::string& path);
// Finds attention, layer norm, RMS norm and GELU where they have been spelled out.
void fuse_patterns(Outline& graph);
void remove_dead_steps(Outline& graph);
// Turns what it can into MXNet's layers, which tools for fine-tuning and quantizing know.
void use_layers(Outline& graph);
Checkpoint build_checkpoint(const Outline& graph);

// Every name that the step, or anything inside it, reads.
Names names_read_by(const Step& step);

}  // namespace moxie::onnx_format
