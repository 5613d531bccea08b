// Launches that evaluate expressions, which other kernels are built from.
#pragma once

#include "backend/cuda/kernels/walk.h"

namespace moxie::cuda {

// Of an expression: its inputs and then its results, all seen with one shape.
struct Operands {
  std::vector<Layout> layouts;
  std::vector<Address> addresses;

  void add(const Layout& layout, const Address& address) {
    layouts.push_back(layout);
    addresses.push_back(address);
  }
  // For the narrowest dtype among those that repeat no element.
  int64_t widest_vector() const;
};

// Gives each of its inputs as a result.
Expression identity_expression(int inputs, DType compute_type);

// Defines what formula.cuh needs, and passes a Formula. An identity expression whose compute type
// is unknown moves bits, and so serves every dtype of a size.
void pass_formula(Call& call, const Expression& expression, const Operands& operands);

// These follow the last operand's order. A result may lie where an input of its layout does.
void add_map(Launches& launches, const Expression& expression, const Operands& operands);
void add_fill(Launches& launches, double value, const Layout& layout, const Address& target);
void add_copy(Launches& launches, const Layout& from, const Address& source, const Layout& to,
              const Address& target);

// The results are dense in `order`, and repeat along the axes that are reduced.
void add_reduction(Launches& launches, prim::Reduction reduction, const Expression& expression,
                   const Operands& operands, const Dims& order);

}  // namespace moxie::cuda
