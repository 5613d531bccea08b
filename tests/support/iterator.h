// A wrapper for data iterators.
#pragma once

#include <moxie/moxie.h>

#include "support/abi.h"

namespace test {

struct IteratorInfo {
  void* creator = nullptr;
  Attributes argument_types;
};

inline std::map<std::string, IteratorInfo> list_iterators() {
  uint32_t count = 0;
  void** creators = nullptr;
  ok(MXListDataIters(&count, &creators));
  std::map<std::string, IteratorInfo> iterators;
  for (uint32_t i = 0; i < count; ++i) {
    const char* texts[2];
    uint32_t argument_count = 0;
    const char** columns[3];
    ok(MXDataIterGetIterInfo(creators[i], texts, texts + 1, &argument_count, columns, columns + 1,
                             columns + 2));
    IteratorInfo& info = iterators[texts[0]];
    info.creator = creators[i];
    for (uint32_t k = 0; k < argument_count; ++k)
      info.argument_types[columns[0][k]] = columns[1][k];
  }
  return iterators;
}

// What one pass gave, batch after batch, padding included.
struct Pass {
  Floats data;
  Floats labels;
  std::vector<uint64_t> indices;
  std::vector<int> pads;
};

class DataIterator : public Handle<MXDataIterFree> {
 public:
  using Handle::Handle;

  static DataIterator named(const std::string& name, const Attributes& options) {
    KeyValues text(options);
    return make<DataIterator>(MXDataIterCreateIter, list_iterators().at(name).creator, text.count,
                              text.keys.data(), text.values.data());
  }
  static DataIterator over(const Arrays& data, const Arrays& labels, const Attributes& options) {
    KeyValues text(options);
    return make<DataIterator>(MoxieArrayIteratorCreate, int64_t(data.size()),
                              handles_of(data).data(), int64_t(labels.size()),
                              handles_of(labels).data(), int64_t(text.count), text.keys.data(),
                              text.values.data());
  }

  bool next() const {
    int has_batch = 0;
    ok(MXDataIterNext(get(), &has_batch));
    return has_batch != 0;
  }
  void reset() const { ok(MXDataIterBeforeFirst(get())); }
  Array data() const { return make<Array>(MXDataIterGetData, get()); }
  Array label() const { return make<Array>(MXDataIterGetLabel, get()); }

  // Reads to the end of the pass, and resets.
  Pass pass() const {
    Pass pass;
    while (next()) {
      for (const float value : data().values()) pass.data.push_back(value);
      for (const float value : label().values()) pass.labels.push_back(value);
      uint64_t* indices = nullptr;
      uint64_t count = 0;
      ok(MXDataIterGetIndex(get(), &indices, &count));
      pass.indices.insert(pass.indices.end(), indices, indices + count);
      ok(MXDataIterGetPadNum(get(), &pass.pads.emplace_back()));
    }
    reset();
    return pass;
  }
};

}  // namespace test
