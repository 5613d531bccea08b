// The last step for an image: from interleaved pixels to the planes of numbers in a batch.
#pragma once

#include <vector>

#include "base/attributes.h"
#include "image/image.h"
#include "io/draws.h"

namespace moxie {

struct ImageNormalizer {
  bool mirror = false;
  bool rand_mirror = false;
  std::string mean_img;
  std::array<double, 4> means{};
  std::array<double, 4> deviations{1, 1, 1, 1};
  double scale = 1;
  double max_random_contrast = 0;
  double max_random_illumination = 0;
  // What `mean_img` holds, in planes. It takes the place of `means`.
  std::vector<float> mean_planes;

  void declare(Schema& schema);
  // Only the attributes from `mean_img` to `scale`.
  void declare_statistics(Schema& schema);

  // float32 is (pixel - mean) * scale / deviation, int8 is pixel - mean, and uint8 the pixel.
  void write(const Image& image, Draws& draws, DType dtype, std::byte* planes) const;
};

}  // namespace moxie
