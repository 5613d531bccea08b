// The fixed transformations of an image, or of a batch of them.
#include "ops/image/pixels.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"

namespace moxie {
namespace {

struct ToTensor : Operation {
  void declare(Declaration& op) override {
    declare_image_names(op, "_image_to_tensor");
    op.doc("Puts the channels before height and width, and divides by 255. The result is float32.");
    declare_pixels(op);
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kFloat32); }

  Values compute(Inputs& in) const override {
    const Value planes = move_axis(images(in), -1, -3);
    return {fuse_one([&] { return cast(planes, DType::kFloat32) / 255; })};
  }
};

struct Normalize : SameShapeOperation {
  std::vector<double> means{0, 0, 0, 0};
  std::vector<double> deviations{1, 1, 1, 1};

  void declare(Declaration& op) override {
    declare_image_names(op, "_image_normalize");
    op.doc("Subtracts a mean from each channel, and divides by a standard deviation.");
    op.input("data", "An image of (1 or 3 channels, height, width), or a batch of them.");
    op.attribute("mean", means, "One for each channel, or one for all.");
    op.attribute("std", deviations, "One for each channel, or one for all.");
  }

  static Term per_channel(std::string_view name, const std::vector<double>& numbers,
                          int64_t channels, DType dtype) {
    const bool are_equal =
        std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end();
    // The defaults have four entries.
    if (are_equal && (numbers.size() == 1 || numbers.size() == 4)) return numbers[0];
    MOXIE_REQUIRE(std::ssize(numbers) == channels,
                  "attribute '{}': expected one number, or one for each of {} channels, found {}",
                  name, channels, numbers.size());
    Values planes;
    for (const double number : numbers) planes.push_back(full({{1, 1, 1}, dtype}, number));
    return concatenate(planes, 0);
  }

  Values compute(Inputs& in) const override {
    const Value& x = images(in);
    const int64_t channels = x.extent(-3);
    MOXIE_REQUIRE(channels == 1 || channels == 3,
                  "expected 1 or 3 channels before height and width, found shape {}", x.shape());
    const DType wide = compute_type(x.dtype(), DType::kFloat32);
    const Term mean = per_channel("mean", means, channels, wide);
    const Term deviation = per_channel("std", deviations, channels, wide);
    return {fuse_one([&] { return cast((cast(x, wide) - mean) / deviation, x.dtype()); })};
  }
};

struct Flip : SameShapeOperation {
  Flip(const char* name, const char* doc, int axis) : name_(name), doc_(doc), axis_(axis) {}

  void declare(Declaration& op) override {
    declare_image_names(op, name_);
    op.doc(doc_);
    declare_pixels(op);
  }

  Values compute(Inputs& in) const override { return {flipped(images(in), axis_)}; }

 private:
  const char* name_;
  const char* doc_;
  int axis_;
};

struct Crop : Operation {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  void declare(Declaration& op) override {
    declare_image_names(op, "_image_crop");
    op.doc("Cuts out a rectangle, which must lie within the image.");
    declare_pixels(op);
    op.attribute("x", x, "The first column.").required().at_least(0);
    op.attribute("y", y, "The first row.").required().at_least(0);
    op.attribute("width", width, "The number of columns.").required().at_least(1);
    op.attribute("height", height, "The number of rows.").required().at_least(1);
  }

  void infer_shapes(ShapeFacts& shapes) const override { infer_new_size(shapes, height, width); }

  Values compute(Inputs& in) const override {
    return {slice_axis(slice_axis(images(in), kRowAxis, y, height), kColumnAxis, x, width)};
  }
};

const Register<ToTensor> to_tensor;
const Register<Normalize> normalize;
const Register<Flip> flip{
    {"_image_flip_left_right", "Reverses the order of the columns.", kColumnAxis},
    {"_image_flip_top_bottom", "Reverses the order of the rows.", kRowAxis},
};
const Register<Crop> crop;

}  // namespace
}  // namespace moxie
