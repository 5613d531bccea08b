#include "image/codec.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

namespace moxie {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kMaxFileBytes = 500 << 20;

struct OtherFormat {
  size_t offset;
  std::string_view signature;
  std::string_view name;
};

constexpr OtherFormat kOtherFormats[] = {
    {0, "GIF8", "GIF"},     {0, "BM", "BMP"},           {0, "II*\0"sv, "TIFF"},
    {0, "MM\0*"sv, "TIFF"}, {8, "WEBP", "WebP"},        {4, "ftypavi", "AVIF"},
    {4, "ftyphei", "HEIC"}, {4, "ftypmif1", "HEIF"},    {4, "jP  ", "JPEG 2000"},
    {4, "JXL ", "JPEG XL"}, {0, "\xFF\x0A", "JPEG XL"}, {0, "P5", "PGM"},
    {0, "P6", "PPM"},       {0, "8BPS", "Photoshop"},   {0, "%PDF", "PDF"},
    {0, "<svg", "SVG"}};

std::unique_ptr<Decoder> open_image(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8")) return open_jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return open_png(bytes);
  MOXIE_REQUIRE(!bytes.empty(), "expected a JPEG or PNG image, found no bytes");
  for (const auto& [offset, signature, name] : kOtherFormats) {
    MOXIE_REQUIRE(offset > bytes.size() || !bytes.substr(offset).starts_with(signature),
                  "expected a JPEG or PNG image, found the {} format; convert it first", name);
  }
  fail("expected a JPEG or PNG image, found data that starts with {}", quoted(bytes.substr(0, 24)));
}

}  // namespace

LazyImage::LazyImage(std::string_view bytes) : decoder_(open_image(bytes)) {
  part_.size = decoder_->orientation.turned(decoder_->size);
  require_image_size(part_.size);
}

void LazyImage::crop(const Rectangle& part) {
  if (pixels_) return pixels_->keep(part);
  part_ = {part_.top + part.top, part_.left + part.left, part.size};
}

void LazyImage::resize(ImageSize wanted, Interpolation interpolation) {
  if (wanted == size()) return;
  require_image_size(wanted);
  if (!pixels_ && scaled_decoding) decode(wanted);
  if (wanted != size()) pixels_ = resized(pixels(), wanted, interpolation);
}

Image& LazyImage::pixels() {
  if (!pixels_) decode(part_.size);
  return *pixels_;
}

void LazyImage::decode(ImageSize enough) {
  const Orientation orientation = decoder_->orientation;
  pixels_ = orientation.upright(decoder_->decode(
      channels, orientation.locate(part_, decoder_->size), orientation.turned(enough)));
}

std::string read_image_file(const std::string& path) {
  const InputFile file(path);
  MOXIE_REQUIRE(file.size() <= kMaxFileBytes,
                "expected an image file of at most {} bytes, found {}", kMaxFileBytes, file.size());
  require_within(Limit::kFileBytes, file.size());
  std::string bytes(file.size(), '\0');
  bytes.resize(file.read_at(0, bytes.data(), bytes.size()));
  return bytes;
}

void Encoding::declare(Schema& schema) {
  schema.attribute("format", format, "The format of the image file.").choices({"jpeg", "png"});
  schema.attribute("quality", quality, "Of JPEG: higher is more exact, and larger.").range(1, 100);
}

std::string Encoding::encode(const ConstPixels& image) const {
  require_image_size({image.height, image.width});
  return format == "png" ? encode_png(image) : encode_jpeg(image, quality);
}

}  // namespace moxie
