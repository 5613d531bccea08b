// From an image of any size to one of the batch's, with the random changes of ImageRecordIter.
#pragma once

#include "image/codec.h"
#include "io/draws.h"

namespace moxie {

// MXNet's `inter_method`: 0 to 4 name a method, 9 is the best for the sizes, and 10 a random one.
struct InterpolationChoice {
  int code = 1;

  void declare(Schema& schema);
  void validate() const;
  Interpolation pick(ImageSize from, ImageSize to, Draws& draws) const;
  void resize(LazyImage& image, ImageSize size, Draws& draws) const {
    image.resize(size, pick(image.size(), size, draws));
  }
};

struct ImageAugmenter {
  int resize = -1;
  bool rand_crop = false;
  bool random_resized_crop = false;
  int max_rotate_angle = 0;
  double max_aspect_ratio = 0;
  std::optional<double> min_aspect_ratio;
  double max_shear_ratio = 0;
  int max_crop_size = -1;
  int min_crop_size = -1;
  double max_random_scale = 1;
  double min_random_scale = 1;
  double max_random_area = 1;
  double min_random_area = 1;
  double max_img_size = 1e10;
  double min_img_size = 0;
  double brightness = 0;
  double contrast = 0;
  double saturation = 0;
  double pca_noise = 0;
  int random_h = 0;
  int random_s = 0;
  int random_l = 0;
  int rotate = -1;
  int fill_value = 255;
  InterpolationChoice interpolation;
  int pad = 0;
  std::string rotate_list;

  void declare(Schema& schema);
  // For attributes that MXNet takes without listing them, which therefore come last.
  void declare_unlisted(Schema& schema);
  // After parsing, and before `apply`.
  void configure();
  void apply(LazyImage& image, ImageSize target, Draws& draws) const;

 private:
  void warp(LazyImage& image, Draws& draws) const;
  bool crop_random_area(LazyImage& image, Draws& draws) const;
  void cut(LazyImage& image, ImageSize size, Draws& draws) const;
  void enlarge_to_cover(LazyImage& image, ImageSize target, Draws& draws) const;
  void change_colors(Image& image, Draws& draws) const;

  double least_ratio_ = 1;
  double most_ratio_ = 1;
  std::vector<double> angles_;
};

}  // namespace moxie
