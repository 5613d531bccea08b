// What has been said of one of the descriptors of cuDNN's graph API.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "tensors.h"

namespace emulator {

struct Description {
  using Name = cudnnBackendAttributeName_t;

  cudnnBackendDescriptorType_t type;
  std::map<Name, std::vector<int64_t>> integers;  // also enumerators, truths and addresses
  std::map<Name, double> reals;
  std::map<Name, std::vector<std::shared_ptr<const Description>>> parts;

  int64_t integer(Name name) const { return integers.at(name).at(0); }
  const Description& part(Name name) const { return *parts.at(name).at(0); }
};

// Checks the addresses, which are given by the tensors' numbers, and returns the graph's work.
std::function<void()> bind_graph(const Description& graph,
                                 const std::map<int64_t, const void*>& addresses,
                                 bool uses_tensor_cores);

}  // namespace emulator
