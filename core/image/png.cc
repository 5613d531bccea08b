// libpng reports errors with longjmp. Only `guarded` sets its target, and no object with a
// destructor may live inside the work that it runs.

#include <png.h>

#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/function_ref.h"
#include "image/decoder.h"

namespace moxie {
namespace {

class Codec {
 public:
  enum Direction { kDecode, kEncode };

  explicit Codec(Direction direction) : direction_(direction) {
    const auto create = direction == kDecode ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, leave, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    // Our own limit is on the area, and has a better message.
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Codec(const Codec&) = delete;
  ~Codec() {
    if (direction_ == kDecode) png_destroy_read_struct(&png, &info, nullptr);
    if (direction_ == kEncode) png_destroy_write_struct(&png, &info);
  }

  void guarded(FunctionRef<void()> work) {
    if (!info) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png)) != 0) {
      fail("cannot {} the PNG image: {}", direction_ == kDecode ? "decode" : "encode", message_);
    }
    work();
  }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  [[noreturn]] static void leave(png_structp failed, png_const_charp message) {
    auto& codec = *static_cast<Codec*>(png_get_error_ptr(failed));
    std::snprintf(codec.message_, sizeof(codec.message_), "%s", message);
    png_longjmp(failed, 1);
  }

  Direction direction_;
  char message_[256] = "";
};

void read_bytes(png_structp png, png_bytep to, size_t count) {
  auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > unread.size()) png_error(png, "the file ends too early");
  std::memcpy(to, unread.data(), count);
  unread.remove_prefix(count);
}

void write_bytes(png_structp png, png_bytep from, size_t count) {
  try {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(from), count);
    return;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): longjmp may not leave it.
  }
  png_error(png, "out of memory");
}

class PngDecoder : public Decoder {
 public:
  explicit PngDecoder(std::string_view bytes) : unread_(bytes) {
    png_structp png = codec_.png;
    codec_.guarded([&] {
      png_set_read_fn(png, &unread_, read_bytes);
      // Texts and color profiles are of no use here, and may unpack to any size.
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                  reinterpret_cast<png_const_bytep>("eXIf"), 1);
      png_read_info(png, codec_.info);
    });
    size = {png_get_image_height(png, codec_.info), png_get_image_width(png, codec_.info)};
    is_grey = (png_get_color_type(png, codec_.info) & PNG_COLOR_MASK_COLOR) == 0;
    png_uint_32 length = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png, codec_.info, &length, &exif) != 0) {
      orientation = Orientation::from_exif({reinterpret_cast<const char*>(exif), length});
    }
  }

  Image decode(int channels, const Rectangle& part, ImageSize /*enough*/) override {
    Image image(size, channels);
    png_structp png = codec_.png;
    codec_.guarded([&] {
      png_set_expand(png);
      png_set_strip_16(png);
      if (channels == 1 && !is_grey) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
      if (channels > 1 && is_grey) png_set_gray_to_rgb(png);
      if (channels == 4) png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
      if (channels < 4) png_set_strip_alpha(png);
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, codec_.info);
      if (png_get_rowbytes(png, codec_.info) != static_cast<size_t>(image.row_stride)) {
        png_error(png, "its pixels are of an unknown kind");
      }
      for (int pass = 0; pass < passes; ++pass) {
        for (int64_t y = 0; y < image.height; ++y) png_read_row(png, image.row(y), nullptr);
      }
    });
    image.keep(part);
    return image;
  }

 private:
  std::string_view unread_;
  Codec codec_{Codec::kDecode};
};

}  // namespace

std::unique_ptr<Decoder> open_png(std::string_view bytes) {
  return std::make_unique<PngDecoder>(bytes);
}

std::string encode_png(const ConstPixels& image) {
  std::string bytes;
  Codec codec(Codec::kEncode);
  codec.guarded([&] {
    png_set_write_fn(codec.png, &bytes, write_bytes, [](png_structp) {});
    png_set_IHDR(codec.png, codec.info, image.width, image.height, 8,
                 image.channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec.png, codec.info);
    for (int64_t y = 0; y < image.height; ++y) png_write_row(codec.png, image.row(y));
    png_write_end(codec.png, nullptr);
  });
  return bytes;
}

}  // namespace moxie
