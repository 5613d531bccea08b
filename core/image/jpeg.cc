// libjpeg reports errors with longjmp. Only `guarded` sets its target, and no object with a
// destructor may live inside the work that it runs.

#include <moxie_jpeg_names.h>

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <vector>
// Needs the names and FILE from above.
#include <jpeglib.h>
// Needs the settings from jpeglib.h.
#include <jerror.h>

#include "base/error.h"
#include "base/function_ref.h"
#include "image/decoder.h"

namespace moxie {
namespace {

using namespace std::string_view_literals;

// Real files have about ten. Each costs a pass over the image, however few bytes it has.
constexpr int kMaxScans = 200;
constexpr int kMaxReduction = 8;
constexpr std::string_view kExifStart = "Exif\0\0"sv;
constexpr std::string_view kEndMarker = "\xFF\xD9";

class Errors : public jpeg_error_mgr {
 public:
  explicit Errors(const char* action) : action_(action) {
    jpeg_std_error(this);
    error_exit = leave;
    emit_message = warn;
  }

  void guarded(FunctionRef<void()> work) {
    if (setjmp(target_) != 0) fail("cannot {} the JPEG image: {}", action_, message_);
    work();
  }

  static void limit_scans(j_common_ptr codec) {
    if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number <= kMaxScans) return;
    auto& errors = *static_cast<Errors*>(codec->err);
    std::snprintf(errors.message_, JMSG_LENGTH_MAX, "it has more than %d scans", kMaxScans);
    std::longjmp(errors.target_, 1);
  }

  // Only some kinds of file show by other means that data is missing, and not just the end marker.
  bool needs_end_marker = true;

 private:
  [[noreturn]] static void leave(j_common_ptr codec) {
    auto& errors = *static_cast<Errors*>(codec->err);
    errors.format_message(codec, errors.message_);
    std::longjmp(errors.target_, 1);
  }

  // After most warnings libjpeg would go on with made-up pixels.
  static void warn(j_common_ptr codec, int level) {
    const auto& errors = *static_cast<Errors*>(codec->err);
    const int code = errors.msg_code;
    const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                             code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                             (code == JWRN_JPEG_EOF && !errors.needs_end_marker);
    if (level < 0 && !is_harmless) leave(codec);
  }

  const char* action_;
  std::jmp_buf target_{};
  char message_[JMSG_LENGTH_MAX] = "";
};

template <class Codec>
struct Owned : Codec {
  explicit Owned(Errors& errors) : Codec{} { this->err = &errors; }
  Owned(const Owned&) = delete;
  ~Owned() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Codec*>(this))); }
};

// JPEG files hold the four inks inverted: 255 is none.
Image from_inks(const Image& inks, int channels) {
  Image image(inks.size(), channels);
  for (int64_t y = 0; y < image.height; ++y) {
    for (int64_t x = 0; x < image.width; ++x) {
      const uint8_t* ink = inks.row(y) + 4 * x;
      const auto light = [&](int c) { return to_pixel(ink[c] * ink[3] / 255.0f); };
      uint8_t color[4] = {light(0), light(1), light(2), 255};
      if (channels == 1) color[0] = to_pixel(luma(color));
      std::copy_n(color, channels, image.row(y) + x * channels);
    }
  }
  return image;
}

