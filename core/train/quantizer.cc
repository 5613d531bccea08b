#include "train/quantizer.h"

#include <cmath>
#include <set>

#include "base/text.h"
#include "base/tuple.h"
#include "graph/building.h"
#include "ops/eager.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/quantization.h"
#include "train/symbol_module.h"

namespace moxie {
namespace {

// The first with a scale for each channel.
constexpr int kOpset = 13;

struct Options {
  int64_t batches = 10;
  std::string exclude = "()";

  void declare(Schema& schema) {
    schema.attribute("batches", batches, "The most batches to calibrate on.").at_least(1);
    schema.attribute("exclude", exclude, "A list of layers that stay in float32.");
  }
};

// It always holds 0, so that padding is exact.
struct Span {
  float least = 0;
  float most = 0;
};

template <class T>
Symbol make_scalar(const std::string& name, T value, DType dtype) {
  const Array array({{}, dtype});
  array.copy_from_host(&value, 1);
  return make_onnx_node("Constant", kOpset, name, spelled_out(array), {}, {});
}

class Quantizer {
 public:
  Quantizer(Module& module, const Options& options)
      : graph_(module.symbol().clone()),
        data_names_(module.data_names()),
        parameters_(module.parameters()) {
    std::set<std::string, std::less<>> excluded;
    for (const std::string_view name : tuple_items(options.exclude)) excluded.emplace(trim(name));
    std::vector<std::string> names;
    for (const NodePtr& node : graph_.nodes()) {
      if (!is_layer(*node)) continue;
      names.push_back(node->name);
      if (excluded.contains(node->name)) continue;
      layers_.push_back(node.get());
      sources_.emplace(graph_.entry_id(node->inputs[0]), node->inputs[0]);
    }
    for (const std::string& name : excluded) {
      MOXIE_REQUIRE(std::ranges::count(names, name) > 0,
                    "option 'exclude': no layer that could be quantized is called {}{}",
                    quoted(name), suggest(name, names));
    }
    MOXIE_REQUIRE(!layers_.empty(),
                  "expected a dense layer or an ungrouped convolution with float32 weights to "
                  "quantize, found none");
  }

  void calibrate(Iterator& iterator, int64_t batches) {
    std::vector<Entry> probes;
    for (const auto& [id, source] : sources_) {
      for (const char* end : {"min", "max"}) probes.push_back(apply_operator(end, "", {}, source));
    }
    const Symbol symbol(probes);
    const std::vector<std::string> used = names_of(Graph(symbol).arguments());
    ModuleOptions options{data_names_};
    std::erase_if(options.data_names,
                  [&](const std::string& name) { return std::ranges::count(used, name) == 0; });
    SymbolModule probe(symbol, options);
    ArrayMap values = parameters_.arguments;
    values.insert(parameters_.auxiliary_states.begin(), parameters_.auxiliary_states.end());
    probe.set_parameters(values, {.allow_extra = true});

    iterator.reset();
    for (int64_t count = 0; count < batches; ++count) {
      const std::optional<Batch> batch = iterator.next();
      MOXIE_REQUIRE(batch || count > 0, "expected data to calibrate on, found no batch");
      if (!batch) break;
      MOXIE_REQUIRE(batch->data.size() == data_names_.size(),
                    "expected {} data arrays in a batch, found {}", data_names_.size(),
                    batch->data.size());
      std::vector<Array> data;
      for (const std::string& name : options.data_names)
        data.push_back(batch->data[std::ranges::find(data_names_, name) - data_names_.begin()]);
      widen(probe.forward({data}, false));
    }
  }

