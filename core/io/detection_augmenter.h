// The random changes of ImageDetRecordIter, which move the boxes along with the pixels.
#pragma once

#include <vector>

#include "io/image_augmenter.h"

namespace moxie {

struct DetectionAugmenter {
  // Of each way to crop, or of all.
  struct Bounds {
    std::vector<double> least{0};
    std::vector<double> most{1};
  };

  int resize = -1;
  double rand_crop_prob = 0;
  Bounds scales;
  Bounds aspect_ratios{{1}, {1}};
  Bounds overlaps;
  Bounds sample_coverages;
  Bounds object_coverages;
  int num_crop_sampler = 1;
  std::string crop_emit_mode = "center";
  double emit_overlap_thresh = 0.3;
  Dims max_crop_trials{25};
  double rand_pad_prob = 0;
  double max_pad_scale = 1;
  int max_random_hue = 0;
  double random_hue_prob = 0;
  int max_random_saturation = 0;
  double random_saturation_prob = 0;
  int max_random_illumination = 0;
  double random_illumination_prob = 0;
  double max_random_contrast = 0;
  double random_contrast_prob = 0;
  double rand_mirror_prob = 0;
  int fill_value = 127;
  InterpolationChoice interpolation;
  std::string resize_mode = "force";

  void declare(Schema& schema);
  // After parsing, and before `apply`.
  void configure();
  // The labels are the width of their header, the width of an object, the rest of the header, and
  // for each object its class, left, top, right and bottom from 0 to 1, and any more.
  // The image ends up no larger than `target`.
  void apply(LazyImage& image, std::vector<float>& labels, ImageSize target, Draws& draws) const;

 private:
  struct Box;
  class Objects;

  void change_colors(LazyImage& image, Draws& draws) const;
  void pad(LazyImage& image, Objects& objects, Draws& draws) const;
  void crop(LazyImage& image, Objects& objects, Draws& draws) const;
  bool suits(const Box& crop, const Box& object, int sampler) const;
  bool keeps(const Box& crop, const Box& object) const;
  ImageSize final_size(ImageSize size, ImageSize target) const;
};

}  // namespace moxie
