// Dividing work that adds to any pixel of channels-last images.
#pragma once

#include <algorithm>

#include "base/parallel.h"
#include "base/shape.h"

namespace moxie::cpu {

// Some channels of some images, which no other task writes.
struct ImageShare {
  int64_t first_image;
  int64_t last_image;
  int64_t first_channel;
  int64_t channels;

  template <class T>
  void clear(T* images, int64_t pixels, int64_t all_channels) const {
    if (channels == all_channels) {
      std::fill(images + first_image * pixels * channels, images + last_image * pixels * channels,
                0);
      return;
    }
    for (int64_t pixel = first_image * pixels; pixel < last_image * pixels; ++pixel) {
      std::fill_n(images + pixel * all_channels + first_channel, channels, 0);
    }
  }
};

// Each sum is made by one task, so results do not depend on how many there are.
inline void share_out_images(int64_t images, int64_t channels, int tasks,
                             FunctionRef<void(const ImageShare&)> work) {
  constexpr int64_t kBlock = 32;
  const int64_t blocks = ceil_div(channels, kBlock);
  const bool by_channels = images < tasks && images < blocks;
  const int64_t count = by_channels ? blocks : images;
  parallel_for(count, static_cast<int>(std::min<int64_t>(tasks, count)),
               [&](int64_t first, int64_t last, int) {
                 const int64_t end = std::min(last * kBlock, channels);
                 work(by_channels ? ImageShare{0, images, first * kBlock, end - first * kBlock}
                                  : ImageShare{first, last, 0, channels});
               });
}

}  // namespace moxie::cpu