  Checkpoint rewrite() && {
    // Where a convolution's data has other readers, such as a residual sum, they read the bytes
    // too. The layer before can then give nothing else.
    std::map<size_t, Entry> rounded;
    std::set<size_t> is_image;
    for (const auto& [id, source] : sources_) rounded[id] = through_bytes(source, spans_[id]);
    for (const Node* layer : layers_) {
      if (layer->operation->quantizable_product() == QuantizableProduct::kConvolution)
        is_image.insert(graph_.entry_id(layer->inputs[0]));
    }
    const std::set<const Node*> layers(layers_.begin(), layers_.end());
    for (const NodePtr& node : graph_.nodes()) {
      for (size_t i = 0; i < node->inputs.size(); ++i) {
        const size_t id = graph_.entry_id(node->inputs[i]);
        if (is_image.contains(id) || (i == 0 && layers.contains(node.get())))
          node->inputs[i] = rounded[id];
      }
    }
    std::map<std::string, Entry> weights;
    for (Node* layer : layers_) {
      Entry& known = weights[layer->inputs[1].node->name];
      if (!known.node) known = from_bytes(layer->inputs[1].node->name);
      layer->inputs[1] = known;
    }
    const std::vector<std::string> kept = names_of(Graph(graph_.symbol()).arguments());
    std::erase_if(parameters_.arguments,
                  [&](const auto& entry) { return std::ranges::count(kept, entry.first) == 0; });
    return {graph_.symbol(), std::move(parameters_)};
  }

 private:
  bool is_layer(const Node& node) const {
    if (node.is_variable() || node.operation->quantizable_product() == QuantizableProduct::kNone)
      return false;
    const auto weights = parameters_.arguments.find(node.inputs[1].node->name);
    return node.inputs[1].node->is_variable() && weights != parameters_.arguments.end() &&
           weights->second.dtype() == DType::kFloat32;
  }

  void widen(const std::vector<Array>& ends) {
    auto next = ends.begin();
    for (const auto& [id, source] : sources_) {
      Span seen;
      for (float* end : {&seen.least, &seen.most}) (next++)->copy_to_host(end, 1);
      MOXIE_REQUIRE(std::isfinite(seen.most - seen.least),
                    "expected finite numbers in {} while calibrating, found {} to {}",
                    quoted(output_name(source)), seen.least, seen.most);
      spans_[id] = {std::min(spans_[id].least, seen.least), std::max(spans_[id].most, seen.most)};
    }
  }

  static Entry through_bytes(const Entry& source, const Span& span) {
    const std::string name = output_name(source);
    const float step = (span.most - span.least) / UINT8_MAX;
    const float scale = std::isnormal(step) ? step : 1;
    std::vector<Symbol> operands{
        Symbol({source}), make_scalar(name + "_scale", scale, DType::kFloat32),
        make_scalar(name + "_zero_point", static_cast<uint8_t>(std::lround(-span.least / scale)),
                    DType::kUInt8)};
    constexpr std::string_view kKinds[] = {"data", "data", "data"};
    operands[0] =
        make_onnx_node("QuantizeLinear", kOpset, name + "_quantize", {}, operands, kKinds);
    return make_onnx_node("DequantizeLinear", kOpset, name + "_dequantize", {}, operands, kKinds)
        .outputs()[0];
  }

  Entry from_bytes(const std::string& name) {
    const Array& real = parameters_.arguments.at(name);
    const std::vector<Array> parts =
        evaluate_eagerly(real.device(), {&real, 1}, [](const Values& in) {
          const Value scales = channel_scales(in[0]);
          return Values{quantize(in[0], scales, 0, DType::kInt8),
                        reshape(scales, {in[0].extent(0)})};
        });
    std::vector<Symbol> operands;
    for (const char* suffix : {"_int8", "_scales"}) {
      const Array& array = parameters_.auxiliary_states[name + suffix] = parts[operands.size()];
      operands.push_back(make_variable(name + suffix, array.type()));
    }
    return make_onnx_node("DequantizeLinear", kOpset, name + "_dequantize", {{"axis", "0"}},
                          operands, {{"constant", "constant"}})
        .outputs()[0];
  }

  const Graph graph_;
  const std::vector<std::string> data_names_;
  Parameters parameters_;
  std::vector<Node*> layers_;
  std::map<size_t, Entry> sources_;  // the layers' data, by entry
  std::map<size_t, Span> spans_;
};

}  // namespace

Checkpoint quantize_module(Module& module, Iterator& calibration, const AttributeMap& options) {
  const auto parsed = parse_attributes<Options>(options);
  Quantizer quantizer(module, parsed);
  quantizer.calibrate(calibration, parsed.batches);
  return std::move(quantizer).rewrite();
}

}  // namespace moxie
