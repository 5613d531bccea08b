#include "io/line_reader.h"

#include <algorithm>

#include "formats/file_kind.h"

namespace moxie {
namespace {

constexpr size_t kLeastChunkBytes = 256;
constexpr size_t kMostChunkBytes = 1 << 16;
// Two searches for one byte are far faster than one for either, if neither runs far ahead.
constexpr size_t kSearchBytes = 1024;

// The size of the text if there is none.
size_t find_line_break(std::string_view text) {
  text = text.substr(0, text.find('\n'));
  return std::min(text.find('\r'), text.size());
}

}  // namespace

LineReader::LineReader(const std::string& path, std::string_view description,
                       int64_t max_line_bytes)
    : file_(path), max_line_bytes_(max_line_bytes), chunk_bytes_(kLeastChunkBytes) {
  read_more();
  refuse_other_kinds(buffer_, FileKind::kOther, description);
  if (buffer_.starts_with(kByteOrderMark)) start_ = kByteOrderMark.size();
}

bool LineReader::read_more() {
  buffer_.erase(0, start_);
  buffer_offset_ += static_cast<int64_t>(start_);
  start_ = 0;
  const size_t kept = buffer_.size();
  const int64_t offset = buffer_offset_ + std::ssize(buffer_);
  buffer_.resize(kept + chunk_bytes_);
  buffer_.resize(kept + file_.read_at(offset, &buffer_[kept], chunk_bytes_));
  chunk_bytes_ = std::min(2 * chunk_bytes_, kMostChunkBytes);
  return buffer_.size() > kept;
}

std::optional<std::string_view> LineReader::next() {
  start_ += length_;
  length_ = 0;
  number_ = next_number_;
  return extend();
}

std::optional<std::string_view> LineReader::extend() {
  const auto has_byte = [this](size_t at) { return start_ + at < buffer_.size() || read_more(); };
  if (!has_byte(length_)) return std::nullopt;
  size_t end = length_;
  bool has_break = false;
  while (!has_break && has_byte(end)) {
    const auto part = std::string_view(buffer_).substr(start_ + end, kSearchBytes);
    const size_t found = find_line_break(part);
    has_break = found < part.size();
    end += found;
    MOXIE_REQUIRE(static_cast<int64_t>(end) <= max_line_bytes_,
                  "line {}: expected a line of at most {} bytes, found a longer one", number_,
                  max_line_bytes_);
  }
  length_ = end + (has_break ? 1 : 0);
  if (buffer_[start_ + end] == '\r' && has_byte(length_) && buffer_[start_ + length_] == '\n') {
    ++length_;
  }
  ++next_number_;
  return std::string_view(buffer_).substr(start_, end);
}

void LineReader::seek(LinePosition position) {
  if (position.offset < buffer_offset_ || position.offset > buffer_offset_ + std::ssize(buffer_)) {
    buffer_.clear();
    buffer_offset_ = position.offset;
    // Probably only this line is wanted, and is about as long as the last.
    chunk_bytes_ = std::min(kLeastChunkBytes + length_ + length_ / 2, kMostChunkBytes);
  }
  start_ = position.offset - buffer_offset_;
  length_ = 0;
  next_number_ = position.number;
}

}  // namespace moxie
