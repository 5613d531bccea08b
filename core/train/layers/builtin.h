// The library's layers. Each is its options, its parameters, and a few operators on symbols.
#pragma once

#include "train/catalog.h"
#include "train/layers/tracing.h"

namespace moxie::nn {

struct BuiltinLayer : Layer {
  virtual void declare(Schema& /*schema*/) {}
  // Once the options are set: adds the parameters.
  virtual void build() {}
  virtual bool takes_input_count(size_t count) const { return count == 1; }
  // What the inputs are, for messages.
  virtual std::string_view input_names() const { return "one input"; }
  virtual Symbol apply(const Symbols& in, const Symbols& parameters) const = 0;

 protected:
  Symbols express(const Symbols& inputs, const Symbols& parameters) const final;
};

// Parses the options, and tries the operators' attributes so that bad ones are refused at once.
LayerPtr configure(const std::shared_ptr<BuiltinLayer>& layer, const AttributeMap& options);

template <class Kind, auto... kArguments>
LayerPtr make_builtin(const AttributeMap& options) {
  return configure(std::make_shared<Kind>(kArguments...), options);
}

using LayerCatalog = std::span<const CatalogEntry<Layer>>;
LayerCatalog basic_layers();
LayerCatalog weighted_layers();
LayerCatalog recurrent_layers();
LayerCatalog loss_layers();

// Attributes, as MXNet reads them.
std::string text(const Dims& values);
inline std::string text(bool value) { return value ? "True" : "False"; }
inline std::string text(int value) { return std::to_string(value); }
inline std::string text(double value) { return fmt::to_string(value); }

// Gluon's options say 0 for a size that is left to the first input.
inline int64_t deferred(int size) { return size == 0 ? kUnknownExtent : size; }
// An option of one value for each axis, or one for all.
Dims per_axis(std::string_view option, const Dims& values, int rank);
// "NCHW" for a rank of 2.
std::string channels_first(int rank);
std::string channels_last(int rank);
Symbol swap_axes(const Symbol& x, int first, int second);

}  // namespace moxie::nn
