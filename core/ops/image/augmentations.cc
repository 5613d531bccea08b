// Random changes to images whose values run from 0 to 255. A batch is changed all alike.
#include "ops/image/pixels.h"
#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/random.h"
#include "ops/primitives/reduce.h"

namespace moxie {
namespace {

constexpr double kMaxFactor = 1e30;

enum Change { kBrightness, kContrast, kSaturation, kHue };

// An image's channels, as floating-point numbers that its own dtype could hold.
class Colors {
 public:
  explicit Colors(const Value& image) : dtype_(image.dtype()) {
    const int64_t count = image.extent(-1);
    MOXIE_REQUIRE(count == 1 || count == 3, "expected 1 or 3 channels, found shape {}",
                  image.shape());
    for (int64_t i = 0; i < count; ++i)
      channels_.push_back(cast(slice_axis(image, -1, i, 1), wide()));
  }

  DType wide() const { return dtype_ == DType::kFloat64 ? dtype_ : DType::kFloat32; }
  bool is_grey() const { return channels_.size() == 1; }

  Value image() const {
    Values narrow;
    for (const Value& channel : channels_) narrow.push_back(cast(channel, dtype_));
    return concatenate(narrow, -1);
  }

  // By the weights of ITU-R BT.601.
  Value grey() const {
    if (is_grey()) return channels_[0];
    return fuse_one(
        [&] { return channels_[0] * 0.299 + channels_[1] * 0.587 + channels_[2] * 0.114; });
  }

  // Multiplies each value's distance from `centre`.
  void stretch(const Value& factor, const Term& centre) {
    const Value rest = 1 - factor;
    change([&](size_t i) { return channels_[i] * factor + rest * centre; });
  }

  void add(const Values& amounts) {
    if (!is_grey()) change([&](size_t i) { return channels_[i] + amounts[i]; });
  }

  // A pixel keeps its greatest and its least value.
  void turn_hue(const Value& turns) {
    if (is_grey()) return;
    const Value& red = channels_[0];
    const Value& green = channels_[1];
    const Value& blue = channels_[2];
    const Values pixel = fuse([&] {
      const Value most = maximum(red, maximum(green, blue));
      const Value range = most - minimum(red, minimum(green, blue));
      const Value sixths =
          select(equal(most, red), green - blue,
                 select(equal(most, green), blue - red + 2 * range, red - green + 4 * range));
      return Values{most, range, sixths / select(range, range, 1) / 6 + turns};
    });
    change([&](size_t i) {
      const Value from_own = pixel[2] - static_cast<double>(i) / 3;
      const Value sixths_away = 6 * abs(from_own - floor(from_own + 0.5));
      const Value turned = pixel[0] - pixel[1] * clip(sixths_away - 1, 0, 1);
      return is_floating(dtype_) ? turned : round(turned);
    });
  }

 private:
  void change(FunctionRef<Value(size_t channel)> formula) {
    for (size_t i = 0; i < channels_.size(); ++i) {
      channels_[i] = fuse_one([&] {
        Value x = formula(i);
        if (is_floating(dtype_)) return x;
        return trunc(dtype_ == DType::kUInt8 ? clip(x, 0, 255) : x);
      });
    }
  }

  DType dtype_;
  Values channels_;
};

Value mean_of(const Value& grey) { return mean(grey, {kRowAxis, kColumnAxis}); }

Value random_between(double least, double most, DType dtype) {
  return random_uniform({{1}, dtype}) * (most - least) + least;
}

struct RandomChange : SameShapeOperation {
  RandomChange(Change change, const char* name, const char* doc)
      : change_(change), name_(name), doc_(doc) {}

  double min_factor = 0;
  double max_factor = 0;

  void declare(Declaration& op) override {
    declare_image_names(op, name_);
    op.doc(doc_);
    declare_pixels(op);
    op.attribute("min_factor", min_factor, "The least factor.").required().range(0, kMaxFactor);
    op.attribute("max_factor", max_factor, "The greatest factor.").required().range(0, kMaxFactor);
  }

  Values compute(Inputs& in) const override {
    Colors colors(images(in));
    const Value factor = random_between(min_factor, max_factor, colors.wide());
    if (change_ == kBrightness) colors.stretch(factor, 0.0);
    if (change_ == kContrast) colors.stretch(factor, mean_of(colors.grey()));
    if (change_ == kSaturation && !colors.is_grey()) colors.stretch(factor, colors.grey());
    if (change_ == kHue) colors.turn_hue(factor);
    return {colors.image()};
  }

 private:
  Change change_;
  const char* name_;
  const char* doc_;
};

struct ColorJitter : SameShapeOperation {
  std::array<double, 4> amounts{};

  void declare(Declaration& op) override {
    declare_image_names(op, "_image_random_color_jitter");
    op.doc("Changes brightness, contrast, saturation and hue at random, in a random order.");
    declare_pixels(op);
    const char* const stretch = "The factor is at most this far from 1.";
    op.attribute("brightness", amounts[kBrightness], stretch)
        .required()
        .range(-kMaxFactor, kMaxFactor);
    op.attribute("contrast", amounts[kContrast], stretch).required().range(-kMaxFactor, kMaxFactor);
    op.attribute("saturation", amounts[kSaturation], stretch)
        .required()
        .range(-kMaxFactor, kMaxFactor);
    op.attribute("hue", amounts[kHue], "The most turns around the color wheel, either way.")
        .required()
        .range(-kMaxFactor, kMaxFactor);
  }

