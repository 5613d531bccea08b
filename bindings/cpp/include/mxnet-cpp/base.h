// What all of mxnet-cpp shares. These headers are C++11.
#pragma once

#include <dmlc/logging.h>
#include <dmlc/optional.h>
#include <moxie/cpp/calls.h>
#include <mxnet/tuple.h>

// Programs rely on getting these from here.
#include <algorithm>
#include <array>
#include <cassert>
#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iterator>
#include <list>
#include <numeric>
#include <random>
#include <set>
#include <tuple>
#include <typeindex>
#include <unordered_map>

namespace mxnet {
namespace cpp {

// Programs use this whole namespace, so it gets no short name that MXNet's lacks.
namespace moxie_detail = ::moxie::detail;

using index_t = unsigned;

enum OpReqType { kNullOp, kWriteTo, kWriteInplace, kAddTo };
enum DeviceType { kCPU = 1, kGPU = 2, kCPUPinned = 3 };

class Context {
 public:
  Context(const DeviceType& type, int id) : type_(type), id_(id) {}
  static Context cpu(int device_id = 0) { return {kCPU, device_id}; }
  static Context gpu(int device_id = 0) { return {kGPU, device_id}; }

  DeviceType GetDeviceType() const { return type_; }
  int GetDeviceId() const { return id_; }

 private:
  DeviceType type_;
  int id_;
};

}  // namespace cpp
}  // namespace mxnet