class JpegDecoder : public Decoder {
 public:
  explicit JpegDecoder(std::string_view bytes) : looks_whole_(bytes.ends_with(kEndMarker)) {
    errors_.guarded([&] {
      jpeg_create_decompress(&codec_);
      codec_.progress = &progress_;
      jpeg_mem_src(&codec_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
      jpeg_save_markers(&codec_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&codec_, TRUE);
      errors_.needs_end_marker = jpeg_has_multiple_scans(&codec_) || codec_.arith_code;
    });
    size = {codec_.image_height, codec_.image_width};
    is_grey = codec_.num_components == 1;
    for (auto* marker = codec_.marker_list; marker; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (!data.starts_with(kExifStart)) continue;
      orientation = Orientation::from_exif(data.substr(kExifStart.size()));
      break;
    }
  }

  Image decode(int channels, const Rectangle& part, ImageSize enough) override {
    int reduction = kMaxReduction;
    while (reduction > 1 && (part.size.height / reduction < enough.height ||
                             part.size.width / reduction < enough.width)) {
      reduction /= 2;
    }
    const bool has_inks = codec_.num_components == 4;
    codec_.scale_num = 1;
    codec_.scale_denom = reduction;
    codec_.out_color_space = has_inks        ? JCS_CMYK
                             : channels == 1 ? JCS_GRAYSCALE
                             : channels == 3 ? JCS_RGB
                                             : JCS_EXT_RGBA;
    errors_.guarded([&] { jpeg_start_decompress(&codec_); });
    Image image = read({part.top / reduction,
                        part.left / reduction,
                        {part.size.height / reduction, part.size.width / reduction}});
    if (has_inks) return from_inks(image, channels);
    return image;
  }

 private:
  Image read(const Rectangle& part) {
    // Colors are interpolated from their neighbors, so a cut's outermost pixels would differ.
    constexpr int64_t kMargin = 4;
    JDIMENSION left = std::max<int64_t>(part.left - kMargin, 0);
    JDIMENSION width =
        std::min<int64_t>(part.left + part.size.width + kMargin, codec_.output_width) - left;
    errors_.guarded([&] { jpeg_crop_scanline(&codec_, &left, &width); });

    const int64_t height = part.size.height;
    Image image({height, width}, codec_.output_components);
    std::vector<JSAMPROW> rows(height);
    for (int64_t y = 0; y < height; ++y) rows[y] = image.row(y);
    std::vector<uint8_t> spare(image.row_stride);
    errors_.guarded([&] {
      jpeg_skip_scanlines(&codec_, part.top);
      for (int64_t y = 0; y < height;) y += jpeg_read_scanlines(&codec_, &rows[y], height - y);
      // A file that was cut short is damaged, wherever the part lies.
      if (looks_whole_ || codec_.output_scanline == codec_.output_height) return;
      jpeg_skip_scanlines(&codec_, codec_.output_height - codec_.output_scanline - 1);
      JSAMPROW last = spare.data();
      jpeg_read_scanlines(&codec_, &last, 1);
    });
    image.keep({0, part.left - left, part.size});
    return image;
  }

  bool looks_whole_;
  Errors errors_{"decode"};
  jpeg_progress_mgr progress_{Errors::limit_scans};
  Owned<jpeg_decompress_struct> codec_{errors_};
};

// Collects the compressor's output. libjpeg's own collector loses track of its memory on an error.
struct Output : jpeg_destination_mgr {
  Output() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr codec) { grow(codec); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr) {};
  }

  static boolean grow(j_compress_ptr codec) {
    auto& output = *static_cast<Output*>(codec->dest);
    const size_t used = output.bytes.size();
    try {
      output.bytes.resize(2 * used + 4096);
    } catch (const std::bad_alloc&) {
      codec->err->msg_code = JERR_OUT_OF_MEMORY;
    }
    if (output.bytes.size() == used) codec->err->error_exit(reinterpret_cast<j_common_ptr>(codec));
    output.next_output_byte = reinterpret_cast<uint8_t*>(output.bytes.data()) + used;
    output.free_in_buffer = output.bytes.size() - used;
    return TRUE;
  }

  std::string bytes;
};

}  // namespace

std::unique_ptr<Decoder> open_jpeg(std::string_view bytes) {
  return std::make_unique<JpegDecoder>(bytes);
}

std::string encode_jpeg(const ConstPixels& image, int quality) {
  Errors errors("encode");
  Output output;
  Owned<jpeg_compress_struct> codec(errors);
  errors.guarded([&] {
    jpeg_create_compress(&codec);
    codec.dest = &output;
    codec.image_height = image.height;
    codec.image_width = image.width;
    codec.input_components = image.channels;
    codec.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, quality, TRUE);
    jpeg_start_compress(&codec, TRUE);
    for (int64_t y = 0; y < image.height; ++y) {
      auto* row = const_cast<uint8_t*>(image.row(y));
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  output.bytes.resize(output.bytes.size() - output.free_in_buffer);
  return std::move(output.bytes);
}

}  // namespace moxie
