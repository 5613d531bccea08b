#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace moxie {

// The lines of a text file, whether they end in LF, CRLF or CR, without any byte order mark.
class LineReader {
 public:
  // `description` is what the file should be, for the message if it is something else.
  LineReader(const std::string& path, std::string_view description, int64_t max_line_bytes);

  // Valid until the next call. Nothing at the end of the file.
  std::optional<std::string_view> next();
  // Of the latest line, from 1.
  int64_t number() const { return number_; }

 private:
  bool read_more();

  InputFile file_;
  int64_t max_line_bytes_;
  std::string buffer_;
  size_t start_ = 0;
  bool follows_carriage_return_ = false;
  int64_t number_ = 0;
};

}  // namespace moxie
