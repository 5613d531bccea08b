// The lists of numbers that programs written for mxnet-cpp pass as attributes.
#pragma once

#include <moxie/cpp/options.h>

namespace mxnet {

template <class T>
class Tuple : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  Tuple() = default;
  Tuple(const std::vector<T>& values) : std::vector<T>(values) {}

  int ndim() const { return static_cast<int>(this->size()); }
  /// The product of the elements.
  size_t Size() const { return static_cast<size_t>(::moxie::detail::product(*this)); }
  friend std::ostream& operator<<(std::ostream& out, const Tuple& tuple) {
    return out << ::moxie::detail::text_of(static_cast<const std::vector<T>&>(tuple));
  }
};

using TShape = Tuple<int64_t>;

}  // namespace mxnet

namespace nnvm {

template <class T>
using Tuple = ::mxnet::Tuple<T>;

}  // namespace nnvm
