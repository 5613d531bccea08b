#include "data_iter.h"

#include <mutex>

#include "base/process.h"
#include "mxnet/c_api.h"
#include "objects.h"

using namespace moxie;
using namespace moxie::capi;

namespace {

// Makes an iterator safe for any thread, and keeps its latest batch.
class IteratorObject : public Iterator {
 public:
  static constexpr std::string_view kKind = "a data iterator";

  explicit IteratorObject(std::unique_ptr<Iterator> iterator) : iterator_(std::move(iterator)) {}

  void reset() override {
    const std::lock_guard lock(mutex_);
    iterator_->reset();
  }
  std::optional<Batch> next() override {
    const std::lock_guard lock(mutex_);
    std::optional<Batch> batch = iterator_->next();
    if (batch) latest_ = batch;
    return batch;
  }
  std::vector<TensorType> data_types() const override { return iterator_->data_types(); }
  std::vector<TensorType> label_types() const override { return iterator_->label_types(); }
  std::optional<int64_t> batches_per_epoch() const override {
    const std::lock_guard lock(mutex_);
    return iterator_->batches_per_epoch();
  }
  IteratorPosition position() const override {
    const std::lock_guard lock(mutex_);
    return iterator_->position();
  }
  void seek(const IteratorPosition& position) override {
    const std::lock_guard lock(mutex_);
    iterator_->seek(position);
  }
  void shard(int64_t index, int64_t count) override {
    const std::lock_guard lock(mutex_);
    iterator_->shard(index, count);
  }

  const Iterator& unlocked() const { return *iterator_; }

  Batch latest() const {
    const std::lock_guard lock(mutex_);
    if (!latest_) refuse("there is no batch yet; call MXDataIterNext first");
    return *latest_;
  }

 private:
  mutable std::mutex mutex_;
  std::unique_ptr<Iterator> iterator_;
  std::optional<Batch> latest_;
};

Batch latest_batch(DataIterHandle handle) { return object_of<IteratorObject>(handle)->latest(); }

struct CreatorObject {
  static constexpr std::string_view kKind = "a data iterator creator";

  explicit CreatorObject(const IteratorKind& described) : kind(described) {
    const auto column = [&](auto text_of_attribute) {
      std::vector<std::string> texts;
      for (const Attribute& attribute : kind.attributes) {
        texts.push_back((attribute.*text_of_attribute)());
      }
      return StringList(std::move(texts));
    };
    names = column(&Attribute::name);
    types = column(&Attribute::type_description);
    docs = column(&Attribute::doc);
  }

  const IteratorKind& kind;
  StringList names;
  StringList types;
  StringList docs;
};

struct Creators {
  std::vector<DataIterCreator> handles;

  Creators() {
    for (const IteratorKind& kind : all_iterator_kinds()) {
      handles.push_back(new_handle(std::make_shared<CreatorObject>(kind), Lifetime::kPermanent));
    }
  }
};

}  // namespace

std::shared_ptr<Iterator> capi::iterator_of(DataIterHandle handle) {
  return object_of<IteratorObject>(handle);
}

std::shared_ptr<const Iterator> capi::unlocked_iterator_of(DataIterHandle handle) {
  const auto object = object_of<IteratorObject>(handle);
  return {object, &object->unlocked()};
}

void capi::return_iterator(DataIterHandle* out, std::unique_ptr<Iterator> iterator) {
  return_handle(out, std::make_shared<IteratorObject>(std::move(iterator)));
}

int MXListDataIters(uint32_t* out_size, DataIterCreator** out_array) {
  return guard([&] {
    std::vector<DataIterCreator>& creators = immortal<Creators>().handles;
    required(out_size, "out_size") = creators.size();
    required(out_array, "out_array") = creators.data();
  });
}

int MXDataIterGetIterInfo(DataIterCreator creator, const char** name, const char** description,
                          uint32_t* num_args, const char*** arg_names, const char*** arg_type_infos,
                          const char*** arg_descriptions) {
  return guard([&] {
    const auto object = object_of<CreatorObject>(creator);
    required(name, "name") = object->kind.name.c_str();
    required(description, "description") = object->kind.doc.c_str();
    required(num_args, "num_args") = object->names.size();
    required(arg_names, "arg_names") = object->names.data();
    required(arg_type_infos, "arg_type_infos") = object->types.data();
    required(arg_descriptions, "arg_descriptions") = object->docs.data();
  });
}

int MXDataIterCreateIter(DataIterCreator handle, uint32_t num_param, const char** keys,
                         const char** vals, DataIterHandle* out) {
  return guard([&] {
    const IteratorKind& kind = object_of<CreatorObject>(handle)->kind;
    return_iterator(out, kind.create(attributes_of(num_param, keys, vals)));
  });
}

int MXDataIterFree(DataIterHandle handle) {
  return guard([&] { free_handle<IteratorObject>(handle); });
}

int MXDataIterNext(DataIterHandle handle, int* out) {
  return guard([&] {
    int& has_batch = required(out, "out");
    has_batch = iterator_of(handle)->next().has_value();
  });
}

int MXDataIterBeforeFirst(DataIterHandle handle) {
  return guard([&] { iterator_of(handle)->reset(); });
}

int MXDataIterGetData(DataIterHandle handle, NDArrayHandle* out) {
  return guard([&] { return_array(out, latest_batch(handle).data[0]); });
}

int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle* out) {
  return guard([&] {
    const Batch batch = latest_batch(handle);
    if (batch.labels.empty()) refuse("this iterator has no labels");
    return_array(out, batch.labels[0]);
  });
}

int MXDataIterGetIndex(DataIterHandle handle, uint64_t** out_index, uint64_t* out_size) {
  return guard([&] {
    std::vector<uint64_t>& indices = keep<struct Indices>(latest_batch(handle).indices);
    required(out_size, "out_size") = indices.size();
    required(out_index, "out_index") = indices.data();
  });
}

int MXDataIterGetPadNum(DataIterHandle handle, int* pad) {
  return guard(
      [&] { required(pad, "pad") = narrow<int>(latest_batch(handle).pad, "the padding"); });
}
