#include "ops/primitives/elementwise.h"
#include "ops/primitives/linear.h"
#include "ops/primitives/movement.h"
#include "ops/quantized/layers.h"
#include "ops/registry.h"

namespace moxie {
namespace {

struct FullyConnected : Operation {
  int num_hidden = 0;
  bool no_bias = false;
  bool flatten = true;

  void declare(Declaration& op) override {
    op.name("FullyConnected", {"_npx_fully_connected", "_sparse_FullyConnected"});
    op.doc("A dense layer: data times the transposed weights, plus a bias.");
    op.input("data", "A batch of examples.");
    op.input("weight", "One row for each output.", InputRole::kWeight);
    op.input("bias", "One number for each output.", InputRole::kWeight);
    op.attribute("num_hidden", num_hidden, "The number of outputs.").required().at_least(1);
    op.attribute("no_bias", no_bias, "Leave out the bias.");
    op.attribute("flatten", flatten,
                 "Join all axes after the first. Otherwise only the last axis is transformed.");
  }

  void configure(Signature& signature) override {
    if (no_bias) signature.drop_input("bias");
  }

  QuantizableProduct quantizable_product() const override { return QuantizableProduct::kDense; }

  // How many of the first axes of the data are kept in the output.
  int batch_rank(const Shape& data) const {
    MOXIE_REQUIRE(data.rank() > 0, "input 'data': expected at least one axis, found a scalar");
    return flatten ? 1 : data.rank() - 1;
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    Shape data = shapes.input(0);
    if (!data.has_rank()) return;
    if (!no_bias) shapes.set_input(2, {num_hidden});
    shapes.set_input(1, {num_hidden, kUnknownExtent});
    const int kept = batch_rank(data);
    if (data.from(kept) == Dims{kUnknownExtent}) data.back() = shapes.input(1)[1];
    const Shape features = data.from(kept);
    if (features.is_complete()) shapes.set_input(1, {num_hidden, features.count()});

    Shape output = data.slice(0, kept);
    output.push_back(num_hidden);
    shapes.set_output(0, output);
    std::copy_n(shapes.output().begin(), kept, data.begin());
    shapes.set_input(0, data);
  }

  Values compute(Inputs& in) const override {
    Shape shape = in[0].shape().slice(0, batch_rank(in[0].shape()));
    Value y = matmul(reshape(in[0], {shape.count(), in[1].extent(1)}), swap_axes(in[1], 0, 1));
    if (!no_bias) y = y + in[2];
    shape.push_back(num_hidden);
    return {reshape(y, shape)};
  }
};

const Register<FullyConnected> fully_connected;
const Register<QuantizedProduct<FullyConnected>> quantized_fully_connected{
    QuantizedProduct<FullyConnected>("_contrib_quantized_fully_connected")};

}  // namespace
}  // namespace moxie
