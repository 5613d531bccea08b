#include "io/image_augmenter.h"

#include <cmath>
#include <numbers>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "image/color.h"

namespace moxie {
namespace {

constexpr int kAutomatic = 9;
constexpr int kRandom = 10;
constexpr int kCropTrials = 10;
// Far above any use, and small enough that no size overflows.
constexpr double kMaxFactor = 1000;
constexpr int kMaxSide = 1 << 16;

// The principal components of ImageNet's colors, and how far they spread.
constexpr float kSpreads[3] = {55.46f, 4.794f, 1.148f};
constexpr float kComponents[3][3] = {
    {-0.5675f, -0.5808f, -0.5836f}, {0.7192f, -0.0045f, -0.6948f}, {0.4009f, -0.8140f, 0.4203f}};

double normal(Draws& draws) {
  const double radius = std::sqrt(-2 * std::log(1 - draws.uniform(0, 1)));
  return radius * std::cos(draws.within(std::numbers::pi));
}

void require_order(std::string_view name, double least, double most) {
  MOXIE_REQUIRE(least <= most, "expected min_{0} to be at most max_{0}, found {1} and {2}", name,
                least, most);
}

}  // namespace

void InterpolationChoice::declare(Schema& schema) {
  schema
      .attribute("inter_method", code,
                 "How to resize: 0 nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 by area to "
                 "shrink and cubic to enlarge, 10 any of these at random.")
      .range(0, kRandom);
}

void InterpolationChoice::validate() const {
  MOXIE_REQUIRE(code <= 4 || code >= kAutomatic, "expected inter_method 0 to 4, 9 or 10, found {}",
                code);
}

Interpolation InterpolationChoice::pick(ImageSize from, ImageSize to, Draws& draws) const {
  if (code == kRandom) return static_cast<Interpolation>(draws.integer(0, 4));
  if (code != kAutomatic) return static_cast<Interpolation>(code);
  if (to.height > from.height && to.width > from.width) return Interpolation::kCubic;
  if (to.height < from.height && to.width < from.width) return Interpolation::kArea;
  return Interpolation::kLinear;
}

void ImageAugmenter::declare(Schema& schema) {
  const auto factor = [&](const char* name, auto& field, const char* doc) {
    schema.attribute(name, field, doc).range(0, kMaxFactor);
  };
  const auto side = [&](const char* name, int& field, const char* doc) {
    schema.attribute(name, field, doc).range(-1, kMaxSide);
  };
  side("resize", resize,
       "First scale the shorter side to this. 0 scales the image to just cover data_shape, and -1 "
       "leaves it.");
  schema.attribute("rand_crop", rand_crop, "Crop at a random place rather than in the middle.");
  schema.attribute("random_resized_crop", random_resized_crop,
                   "Crop a random area with a random aspect ratio, and resize it to data_shape.");
  factor("max_rotate_angle", max_rotate_angle, "Rotate by up to this many degrees, either way.");
  factor("max_aspect_ratio", max_aspect_ratio,
         "The greatest stretch of width against height. Without min_aspect_ratio, its greatest "
         "distance from 1.");
  factor("min_aspect_ratio", min_aspect_ratio, "The least stretch of width against height.");
  factor("max_shear_ratio", max_shear_ratio, "Slide rows by up to this share of their height.");
  side("max_crop_size", max_crop_size, "The greatest side of a square to crop and then resize.");
  side("min_crop_size", min_crop_size, "The least side of that square.");
  factor("max_random_scale", max_random_scale, "The greatest factor to scale the image by.");
  factor("min_random_scale", min_random_scale, "The least such factor.");
  factor("max_random_area", max_random_area, "The greatest share that random_resized_crop keeps.");
  factor("min_random_area", min_random_area, "The least such share.");
  schema.attribute("max_img_size", max_img_size, "The greatest side after scaling.").at_least(1);
  schema.attribute("min_img_size", min_img_size, "The least side after scaling.")
      .range(0, kMaxSide);
  factor("brightness", brightness, "Scale the brightness by a factor within this of 1.");
  factor("contrast", contrast, "Scale the contrast by a factor within this of 1.");
  factor("saturation", saturation, "Scale the saturation by a factor within this of 1.");
  factor("pca_noise", pca_noise, "The deviation of a shift along the main axes of natural colors.");
  factor("random_h", random_h, "Shift the hue by up to this, where 180 is a full turn.");
  factor("random_s", random_s, "Shift the saturation by up to this, of 255.");
  factor("random_l", random_l, "Shift the lightness by up to this, of 255.");
  schema.attribute("rotate", rotate, "If positive, always rotate by this, counterclockwise.");
  schema.attribute("fill_value", fill_value, "The grey of borders and corners.").range(0, 255);
  interpolation.declare(schema);
  schema.attribute("pad", pad, "Add this border before cropping.").range(0, kMaxSide);
}

void ImageAugmenter::declare_unlisted(Schema& schema) {
  schema.attribute("rotate_list", rotate_list, "Rotate by one of these angles, such as 0,90,180.");
}

void ImageAugmenter::configure() {
  interpolation.validate();
  least_ratio_ = min_aspect_ratio.value_or(1 - max_aspect_ratio);
  most_ratio_ = min_aspect_ratio ? max_aspect_ratio : 1 + max_aspect_ratio;
  require_order("aspect_ratio", least_ratio_, most_ratio_);
  MOXIE_REQUIRE(least_ratio_ >= 0,
                "expected a max_aspect_ratio of at most 1, or a min_aspect_ratio, found only {}",
                max_aspect_ratio);
  if (min_crop_size < 0) min_crop_size = max_crop_size;
  if (max_crop_size < 0) max_crop_size = min_crop_size;
  MOXIE_REQUIRE(min_crop_size != 0, "expected a positive min_crop_size, found 0");
  require_order("crop_size", min_crop_size, max_crop_size);
  require_order("random_scale", min_random_scale, max_random_scale);
  require_order("random_area", min_random_area, max_random_area);
  require_order("img_size", min_img_size, max_img_size);
  for (const auto part : std::views::split(rotate_list, ',')) {
    const std::optional<double> angle = parse_real({part.begin(), part.end()});
    MOXIE_REQUIRE(angle && std::abs(*angle) <= kMaxFactor,
                  "expected angles such as 0,90,180 as rotate_list, found {}",
                  moxie::quoted(rotate_list));
    angles_.push_back(*angle);
  }
}

void ImageAugmenter::apply(LazyImage& image, ImageSize target, Draws& draws) const {
  const ImageSize size = image.size();
  if (resize > 0) {
    interpolation.resize(image, with_shorter_side(size, resize), draws);
  } else if (resize == 0 && !random_resized_crop) {
    interpolation.resize(image,
                         {std::max(target.height, target.width * size.height / size.width),
                          std::max(target.width, target.height * size.width / size.height)},
                         draws);
  }
  warp(image, draws);
  if (pad > 0) {
    const ImageSize wider{image.size().height + 2 * pad, image.size().width + 2 * pad};
    image.pixels() = padded(image.pixels(), pad, pad, wider, fill_value);
  }

  if (random_resized_crop && crop_random_area(image, draws)) {
    interpolation.resize(image, target, draws);
  } else if (!random_resized_crop && max_crop_size > 0) {
    const int64_t side = std::min(
        {draws.integer(min_crop_size, max_crop_size), image.size().height, image.size().width});
    cut(image, {side, side}, draws);
    interpolation.resize(image, target, draws);
  } else {
    enlarge_to_cover(image, target, draws);
    cut(image, target, draws);
  }
  change_colors(image.pixels(), draws);
}

void ImageAugmenter::warp(LazyImage& image, Draws& draws) const {
  double degrees = draws.integer(-max_rotate_angle, max_rotate_angle);
  if (rotate > 0) degrees = rotate;
  if (!angles_.empty()) degrees = angles_[draws.integer(0, std::ssize(angles_) - 1)];
  const double shear = draws.within(max_shear_ratio);
  const double scale = random_resized_crop ? 1 : draws.uniform(min_random_scale, max_random_scale);
  const double ratio = random_resized_crop ? 1 : draws.uniform(least_ratio_, most_ratio_);
  const auto scaled = [&](int64_t side) {
    return std::max<int64_t>(1, std::clamp(scale * side, min_img_size, max_img_size));
  };
  const ImageSize size{scaled(image.size().height), scaled(image.size().width)};
  if (degrees == 0 && shear == 0 && scale == 1 && ratio == 1 && size == image.size()) return;

  // Rotate, stretch so that the mean of the two factors is the scale, and shear.
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const double down = 2 * scale / (1 + ratio);
  const double across = ratio * down;
  LinearMap map{across * cosine, across * sine, -down * sine, down * cosine};
  map.xx += shear * map.yx;
  map.xy += shear * map.yy;
  const Interpolation method = interpolation.pick(image.size(), size, draws);
  image.pixels() = warped(image.pixels(), map, size, method, fill_value);
}

// Says whether it found one that fits.
bool ImageAugmenter::crop_random_area(LazyImage& image, Draws& draws) const {
  if (min_random_area == 1 && max_random_area == 1 && least_ratio_ == 1 && most_ratio_ == 1) {
    return false;
  }
  const ImageSize size = image.size();
  for (int trial = 0; trial < kCropTrials; ++trial) {
    const double area = draws.uniform(min_random_area, max_random_area) * size.height * size.width;
    const double ratio = draws.uniform(least_ratio_, most_ratio_);
    double height = std::round(std::sqrt(area / ratio));
    double width = std::round(std::sqrt(area * ratio));
    if (draws.chance(0.5)) std::swap(height, width);
    if (!(1 <= height && height <= size.height && 1 <= width && width <= size.width)) continue;
    const ImageSize part{static_cast<int64_t>(height), static_cast<int64_t>(width)};
    image.crop({draws.integer(0, size.height - part.height),
                draws.integer(0, size.width - part.width), part});
    return true;
  }
  return false;
}

void ImageAugmenter::cut(LazyImage& image, ImageSize size, Draws& draws) const {
  Rectangle part = centered(size, image.size());
  if (rand_crop) {
    part.top = draws.integer(0, image.size().height - size.height);
    part.left = draws.integer(0, image.size().width - size.width);
  }
  image.crop(part);
}

// One side after the other, which gives MXNet's pixels.
void ImageAugmenter::enlarge_to_cover(LazyImage& image, ImageSize target, Draws& draws) const {
  if (const ImageSize size = image.size(); size.height < target.height) {
    interpolation.resize(image, {target.height, target.height * size.width / size.height}, draws);
  }
  if (const ImageSize size = image.size(); size.width < target.width) {
    interpolation.resize(image, {target.width * size.height / size.width, target.width}, draws);
  }
}

void ImageAugmenter::change_colors(Image& image, Draws& draws) const {
  struct Jitter {
    void (*scale)(Image&, float);
    double bound;
  };
  Jitter jitters[] = {
      {scale_brightness, brightness}, {scale_contrast, contrast}, {scale_saturation, saturation}};
  draws.shuffle<Jitter>(jitters);
  for (const auto& [scale, bound] : jitters) {
    if (bound > 0) scale(image, 1 + draws.within(bound));
  }
  if (random_h > 0 || random_s > 0 || random_l > 0) {
    const double shifts[] = {draws.within(random_h), draws.within(random_s),
                             draws.within(random_l)};
    shift_hsl(image, shifts[0], shifts[1], shifts[2]);
  }
  if (pca_noise > 0) {
    std::array<float, 3> shifts{};
    for (int axis = 0; axis < 3; ++axis) {
      const double amount = pca_noise * normal(draws) * kSpreads[axis];
      for (int c = 0; c < 3; ++c) shifts[c] += amount * kComponents[axis][c];
    }
    shift_rgb(image, shifts);
  }
}

}  // namespace moxie
