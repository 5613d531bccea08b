#include <utility>

#include "base/file.h"
#include "image/codec.h"
#include "ops/host_values.h"
#include "ops/tensor/common.h"

namespace moxie {
namespace {

struct Decoding : Operation {
  int flag = 1;
  bool to_rgb = true;

  void declare_colors(Declaration& op) {
    op.attribute("flag", flag, "0 gives one channel of grey, and 1 three of color.").range(0, 1);
    op.attribute("to_rgb", to_rgb, "Order the colors as RGB rather than BGR.");
    op.reads_elements();
  }

  void infer_types(TypeFacts& types) const override { types.set_output(0, DType::kUInt8); }

  Array decode(std::string_view bytes) const {
    LazyImage file(bytes);
    file.channels = flag == 0 ? 1 : 3;
    const Image& image = file.pixels();
    Array result({{image.height, image.width, image.channels}, DType::kUInt8});
    result.write([&](std::span<std::byte> elements) {
      auto* pixels = reinterpret_cast<uint8_t*>(elements.data());
      copy_pixels(image, {pixels, image.height, image.width, image.channels});
      if (to_rgb || flag == 0) return;
      for (size_t i = 0; i < elements.size(); i += 3) std::swap(pixels[i], pixels[i + 2]);
    });
    return result;
  }
};

struct Decode : Decoding {
  void declare(Declaration& op) override {
    op.name("_cvimdecode", {"_npi_cvimdecode"});
    op.doc("Decodes a JPEG or PNG image, upright, into uint8 of shape (height, width, channels).");
    op.input("buf", "The bytes of the image file, as uint8.");
    declare_colors(op);
  }

  Values compute(Inputs& in) const override {
    MOXIE_REQUIRE(in[0].dtype() == DType::kUInt8,
                  "expected the bytes of an image file as uint8, found {}", in[0].dtype());
    Array image;
    elements_of(in[0]).read([&](std::span<const std::byte> bytes) {
      image = decode({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    });
    return {value_of(image)};
  }
};

struct Read : Decoding {
  std::string filename;

  void declare(Declaration& op) override {
    op.name("_cvimread", {"_npi_cvimread"});
    op.doc("Reads a JPEG or PNG file, upright, into uint8 of shape (height, width, channels).");
    op.attribute("filename", filename, "The image file.").required();
    declare_colors(op);
  }

  Values compute(Inputs& /*in*/) const override {
    return {value_of(in_file(filename, [&] { return decode(read_image_file(filename)); }))};
  }
};

const Register<Decode> decode;
const Register<Read> read;

}  // namespace
}  // namespace moxie
