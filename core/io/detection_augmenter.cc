#include "io/detection_augmenter.h"

#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/function_ref.h"
#include "image/color.h"

namespace moxie {
namespace {

constexpr int kMaxSamplers = kMaxRank;  // as many as a Dims holds
constexpr int kMaxTrials = 1000;

void mirror(Image& image) { image = Orientation{.flips_columns = true}.upright(std::move(image)); }

}  // namespace

// In shares of the image's width and height.
struct DetectionAugmenter::Box {
  double left;
  double top;
  double right;
  double bottom;

  static Box of(const Rectangle& part, ImageSize whole) {
    const double width = whole.width;
    const double height = whole.height;
    return {part.left / width, part.top / height, (part.left + part.size.width) / width,
            (part.top + part.size.height) / height};
  }

  double area() const { return std::max(right - left, 0.0) * std::max(bottom - top, 0.0); }
  double area_shared_with(const Box& other) const {
    return Box{std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
               std::min(bottom, other.bottom)}
        .area();
  }
  // Once `frame` has become the image.
  Box seen_from(const Box& frame) const {
    const auto share = [](double at, double from, double to) {
      return std::clamp((at - from) / (to - from), 0.0, 1.0);
    };
    return {share(left, frame.left, frame.right), share(top, frame.top, frame.bottom),
            share(right, frame.left, frame.right), share(bottom, frame.top, frame.bottom)};
  }
};

// A view on the labels.
class DetectionAugmenter::Objects {
 public:
  explicit Objects(std::vector<float>& labels) : labels_(labels) {
    const auto is_width = [&](size_t i, float least) {
      return i < labels.size() && labels[i] >= least && labels[i] < 1e9f &&
             labels[i] == std::floor(labels[i]);
    };
    MOXIE_REQUIRE(is_width(0, 2) && is_width(1, 5), ErrorKind::kValue,
                  "expected detection labels, which start with the width of their header (2 or "
                  "more) and of an object (5 or more)");
    header_ = static_cast<size_t>(labels[0]);
    width_ = static_cast<size_t>(labels[1]);
    MOXIE_REQUIRE(header_ <= labels.size() && (labels.size() - header_) % width_ == 0,
                  ErrorKind::kValue,
                  "expected a header of {} labels and objects of {} each, found {} labels in all",
                  header_, width_, labels.size());
  }

  bool empty() const { return labels_.size() == header_; }

  template <class Test>
  bool any(const Test& test) const {
    for (size_t at = header_; at < labels_.size(); at += width_) {
      if (test(box_at(at))) return true;
    }
    return false;
  }

  // An object whose box becomes nothing is removed.
  void change(FunctionRef<std::optional<Box>(const Box&)> changed) {
    size_t end = header_;
    for (size_t at = header_; at < labels_.size(); at += width_) {
      const std::optional<Box> box = changed(box_at(at));
      if (!box) continue;
      if (end != at) std::copy_n(&labels_[at], width_, &labels_[end]);
      std::ranges::copy(std::array{box->left, box->top, box->right, box->bottom},
                        &labels_[end + 1]);
      end += width_;
    }
    labels_.resize(end);
  }

 private:
  Box box_at(size_t at) const {
    return {labels_[at + 1], labels_[at + 2], labels_[at + 3], labels_[at + 4]};
  }