  // Any change but that of the hue; `change` says which, at run time.
  static void stretch(Colors& colors, const Value& change, const Value& factor) {
    const Value grey = colors.grey();
    const Value level = select(equal(change, kContrast), mean_of(grey), 0);
    colors.stretch(factor, select(equal(change, kSaturation), grey, level));
  }

  // The order is known only at run time. So each stretch has a step before the turn of the hue and
  // one after it, and in one of the two its factor is 1.
  Values compute(Inputs& in) const override {
    Colors colors(images(in));
    const DType wide = colors.wide();
    Values changes;
    Values factors;
    for (const Change change : {kBrightness, kContrast, kSaturation}) {
      if (amounts[change] <= 0 || (change == kSaturation && colors.is_grey())) continue;
      changes.push_back(full({{1}, wide}, change));
      factors.push_back(random_between(1 - amounts[change], 1 + amounts[change], wide));
    }
    const int64_t count = std::ssize(changes);
    const bool turns = amounts[kHue] > 0 && !colors.is_grey();
    const Value times = random_uniform({{count}, wide});
    const Value order = sorting_indices(times, 0, Order::kAscending);
    const Value hue_time = turns ? random_uniform({{1}, wide}) : full({{1}, wide}, 1);
    const auto stretch_where = [&](const Value& is_due) {
      for (int64_t step = 0; step < count; ++step) {
        const Value index = slice_axis(order, 0, step, 1);
        stretch(colors, take(concatenate(changes, 0), index, 0),
                take(select(is_due, concatenate(factors, 0), 1), index, 0));
      }
    };
    stretch_where(less(times, hue_time));
    if (turns) {
      colors.turn_hue(random_between(-amounts[kHue], amounts[kHue], wide));
      stretch_where(greater_equal(times, hue_time));
    }
    return {colors.image()};
  }
};

// Adds multiples of the three principal components of ImageNet's colors.
struct Lighting : SameShapeOperation {
  virtual Value multiple(size_t component, DType dtype) const = 0;

  Values compute(Inputs& in) const override {
    constexpr std::array kEigenvalues{55.46, 4.794, 1.148};
    constexpr std::array<std::array<double, 3>, 3> kComponents{
        {{-0.5675, -0.5808, -0.5836}, {0.7192, -0.0045, -0.6948}, {0.4009, -0.8140, 0.4203}}};
    Colors colors(images(in));
    Values amounts(3, full({{1}, colors.wide()}, 0));
    for (size_t k = 0; k < kComponents.size(); ++k) {
      const Value length = multiple(k, colors.wide()) * kEigenvalues[k];
      for (size_t i = 0; i < amounts.size(); ++i)
        amounts[i] = amounts[i] + length * kComponents[k][i];
    }
    colors.add(amounts);
    return {colors.image()};
  }
};

struct AdjustLighting : Lighting {
  std::vector<double> alpha;

  void declare(Declaration& op) override {
    declare_image_names(op, "_image_adjust_lighting");
    op.doc("Adds multiples of the principal components of ImageNet's colors, as AlexNet does.");
    declare_pixels(op);
    op.attribute("alpha", alpha, "The three multiples.").required();
  }

  void configure(Signature& /*signature*/) override {
    MOXIE_REQUIRE(alpha.size() == 3, "attribute 'alpha': expected 3 numbers, found {}",
                  alpha.size());
  }

  Value multiple(size_t component, DType dtype) const override {
    return full({{1}, dtype}, alpha[component]);
  }
};

struct RandomLighting : Lighting {
  double alpha_std = 0.05;

  void declare(Declaration& op) override {
    declare_image_names(op, "_image_random_lighting");
    op.doc("Adds random multiples of the principal components of ImageNet's colors.");
    declare_pixels(op);
    op.attribute("alpha_std", alpha_std, "The standard deviation of the multiples.");
  }

  Value multiple(size_t /*component*/, DType dtype) const override {
    return random_normal({{1}, dtype}) * alpha_std;
  }
};

struct RandomFlip : SameShapeOperation {
  explicit RandomFlip(int axis) : axis_(axis) {}

  void declare(Declaration& op) override {
    const bool is_vertical = axis_ == kRowAxis;
    declare_image_names(
        op, is_vertical ? "_image_random_flip_top_bottom" : "_image_random_flip_left_right");
    op.doc(fmt::format("Reverses the order of the {}, half of the time.",
                       is_vertical ? "rows" : "columns"));
    declare_pixels(op);
  }

  Values compute(Inputs& in) const override {
    Shape single = images(in).shape();
    single.insert(0, 1);
    const Value x = reshape(in[0], single);
    const Value flips = less(random_uniform({{1}, DType::kFloat32}), 0.5);
    return {reshape(take(concatenate({x, flipped(x, axis_)}, 0), flips, 0), in[0].shape())};
  }

 private:
  int axis_;
};

const Register<RandomChange> random_change{
    {kBrightness, "_image_random_brightness", "Multiplies the values by a random factor."},
    {kContrast, "_image_random_contrast",
     "Multiplies the distances from the image's mean grey by a random factor."},
    {kSaturation, "_image_random_saturation",
     "Multiplies the distances from each pixel's grey by a random factor."},
    {kHue, "_image_random_hue", "Turns the colors; the factor is in turns of the color wheel."},
};
const Register<ColorJitter> color_jitter;
const Register<AdjustLighting> adjust_lighting;
const Register<RandomLighting> random_lighting;
const Register<RandomFlip> random_flip{RandomFlip(kColumnAxis), RandomFlip(kRowAxis)};

}  // namespace
}  // namespace moxie
