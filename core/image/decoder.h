// What codec.cc needs of each file format.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "image/orientation.h"

namespace moxie {

// Has read the header of an image file, whose bytes must outlive it. Sizes are as stored.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  // Once only. Where the format makes it cheap, the part is reduced, but not below `enough`.
  virtual Image decode(int channels, const Rectangle& part, ImageSize enough) = 0;

  ImageSize size;
  Orientation orientation;
  bool is_grey = false;
};

std::unique_ptr<Decoder> open_jpeg(std::string_view bytes);
std::unique_ptr<Decoder> open_png(std::string_view bytes);

// The pixels are grey or RGB.
std::string encode_jpeg(const ConstPixels& image, int quality);
std::string encode_png(const ConstPixels& image);

}  // namespace moxie
