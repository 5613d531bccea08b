// Turns a row's cells into the elements of a batch.
#pragma once

#include <unordered_map>

#include "base/dtype.h"
#include "io/csv_table.h"

namespace moxie::csv {

// The name of the class or category in a cell. 1.0 and 1 are the same.
std::string class_name(std::string_view cell);

struct Decoding {
  DType dtype = DType::kFloat32;  // or int32 or int64
  std::optional<double> fill_value;
  bool allows_non_finite = true;
  bool is_label_file = false;
  Names classes;                        // none if the label is a number
  std::map<int64_t, Names> categories;  // by column
};

// A row's text, which is followed by a line break or NUL, and what its reader knew of it.
struct RowText {
  explicit RowText(const Reader& reader)
      : text(reader.text()),
        separator(reader.layout().separator),
        decimal_mark(reader.plain_decimal_mark()) {}

  std::string_view text;
  char separator;
  int decimal_mark;
};

class Decoder {
 public:
  Decoder(int64_t width, const Selection& selection, const Decoding& decoding);

  // The elements in a row of data: a category has one of its own.
  int64_t data_width() const { return data_width_; }
  // Converts the reader's current row, and says whether it was plain. `label` is used only if a
  // column holds it.
  bool decode(Reader& reader, std::byte* data, std::byte* label) const;
  // Needs no reader, so many threads can do it at once. Gives up at anything unusual or wrong.
  bool decode_if_plain(const RowText& row, std::byte* data, std::byte* label) const;

 private:
  enum class Use : uint8_t { kNone, kData, kCategory, kLabel, kClass };
  struct Column {
    Use use = Use::kNone;
    int64_t element = 0;  // the first that it fills
  };
  using Numbering = std::unordered_map<std::string, int64_t>;

  template <class T>
  bool decode_plain_row(const RowText& row, T* data, T* label) const;
  template <class T>
  void decode_any_row(Reader& reader, T* data, T* label) const;
  template <class T>
  bool decode_name(int64_t column, std::string_view cell, T* data, T* label) const;
  template <class T>
  T decode_number(Reader& reader, int64_t column, std::string_view cell) const;
  template <class Work>
  auto with_elements(std::byte* data, std::byte* label, const Work& work) const;

  DType dtype_;
  std::optional<double> fill_value_;
  bool allows_non_finite_;
  bool is_label_file_;
  std::vector<Column> columns_;
  std::unordered_map<int64_t, Numbering> numberings_;  // of the columns that hold names
  int64_t data_width_ = 0;
};

}  // namespace moxie::csv
