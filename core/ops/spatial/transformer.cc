// Spatial transformers: grids of coordinates, and reading images at them. In a grid
// (batch, 2, height, width), x comes before y, and -1 and 1 are the first and the last pixel.
#include "ops/primitives/linear.h"
#include "ops/spatial/feature_maps.h"

namespace moxie {
namespace {

// A single pixel is at -1.
double half_span(int64_t extent) {
  return static_cast<double>(std::max<int64_t>(extent - 1, 1)) / 2;
}

// The x and the y of each pixel, as (1, height, width).
Values pixel_positions(const Dims& size, DType dtype) {
  const Shape plane{1, size[0], size[1]};
  return {broadcast_to(counting(size[1], 2, 3, dtype), plane),
          broadcast_to(counting(size[0], 1, 3, dtype), plane)};
}

// x, y and 1 for each pixel of a grid: (3, pixels).
Value homogeneous_grid(const Dims& size, DType dtype) {
  const Values at = pixel_positions(size, dtype);
  const Values rows{at[0] / half_span(size[1]) - 1, at[1] / half_span(size[0]) - 1,
                    full(at[0].type(), 1)};
  return reshape(concatenate(rows, 0), {3, size.product()});
}

Value affine_grid(const Value& matrices, const Value& homogeneous, const Dims& size) {
  const int64_t batch = matrices.extent(0);
  return reshape(matmul(reshape(matrices, {batch * 2, 3}), homogeneous),
                 {batch, 2, size[0], size[1]});
}

Value sample_at_grid(const Value& data, const Value& grid) {
  const auto in_pixels = [&](int coordinate, int64_t extent) {
    const Value given =
        reshape(slice_axis(grid, 1, coordinate, 1), without_axes(grid.shape(), {1}));
    return fuse_one([&] { return (given + 1) * (static_cast<double>(extent - 1) / 2); });
  };
  const Point at{in_pixels(1, data.extent(2)), in_pixels(0, data.extent(3))};
  const Value image = counting(data.extent(0), 0, 3, DType::kInt64);
  return cast(move_axis(interpolate(as_images(data), image, at, Border::kZeros), 3, 1),
              data.dtype());
}

// Data and output are (batch, channels, ...), and input 1 has the same batch.
void infer_sampling(ShapeFacts& shapes, Shape places, const Dims& size) {
  shapes.set_input(0, Shape::of_rank(4));
  shapes.set_output(0, {shapes.input(0)[0], shapes.input(0)[1], size[0], size[1]});
  places[0] = shapes.output()[0];
  shapes.set_input(1, places);
  shapes.set_output(0, {shapes.input(1)[0], kUnknownExtent, size[0], size[1]});
  shapes.set_input(0, forget_extent(forget_extent(shapes.output(), 2), 3));
}

struct BilinearSampler : Operation {
  std::optional<bool> cudnn_off;

  void declare(Declaration& op) override {
    op.name("BilinearSampler");
    op.doc("Interpolates images at the points of a grid. They are surrounded by zeros.");
    op.input("data", "Images: (batch, channels, height, width).");
    op.input("grid",
             "(batch, 2, new height, new width): x and then y, from -1 at the first pixel to 1 at "
             "the last.");
    op.attribute("cudnn_off", cudnn_off, "Has no effect.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    shapes.set_input(1, Shape::of_rank(4));
    const Dims size = shapes.input(1).from(2);
    infer_sampling(shapes, {kUnknownExtent, 2, size[0], size[1]}, size);
  }

  Values compute(Inputs& in) const override { return {sample_at_grid(in[0], widened(in[1]))}; }
};

struct GridGenerator : Operation {
  std::string transform_type;
  Dims target_shape{0, 0};

  void declare(Declaration& op) override {
    op.name("GridGenerator");
    op.doc("Makes a grid for BilinearSampler.");
    op.input("data",
             "For 'affine', matrices of 2 by 3 as (batch, 6). For 'warp', how many pixels each "
             "point moves in x and y: (batch, 2, height, width).");
    op.outputs({"output", "grid_dst"}, 1);
    op.attribute("transform_type", transform_type, "What the data are.")
        .required()
        .choices({"affine", "warp"});
    op.attribute("target_shape", target_shape, "The height and width of an affine grid.")
        .range(0, kMaxMapSide);
  }

  bool is_affine() const { return transform_type == "affine"; }

  void configure(Signature& /*signature*/) override {
    if (is_affine()) require_height_and_width("target_shape", target_shape);
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (!is_affine()) {
      shapes.set_input(0, {kUnknownExtent, 2, kUnknownExtent, kUnknownExtent});
      return shapes.unify(1, 1);
    }
    shapes.set_input(0, {kUnknownExtent, 6});
    shapes.set_output(0, {shapes.input(0)[0], 2, target_shape[0], target_shape[1]});
    shapes.set_input(0, {shapes.output()[0], 6});
  }

  Values compute(Inputs& in) const override {
    const Value x = widened(in[0]);
    const DType dtype = in[0].dtype();
    if (is_affine()) {
      const Value homogeneous = homogeneous_grid(target_shape, x.dtype());
      return {cast(affine_grid(x, homogeneous, target_shape), dtype), cast(homogeneous, dtype)};
    }
    const Value positions = concatenate(pixel_positions(x.shape().from(2), x.dtype()), 0);
    const TensorType one{{1, 1, 1}, x.dtype()};
    const Value spans =
        concatenate({full(one, half_span(x.extent(3))), full(one, half_span(x.extent(2)))}, 0);
    return {fuse_one([&] { return cast((x + positions) / spans - 1, dtype); }),
            cast(positions, dtype)};
  }
};

struct SpatialTransformer : Operation {
  Dims target_shape{0, 0};
  std::string transform_type;
  std::string sampler_type;
  std::optional<bool> cudnn_off;

  void declare(Declaration& op) override {
    op.name("SpatialTransformer");
    op.doc("Transforms each image by an affine map: GridGenerator and BilinearSampler in one.");
    op.input("data", "Images: (batch, channels, height, width).");
    op.input("loc", "Matrices of 2 by 3 that map new points to old ones, as (batch, 6).");
    op.outputs({"output", "grid_dst", "grid_src"}, 2);
    op.attribute("target_shape", target_shape, "The new height and width.").range(0, kMaxMapSide);
    op.attribute("transform_type", transform_type, "The kind of map.")
        .required()
        .choices({"affine"});
    op.attribute("sampler_type", sampler_type, "The interpolation.")
        .required()
        .choices({"bilinear"});
    op.attribute("cudnn_off", cudnn_off, "Has no effect.");
  }

  void infer_shapes(ShapeFacts& shapes) const override {
    require_height_and_width("target_shape", target_shape);
    infer_sampling(shapes, {kUnknownExtent, 6}, target_shape);
  }

  Values compute(Inputs& in) const override {
    const Value matrices = widened(in[1]);
    const Value homogeneous = homogeneous_grid(target_shape, matrices.dtype());
    const Value grid = affine_grid(matrices, homogeneous, target_shape);
    const DType dtype = in[0].dtype();
    return {sample_at_grid(in[0], grid), cast(homogeneous, dtype),
            cast(reshape(grid, {grid.extent(0), 2, target_shape.product()}), dtype)};
  }
};

const Register<BilinearSampler> bilinear_sampler;
const Register<GridGenerator> grid_generator;
const Register<SpatialTransformer> spatial_transformer;

}  // namespace
}  // namespace moxie
