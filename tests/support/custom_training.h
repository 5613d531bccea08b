// Wrappers for the objects of moxie.h that call the user's code, or are made of others.
#pragma once

#include <optional>

#include "support/training.h"

namespace test {

// Calls a function whose last parameter receives a handle of moxie.h.
template <class Object, class Function, class... Arguments>
Object* made_by(Function function, Arguments... arguments) {
  Object* handle = nullptr;
  ok(function(arguments..., &handle));
  return handle;
}

template <class T>
void release(void* data) {
  delete static_cast<T*>(data);
}

inline Array another_handle(void* lent) { return make<Array>(MXShallowCopyNDArray, lent); }

struct CustomBatch {
  Array data;
  Array label;
  int64_t padding = 0;
  int64_t bucket = MOXIE_NO_BUCKET;
};

// `batch(pass, index)` gives nothing at the end of a pass. If it throws, the callback fails with 7.
using BatchSource = std::function<std::optional<CustomBatch>(int64_t pass, int64_t index)>;

inline ArrayIterator custom_iterator(BatchSource batch) {
  struct State {
    BatchSource batch;
    int64_t pass = -1;
    int64_t index = 0;
  };
  const MoxieIteratorStartCallback start = [](void* data, int64_t pass) {
    static_cast<State*>(data)->pass = pass;
    static_cast<State*>(data)->index = 0;
    return 0;
  };
  const MoxieIteratorNextCallback next = [](void* user_data, void** data, void** labels,
                                            int64_t* padding, int64_t* bucket) -> int {
    State& state = *static_cast<State*>(user_data);
    try {
      const std::optional<CustomBatch> made = state.batch(state.pass, state.index++);
      if (!made) return MOXIE_STOP;
      *padding = made->padding;
      *bucket = made->bucket;
      ok(MXShallowCopyNDArray(made->data.get(), data));
      ok(MXShallowCopyNDArray(made->label.get(), labels));
      return MOXIE_CONTINUE;
    } catch (const std::exception&) {
      return 7;
    }
  };
  return make<ArrayIterator>(MoxieCustomIteratorCreate, 1, 1, start, next,
                             new State{std::move(batch)}, release<State>);
}

using Measure = std::function<int(const Array& label, const Array& output, double*, double*)>;

inline Metric custom_metric(const std::string& name, Measure measure) {
  const MoxieMetricMeasureCallback call = [](void* data, int64_t, void* const* labels, int64_t,
                                             void* const* outputs, double* sum, double* count) {
    return (*static_cast<Measure*>(data))(another_handle(labels[0]), another_handle(outputs[0]),
                                          sum, count);
  };
  return Metric(made_by<MoxieMetricObject>(MoxieMetricCreateCustom, name.c_str(), call, nullptr,
                                           nullptr, new Measure(std::move(measure)),
                                           release<Measure>));
}

inline Metric composite(const std::vector<Metric>& parts) {
  std::vector<MoxieMetric> handles;
  for (const Metric& part : parts) handles.push_back(part.get());
  return Metric(
      made_by<MoxieMetricObject>(MoxieMetricCreateComposite, std::ssize(parts), handles.data()));
}

inline Module sequence(const std::vector<Module>& stages) {
  std::vector<MoxieModule> handles;
  for (const Module& stage : stages) handles.push_back(stage.get());
  return Module(
      made_by<MoxieModuleObject>(MoxieModuleCreateSequential, std::ssize(stages), handles.data()));
}

}  // namespace test
