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
  /// As in "[2,3]".
  friend std::ostream& operator<<(std::ostream& out, const Tuple& tuple) {
    return out << '[' + ::moxie::detail::joined(tuple, ",") + ']';
  }
  /// Reads "(2, 3)", "[2,3]", "(2L,)" or "2". Other text fails the stream and changes nothing.
  friend std::istream& operator>>(std::istream& in, Tuple& tuple) {
    const auto takes = [&](char sign) { return (in >> std::ws).peek() == sign && in.ignore(); };
    const char close = takes('(') ? ')' : takes('[') ? ']' : '\0';
    Tuple read;
    for (T value{}; !(close && takes(close)) && in >> value;) {
      read.push_back(value);
      if (!close) break;
      takes('L');
      if (!takes(',') && in.peek() != close) in.setstate(std::ios::failbit);
    }
    if (in) tuple = read;
    return in;
  }
};

using TShape = Tuple<int64_t>;

}  // namespace mxnet

namespace nnvm {

template <class T>
using Tuple = ::mxnet::Tuple<T>;

}  // namespace nnvm
