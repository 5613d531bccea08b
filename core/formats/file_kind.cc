#include "formats/file_kind.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/safetensors.h"

namespace moxie {
namespace {

using namespace std::string_view_literals;

struct FileSignature {
  std::string_view start;
  std::string_view description;
  FileKind kind = FileKind::kOther;
};

constexpr std::string_view kWebPage = "a web page, which a failed download may leave";
constexpr std::string_view kUtf16 = "UTF-16 text; save it as UTF-8";

constexpr FileSignature kSignatures[] = {
    {"\x12\x01\0\0\0\0\0\0"sv, "a .params file, which holds arrays", FileKind::kParams},
    {"{", "JSON text, such as a symbol file", FileKind::kJson},
    {"\x08", "what may be an ONNX model, which 'moxie convert' makes a checkpoint of",
     FileKind::kOnnx},
    {"version https://git-lfs", "a Git LFS pointer; fetch the real file with 'git lfs pull'"},
    {"DJL@", "parameters in Deep Java Library's own format, which is not MXNet's"},
    {"<!DOCTYPE", kWebPage},
    {"<!doctype", kWebPage},
    {"<html", kWebPage},
    {"PK\x03\x04", "a ZIP archive, such as a spreadsheet or a PyTorch model"},
    {"\x1F\x8B", "gzip data; unpack it first"},
    {"\xFF\xFE", kUtf16},
    {"\xFE\xFF", kUtf16},
};

}  // namespace

void refuse_other_kinds(std::string_view start, FileKind wanted, std::string_view description) {
  MOXIE_REQUIRE(!is_safetensors(start), "expected {}, found a safetensors file, which holds arrays",
                description);
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  start = trim(start);
  for (const FileSignature& signature : kSignatures) {
    if (!start.starts_with(signature.start)) continue;
    MOXIE_REQUIRE(signature.kind == wanted && wanted != FileKind::kOther, "expected {}, found {}",
                  description, signature.description);
  }
}

}  // namespace moxie
