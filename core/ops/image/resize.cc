#include "ops/primitives/resize.h"

#include "ops/image/pixels.h"

namespace moxie {
namespace {

constexpr int kMaxSide = 1 << 24;

struct ImageResizing : Operation {
  static constexpr int kExactlyLinear = 5;
  int interp = 1;

  void declare_interpolation(Declaration& op) const {
    op.attribute("interp", interp,
                 "0 takes the nearest pixel, 1 and 5 are linear, 2 is cubic, 3 averages over the "
                 "area, and 4 is Lanczos' filter of 8 by 8 pixels.")
        .range(0, kExactlyLinear);
  }

  Value resized(const Value& x, int64_t height, int64_t width) const {
    const Interpolation how =
        interp == kExactlyLinear ? Interpolation::kLinear : static_cast<Interpolation>(interp);
    Shape shape = x.shape();
    if (x.rank() == 3) shape.insert(0, 1);
    const Value y =
        move_axis(resize(move_axis(reshape(x, shape), 3, 1), {height, width}, how, how), 1, 3);
    return reshape(y, y.shape().from(4 - x.rank()));
  }
};

struct ImageResize : ImageResizing {
  Dims size;
  bool keep_ratio = false;

  void declare(Declaration& op) override {
    declare_image_names(op, "_image_resize");
    op.doc("Gives images another size.");
    declare_pixels(op);
    op.attribute("size", size, "The new width and height, or one number for both.")
        .range(1, kMaxSide);
    op.attribute("keep_ratio", keep_ratio, "A single size is that of the shorter side.");
    declare_interpolation(op);
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(size.size() == 1 || size.size() == 2,
                  "attribute 'size': expected 1 or 2 entries, found {}", size);
  }

  bool scales_evenly() const { return keep_ratio && size.size() == 1; }

  void infer_shapes(ShapeFacts& shapes) const override {
    if (scales_evenly()) return infer_new_size(shapes, kUnknownExtent, kUnknownExtent);
    infer_new_size(shapes, size.back(), size[0]);
  }

  Values compute(Inputs& in) const override {
    const Value& x = images(in);
    const int64_t shorter = std::min(x.extent(kRowAxis), x.extent(kColumnAxis));
    if (!scales_evenly() || shorter == 0) return {resized(x, size.back(), size[0])};
    const auto scaled = [&](int axis) {
      return checked_multiply(x.extent(axis), size[0]) / shorter;
    };
    return {resized(x, scaled(kRowAxis), scaled(kColumnAxis))};
  }
};

struct OpenCvResize : ImageResizing {
  int w = 0;
  int h = 0;

  void declare(Declaration& op) override {
    op.name("_cvimresize", {"_npi_cvimresize"});
    op.doc("Gives an image another size.");
    op.input("src", "An image of shape (height, width, channels).");
    op.attribute("w", w, "The new width.").required().range(1, kMaxSide);
    op.attribute("h", h, "The new height.").required().range(1, kMaxSide);
    declare_interpolation(op);
  }

  Values compute(Inputs& in) const override {
    require_rank(in[0].shape(), 3, 3);
    return {resized(in[0], h, w)};
  }
};

const Register<ImageResize> image_resize;
const Register<OpenCvResize> opencv_resize;

}  // namespace
}  // namespace moxie