  std::vector<float>& labels_;
  size_t header_;
  size_t width_;
};

void DetectionAugmenter::declare(Schema& schema) {
  const auto bounds = [&](const std::string& name, Bounds& field, const char* what, double most) {
    schema.attribute("min_crop_" + name, field.least, fmt::format("The least {}.", what))
        .range(0, most);
    schema.attribute("max_crop_" + name, field.most, fmt::format("The greatest {}.", what))
        .range(0, most);
  };
  const auto chance = [&](const char* name, double& field, const char* what) {
    schema.attribute(name, field, fmt::format("How likely it is to {}.", what)).range(-1, 1);
  };
  const auto amount = [&](const char* name, auto& field, const char* doc) {
    schema.attribute(name, field, doc).range(0, 1000);
  };
  schema.attribute("resize", resize, "If positive, first scale the shorter side to this.")
      .range(-1, 1 << 16);
  chance("rand_crop_prob", rand_crop_prob, "crop");
  bounds("scales", scales, "side of a crop, as a share of the image's", 1);
  bounds("aspect_ratios", aspect_ratios, "ratio of a crop's width to its height", 1000);
  bounds("overlaps", overlaps, "intersection over union of a crop and some object", 1);
  bounds("sample_coverages", sample_coverages, "share of a crop that this object covers", 1);
  bounds("object_coverages", object_coverages, "share of this object that a crop covers", 1);
  schema
      .attribute("num_crop_sampler", num_crop_sampler,
                 "How many ways to crop there are. Each list has one value for each, or for all.")
      .range(1, kMaxSamplers);
  schema
      .attribute("crop_emit_mode", crop_emit_mode,
                 "A crop keeps the objects whose center it has, or enough of whose area.")
      .choices({"center", "overlap"});
  schema.attribute("emit_overlap_thresh", emit_overlap_thresh, "The share that is enough.")
      .range(0, 1);
  schema.attribute("max_crop_trials", max_crop_trials, "How often to try each way to crop.")
      .range(0, kMaxTrials);
  chance("rand_pad_prob", rand_pad_prob, "put the image on a larger canvas");
  amount("max_pad_scale", max_pad_scale, "The greatest side of the canvas, against the image's.");
  amount("max_random_hue", max_random_hue, "The greatest shift, where 180 is a full turn.");
  chance("random_hue_prob", random_hue_prob, "shift the hue");
  amount("max_random_saturation", max_random_saturation, "The greatest shift, of 255.");
  chance("random_saturation_prob", random_saturation_prob, "shift the saturation");
  amount("max_random_illumination", max_random_illumination, "The greatest shift, of 255.");
  chance("random_illumination_prob", random_illumination_prob, "shift the lightness");
  amount("max_random_contrast", max_random_contrast, "The factor's greatest distance from 1.");
  chance("random_contrast_prob", random_contrast_prob, "multiply the pixels by a factor");
  chance("rand_mirror_prob", rand_mirror_prob, "swap left and right");
  schema.attribute("fill_value", fill_value, "The grey of the canvas.").range(0, 255);
  interpolation.declare(schema);
  schema
      .attribute("resize_mode", resize_mode,
                 "force stretches the image to data_shape; fit keeps its shape and leaves black "
                 "below or to the right; shrink does so without ever enlarging.")
      .choices({"fit", "force", "shrink"});
}

void DetectionAugmenter::configure() {
  interpolation.validate();
  const auto for_each_sampler = [&](const std::string& name, auto& values) {
    MOXIE_REQUIRE(values.size() == 1 || std::ssize(values) == num_crop_sampler,
                  "expected 1 or num_crop_sampler = {} values of {}, found {}", num_crop_sampler,
                  name, values.size());
    while (std::ssize(values) < num_crop_sampler) values.push_back(+values[0]);
  };
  const auto settle = [&](const std::string& name, Bounds& bounds) {
    for_each_sampler("min_crop_" + name, bounds.least);
    for_each_sampler("max_crop_" + name, bounds.most);
    MOXIE_REQUIRE(std::ranges::equal(bounds.least, bounds.most, std::less_equal()),
                  "expected each of min_crop_{0} to be at most that of max_crop_{0}", name);
  };
  for_each_sampler("max_crop_trials", max_crop_trials);
  settle("scales", scales);
  settle("aspect_ratios", aspect_ratios);
  settle("overlaps", overlaps);
  settle("sample_coverages", sample_coverages);
  settle("object_coverages", object_coverages);
}

void DetectionAugmenter::apply(LazyImage& image, std::vector<float>& labels, ImageSize target,
                               Draws& draws) const {
  Objects objects(labels);
  if (resize > 0) interpolation.resize(image, with_shorter_side(image.size(), resize), draws);
  change_colors(image, draws);
  if (draws.chance(rand_pad_prob) && max_pad_scale > 1) pad(image, objects, draws);
  if (draws.chance(rand_crop_prob)) crop(image, objects, draws);
  interpolation.resize(image, final_size(image.size(), target), draws);
  if (draws.chance(rand_mirror_prob)) {
    mirror(image.pixels());
    objects.change(
        [](const Box& box) { return Box{1 - box.right, box.top, 1 - box.left, box.bottom}; });
  }
}

void DetectionAugmenter::change_colors(LazyImage& image, Draws& draws) const {
  const auto maybe = [&](double probability, double bound) {
    return draws.chance(probability) ? draws.within(bound) : 0;
  };
  const double hue = maybe(random_hue_prob, max_random_hue);
  const double saturation = maybe(random_saturation_prob, max_random_saturation);
  const double lightness = maybe(random_illumination_prob, max_random_illumination);
  const double gain = maybe(random_contrast_prob, max_random_contrast);
  if (hue != 0 || saturation != 0 || lightness != 0) {
    shift_hsl(image.pixels(), hue, saturation, lightness);
  }
  if (gain != 0) scale_brightness(image.pixels(), 1 + gain);
}

void DetectionAugmenter::pad(LazyImage& image, Objects& objects, Draws& draws) const {
  const ImageSize size = image.size();
  const double scale = draws.uniform(1, max_pad_scale);
  const ImageSize canvas{std::llround(scale * size.height), std::llround(scale * size.width)};
  const int64_t top = draws.integer(0, canvas.height - size.height);
  const int64_t left = draws.integer(0, canvas.width - size.width);
  image.pixels() = padded(image.pixels(), top, left, canvas, fill_value);
  const Box frame = Box::of({-top, -left, canvas}, size);
  objects.change([&](const Box& box) { return box.seen_from(frame); });
}

// Takes the first crop that suits some object and keeps one. If there is none, nothing changes.
void DetectionAugmenter::crop(LazyImage& image, Objects& objects, Draws& draws) const {
  const ImageSize size = image.size();
  const double image_ratio = static_cast<double>(size.width) / size.height;
  std::vector<int> samplers(num_crop_sampler);
  std::iota(samplers.begin(), samplers.end(), 0);
  draws.shuffle<int>(samplers);
  for (const int sampler : samplers) {
    for (int64_t trial = 0; trial < max_crop_trials[sampler]; ++trial) {
      const double scale = draws.uniform(scales.least[sampler], scales.most[sampler]);
      const double ratio = draws.uniform(aspect_ratios.least[sampler], aspect_ratios.most[sampler]);
      if (scale == 0) continue;
      // The nearest shape with which this area fits the image.
      const double stretch = std::clamp(std::sqrt(ratio / image_ratio), scale, 1 / scale);
      const auto side = [](double share, int64_t whole) {
        return std::clamp<int64_t>(std::llround(share * whole), 1, whole);
      };
      const ImageSize cut{side(scale / stretch, size.height), side(scale * stretch, size.width)};
      const Rectangle part{draws.integer(0, size.height - cut.height),
                           draws.integer(0, size.width - cut.width), cut};
      const Box frame = Box::of(part, size);
      const bool is_good = objects.empty() || (objects.any([&](const Box& box) {
                             return suits(frame, box, sampler);
                           }) && objects.any([&](const Box& box) { return keeps(frame, box); }));
      if (!is_good) continue;
      objects.change([&](const Box& box) {
        return keeps(frame, box) ? std::optional(box.seen_from(frame)) : std::nullopt;
      });
      return image.crop(part);
    }
  }
}

bool DetectionAugmenter::suits(const Box& crop, const Box& object, int sampler) const {
  const double shared = crop.area_shared_with(object);
  const auto is_within = [&](const Bounds& bounds, double whole) {
    return bounds.least[sampler] * whole <= shared && shared <= bounds.most[sampler] * whole;
  };
  return is_within(overlaps, crop.area() + object.area() - shared) &&
         is_within(sample_coverages, crop.area()) && is_within(object_coverages, object.area());
}

bool DetectionAugmenter::keeps(const Box& crop, const Box& object) const {
  if (crop_emit_mode == "overlap") {
    return crop.area_shared_with(object) > emit_overlap_thresh * object.area();
  }
  const double x = (object.left + object.right) / 2;
  const double y = (object.top + object.bottom) / 2;
  return crop.left <= x && x < crop.right && crop.top <= y && y < crop.bottom;
}

ImageSize DetectionAugmenter::final_size(ImageSize size, ImageSize target) const {
  if (resize_mode == "force") return target;
  if (resize_mode == "shrink" && size.height <= target.height && size.width <= target.width) {
    return size;
  }
  return {std::clamp<int64_t>(target.width * size.height / size.width, 1, target.height),
          std::clamp<int64_t>(target.height * size.width / size.height, 1, target.width)};
}

}  // namespace moxie
