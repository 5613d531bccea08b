#include "invocation.h"

namespace moxie::capi {

void invoke_into(int* output_count, NDArrayHandle** outputs,
                 FunctionRef<void(std::vector<autograd::Tracked>&)> call) {
  int& count = required(output_count, "num_outputs");
  NDArrayHandle*& handles = required(outputs, "outputs");
  std::vector<std::shared_ptr<ArrayObject>> destinations;
  std::vector<autograd::Tracked> results;
  for (NDArrayHandle handle : list_of(handles, handles ? count : 0, "outputs")) {
    destinations.push_back(object_of<ArrayObject>(handle));
    results.push_back(destinations.back()->tracked());
  }
  call(results);
  for (size_t i = 0; i < destinations.size(); ++i) destinations[i]->assign(results[i]);
  if (!destinations.empty()) return;
  count = static_cast<int>(results.size());
  if (count == 1) {  // which is usual, and needs no list
    NDArrayHandle handle = nullptr;
    return_tracked(&handle, std::move(results[0]));
    handles = &keep<struct Result>(handle);
    return;
  }
  handles = keep<struct Results>(new_tracked_handles(results)).data();
}

int* storage_types_of(NDArrayHandle* handles, int64_t count) {
  std::vector<int> codes;
  for (NDArrayHandle handle : std::span(handles, count)) {
    codes.push_back(std::max(static_cast<int>(array_of(handle).storage_type()), 0));
  }
  return keep<StorageType>(std::move(codes)).data();
}

}  // namespace moxie::capi
