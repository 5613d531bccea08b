// Changes to an image's colors, in place. Results saturate, and alpha stays as it is.
#pragma once

#include <array>

#include "image/image.h"

namespace moxie {

// A factor of 1 changes nothing; 0 gives black, the image's mean grey, and each pixel's own grey.
void scale_brightness(Image& image, float factor);
void scale_contrast(Image& image, float factor);
void scale_saturation(Image& image, float factor);

// A full turn of the hue is 180, and lightness and saturation go up to 255.
void shift_hsl(Image& image, float hue, float saturation, float lightness);
void shift_rgb(Image& image, const std::array<float, 3>& shifts);

}  // namespace moxie
