// Between the bytes of JPEG and PNG files and pixels.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/attributes.h"
#include "image/decoder.h"

namespace moxie {

// An upright image that is decoded as late as possible, so that what is cropped away first is
// never computed. The bytes must outlive it.
class LazyImage {
 public:
  // Reads the header, and refuses other formats and too many pixels.
  explicit LazyImage(std::string_view bytes);

  // 1, 3 or 4. Set it before anything needs pixels.
  int channels = 3;
  // Lets `resize` have a JPEG file decoded at a half, a quarter or an eighth of its size, which is
  // faster and smoother than interpolating from all of its pixels, but not the same.
  bool scaled_decoding = false;

  bool is_grey_file() const { return decoder_->is_grey; }
  ImageSize size() const { return pixels_ ? pixels_->size() : part_.size; }
  // The rectangle must lie within the image.
  void crop(const Rectangle& part);
  void resize(ImageSize wanted, Interpolation interpolation);
  // May be changed or replaced.
  Image& pixels();

 private:
  void decode(ImageSize enough);

  std::unique_ptr<Decoder> decoder_;
  Rectangle part_;
  std::optional<Image> pixels_;
};

// The bytes of a file, which must be small enough for a record. Callers name the file in errors.
std::string read_image_file(const std::string& path);

struct Encoding {
  std::string format = "jpeg";
  int quality = 95;

  void declare(Schema& schema);
  // The pixels are grey or RGB.
  std::string encode(const ConstPixels& image) const;
};

}  // namespace moxie
