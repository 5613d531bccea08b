#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace moxie {

struct LinePosition {
  int64_t offset = 0;
  int64_t number = 1;
};

// The lines of a text file, whether they end in LF, CRLF or CR, without any byte order mark.
class LineReader {
 public:
  // `description` is what the file should be, for the message if it is something else.
  LineReader(const std::string& path, std::string_view description, int64_t max_line_bytes);

  // Valid until the next call. Nothing at the end of the file. The byte after the line may be read:
  // it is CR, LF or NUL.
  std::optional<std::string_view> next();
  // The latest line together with its line break and the line that follows.
  std::optional<std::string_view> extend();

  // Of the latest line.
  int64_t number() const { return number_; }
  LinePosition position() const { return {buffer_offset_ + static_cast<int64_t>(start_), number_}; }
  // Makes that line the next.
  void seek(LinePosition position);

 private:
  bool read_more();

  InputFile file_;
  int64_t max_line_bytes_;
  std::string buffer_;
  int64_t buffer_offset_ = 0;  // in the file
  size_t chunk_bytes_;         // to read next
  size_t start_ = 0;           // of the latest line
  size_t length_ = 0;          // with its line break
  int64_t number_ = 0;
  int64_t next_number_ = 1;
};

}  // namespace moxie
