// Declaring an iterator that is made by name.
#pragma once

#include "base/error.h"
#include "io/iterator.h"

namespace moxie {

// The attributes that all of MXNet's iterators end with.
struct CommonIteratorOptions {
  int64_t prefetch_buffer = 4;
  std::string context = "gpu";
  DType dtype = DType::kUnknown;

  // `dtypes` are those that the iterator can yield. "None" stands for float32.
  void declare(Schema& schema, std::vector<std::string> dtypes);
  DType batch_dtype() const { return dtype == DType::kUnknown ? DType::kFloat32 : dtype; }
};

void add_iterator_kind(IteratorKind kind);

// A static object of this type registers an iterator. Options is a struct of attributes whose
// method `open` makes the iterator.
template <class Options>
struct RegisterIterator {
  RegisterIterator(const char* name, const char* doc) {
    Options prototype;
    Schema schema(&prototype);
    prototype.declare(schema);
    const auto create = [name](const AttributeMap& text) {
      return in_context(
          [&] { return name; },
          [&] { return parse_attributes<Options>(text, UnknownKeys::kIgnore).open(); });
    };
    add_iterator_kind({name, doc, schema.attributes(), create});
  }
};

}  // namespace moxie
