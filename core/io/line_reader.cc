#include "io/line_reader.h"

#include <algorithm>

#include "formats/file_kind.h"

namespace moxie {
namespace {

constexpr size_t kChunkBytes = 1 << 16;

}  // namespace

LineReader::LineReader(const std::string& path, std::string_view description,
                       int64_t max_line_bytes)
    : file_(path), max_line_bytes_(max_line_bytes) {
  read_more();
  refuse_other_kinds(buffer_, FileKind::kOther, description);
  if (buffer_.starts_with(kByteOrderMark)) start_ = kByteOrderMark.size();
}

bool LineReader::read_more() {
  buffer_.erase(0, start_);
  start_ = 0;
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kChunkBytes);
  buffer_.resize(kept + file_.read(&buffer_[kept], kChunkBytes));
  return buffer_.size() > kept;
}

std::optional<std::string_view> LineReader::next() {
  const auto has_byte = [this](size_t offset) {
    return start_ + offset < buffer_.size() || read_more();
  };
  if (follows_carriage_return_ && has_byte(0) && buffer_[start_] == '\n') ++start_;
  if (!has_byte(0)) return std::nullopt;
  ++number_;
  size_t length = 0;
  bool has_end = false;
  while (!has_end && has_byte(length)) {
    const std::string_view rest = std::string_view(buffer_).substr(start_ + length);
    const auto end = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
    has_end = end != rest.end();
    length += end - rest.begin();
    MOXIE_REQUIRE(static_cast<int64_t>(length) <= max_line_bytes_,
                  "line {}: expected a line of at most {} bytes, found a longer one", number_,
                  max_line_bytes_);
  }
  const std::string_view line = std::string_view(buffer_).substr(start_, length);
  follows_carriage_return_ = has_end && buffer_[start_ + length] == '\r';
  start_ += length + (has_end ? 1 : 0);
  return line;
}

}  // namespace moxie
