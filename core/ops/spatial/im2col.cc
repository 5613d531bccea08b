// The windows of a convolution as the columns of a matrix, and back.
#include "ops/nn/sliding.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/patches.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

Shape as_matrices(const Shape& unfolded) {
  return {unfolded[0], unfolded[1], unfolded.from(2).product()};
}

struct ImageToColumns : Sliding {
  void declare(Declaration& op) override {
    op.name("im2col");
    op.doc("Makes each window a column, which gives (batch, channels * taps, positions).");
    op.input("data", "A batch with channels and one to three spatial axes.");
    declare_window(op);
  }

  Values compute(Inputs& in) const override {
    const Value unfolded = unfold(in[0], window);
    return {reshape(unfolded, as_matrices(unfolded.shape()))};
  }
};

struct ColumnsToImage : Sliding {
  Dims output_size;

  void declare(Declaration& op) override {
    op.name("col2im");
    op.doc("Puts columns back where im2col took them from, and adds those that overlap.");
    op.input("data", "Windows: (batch, channels * taps, positions).");
    op.attribute("output_size", output_size, "The spatial extents of the result.")
        .required()
        .at_least(1);
    declare_window(op);
  }

  void configure(Signature& signature) override {
    Sliding::configure(signature);
    MOXIE_REQUIRE(output_size.size() == kernel.size(),
                  "attribute 'output_size': expected an entry for each axis of kernel {}, found {}",
                  kernel, output_size);
  }

  Values compute(Inputs& in) const override {
    const Shape& given = in[0].shape();
    require_rank(given, 3, 3);
    Shape shape{given[0], given[1] / kernel.product()};
    shape.append(output_size);
    const Shape unfolded = unfolded_shape(shape, window);
    MOXIE_REQUIRE(given == as_matrices(unfolded),
                  "expected a multiple of {} rows, and {} columns, found shape {}",
                  kernel.product(), as_matrices(unfolded)[2], given);
    return {fold(reshape(in[0], unfolded), window, shape)};
  }
};

const Register<ImageToColumns> image_to_columns;
const Register<ColumnsToImage> columns_to_image;

}  // namespace
}  // namespace moxie
